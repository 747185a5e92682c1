//! Caches the files that each template rendered. Most templates render the same on most distros, so
//! a diff or a check of all distros would otherwise spend its time on identical files.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::file::RenderedTemplate;
use crate::catalog::{CatalogFile, Part, TemplateId};
use crate::diagnostic::Result;
use crate::model::Input;
use crate::settings::{NodeContext, known};
use crate::template::{Binding, Scope};

/// A cache of rendered files. It identifies catalog files by their memory address, so the catalogs
/// must outlive the cache.
#[derive(Default)]
pub struct RenderCache(Mutex<BTreeMap<Vec<usize>, CacheBucket>>);

/// The results of rendering the same source files with different inputs.
type CacheBucket = Arc<Mutex<Vec<CacheEntry>>>;

struct CacheEntry {
    inputs: Vec<(Input, Binding)>,
    files: RenderedTemplate,
}

impl RenderCache {
    /// Returns the cached files of a render with the same sources and inputs, or else calls
    /// `render` and caches its result.
    pub fn files(
        &self,
        context: &NodeContext,
        id: &TemplateId,
        render: impl FnOnce() -> Result<RenderedTemplate>,
    ) -> Result<RenderedTemplate> {
        let key = sources(context, id);
        let entry =
            self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        // Hold the lock during the render, so that two threads do not render the same files.
        let mut known = entry.lock().unwrap_or_else(PoisonError::into_inner);
        let fits = |known: &&CacheEntry| {
            known.inputs.iter().all(|(input, was)| context.lookup(input).is_same(was))
        };
        if let Some(outcome) = known.iter().find(fits) {
            return Ok(outcome.files.clone());
        }
        let (files, read) = context.recording_reads(render);
        let files = files?;
        // Every render also depends on the Kubernetes version, which selects the schema.
        let read = read.into_iter().chain([Input::Setting(known::KUBERNETES_VERSION.into())]);
        let inputs = read
            .map(|input| (context.lookup(&input), input))
            .map(|(binding, input)| (input, binding))
            .collect();
        known.push(CacheEntry { inputs, files: files.clone() });
        Ok(files)
    }
}

/// The cache key: the addresses of the template's files and patches for this distro, and of every
/// partial that they could include.
fn sources(context: &NodeContext, id: &TemplateId) -> Vec<usize> {
    let NodeContext { catalog, distro, .. } = *context;
    let parts = [Part::Template(id.clone()), Part::Patch(id.clone())];
    let own = parts.into_iter().flat_map(|part| catalog.candidates(distro, part));
    let targeted = id.group.addon().map(|addon| catalog.targeted_patches(addon, distro));
    let own = own.chain(targeted.into_iter().flatten());
    let owners = std::iter::once(None).chain(distro.lineage.iter().map(|it| Some(it.as_str())));
    let partials = owners.flat_map(|owner| catalog.partials(owner));
    let files = own.map(|(_, file)| file).chain(partials.map(|(_, file)| file));
    files.map(|file| std::ptr::from_ref::<CatalogFile>(file).addr()).collect()
}
