//! Checks that `IMAGE_MIRROR` has the images that a node is about to pull.

use std::collections::BTreeMap;

use super::runtime;
use crate::bundle::StackedBundle;
use crate::bundle::oci::{ImageName, MirrorAccess, MirrorAnswer, MirrorClient};
use crate::diagnostic::{Diagnostic, Diagnostics, Result, rule};
use crate::host::Root;
use crate::pipeline::NodePlan;
use crate::settings::known;
use crate::sys::fs::Disk;

/// Reports each image of the plan that is in no bundle, not in the runtime and not in the mirror.
/// A boot that changes the runtime's files tests the mirror's address, CA and login in any case.
pub fn missing(plan: &NodePlan, bundles: &[StackedBundle], root: &Root) -> Result<Diagnostics> {
    let text = |key| plan.context.setting(key).text();
    let access = MirrorAccess {
        mirror: text(known::IMAGE_MIRROR)?.unwrap_or_default(),
        authorities: text(known::IMAGE_MIRROR_CA)?.unwrap_or_default(),
        login: text(known::IMAGE_MIRROR_LOGIN)?,
        is_plain_http: plan.context.setting(known::IMAGE_MIRROR_PLAIN_HTTP).is_on(),
    };
    let (sources, runtime) =
        (text(known::IMAGE_MIRROR_SOURCES)?.unwrap_or_default(), runtime(plan)?);
    let bundled = Vec::from_iter(
        bundles.iter().flat_map(|it| &it.index.images).map(|it| it.name.for_runtime()),
    );
    let images = plan.rendering.images().into_iter().filter(|image| !image.origin.secret);
    let mut pulled = BTreeMap::from_iter(
        images.filter_map(|it| Some((ImageName::parse(&it.name)?, it.origin.place))),
    );
    pulled.retain(|name, _| sources.split(',').any(|it| it == name.registry));
    let paths = plan.context.catalog.runtime_paths()?;
    let mut runtime_files =
        plan.rendering.files.iter().filter(|it| paths.is_runtime_file(&it.path));
    let mut is_untested =
        runtime_files.any(|it| root.text(&it.path).ok().flatten().as_ref() != Some(&*it.contents));

    let (client, mut found) = (MirrorClient::new(&access)?, Diagnostics::default());
    // With a mirror, the runtime need not run yet, and its client need not be installed.
    let mut is_runtime_up = true;
    for (name, place) in pulled {
        let is_on_node = bundled.contains(&name.for_runtime())
            || (is_runtime_up
                && runtime.has(&name).inspect_err(|_| is_runtime_up = false).unwrap_or_default());
        if !std::mem::take(&mut is_untested) && is_on_node {
            continue;
        }
        let mirror = &access.mirror;
        match client.ask(&name) {
            MirrorAnswer::Present => {}
            MirrorAnswer::Absent if is_on_node => {}
            MirrorAnswer::Absent => found.push(
                Diagnostic::error(format!("the image {name} is not in the mirror {mirror}"))
                    .at(place)
                    .hint(format!("build a bundle with the images of this kube-env, and run `kubekiln bundle push FILE {mirror}`")),
            ),
            MirrorAnswer::LoginRefused(failure) => {
                found.append(failure);
                break;
            }
            MirrorAnswer::Unknown(failure) => {
                let hint = "check IMAGE_MIRROR, IMAGE_MIRROR_CA and IMAGE_MIRROR_PLAIN_HTTP; the runtime's own proxy may still reach it";
                found.extend(failure.iter().map(|cause| {
                    Diagnostic::warning(format!("cannot check the mirror's images: {}", cause.message)).hint(hint)
                }));
                break;
            }
        }
    }
    Ok(found.map(|problem| problem.rule(rule::MISSING_IMAGE)))
}
