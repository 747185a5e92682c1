//! Loose files to a [`Rendering`].

use super::file::FileRenderer;
use super::{Rendering, sanity, select};
use crate::catalog::Loose;
use crate::diagnostic::{Result, rule};
use crate::settings::Settings;

/// Renders what it can, so that one run reports everything. The errors are among the `warnings`.
pub fn attempt_loose(settings: &Settings, loose: &Loose) -> Result<Rendering> {
    let (mut found, mut rendering) =
        (loose.warnings.clone().map(|stray| stray.rule(rule::STRAY_FILE)), Rendering::default());
    let (schema, flags) = (&settings.schema()?, &settings.catalog.flag_rules()?);
    let renderer = FileRenderer { settings, schema, flags };
    for served in loose.served() {
        let files = served.and_then(|served| match select::is_on(&served, settings)? {
            true => renderer.render(&served),
            false => Ok(Vec::new()),
        });
        rendering.files.extend(found.keep(files).into_iter().flatten());
    }
    found.append(sanity::warnings(&rendering.files));
    // The rest of the kube-env is no concern of these files.
    found.append(settings.warnings());
    rendering.warnings = found;
    Ok(rendering)
}
