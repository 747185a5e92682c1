//! Collects the images that a cluster needs across all roles and distros, for listing them and for
//! packing them into a bundle.

use std::collections::BTreeMap;

use super::{NodePlan, PlanRequest};
use crate::bundle::oci::ImageName;
use crate::check::Policy;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, quoted, rule};
use crate::kube::image;
use crate::pipeline::inputs::{Inputs, Role};
use crate::render::{ImageEvidence, ImageUse, RenderCache};
use crate::settings::{NodeContext, Provenance, known};

/// Renders each of the `distros` in both roles, and calls `visit` on every image, doubtful ones included. If `names` is not
/// empty, renders only those templates and addons, as a master. Returns the warnings.
pub fn visit<'a>(
    inputs: &Inputs,
    distros: impl IntoIterator<Item = &'a str>,
    names: &[String],
    unchecked: bool,
    mut visit: impl FnMut(ImageUse, &NodeContext),
) -> Result<Diagnostics> {
    let roles = if names.is_empty() { &[Role::Master, Role::Worker][..] } else { &[Role::Master] };
    let (cache, mut warnings) = (RenderCache::default(), Diagnostics::default());
    for distro in distros {
        for role in roles {
            let render_target = inputs.render_target(distro, Some(*role))?;
            let policy = Policy { no_check: unchecked, ..Policy::default() };
            let request =
                PlanRequest { names, cache: Some(&cache), policy, ..PlanRequest::default() };
            let case =
                || [format!("while collecting the images for a {} on {distro}", role.name())];
            let plan = NodePlan::new(inputs, render_target.context(), request)
                .and_then(|plan| plan.rendering.diagnostics.clone().checked().map(|_| plan))
                .map_err(|failure| failure.map(|found| found.notes(case())))?;
            let found = plan.rendering.found_images(inputs.catalog.addons()?);
            let images = plan.rendering.images().into_iter().chain(found);
            images.for_each(|image| visit(image, &plan.context));
            warnings.append(plan.rendering.diagnostics);
        }
    }
    Ok(warnings)
}

/// Returns the images that a bundle of these templates and addons must contain, and the warnings.
/// Each image comes with one of its uses, which is a container or an `images:` if there is one.
pub fn to_bundle(
    inputs: &Inputs,
    names: &[String],
) -> Result<(BTreeMap<ImageName, ImageUse>, Diagnostics)> {
    let (mut images, mut found) = (BTreeMap::new(), Diagnostics::default());
    // Skip the checks here. They run only for the distro that the bundle is built for.
    visit(inputs, inputs.catalog.distro_names(), names, true, |image, context| {
        if let Some(doubt) = doubt(&image) {
            return found.push(doubt);
        }
        let Some(name) = found.keep(name_of(&image, context)) else { return };
        found.extend(always_pulled(&image).filter(|_| !has_mirror(context)));
        images.entry(name).or_insert(image);
    })?;
    Ok((images, found.checked()?))
}

/// Returns a warning if `image` is a text that only may be an image.
pub fn doubt(image: &ImageUse) -> Option<Diagnostic> {
    let ImageEvidence::Doubtful(reason) = image.evidence else { return None };
    let (text, addon) = (image.origin.shown(&image.name), image.addon.as_deref()?);
    let hint = match image.origin.secret {
        true => secret_image_hint(addon),
        false => format!(
            "in addons/{addon}/addon.yaml, put the image's full name under `images:`, or this text under `not_images:`"
        ),
    };
    let warning =
        Diagnostic::warning(format!("{text} may name an image, but is left out: {reason}"));
    Some(warning.rule(rule::DOUBTFUL_IMAGE).at(image.origin.place.clone()).hint(hint))
}

/// The next step for an image whose name is in a secret, and so is not shown.
pub(super) fn secret_image_hint(addon: &str) -> String {
    format!(
        "look up the image's name in the secret value; in addons/{addon}/addon.yaml, put it under `images:` if it is needed, or else under `not_images:`"
    )
}

/// Says where the search found each of the images that `failure` names, and how to leave it out.
pub fn explain_missing(
    failure: &Diagnostics,
    images: &BTreeMap<ImageName, ImageUse>,
) -> Vec<String> {
    let failure = failure.to_string();
    let is_missing = |(name, image): &(&ImageName, &ImageUse)| {
        image.evidence == ImageEvidence::Found && failure.contains(&name.to_string())
    };
    let note = |(name, image): (&ImageName, &ImageUse)| {
        let place = &image.origin.place;
        format!(
            "{name} is named at {place}; if the addon does not need it, list it under `not_images:`"
        )
    };
    images.iter().filter(is_missing).map(note).collect()
}

/// Whether the node can pull images from `IMAGE_MIRROR`.
pub fn has_mirror(context: &NodeContext) -> bool {
    context.settings.declarations.get(known::IMAGE_MIRROR).is_some()
        && matches!(context.setting(known::IMAGE_MIRROR).value(), Ok(Some(_)))
}

/// Returns a warning if the kubelet would need a registry for an image that the node already has.
pub(super) fn always_pulled(image: &ImageUse) -> Option<Diagnostic> {
    let name = if image.origin.secret { "this image" } else { &image.name };
    // The program that starts a found image decides its pull policy.
    let is_found = image.evidence == ImageEvidence::Found;
    let verb = if is_found { "may" } else { "will" };
    let message =
        format!("the kubelet {verb} contact a registry for {name} even if the node has the image");
    let hint = match is_found && image::is_always_pulled(&image.name, None) {
        true => {
            "use a fixed tag in place of `latest`; or, if its pods get another pull policy than `Always`, pass `--allow always-pulled`"
        }
        false => "set its pull policy, such as a container's `imagePullPolicy`, to `IfNotPresent`",
    };
    let warning = Diagnostic::warning(message).rule(rule::ALWAYS_PULLED).hint(hint);
    image.is_always_pulled.then(|| warning.at(image.origin.place.clone()))
}

/// Parses an image's name. Fails if the name is invalid, secret, or built from an example value.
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
                "the name of this image holds a secret, which would be stored in the bundle".into(),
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
