//! Remembers what templates rendered. Most come out the same on most distros, and a diff of all
//! of them would otherwise spend its time making the same files again.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::RenderedFile;
use crate::catalog::{CatalogFile, Part, TemplateId};
use crate::diagnostic::Result;
use crate::model::Input;
use crate::settings::{NodeContext, known};
use crate::template::{Binding, Scope};

/// It identifies catalog files by their address, so the catalogs must outlive it.
#[derive(Default)]
pub struct Memo(Mutex<BTreeMap<Vec<usize>, Arc<Mutex<Vec<MemoEntry>>>>>);

struct MemoEntry {
    inputs: Vec<(Input, Binding)>,
    files: Vec<RenderedFile>,
}

impl Memo {
    /// The files of an earlier render that had the same sources and inputs, or else of `render`.
    pub fn files(
        &self,
        context: &NodeContext,
        id: &TemplateId,
        render: impl FnOnce() -> Result<Vec<RenderedFile>>,
    ) -> Result<Vec<RenderedFile>> {
        let key = sources(context, id);
        let entry =
            self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        // The lock is held during the render, so that two threads do not make the same files twice.
        let mut known = entry.lock().unwrap_or_else(PoisonError::into_inner);
        let fits = |known: &&MemoEntry| {
            known.inputs.iter().all(|(input, was)| context.lookup(input).is_same(was))
        };
        if let Some(outcome) = known.iter().find(fits) {
            return Ok(outcome.files.clone());
        }
        let (files, read) = context.recording_reads(render);
        let files = files?;
        // The version chooses the schema.
        let read = read.into_iter().chain([Input::Setting(known::KUBERNETES_VERSION.into())]);
        let inputs = read
            .map(|input| (context.lookup(&input), input))
            .map(|(binding, input)| (input, binding))
            .collect();
        known.push(MemoEntry { inputs, files: files.clone() });
        Ok(files)
    }
}

/// The template's files and patches on this distro, and any partial that it might include.
fn sources(context: &NodeContext, id: &TemplateId) -> Vec<usize> {
    let NodeContext { catalog, distro, .. } = *context;
    let parts = [Part::Template(id.clone()), Part::Patch(id.clone())];
    let own = parts.into_iter().flat_map(|part| catalog.candidates(distro, part));
    let owners = std::iter::once(None).chain(distro.lineage.iter().map(|it| Some(it.as_str())));
    let partials = owners.flat_map(|owner| catalog.partials(owner));
    let files = own.map(|(_, file)| file).chain(partials.map(|(_, file)| file));
    files.map(|file| std::ptr::from_ref::<CatalogFile>(file).addr()).collect()
}
