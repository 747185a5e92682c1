//! Asks a master that is already running for its version, and checks that this node fits its cluster.
//! If no master answers, the boot goes on.

use super::Preflight;
use crate::cluster::ApiServer;
use crate::diagnostic::{Diagnostic, Result, rule};
use crate::host::{InstalledNode, Process};
use crate::kube::Version;
use crate::pipeline::health::{BOOTSTRAP_KUBECONFIG, KUBELET_KUBECONFIG};
use crate::pipeline::inputs::Role;
use crate::sys::fs::Disk;

/// A master's kubeconfig for the address that all masters share.
const ADMIN_KUBECONFIG: &str = "etc/kubernetes/admin.conf";

pub(super) fn find(preflight: &Preflight, planned: &InstalledNode) -> Result<Option<Diagnostic>> {
    let (root, context) = (preflight.root, &preflight.plan.context);
    let is_master = Role::of(context) == Role::Master;
    let kubeconfigs: &[_] =
        if is_master { &[ADMIN_KUBECONFIG] } else { &[KUBELET_KUBECONFIG, BOOTSTRAP_KUBECONFIG] };
    let server = kubeconfigs.iter().find_map(|path| ApiServer::of_kubeconfig(planned.disk, path));
    let Some((cluster, url)) = server.and_then(|it| Some((it.version()?, it.url))) else {
        return Ok(None);
    };
    let wrappers = &context.catalog.program_notes()?.wrappers;
    let starts_etcd = |process: &Process| starts_new_etcd(root, process, wrappers);
    if is_master && planned.processes.iter().any(starts_etcd) {
        let message = format!(
            "a master already answers at {url}, and this one would start a separate, empty etcd"
        );
        let hint = "to add a master, add its etcd member first, and set MASTERS and INITIAL_ETCD_CLUSTER_STATE=existing; for a worker, pass kube-node-certs instead";
        return Ok(Some(Diagnostic::error(message).rule(rule::SECOND_MASTER).hint(hint)));
    }
    // The masters are upgraded one at a time, so each is briefly one release ahead of the others.
    let newest = Version {
        minor: cluster.minor.saturating_add(is_master.into()),
        ..cluster.without_patch()
    };
    let own = preflight.kubelet_version().max(preflight.kubernetes_version());
    Ok(own.filter(|own| own.without_patch() > newest).map(|own| {
        Diagnostic::error(format!(
            "this node would run Kubernetes {own}, but the master at {url} runs {cluster}"
        ))
        .rule(rule::AHEAD_OF_MASTER)
        .hint(format!(
            "upgrade the masters first, or boot this node with a bundle for {}",
            newest.minor_name()
        ))
    }))
}

/// True for a planned etcd that is its cluster's only member, on a node that has never run it.
fn starts_new_etcd(root: &dyn Disk, process: &Process, wrappers: &[String]) -> bool {
    let Some(line) = process.command_line(&["etcd".into()], wrappers) else { return false };
    let value = |flag| line.named(flag).last().and_then(|it| it.value).unwrap_or_default();
    let has_run = root.owns(&process.path) || root.mode(&process.path).is_some();
    let data = process.on_host(value("data-dir")).map(|folder| folder.join("member"));
    let has_data = data.is_none_or(|it| root.mode(&it.to_string_lossy()).is_some());
    !has_run && !has_data && !value("initial-cluster").contains(',')
        // A second etcd for Events may be turned on later.
        && process.component == "etcd"
}
