//! Loose files to a [`Rendering`].

use super::file::FileRenderer;
use super::{Rendering, TEMPLATES_PER_THREAD, conflicts, select};
use crate::catalog::Loose;
use crate::diagnostic::{Result, rule};
use crate::settings::Settings;

/// Renders what it can, so that one run reports everything. The errors are among the `warnings`.
pub fn attempt_loose(settings: &Settings, loose: &Loose) -> Result<Rendering> {
    let (mut found, mut rendering) =
        (loose.warnings.clone().map(|stray| stray.rule(rule::STRAY_FILE)), Rendering::default());
    let (schema, flags) = (settings.schema()?, &settings.catalog.flag_rules()?);
    let served: Vec<_> = loose.served().collect();
    let wanted = served.len().div_ceil(TEMPLATES_PER_THREAD);
    let outcomes = settings.on_threads(wanted, &served, |settings, served| {
        let served = served.as_ref().map_err(Clone::clone)?;
        match select::is_on(served, settings)? {
            true => FileRenderer { settings, schema, flags }.render(served),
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
