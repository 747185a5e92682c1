//! Checks the versions of the kubelet and of the units' programs against the planned release. A
//! transition refuses an unsupported kubelet skew, and a program from another minor release.

use super::value::{minors_between, version_of};
use super::{API_SERVER, History, Refusal, refusal};
use crate::diagnostic::{Result, rule};
use crate::host::InstalledNode;
use crate::settings::{NodeContext, known};

pub(super) fn refusals(
    history: &History,
    after: &InstalledNode,
    context: &NodeContext,
) -> Result<Vec<Refusal>> {
    let lag = context.catalog.limits(context.settings.release()?.version)?.kubelet_lag;
    // Prefer the tag of the pod's image, because a patch can override the setting.
    let planned = |component: &str, key| {
        let setting = || Some(context.setting(key)).filter(|it| !it.binding.secret)?.text().ok()?;
        after
            .processes
            .iter()
            .find(|it| it.component == component)
            .and_then(version_of)
            .or_else(setting)
    };
    let place = |key| {
        context.setting(key).provenance.place().filter(|_| context.settings.is_given(key)).cloned()
    };
    let mut found = Vec::new();
    if let Some(kubelet) = &history.state.kubelet
        && let Some(cluster) = planned(API_SERVER, known::KUBERNETES_VERSION)
        && !(0..=lag).contains(&minors_between(kubelet, &cluster))
    {
        let message = format!("the kubelet {kubelet} is not supported with Kubernetes {cluster}");
        let advice = format!(
            "the kubelet may be up to {lag} minor releases older, and never newer, so bundle or install another version"
        );
        let error = refusal(rule::KUBELET_SKEW, &message, &advice, context);
        found.extend(error.map(|it| it.at(place(known::KUBELET_VERSION)).into()));
    }
    for (name, answer) in history.state.programs.iter().filter(|(name, _)| *name != "kubelet") {
        let key = if name == "etcd" { known::ETCD_VERSION } else { known::KUBERNETES_VERSION };
        if let Some(expected) =
            planned(name, key).filter(|it| minors_between(&answer.version, it) != 0)
        {
            let message = format!(
                "the {name} program is version {}, but this boot is for {expected}",
                answer.version
            );
            let error = refusal(
                rule::WRONG_PROGRAM,
                &message,
                "bundle the matching version of the program",
                context,
            );
            found.extend(error.map(|it| it.at(place(key)).into()));
        }
    }
    Ok(found)
}
