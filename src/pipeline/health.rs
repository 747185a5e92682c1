//! Checks whether the programs of the running node work: the runtime, the kubelet, each static pod
//! and unit, and the node's place in the cluster. `status` shows the result, and `boot` waits for it.

use std::path::PathBuf;

use crate::cluster::{ApiServer, NodeCondition};
use crate::diagnostic::Result;
use crate::host::containers::{self, Containers};
use crate::host::{InstalledNode, Process, Root, probe, systemd};
use crate::kube::{self, object};
use crate::model::Node;
use crate::settings::{NodeContext, known};

pub const KUBELET: &str = "kubelet.service";
pub const KUBELET_KUBECONFIG: &str = "etc/kubernetes/kubelet.conf";
/// A worker's kubelet uses this until the cluster has given it a certificate.
pub const BOOTSTRAP_KUBECONFIG: &str = "etc/kubernetes/bootstrap-kubelet.conf";
const DEFAULT_HEALTH_PORT: &str = "10248";

#[derive(Clone, Copy, Default, PartialEq)]
pub enum ComponentKind {
    Runtime,
    Kubelet,
    Pod,
    /// A unit that was made from a pod.
    Unit,
    /// The node's own object in the cluster.
    #[default]
    Membership,
}

/// The health of one part of the node, at one moment.
#[derive(Clone, Default)]
pub struct ComponentHealth {
    pub name: String,
    pub kind: ComponentKind,
    /// What is wrong. `None` if the component is healthy.
    pub problem: Option<String>,
    /// The path of the manifest or the unit that starts the component.
    pub path: Option<String>,
    /// The ids of a pod's containers, or the start time of a unit. A restart changes them.
    pub runs: Vec<String>,
    /// True if the program is not running at all, as opposed to not being ready.
    pub is_down: bool,
    /// True if the only problem is that the kubelet does not report the pod as ready. After its own
    /// restart, the kubelet does that for a while even if the pod works.
    pub is_unreported: bool,
    /// True if the program does most of its work only after it has won an election.
    pub elects_leader: bool,
    /// True if the node has joined, and only lacks a pod network to be Ready.
    pub lacks_pod_network: bool,
    unit: Option<String>,
    container_log: Option<PathBuf>,
}

/// The running node, with its files read once so that its health can be polled.
pub struct HealthMonitor<'a> {
    node: InstalledNode<'a>,
    pub name: String,
    address: String,
    runtime_unit: String,
    runtime_endpoint: Option<String>,
    kubelet_probe: Option<String>,
}

impl<'a> HealthMonitor<'a> {
    pub fn new(root: &'a Root, context: &NodeContext) -> Result<Self> {
        let node = InstalledNode::read(root, &[], context.settings.schema()?)?;
        let setting = |key| context.setting(key).text().ok().flatten();
        let option = |flag, field| node.kubelet_option(flag, field);
        let port = option("healthz-port", "healthzPort").unwrap_or(DEFAULT_HEALTH_PORT.into());
        let host =
            option("healthz-bind-address", "healthzBindAddress").unwrap_or("127.0.0.1".into());
        let host = crate::kube::address::url_host(&host);
        let addresses = option("node-ip", "").unwrap_or("localhost".into());
        Ok(Self {
            name: setting(known::NODE_NAME).unwrap_or_default().to_ascii_lowercase(),
            address: addresses.split(',').next().unwrap_or_default().into(),
            runtime_unit: setting(known::CONTAINER_RUNTIME_UNIT).unwrap_or_default(),
            runtime_endpoint: option("container-runtime-endpoint", "containerRuntimeEndpoint"),
            kubelet_probe: (port != "0").then(|| format!("http://{host}:{port}/healthz")),
            node,
        })
    }

    /// Checks every component on this machine. The cluster is asked only for the result of a probe
    /// that runs a command.
    pub fn programs(&self) -> Vec<ComponentHealth> {
        let endpoint = self.runtime_endpoint.as_deref().filter(|it| it.starts_with("unix://"));
        let runtime = service(ComponentKind::Runtime, &self.runtime_unit, endpoint);
        let containers = Containers::read();
        // If two files define a pod, the kubelet runs the last.
        let running = self.node.running_pods();
        let pods = self.node.pods.iter().filter(|it| std::ptr::eq(running[&it.id], &it.object));
        let pods = pods.filter_map(|pod| self.pod(&pod.path, &pod.object, &containers));
        let is_from_pod = |it: &&Process| it.probe.is_some() && self.node.disk.owns(&it.path);
        let units = self.node.processes.iter().filter(is_from_pod).map(|process| ComponentHealth {
            path: Some(process.path.clone()),
            elects_leader: self.elects_leader(&process.path),
            ..service(
                ComponentKind::Unit,
                &format!("{}.service", process.name),
                process.probe.as_deref(),
            )
        });
        [runtime, self.kubelet()].into_iter().chain(pods).chain(units).collect()
    }

    pub fn kubelet(&self) -> ComponentHealth {
        service(ComponentKind::Kubelet, KUBELET, self.kubelet_probe.as_deref())
    }

    /// Asks the cluster about this node, with the kubelet's own credentials.
    pub fn membership(&self) -> ComponentHealth {
        let kubeconfig = |path| ApiServer::of_kubeconfig(self.node.disk, path);
        let (own, bootstrap) = (kubeconfig(KUBELET_KUBECONFIG), kubeconfig(BOOTSTRAP_KUBECONFIG));
        // The kubelet writes its own kubeconfig before it has the certificate that the file names.
        let own = own.filter(|it| it.has_login() || bootstrap.is_none());
        let mut health = ComponentHealth {
            name: "cluster".into(),
            unit: Some(KUBELET.into()),
            ..Default::default()
        };
        let Some(server) = own.as_ref().or(bootstrap.as_ref()) else {
            return ComponentHealth {
                problem: Some("the kubelet has no kubeconfig".into()),
                ..health
            };
        };
        health.problem = match server.node(&self.name) {
            NodeCondition::Ready => None,
            NodeCondition::Unknown(cause) => Some(cause),
            NodeCondition::Unregistered => {
                Some(format!("{} has not joined the cluster at {}", self.name, server.url))
            }
            NodeCondition::Unauthorized if own.is_some() => {
                Some(format!("{} rejects the kubelet's certificate", server.url))
            }
            NodeCondition::Unauthorized => Some(format!(
                "{} rejects the join token: it has expired or been revoked, or no master has applied it yet; \
                 `kubekiln token` on a master makes a new one",
                server.url
            )),
            NodeCondition::NotReady(cause) if cause.contains("NetworkPluginNotReady") => {
                health.lacks_pod_network = true;
                Some(format!(
                    "{} has joined, but is not Ready until it has a pod network",
                    self.name
                ))
            }
            NodeCondition::NotReady(cause) => {
                Some(format!("{} has joined, but is not Ready: {cause}", self.name))
            }
        };
        health
    }

    /// Returns `None` for a pod that is meant to exit.
    fn pod(&self, path: &str, pod: &Node, containers: &Containers) -> Option<ComponentHealth> {
        let spec = object::pod_spec(pod)
            .filter(|it| matches!(it.text_at(&["restartPolicy"]), None | Some("Always")))?;
        let (name, namespace) = (object::name(pod), object::namespace(pod).unwrap_or("default"));
        let mut health = ComponentHealth {
            name: name.into(),
            kind: ComponentKind::Pod,
            path: Some(path.into()),
            elects_leader: self.elects_leader(path),
            ..Default::default()
        };
        let mirror = format!("{name}-{}", self.name);
        for container in spec.items_at("containers") {
            let own_name = container.text_at(&["name"]).unwrap_or_default();
            let run = containers.latest(&mirror, namespace, own_name);
            health.runs.extend(run.map(|it| it.id.clone()));
            let mut is_unreported = false;
            let problem = match run {
                None => Some(format!("the kubelet has not started its container {own_name}")),
                Some(run) if !run.is_running => {
                    Some(format!("its container {own_name} has exited"))
                }
                Some(run) => {
                    let url = kube::probe::url(spec, container, &self.address);
                    url.and_then(|url| probe::run(&url).err()).or_else(|| {
                        let server = ApiServer::of_kubeconfig(self.node.disk, KUBELET_KUBECONFIG);
                        let server = server.filter(|_| kube::probe::runs_command(container))?;
                        is_unreported = !server.is_container_ready(namespace, &mirror, &run.id)?;
                        is_unreported
                            .then(|| format!("its container {own_name} has not passed its probes"))
                    })
                }
            };
            if problem.is_some() && (health.problem.is_none() || health.is_unreported) {
                health.is_unreported = is_unreported;
                health.is_down = run.is_none_or(|it| !it.is_running);
                (health.problem, health.container_log) = (problem, run.map(|it| it.log.clone()));
            }
        }
        Some(health)
    }

    fn elects_leader(&self, path: &str) -> bool {
        let mut words =
            self.node.processes.iter().filter(|it| it.path == path).flat_map(|it| &it.words);
        words.any(|word| matches!(word.as_str(), "--leader-elect" | "--leader-elect=true"))
    }
}

/// The health of a service. Without systemd, the probe alone decides.
fn service(kind: ComponentKind, unit: &str, probe: Option<&str>) -> ComponentHealth {
    let state = systemd::state(unit);
    let down = state.as_ref().filter(|it| !it.is_active()).map(|it| match it.state.as_str() {
        _ if !it.exists => format!("systemd has no {unit}"),
        "activating" => format!("{unit} is starting, or keeps exiting"),
        "failed" => format!("{unit} has failed"),
        _ => format!("{unit} is not running"),
    });
    ComponentHealth {
        name: unit.trim_end_matches(".service").into(),
        kind,
        is_down: down.is_some(),
        problem: down.or_else(|| probe::run(probe?).err()),
        runs: Vec::from_iter(state.map(|it| it.start.to_string())),
        unit: Some(unit.into()),
        ..Default::default()
    }
}

impl ComponentHealth {
    /// Marks a pod whose containers are still those of its old manifest.
    pub fn mark_not_replaced(&mut self) {
        self.problem = Some("the kubelet has not started the new pod".into());
        (self.is_down, self.container_log) = (true, None);
    }

    /// The last `count` lines of the component's log. For a pod that has no container, these are the
    /// kubelet's lines about the pod.
    pub fn end_of_log(&self, count: usize) -> Vec<String> {
        const SEARCHED_LINES: usize = 500;
        match (&self.container_log, &self.unit) {
            (Some(log), _) => containers::end_of_log(log, count),
            (None, Some(unit)) => systemd::journal(unit, count),
            (None, None) => {
                let mut lines = systemd::journal(KUBELET, SEARCHED_LINES);
                lines.retain(|line| line.starts_with('E') && line.contains(&self.name));
                lines.split_off(lines.len().saturating_sub(count.min(3)))
            }
        }
    }
}
