//! Checks that this host can run a plan, before a boot writes it. These are the problems that `check`
//! cannot see without the host, and that a boot cannot fix. Under `--root`, only the files there are
//! consulted.

mod files;
mod master;
mod needs;
mod network;

use crate::diagnostic::{Diagnostics, Result};
use crate::host::{InstalledNode, Overlay, Root, WriteItem};
use crate::kube::Version;
use crate::kube::mounts::clean;
use crate::pipeline::{NodePlan, Transition};
use crate::settings::known;
pub use needs::expects_pod_network;

pub struct Preflight<'a> {
    pub root: &'a Root,
    pub plan: &'a NodePlan<'a>,
    pub transition: &'a Transition,
    /// All the files that the boot is about to write.
    pub items: &'a [WriteItem<'a>],
    /// Whether the boot will also start the node.
    pub starts: bool,
    /// Whether the boot has a whole bundle, which is meant to bring all that the node needs.
    pub has_bundle: bool,
}

impl Preflight<'_> {
    /// Returns the problems, except those of allowed rules.
    pub fn run(&self) -> Result<Diagnostics> {
        let (rendering, context) = (&self.plan.rendering, &self.plan.context);
        let overlay = Overlay::new(self.root, self.items, true);
        let planned = InstalledNode::read(&overlay, &rendering.files, context.settings.schema()?)?;
        let mut found = files::find(self)?;
        found.append(needs::find(self, &planned)?);
        found.append(network::firewalls(self)?);
        if self.root.is_live() {
            found.append(network::ports_in_use(self)?);
            found.extend(master::find(self, &planned)?);
        }
        Ok(found.iter().filter(|it| !context.allowed.contains(it.rule_id())).cloned().collect())
    }

    fn will_have(&self, path: &str) -> bool {
        self.root.has(path) || self.items.iter().any(|item| clean(&item.path).starts_with(path))
    }

    fn will_write(&self, path: &str) -> bool {
        self.items.iter().any(|item| item.path == path)
    }

    fn kubernetes_version(&self) -> Option<Version> {
        Version::parse(&self.plan.context.setting(known::KUBERNETES_VERSION).text().ok()??)
    }

    /// The kubelet's version if it is known, and otherwise that of Kubernetes.
    fn kubelet_version(&self) -> Option<Version> {
        let reported = self.transition.history.state.kubelet.as_deref().and_then(Version::parse);
        reported.or_else(|| self.kubernetes_version())
    }
}
