//! Finds out whether the host's firewall would block a node's traffic, from the firewall's own
//! configuration files. kubekiln only reports this, since the firewall is the operator's policy.

mod firewalld;
mod ufw;

use std::net::IpAddr;
use std::ops::RangeInclusive;

use ipnet::IpNet;

use super::Root;

/// Some ports of one protocol, such as `30000-32767/tcp`.
#[derive(Clone)]
pub struct PortRange {
    ports: RangeInclusive<u16>,
    /// `any` stands for every protocol.
    protocol: String,
}

/// The traffic that a node must accept.
#[derive(Clone)]
pub struct Traffic {
    pub ports: Vec<PortRange>,
    /// The address ranges of pods, whose packets the node receives and forwards.
    pub pods: Vec<IpNet>,
    /// The address ranges of Services. A rule for those does not admit another node.
    pub services: Vec<IpNet>,
    /// The interface through which the other nodes arrive, if that is known.
    pub interface: Option<String>,
}

/// A firewall that blocks some of the traffic.
pub struct Obstacle {
    pub firewall: &'static str,
    pub blocked: Traffic,
    /// The commands that let the blocked traffic through.
    pub commands: Vec<String>,
}

pub fn obstacles(root: &Root, needed: &Traffic) -> Vec<Obstacle> {
    let found = [firewalld::obstacle(root, needed), ufw::obstacle(root, needed)];
    found.into_iter().flatten().filter(|it| !it.blocked.names().is_empty()).collect()
}

impl PortRange {
    /// Parses `6443/tcp` or `2379-2380/tcp`.
    pub fn parse(text: &str) -> Option<Self> {
        let (ports, protocol) = text.split_once('/')?;
        Self::new(ports, protocol)
    }

    fn new(ports: &str, protocol: &str) -> Option<Self> {
        let (first, last) = ports.split_once(['-', ':']).unwrap_or((ports, ports));
        Some(Self { ports: first.parse().ok()?..=last.parse().ok()?, protocol: protocol.into() })
    }

    /// Formats the range with `separator` between its first and last port.
    fn text(&self, separator: char) -> String {
        match (self.ports.start(), self.ports.end(), &self.protocol) {
            (first, last, protocol) if first == last => format!("{first}/{protocol}"),
            (first, last, protocol) => format!("{first}{separator}{last}/{protocol}"),
        }
    }

    fn contains(&self, port: u16, protocol: &str) -> bool {
        self.ports.contains(&port) && (self.protocol == protocol || self.protocol == "any")
    }
}

impl Traffic {
    pub fn names(&self) -> Vec<String> {
        let pods = self.pods.iter().map(|range| format!("the pods in {range}"));
        self.ports.iter().map(|range| range.text('-')).chain(pods).collect()
    }

    /// The part of this traffic that a firewall does not accept.
    fn without(
        &self,
        is_open: impl Fn(u16, &str) -> bool,
        is_trusted: impl Fn(&IpNet) -> bool,
    ) -> Self {
        let is_blocked =
            |it: &&PortRange| it.ports.clone().any(|port| !is_open(port, &it.protocol));
        Self {
            ports: self.ports.iter().filter(is_blocked).cloned().collect(),
            pods: self.pods.iter().filter(|range| !is_trusted(range)).copied().collect(),
            ..self.clone()
        }
    }

    /// False if `source` lies within the cluster's own ranges, where no other node can be.
    fn may_have_nodes(&self, source: &IpNet) -> bool {
        self.pods.iter().chain(&self.services).all(|range| !range.contains(source))
    }
}

/// Parses an address range, or a single address.
fn address_range(text: &str) -> Option<IpNet> {
    text.parse().ok().or(text.parse::<IpAddr>().ok().map(IpNet::from))
}
