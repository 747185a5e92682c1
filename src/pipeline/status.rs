//! Implements `kubekiln status`, which says what a node runs and what is wrong with it. It reads the
//! node's own files, so it works when the bundle or the kube-env is gone.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;

use super::boot::{self, Boot, Invocation, RolledBackBoot};
use super::health::{ComponentHealth, ComponentKind, HealthMonitor};
use super::inputs::Role;
use super::stored;
use super::transition::outdated_services;
use crate::diagnostic::{Diagnostic, Result, Severity};
use crate::host::kernel::Kernel;
use crate::host::{self, Root};
use crate::pki;
use crate::secret::Mask;
use crate::settings::known;
use crate::sys::fs::Disk;

/// Where a node has certificates, besides those that kubekiln wrote.
const CERTIFICATE_FOLDERS: [&str; 3] =
    ["etc/kubernetes", "etc/kubernetes/pki", "etc/kubernetes/pki/etcd"];
const KUBELET_CERTIFICATES: [&str; 2] = [
    "var/lib/kubelet/pki/kubelet-client-current.pem",
    "var/lib/kubelet/pki/kubelet-server-current.pem",
];

/// The report, which is also the JSON output.
#[derive(Serialize)]
pub struct NodeStatus {
    format: u32,
    pub ok: bool,
    pub node: String,
    pub role: &'static str,
    pub distro: String,
    pub kubernetes: Option<String>,
    pub bundles: Vec<String>,
    /// False under `--root`, where only files are checked.
    pub is_running_machine: bool,
    /// Why the last boot was rolled back, if it was.
    pub rolled_back: Option<String>,
    pub checks: Vec<StatusCheck>,
    pub drift: Vec<DriftedFile>,
    pub certificates: Vec<CertificateStatus>,
}

#[derive(Serialize)]
pub struct StatusCheck {
    pub name: String,
    /// `inputs`, `host`, `runtime`, `kubelet`, `pod`, `unit` or `cluster`.
    pub kind: &'static str,
    pub ok: bool,
    pub problem: Option<String>,
    /// The last lines of a failing program's log.
    pub log: Vec<String>,
}

#[derive(Serialize)]
pub struct DriftedFile {
    pub path: String,
    pub change: &'static str,
}

#[derive(Serialize)]
pub struct CertificateStatus {
    pub path: String,
    pub expires: String,
    pub problem: Option<String>,
}

pub fn read(folder: &Path) -> Result<NodeStatus> {
    let root = Root::unlocked(folder)?;
    if !root.has(boot::INVOCATION) {
        return Diagnostic::error(format!(
            "{} has not been booted by kubekiln, or has been reset",
            folder.display()
        ))
        .hint("run `kubekiln boot`, or name a node's root folder with `--root`")
        .into();
    }
    let inputs = stored::inputs(&root, &[])?;
    let (context, recorded) = (inputs.context(), boot::recorded_settings(&root)?);
    let invocation = Invocation::last(folder);
    let mask = invocation.clone().and_then(|it| secrets_of(&root, it));
    let rolled_back = RolledBackBoot::read(&root)?.map(|it| it.reason);
    let next_boot = mask.as_ref().map_err(Clone::clone).and_then(|_| match rolled_back {
        // The report already says that the inputs will be refused.
        Some(_) => Ok(()),
        None => Boot::load(invocation.clone()?, true, &root)?.rehearse(),
    });
    let error = next_boot
        .err()
        .and_then(|all| all.iter().find(|it| it.severity == Severity::Error).cloned());
    let problem = error.map(|it| format!("the next reboot cannot repeat the boot: {}", it.message));
    let mut checks = vec![StatusCheck::new("inputs", "inputs", problem)];
    if root.is_live() {
        let pending = Kernel::of(&root).settings_not_in_effect().join("; ");
        checks.push(StatusCheck::new("kernel", "host", Some(pending).filter(|it| !it.is_empty())));
        let (monitor, outdated) =
            (HealthMonitor::new(&root, &context)?, outdated_services(&root, &context)?);
        let components = monitor.programs().into_iter().chain([monitor.membership()]);
        checks.extend(components.map(|it| StatusCheck::of(&it, &outdated, mask.as_ref().ok())));
    }
    let (drift, certificates) = (drift(&root)?, certificates(&root)?);
    let invocation = invocation.unwrap_or_default();
    let distro = recorded.get(known::HOST_DISTRO).map(|it| it.value.clone());
    Ok(NodeStatus {
        format: 1,
        ok: checks.iter().all(|it| it.ok)
            && drift.is_empty()
            && certificates.iter().all(|it| it.problem.is_none()),
        node: context.setting(known::NODE_NAME).text().ok().flatten().unwrap_or_default(),
        role: Role::of(&context).name(),
        distro: distro.unwrap_or("the kube-env's distro".into()),
        kubernetes: context.setting(known::KUBERNETES_VERSION).text().ok().flatten(),
        bundles: invocation.bundles.iter().map(|it| it.display().to_string()).collect(),
        is_running_machine: root.is_live(),
        rolled_back,
        checks,
        drift,
        certificates,
    })
}

/// Loads the last boot's inputs, and returns a mask for their secrets.
fn secrets_of(root: &Root, invocation: Invocation) -> Result<Mask> {
    Ok(Mask::new(boot::saved_inputs(root, invocation)?.context().settings.given_secrets()))
}

impl StatusCheck {
    fn new(name: &str, kind: &'static str, problem: Option<String>) -> Self {
        Self { name: name.into(), kind, ok: problem.is_none(), problem, log: Vec::new() }
    }

    /// A log is shown only if there is a `mask` for the secrets that it may quote.
    fn of(component: &ComponentHealth, outdated: &[String], mask: Option<&Mask>) -> Self {
        let kind = match component.kind {
            ComponentKind::Runtime => "runtime",
            ComponentKind::Kubelet => "kubelet",
            ComponentKind::Pod => "pod",
            ComponentKind::Unit => "unit",
            ComponentKind::Membership => "cluster",
        };
        let is_outdated =
            kind != "pod" && outdated.contains(&format!("{}.service", component.name));
        let restart =
            "it started before its files were written; run `kubekiln boot --again --start`";
        let problem = component.problem.clone().or(is_outdated.then(|| restart.into()));
        let log = mask
            .filter(|_| component.is_down)
            .map(|mask| component.end_of_log(2).iter().map(|line| mask.text(line)).collect());
        Self { log: log.unwrap_or_default(), ..Self::new(&component.name, kind, problem) }
    }
}

/// The files that kubekiln wrote, and that have been edited, damaged or removed since.
fn drift(root: &Root) -> Result<Vec<DriftedFile>> {
    let mut drift = Vec::new();
    // The kubelet and the user may rewrite a credential or the runtime's configuration.
    let may_be_edited =
        |path: &str| root.persistent_paths().contains(&path) && !root.is_program(path);
    for path in root.rendered_paths().into_iter().chain(root.persistent_paths()) {
        let (recorded, own) = (root.recorded_hashes(path), root.sha256(path)?);
        let change = match own {
            _ if path.starts_with(host::STATE_DIR) => continue,
            _ if recorded.len() > 1 => "belongs to a write that was interrupted",
            // The kubelet deletes this once the node has joined.
            None if path == super::health::BOOTSTRAP_KUBECONFIG => continue,
            None => "was removed",
            Some(hash) if !recorded.contains(&hash.as_str()) && !may_be_edited(path) => {
                "was edited"
            }
            Some(hash) if !recorded.contains(&hash.as_str()) => {
                let read = |path: &str| root.text(path).ok().flatten();
                let Some(damage) = pki::damage(path, read) else { continue };
                damage
            }
            Some(_) => continue,
        };
        drift.push(DriftedFile { path: format!("/{path}"), change });
    }
    Ok(drift)
}

fn certificates(root: &Root) -> Result<Vec<CertificateStatus>> {
    let listed = CERTIFICATE_FOLDERS.iter().flat_map(|folder| root.paths_in(folder));
    let listed = listed.filter(|path| path.ends_with(".crt") || path.ends_with(".conf"));
    let written = root
        .persistent_paths()
        .into_iter()
        .filter(|it| !root.is_program(it) && !it.starts_with(host::STATE_DIR));
    let mut all = Vec::new();
    for path in
        BTreeSet::from_iter(listed.chain(written.chain(KUBELET_CERTIFICATES).map(Into::into)))
    {
        if let Some(expiry) = root.text(&path)?.as_deref().and_then(pki::expiry_in) {
            let (path, expires) = (format!("/{path}"), expiry.date.to_string());
            all.push(CertificateStatus { path, expires, problem: expiry.problem });
        }
    }
    all.sort_by(|one, other| one.expires.cmp(&other.expires));
    Ok(all)
}
