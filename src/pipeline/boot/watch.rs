//! Waits until a node's components are healthy after a write, and explains those that are not.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::host::containers::Containers;
use crate::pipeline::health::{ComponentHealth, ComponentKind, HealthMonitor};

const POLL: Duration = Duration::from_secs(1);
/// How long a program that has just started must stay healthy. It may pass its probe and then exit.
const SETTLE: Duration = Duration::from_secs(5);
/// The same for a program that replaces a leader. It starts its real work only when the old leader's
/// lease has run out, which takes 15 seconds by default.
const SETTLE_AFTER_ELECTION: Duration = Duration::from_secs(22);
/// The kubelet stops a changed pod well within this time. If the old containers are still healthy
/// then, the kubelet has seen no change, as when a manifest only spells out a default.
const REPLACEMENT: Duration = Duration::from_secs(60);
const LOG_LINES: usize = 12;

/// What ran on the node just before a write.
#[derive(Default)]
pub struct Baseline {
    pub components: Vec<ComponentHealth>,
    /// The ids of the containers that were started from the old files.
    pub containers: HashSet<String>,
}

impl Baseline {
    pub fn take(monitor: &HealthMonitor) -> Self {
        let mut components = monitor.programs();
        // The node's object stays Ready for a while after its kubelet has stopped.
        components.extend(monitor.kubelet().problem.is_none().then(|| monitor.membership()));
        Self { components, containers: Containers::read().ids().map(Into::into).collect() }
    }

    /// The component of that name, if it was healthy. A node that lacked only a pod network counts.
    pub fn healthy(&self, name: &str) -> Option<&ComponentHealth> {
        self.components
            .iter()
            .find(|it| it.name == name && (it.problem.is_none() || it.lacks_pod_network))
    }

    pub fn was_running(&self) -> bool {
        self.components.iter().any(|it| it.kind == ComponentKind::Kubelet && it.problem.is_none())
    }
}

pub struct Watch<'a> {
    pub monitor: &'a HealthMonitor<'a>,
    pub baseline: &'a Baseline,
    /// The pods that the kubelet will start or restart.
    pub changed_pods: Vec<&'a str>,
    pub start: Instant,
    pub timeout: Duration,
    pub note: fn(&str),
}

impl Watch<'_> {
    /// Waits for the components that `is_awaited` selects. Returns those that are unhealthy at the
    /// timeout.
    pub fn until_healthy(
        &self,
        is_awaited: impl Fn(&ComponentHealth) -> bool,
    ) -> Vec<ComponentHealth> {
        let (mut healthy_since, mut announced) = (HashMap::new(), HashSet::new());
        loop {
            let mut all = self.poll(&is_awaited);
            let mut is_settled = true;
            for component in &all {
                if component.problem.is_some() {
                    healthy_since.retain(|(name, _), _| *name != component.name);
                    is_settled = false;
                } else {
                    let run = (component.name.clone(), component.runs.clone());
                    let since: &mut Instant = healthy_since.entry(run).or_insert_with(Instant::now);
                    is_settled &= since.elapsed() >= self.settle_time(component);
                }
            }
            all.retain(|component| component.problem.is_some());
            if is_settled || (!all.is_empty() && self.start.elapsed() >= self.timeout) {
                return all;
            }
            let new = all.iter().filter(|it| announced.insert(it.name.clone()));
            let new = Vec::from_iter(new.map(|it| match it.kind {
                ComponentKind::Membership => "the node to join and be Ready",
                _ => &it.name,
            }));
            if !new.is_empty() {
                (self.note)(&format!("waiting for {}", new.join(", ")));
            }
            std::thread::sleep(POLL);
        }
    }

    fn poll(&self, is_awaited: &impl Fn(&ComponentHealth) -> bool) -> Vec<ComponentHealth> {
        let mut all = Vec::from_iter(self.monitor.programs().into_iter().filter(is_awaited));
        for pod in all.iter_mut().filter(|it| it.kind == ComponentKind::Pod) {
            if pod.is_unreported
                && self.baseline.healthy(&pod.name).is_some_and(|old| old.runs == pod.runs)
            {
                // These very containers have passed the kubelet's probes before.
                pod.problem = None;
            }
            let is_old = pod.runs.iter().any(|id| self.baseline.containers.contains(id));
            let is_unchanged = pod.problem.is_none() && self.start.elapsed() > REPLACEMENT;
            if is_old && !is_unchanged && self.changed_pods.contains(&pod.name.as_str()) {
                pod.mark_not_replaced();
            }
        }
        // On a master, the cluster cannot answer before the programs work.
        if all.iter().all(|it| it.problem.is_none()) {
            all.extend(Some(self.monitor.membership()).filter(is_awaited));
        }
        all
    }

    fn settle_time(&self, component: &ComponentHealth) -> Duration {
        let old = self.baseline.components.iter().find(|it| it.name == component.name);
        match old {
            _ if component.runs.is_empty() => Duration::ZERO,
            Some(old) if old.runs == component.runs => Duration::ZERO,
            Some(old) if component.elects_leader && !old.is_down => SETTLE_AFTER_ELECTION,
            _ => SETTLE,
        }
    }
}

/// An error for each component, with the end of its log. If some programs are down, the others
/// probably only wait for them, so their logs are left out.
pub fn explain(
    unhealthy: &[ComponentHealth],
    baseline: &Baseline,
    timeout: Duration,
) -> Diagnostics {
    let (any_is_down, seconds) = (unhealthy.iter().any(|it| it.is_down), timeout.as_secs());
    let error = |component: &ComponentHealth| {
        let (name, problem) = (&component.name, component.problem.as_deref().unwrap_or_default());
        let message = match (component.kind, baseline.healthy(name)) {
            (ComponentKind::Membership, _) => {
                format!("the node is not up after {seconds} seconds: {problem}")
            }
            (_, Some(_)) => format!("{name} did not come back within {seconds} seconds: {problem}"),
            (_, None) => format!("{name} is not healthy after {seconds} seconds: {problem}"),
        };
        let log = if component.is_down || !any_is_down {
            component.end_of_log(LOG_LINES)
        } else {
            Vec::new()
        };
        let hint = "fix the cause, and boot again; `kubekiln status` shows the node, and `--timeout` waits longer";
        Diagnostic::error(message).notes(log).hint(hint)
    };
    unhealthy.iter().map(error).collect()
}
