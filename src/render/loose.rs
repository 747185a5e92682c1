//! Renders loose files, which are given with `-f` outside any catalog, into a [`RenderOutput`].

use super::file::FileRenderer;
use super::{RenderOutput, RenderedFile, TEMPLATES_PER_THREAD, conflicts, select};
use crate::catalog::Loose;
use crate::diagnostic::{Diagnostics, Result, rule};
use crate::settings::{NodeContext, map_on_threads};

/// Renders as many loose files as possible, so that one run reports every problem. Errors in the
/// files are returned in the output's `warnings`.
pub fn render_loose(context: &NodeContext, loose: &Loose) -> Result<RenderOutput> {
    let (mut found, mut rendering) =
        (loose.warnings.clone().map(|stray| stray.rule(rule::STRAY_FILE)), RenderOutput::default());
    let (schema, flags) = (context.settings.schema()?, &context.catalog.flag_rules()?);
    let resolved: Vec<_> = loose.resolved().collect();
    let thread_count = resolved.len().div_ceil(TEMPLATES_PER_THREAD);
    let outcomes = map_on_threads(context, thread_count, &resolved, |context, resolved| {
        let resolved = resolved.as_ref().map_err(Clone::clone)?;
        match select::is_on(resolved, context)? {
            true => {
                let files =
                    FileRenderer { context, schema, flags, item: None }.render(resolved)?.files;
                let is_loose_static_pod = loose.is_static_pod(resolved.id);
                Ok(files
                    .into_iter()
                    .map(|file| RenderedFile { is_loose_static_pod, ..file })
                    .collect())
            }
            false => Ok::<Vec<_>, Diagnostics>(Vec::new()),
        }
    });
    rendering.files.extend(outcomes.into_iter().filter_map(|files| found.keep(files)).flatten());
    found.append(conflicts::warnings(&rendering.files));
    // Skip the full review of the kube-env: settings that these files do not read do not matter.
    found.append(context.settings.warnings());
    rendering.diagnostics = found;
    Ok(rendering)
}
