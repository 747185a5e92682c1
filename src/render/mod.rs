//! Renders a catalog's templates with a node's settings into a [`RenderOutput`], entirely in
//! memory. This module selects the templates, renders and patches each of them, and checks the
//! files for conflicts. `pipeline` builds a node's plan from the result.

mod cache;
mod conflicts;
mod delivery;
mod draft;
mod extra_flags;
mod file;
mod for_each;
mod images;
mod loose;
mod objects;
mod patch;
mod probes;
mod rendering;
mod secrecy;
mod select;
mod service;
mod shared;
mod stored;
mod targeted;
#[cfg(test)]
mod tests;
mod unfilled;

use std::sync::mpsc::Sender;

use crate::catalog::{CatalogFile, TemplateId};
use crate::diagnostic::{Diagnostics, Result};
use crate::kube::Schema;
use crate::model::Origin;
use crate::settings::{NodeContext, map_on_threads};
use crate::template::{Evaluated, Snippet};
pub use cache::RenderCache;
pub use conflicts::clashes;
use file::{FileRenderer, RenderedTemplate};
pub use images::{ImageEvidence, ImageUse};
pub use loose::render_loose;
pub use objects::list_items_or_self;
pub use rendering::{ADDON_DIR, Removal, RenderOutput, RenderedFile, STATIC_POD_DIR};
pub use stored::{Stored, first_document, parse_config};

/// With fewer templates than this per thread, starting a thread costs more than it saves.
const TEMPLATES_PER_THREAD: usize = 10;
/// The same limit for a node's pods and files, of which most are skipped or short.
const NODE_TEMPLATES_PER_THREAD: usize = 50;

#[derive(Default)]
pub struct Request<'a> {
    /// The templates and addons to render. If empty, everything that the node needs is rendered.
    pub names: &'a [String],
    /// If true, a template whose only errors are missing settings is skipped instead of failing the
    /// render.
    pub leave_out_incomplete: bool,
    /// A cache to share among similar renders, such as one for each distro.
    pub cache: Option<&'a RenderCache>,
    /// Gets each of the node's own templates that is on, just before it is rendered.
    pub progress: Option<&'a Sender<TemplateId>>,
}

/// Renders as many templates as possible, so that one run reports every problem. Errors in
/// templates and settings are returned in the output's `warnings`.
pub fn attempt(context: &NodeContext, request: &Request) -> Result<RenderOutput> {
    let mut found = Diagnostics::default();
    let mut rendering = RenderOutput { whole: request.names.is_empty(), ..RenderOutput::default() };
    let selection = select::select(context, request.names, &mut found)?;

    // An invalid Kubernetes version has no schema. Continue with an empty schema, so that other
    // invalid values are reported too.
    let unknown = Schema::default();
    let schema = found.keep(context.settings.schema()).unwrap_or(&unknown);
    let flags = &context.catalog.flag_rules()?;

    let templates: Vec<_> = selection.templates.into_iter().collect();
    let of_addons = templates.iter().filter(|(id, _)| id.group.addon().is_some()).count();
    let for_node = (templates.len() - of_addons).div_ceil(NODE_TEMPLATES_PER_THREAD);
    let for_addons = of_addons.div_ceil(TEMPLATES_PER_THREAD);
    // Callers that pass a cache already run their renders in parallel.
    let thread_count = if request.cache.is_some() { 1 } else { for_node.max(for_addons) };
    let outcomes = map_on_threads(context, thread_count, &templates, |context, (id, is_named)| {
        let renderer = FileRenderer { context, schema, flags, item: None };
        render_template(&renderer, id, *is_named, request)
    });
    let (mut target_outcomes, mut failed_addons) = (Vec::new(), Vec::new());
    for ((id, is_named), outcome) in templates.into_iter().zip(outcomes) {
        rendering.named.extend(is_named.then(|| id.clone()));
        failed_addons.extend(id.group.addon().filter(|_| outcome.is_err()));
        match outcome {
            Ok((rendered, images)) => {
                rendering.files.extend(rendered.files);
                target_outcomes.extend(rendered.target_outcomes);
                rendering.declared_images.extend(images);
            }
            Err(failure) => match failure.only_missing_settings() {
                Some(missing) if request.leave_out_incomplete => {
                    rendering.incomplete.push((id.clone(), missing))
                }
                _ => found.append(failure),
            },
        }
    }
    for addon in selection.addons {
        let declared = found.keep(declared_images(&addon.images, Some(&addon.name), context));
        rendering.declared_images.extend(declared.into_iter().flatten());
        // A template that did not render may hold the objects that a patch is meant for.
        if !failed_addons.contains(&addon.name.as_str()) {
            let (Ok(lost) | Err(lost)) =
                targeted::unmatched(&addon.name, &target_outcomes, context);
            found.append(lost);
        }
        rendering.addons.push(addon.name.clone());
    }

    conflicts::drop_overridden(&mut rendering.files);
    rendering.files.sort_by(|a, b| (&a.template.group, &a.path).cmp(&(&b.template.group, &b.path)));
    found.append(conflicts::check(&rendering.files));
    found.append(context.settings.review());
    rendering.diagnostics = found;
    Ok(rendering)
}

/// Renders one template, ignoring its `when` condition. The catalog is treated as if it did not
/// contain `skipped`.
pub fn render_ignoring_condition(
    context: &NodeContext,
    id: &TemplateId,
    skipped: Option<&CatalogFile>,
) -> Result<Vec<RenderedFile>> {
    let schema = context.settings.schema()?;
    let renderer =
        FileRenderer { context, schema, flags: &context.catalog.flag_rules()?, item: None };
    Ok(renderer.render(&context.catalog.resolve_without(id, context.distro, skipped)?)?.files)
}

/// Returns the files of a template and the images that its header declares. A template whose
/// condition is false yields nothing, or an error if it was requested by name.
fn render_template(
    renderer: &FileRenderer,
    id: &TemplateId,
    is_named: bool,
    request: &Request,
) -> Result<(RenderedTemplate, Vec<ImageUse>)> {
    let context = renderer.context;
    let resolved = context.catalog.resolve(id, context.distro)?;
    let render = || renderer.render(&resolved);
    let files = || request.cache.map_or_else(render, |cache| cache.files(context, id, render));
    match select::is_on(&resolved, context)? {
        true => {
            _ = request
                .progress
                .filter(|_| id.group.addon().is_none())
                .map(|it| it.send(id.clone()));
            let patches =
                resolved.patches.iter().map(|(_, patch)| format!(" and {}", patch.name()));
            log::info!(
                "rendering {id} from {}{}",
                resolved.file.name(),
                String::from_iter(patches)
            );
            let images = resolved.header.images.as_deref().unwrap_or_default();
            Ok((files()?, declared_images(images, id.group.addon(), context)?))
        }
        false if is_named => Err(select::disabled_template_error(&resolved)),
        false => {
            log::info!("skipping {id}, because its condition is false");
            Ok(Default::default())
        }
    }
}

fn declared_images(
    snippets: &[Snippet],
    addon: Option<&str>,
    context: &NodeContext,
) -> Result<Vec<ImageUse>> {
    let image = |snippet: &Snippet| {
        let Evaluated { text, reads, secret } = snippet.evaluate(context)?;
        Ok(ImageUse {
            name: objects::redirected(&text, context)?.unwrap_or_else(|| text.clone()),
            origin: Origin { reads, secret, ..snippet.place().clone().into() },
            is_always_pulled: false,
            addon: addon.map(str::to_owned),
            object: None,
            field: "images".into(),
            evidence: ImageEvidence::Declared { written: text },
        })
    };
    let is_named = |image: &Result<ImageUse>| !image.as_ref().is_ok_and(|it| it.name.is_empty());
    snippets.iter().map(image).filter(is_named).collect()
}
