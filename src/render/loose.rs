//! Loose files to a [`RenderOutput`].

use super::file::FileRenderer;
use super::{RenderOutput, TEMPLATES_PER_THREAD, conflicts, select};
use crate::catalog::Loose;
use crate::diagnostic::{Result, rule};
use crate::settings::Settings;

/// Renders what it can, so that one run reports everything. The errors are among the `warnings`.
pub fn attempt_loose(settings: &Settings, loose: &Loose) -> Result<RenderOutput> {
    let (mut found, mut rendering) =
        (loose.warnings.clone().map(|stray| stray.rule(rule::STRAY_FILE)), RenderOutput::default());
    let (schema, flags) = (settings.schema()?, &settings.catalog.flag_rules()?);
    let resolved: Vec<_> = loose.resolved().collect();
    let wanted = resolved.len().div_ceil(TEMPLATES_PER_THREAD);
    let outcomes = settings.on_threads(wanted, &resolved, |settings, resolved| {
        let resolved = resolved.as_ref().map_err(Clone::clone)?;
        match select::is_on(resolved, settings)? {
            true => FileRenderer { settings, schema, flags }.render(resolved),
            false => Ok(Vec::new()),
        }
    });
    rendering.files.extend(outcomes.into_iter().filter_map(|files| found.keep(files)).flatten());
    found.append(conflicts::warnings(&rendering.files));
    // The rest of the kube-env is no concern of these files.
    found.append(settings.warnings());
    rendering.warnings = found;
    Ok(rendering)
}
