//! Implements `kubekiln list images`, which shows the images that masters and workers need.

use std::collections::BTreeSet;

use crate::cli::output;
use crate::diagnostic::Result;
use crate::kube::image;
use crate::pipeline::images;
use crate::pipeline::inputs::Inputs;

pub fn list(inputs: &Inputs, all_distros: bool) -> Result<Vec<String>> {
    let distros = inputs.catalog.distro_names();
    let distros = distros.filter(|distro| all_distros || *distro == inputs.distro.name);
    let mut names = BTreeSet::new();
    let warnings = images::visit(inputs, distros, &[], all_distros, |used, _| {
        names.insert(image::fully_qualified(&used.name));
    })?;
    // Skip the warnings that were already reported when the inputs were loaded.
    output::report(
        &warnings
            .iter()
            .filter(|it| inputs.warnings.iter().all(|reported| reported != *it))
            .cloned()
            .collect(),
    );
    Ok(names.into_iter().collect())
}

pub fn text(images: &[String]) -> String {
    output::table(images.iter().map(|image| [image.clone()]))
}
