//! Implements `kubekiln list images`, which shows the images that masters and workers need.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::check::Policy;
use crate::cli::output;
use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::kube::image;
use crate::pipeline::images;
use crate::pipeline::inputs::Inputs;
use crate::render::{ImageEvidence, ImageUse};

#[derive(Serialize)]
pub struct ImageRow {
    image: String,
    /// True for a text that may be an image, and that a bundle leaves out.
    doubtful: bool,
    found: BTreeSet<ImageLocation>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct ImageLocation {
    place: String,
    addon: Option<String>,
    object: Option<String>,
    field: String,
}

pub fn list(
    inputs: &Inputs,
    names: &[String],
    all_distros: bool,
    show_secrets: bool,
) -> Result<Vec<ImageRow>> {
    let distros = inputs.catalog.distro_names();
    let distros = distros.filter(|distro| all_distros || *distro == inputs.distro.name);
    let (mut rows, mut found) = (BTreeMap::<_, BTreeSet<_>>::new(), Diagnostics::default());
    let warnings = images::visit(inputs, distros, names, all_distros, |used, context| {
        let doubt = images::doubt(&used);
        let doubtful = matches!(used.evidence, ImageEvidence::Doubtful(_));
        let is_hidden = used.origin.secret && !show_secrets;
        let warning = doubt.or_else(|| is_hidden.then(|| secret_name(&used)));
        found.append(Policy::without_allowed(warning.into_iter().collect(), context));
        if !is_hidden {
            let ImageUse { name, origin, addon, object, field, .. } = used;
            let name = if doubtful { name } else { image::fully_qualified(&name) };
            let location = ImageLocation { place: origin.place.to_string(), addon, object, field };
            rows.entry((doubtful, name)).or_default().insert(location);
        }
    })?;
    // Skip the warnings that were already reported when the inputs were loaded.
    let is_new = |it: &&Diagnostic| inputs.warnings.iter().all(|reported| reported != *it);
    output::report(&warnings.iter().filter(is_new).chain(found.iter()).cloned().collect());
    let row = |((doubtful, image), found)| ImageRow { image, doubtful, found };
    Ok(rows.into_iter().map(row).collect())
}

fn secret_name(image: &ImageUse) -> Diagnostic {
    Diagnostic::warning("the name of this image holds a secret, so it is not listed")
        .at(image.origin.place.clone())
        .hint("keep secret settings out of image names, or pass `--show-secrets`")
}

pub fn text(rows: &[ImageRow]) -> String {
    output::table(rows.iter().filter(|row| !row.doubtful).map(|row| [row.image.clone()]))
}
