//! Loose files to a [`RenderOutput`].

use super::file::FileRenderer;
use super::{RenderOutput, TEMPLATES_PER_THREAD, conflicts, select};
use crate::catalog::Loose;
use crate::diagnostic::{Result, rule};
use crate::settings::{NodeContext, map_on_threads};

/// Renders what it can, so that one run reports everything. The errors are among the `warnings`.
pub fn attempt_loose(context: &NodeContext, loose: &Loose) -> Result<RenderOutput> {
    let (mut found, mut rendering) =
        (loose.warnings.clone().map(|stray| stray.rule(rule::STRAY_FILE)), RenderOutput::default());
    let (schema, flags) = (context.settings.schema()?, &context.catalog.flag_rules()?);
    let resolved: Vec<_> = loose.resolved().collect();
    let wanted = resolved.len().div_ceil(TEMPLATES_PER_THREAD);
    let outcomes = map_on_threads(context, wanted, &resolved, |context, resolved| {
        let resolved = resolved.as_ref().map_err(Clone::clone)?;
        match select::is_on(resolved, context)? {
            true => FileRenderer { context, schema, flags }.render(resolved),
            false => Ok(Vec::new()),
        }
    });
    rendering.files.extend(outcomes.into_iter().filter_map(|files| found.keep(files)).flatten());
    found.append(conflicts::warnings(&rendering.files));
    // The rest of the kube-env is no concern of these files.
    found.append(context.settings.warnings());
    rendering.warnings = found;
    Ok(rendering)
}
