//! The images that a cluster needs, whichever role and distro each node has.

use std::collections::BTreeSet;

use super::{NodePlan, PlanRequest};
use crate::bundle::oci::ImageName;
use crate::check::Policy;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, quoted, rule};
use crate::pipeline::inputs::{Inputs, Role};
use crate::render::{ImageUse, Memo};
use crate::settings::{NodeContext, Provenance};

/// Renders each of the `distros` in each role, or else only the `names`, and calls `visit` on
/// every image. Returns the warnings.
pub fn visit<'a>(
    inputs: &Inputs,
    distros: impl IntoIterator<Item = &'a str>,
    names: &[String],
    unchecked: bool,
    mut visit: impl FnMut(ImageUse, &NodeContext),
) -> Result<Diagnostics> {
    let roles = if names.is_empty() { &[Role::Master, Role::Worker][..] } else { &[Role::Master] };
    let (memo, mut warnings) = (Memo::default(), Diagnostics::default());
    for distro in distros {
        for role in roles {
            let render_target = inputs.render_target(distro, Some(*role))?;
            let policy = Policy { no_check: unchecked, ..Policy::default() };
            let request =
                PlanRequest { names, memo: Some(&memo), policy, ..PlanRequest::default() };
            let case = || [format!("in looking for the images of a {} on {distro}", role.name())];
            let plan = NodePlan::new(inputs, render_target.context(), request)
                .and_then(|plan| plan.rendering.warnings.clone().checked().map(|_| plan))
                .map_err(|failure| failure.map(|found| found.notes(case())))?;
            plan.rendering.images().into_iter().for_each(|image| visit(image, &plan.context));
            warnings.append(plan.rendering.warnings);
        }
    }
    Ok(warnings)
}

/// Those that a bundle of these templates and addons must carry, and the warnings.
pub fn to_bundle(inputs: &Inputs, names: &[String]) -> Result<(BTreeSet<ImageName>, Diagnostics)> {
    let (mut images, mut found) = (BTreeSet::new(), Diagnostics::default());
    // The checks are for the distro that the bundle is built for.
    visit(inputs, inputs.catalog.distro_names(), names, true, |image, context| {
        let Some(name) = found.keep(name_of(&image, context)) else { return };
        if image.is_always_pulled {
            let warning = format!("the kubelet asks a registry for {name} even when it has it");
            let hint =
                "set its pull policy, such as a container's `imagePullPolicy`, to `IfNotPresent`";
            let warning = Diagnostic::warning(warning).at(image.origin.place).hint(hint);
            found.push(warning.rule(rule::ALWAYS_PULLED));
        }
        images.insert(name);
    })?;
    Ok((images, found.checked()?))
}

fn name_of(image: &ImageUse, context: &NodeContext) -> Result<ImageName> {
    let is_example = |key: &&str| {
        let setting = context.setting(key);
        matches!(setting.provenance, Provenance::Unset)
            && setting.text().is_ok_and(|text| text.is_some_and(|text| image.name.contains(&text)))
    };
    let (message, hint) =
        match (ImageName::parse(&image.name), image.origin.reads.settings().find(is_example)) {
            (_, Some(key)) => (
                format!("the name of this image depends on {key}, which is not set"),
                "set it for the build, so that the image can be packed",
            ),
            _ if image.origin.secret => (
                "the name of this image holds a secret, and would stand in the bundle".into(),
                "keep secret settings out of image names",
            ),
            (None, _) => (
                format!("{} is not an image name", quoted(&image.name)),
                "write REGISTRY/PATH:TAG, with the path in lower case; a digest must be SHA-256",
            ),
            (Some(name), None) => return Ok(name),
        };
    Diagnostic::error(message).at(image.origin.place.clone()).hint(hint).into()
}
