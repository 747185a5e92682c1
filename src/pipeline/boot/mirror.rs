//! Checks that `IMAGE_MIRROR` has the images that a node is about to pull.

use std::collections::BTreeMap;

use super::runtime;
use crate::bundle::StackedBundle;
use crate::bundle::oci::{ImageName, MirrorAccess, MirrorAnswer, MirrorClient};
use crate::diagnostic::{Diagnostic, Diagnostics, Result, rule};
use crate::pipeline::NodePlan;
use crate::settings::known;

/// Reports each image of the plan that is in no bundle, not in the runtime and not in the mirror.
pub fn missing(plan: &NodePlan, bundles: &[StackedBundle]) -> Result<Diagnostics> {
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
    pulled.retain(|name, _| {
        sources.split(',').any(|it| it == name.registry) && !bundled.contains(&name.for_runtime())
    });

    let (client, mut found) = (MirrorClient::new(&access)?, Diagnostics::default());
    // With a mirror, the runtime need not run yet, and its client need not be installed.
    let mut is_runtime_up = true;
    for (name, place) in pulled {
        match is_runtime_up.then(|| runtime.has(&name)) {
            Some(Ok(true)) => continue,
            Some(Err(_)) => is_runtime_up = false,
            _ => {}
        }
        let mirror = &access.mirror;
        match client.ask(&name) {
            MirrorAnswer::Present => {}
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
