//! Reports host ports that are used twice among the static pods and the kubelet, and lists those
//! ports for a boot's preflight.

use std::collections::HashMap;
use std::net::IpAddr;
use std::path::Path;

use super::finding::{finding, shown};
use super::static_pods::folder;
use super::{Check, Object, Pod};
use crate::catalog::{FlagRole, Limits};
use crate::diagnostic::{Result, rule};
use crate::kube::{address, object};
use crate::model::{Node, Origin};
use crate::render::RenderedFile;
use crate::settings::NodeContext;

/// One use of a port on the host.
struct PortClaim<'a> {
    node: &'a Node,
    /// The user of the port: a container, or the kubelet's configuration.
    owner: &'a Node,
    /// The address that is bound. `None` means all of the host's addresses.
    address: Option<IpAddr>,
    port: i128,
    protocol: &'a str,
}

/// A port on the host that the kubelet, a static pod or a unit will listen on.
pub struct NeededPort {
    pub component: String,
    /// `None` means all of the host's addresses.
    pub address: Option<IpAddr>,
    pub port: i128,
    pub protocol: String,
    /// Where the port is written. For a default port, this is the container or the kubelet's file.
    pub origin: Origin,
}

/// Lists the ports of the kubelet, and of the static pods among `files`, even if they run as units.
pub fn needed_ports(files: &[RenderedFile], context: &NodeContext) -> Result<Vec<NeededPort>> {
    let (release, limits) = (context.settings.release()?, Limits::default());
    let (schema, notes) = (context.settings.schema()?, context.catalog.program_notes()?);
    let (check, mut needed) = (Check::new(context, schema, notes, &limits, release), Vec::new());
    for file in files {
        let pod =
            file.static_pod().map(|node| check.pod(Object { file, node })).transpose()?.flatten();
        let (component, claims) = match &pod {
            Some(pod) => (object::name(pod.object.node), check.claims(pod)),
            None => {
                ("kubelet", file.objects.iter().filter_map(|it| check.kubelet_claim(it)).collect())
            }
        };
        needed.extend(claims.into_iter().map(
            |PortClaim { node, address, port, protocol, .. }| {
                let (component, protocol) = (component.into(), protocol.into());
                NeededPort { component, address, port, protocol, origin: node.origin.clone() }
            },
        ));
    }
    Ok(needed)
}

impl Check<'_> {
    fn kubelet_claim<'a>(&self, node: &'a Node) -> Option<PortClaim<'a>> {
        let config = Some(node).filter(|it| object::kind(it) == "KubeletConfiguration")?;
        let default = self.notes.default_ports.get("kubelet").and_then(|ports| ports.first());
        let port = config.get("port").and_then(Node::as_integer).or(default.copied())?;
        Some(PortClaim { node, owner: node, address: None, port, protocol: "TCP" })
    }

    pub(super) fn host_ports(&self, objects: &[Object], static_pods: &[&Pod]) {
        let mut claims: HashMap<(&Path, _, _), Vec<PortClaim>> = HashMap::new();
        for Object { file, node } in objects {
            if let Some(claim) = self.kubelet_claim(node) {
                claims.insert((folder(file), claim.port, claim.protocol), vec![claim]);
            }
        }
        for pod in static_pods {
            self.set_subject(pod.object);
            for claim in self.claims(pod) {
                let earlier_claims = claims
                    .entry((folder(pod.object.file), claim.port, claim.protocol))
                    .or_default();
                let clashes = |other: &&PortClaim| {
                    !std::ptr::eq(other.owner, claim.owner)
                        && other
                            .address
                            .zip(claim.address)
                            .is_none_or(|(left, right)| left == right)
                };
                match earlier_claims.iter().find(clashes) {
                    Some(other) => self.clash(&claim, other),
                    None => earlier_claims.push(claim),
                }
            }
        }
    }

    fn clash(&self, claim: &PortClaim, other: &PortClaim) {
        let port = claim.port.to_string();
        // If one of the two ports came from a setting, point at that port, since the user can
        // change it back.
        let (claim, other) = if self.setting_place(other.node, &port).is_some() {
            (other, claim)
        } else {
            (claim, other)
        };
        let message = format!("the host's port {} is used twice", shown(claim.node, &port));
        let clash =
            finding(rule::HOST_PORT_CLASH, claim.node, message).related(other.node, "also used at");
        self.add(clash.about(&port).hint("give one of the two another port"));
    }

    /// The ports that a pod declares, and those that its known programs listen on.
    fn claims<'a>(&self, pod: &Pod<'a>) -> Vec<PortClaim<'a>> {
        let on_host = pod.spec.is_true_at(&["hostNetwork"]);
        let specific =
            |text: &str| text.parse().ok().filter(|address: &IpAddr| !address.is_unspecified());
        let mut claims = Vec::new();
        for owner in pod.spec.items_at("containers") {
            let mut claim = |node, address, port: Option<i128>, protocol| {
                let port = port.filter(|port| *port > 0);
                claims.extend(port.map(|port| PortClaim { node, owner, address, port, protocol }));
            };
            for port in owner.items_at("ports") {
                let Some(node) = port.get(if on_host { "containerPort" } else { "hostPort" })
                else {
                    continue;
                };
                let protocol = port.text_at(&["protocol"]).unwrap_or("TCP");
                claim(
                    node,
                    port.text_at(&["hostIP"]).and_then(specific),
                    node.as_integer(),
                    protocol,
                );
            }
            let Some(command) = pod.command_of(owner).filter(|_| on_host) else { continue };
            let bound =
                command.values(FlagRole::Binds).last().and_then(|(_, value)| specific(value.text));
            if let Some((_, value)) = command.values(FlagRole::Port).last() {
                claim(value.node, bound, value.text.parse().ok(), "TCP");
            }
            let listeners =
                command.values(FlagRole::Listens).chain(command.values(FlagRole::Serves));
            for url in listeners.flat_map(|(_, value)| value.items()) {
                if let Some((host, port)) = address::host_and_port(url.text) {
                    claim(url.node, specific(host), Some(port.into()), "TCP");
                }
            }
            let moves_port =
                |role| matches!(role, Some(FlagRole::Port | FlagRole::Listens | FlagRole::Serves));
            if !command.flags.iter().any(|flag| moves_port(flag.role)) {
                let defaults =
                    self.notes.default_ports.get(&command.program.name).into_iter().flatten();
                defaults.for_each(|port| claim(owner, bound, Some(*port), "TCP"));
            }
        }
        claims
    }
}
