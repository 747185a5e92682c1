//! Finds the node's container runtime for a boot, and checks that an offline node has every image
//! that it needs.

use clap::ValueEnum;

use crate::bundle::StackedBundle;
use crate::bundle::oci::ImageName;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, rule};
use crate::host::runtime_config::ImageSettings;
use crate::host::{Images, Root, Runtime};
use crate::pipeline::NodePlan;
use crate::pipeline::images::has_mirror;
use crate::render::ImageEvidence;
use crate::settings::{NodeContext, known};

/// Returns a client for the image store of the planned node. It follows containerd's planned
/// configuration, which the running containerd may not have read yet.
pub fn runtime(plan: &NodePlan) -> Result<Images> {
    client(&plan.context, plan.runtime.images.clone())
}

/// Returns a client for the image store of the configured container runtime.
pub(super) fn client(context: &NodeContext, settings: ImageSettings) -> Result<Images> {
    context.setting(known::CONTAINER_RUNTIME).value()?;
    let endpoint = context.setting(known::CONTAINER_RUNTIME_ENDPOINT).text()?;
    let endpoint =
        endpoint.filter(|_| context.settings.is_given(known::CONTAINER_RUNTIME_ENDPOINT));
    let socket = endpoint.as_deref().and_then(|endpoint| endpoint.strip_prefix("unix://"));
    Ok(Images::of(kind(context), socket, context.catalog.runtime_paths()?, settings))
}

pub(super) fn kind(context: &NodeContext) -> Runtime {
    let name = context.setting(known::CONTAINER_RUNTIME).text().ok().flatten().unwrap_or_default();
    Runtime::from_str(&name, false).unwrap_or_default()
}

/// Reports each needed image that is not in the bundles, the runtime or the mirror. Without a mirror,
/// this applies only if a whole bundle contains images, which implies that the node has no registry.
pub fn missing(plan: &NodePlan, bundles: &[StackedBundle], root: &Root) -> Result<Diagnostics> {
    let mut found = Diagnostics::default();
    if plan.context.allowed.contains(rule::MISSING_IMAGE.id) {
        return Ok(found);
    }
    match (has_mirror(&plan.context), root.is_live()) {
        #[cfg(feature = "pull")]
        (true, true) => return super::mirror::missing(plan, bundles, root),
        // The machine under `--root` may be meant for another network.
        (true, _) => return Ok(found),
        (false, _) => {}
    }
    let is_offline = bundles.iter().any(|it| it.is_whole() && !it.index.images.is_empty());
    if !is_offline {
        return Ok(found);
    }
    let runtime = runtime(plan)?;
    let bundled = bundles.iter().flat_map(|bundle| &bundle.index.images);
    let bundled: Vec<_> = bundled.map(|image| image.name.for_runtime()).collect();
    let mut searched = plan.rendering.found_images(plan.context.catalog.addons()?);
    searched.retain(|image| image.evidence == ImageEvidence::Found);
    for image in plan.rendering.images().into_iter().chain(searched) {
        let name = ImageName::parse(&image.name);
        if name.map_or(Ok(false), |name| {
            Ok::<_, Diagnostics>(bundled.contains(&name.for_runtime()) || runtime.has(&name)?)
        })? {
            continue;
        }
        let message = format!(
            "the image {} is in neither the bundle nor the runtime",
            image.origin.shown(&image.name)
        );
        let hint = "build the bundle from this kube-env; or, if the node can pull it, pass `--allow missing-image`";
        let missing =
            Diagnostic::error(message).rule(rule::MISSING_IMAGE).at(image.origin.place).hint(hint);
        // The bundle may come from a release whose search found less, and it must still boot.
        let is_searched = image.evidence == ImageEvidence::Found;
        found.push(if is_searched { missing.into_warning() } else { missing });
    }
    Ok(found)
}
