//! Reads firewalld's permanent configuration, which is what applies after a reboot.

use ipnet::IpNet;

use super::{Obstacle, PortRange, Traffic, address_range};
use crate::host::{Root, systemd};
use crate::kube::command_line::base_name;
use crate::sys::fs::Disk;

/// A file in the first folder replaces the file of the same name in the second.
const FOLDERS: [&str; 2] = ["etc/firewalld", "usr/lib/firewalld"];
const UNIT: &str = "firewalld.service";

/// What a zone or a service accepts.
#[derive(Default)]
struct Zone {
    name: String,
    accepts_all: bool,
    interfaces: Vec<String>,
    sources: Vec<IpNet>,
    ports: Vec<PortRange>,
}

pub(super) fn obstacle(root: &Root, needed: &Traffic) -> Option<Obstacle> {
    let wanted = root.paths_in("etc/systemd/system/multi-user.target.wants");
    let is_active = || root.is_live() && systemd::state(UNIT).is_some_and(|it| it.is_active());
    if !root.has(FOLDERS[0]) || !(wanted.iter().any(|it| base_name(it) == UNIT) || is_active()) {
        return None;
    }
    let config = read(root, "firewalld.conf").unwrap_or_default();
    let default = config.lines().rev().find_map(|line| line.trim().strip_prefix("DefaultZone="));
    let default = Zone::read(root, &format!("zones/{}.xml", default.unwrap_or("public")), 0);
    let own = root.paths_in(&format!("{}/zones", FOLDERS[0]));
    let own = own.iter().filter(|path| path.ends_with(".xml"));
    let others =
        Vec::from_iter(own.map(|it| Zone::read(root, &format!("zones/{}", base_name(it)), 0)));
    let is_uplink = |zone: &&Zone| {
        zone.interfaces
            .iter()
            .any(|name| needed.interface.as_ref().map_or(!zone.accepts_all, |it| it == name))
    };
    let uplink = others.iter().find(is_uplink);
    let by_source =
        others.iter().filter(|zone| zone.sources.iter().any(|it| needed.may_have_nodes(it)));
    let zones = Vec::from_iter(by_source.chain([uplink.unwrap_or(&default)]));
    let blocked = needed.without(
        |port, protocol| {
            zones
                .iter()
                .any(|it| it.accepts_all || it.ports.iter().any(|it| it.contains(port, protocol)))
        },
        |pods| {
            let trusts =
                |it: &Zone| it.accepts_all && it.sources.iter().any(|it| it.contains(pods));
            default.accepts_all || others.iter().any(trusts)
        },
    );
    let ports =
        String::from_iter(blocked.ports.iter().map(|it| format!(" --add-port={}", it.text('-'))));
    let pods = blocked.pods.iter().map(|range| format!(" --zone=trusted --add-source={range}"));
    let zone = uplink.map(|zone| format!(" --zone={}", zone.name)).unwrap_or_default();
    let options = (!ports.is_empty()).then(|| zone + &ports).into_iter().chain(pods);
    let commands = options.map(|options| format!("firewall-cmd --permanent{options}"));
    let commands = commands.chain(["firewall-cmd --reload".into()]).collect();
    Some(Obstacle { firewall: "firewalld", blocked, commands })
}

impl Zone {
    /// Reads a zone or a service, with the services that it includes. `depth` ends a cycle.
    fn read(root: &Root, file: &str, depth: u8) -> Self {
        let text = read(root, file).filter(|_| depth < 4).unwrap_or_default();
        let Ok(document) = roxmltree::Document::parse(&text) else { return Self::default() };
        let top = document.root_element();
        let mut zone = Self {
            name: base_name(file).trim_end_matches(".xml").into(),
            accepts_all: top.attribute("target") == Some("ACCEPT"),
            ..Self::default()
        };
        let is_accepted = |node: &roxmltree::Node| match node.parent_element() {
            Some(rule) if rule.has_tag_name("rule") => {
                rule.children().any(|it| it.has_tag_name("accept"))
            }
            parent => parent.is_some(),
        };
        for node in top.descendants().filter(is_accepted) {
            let value = |name| node.attribute(name).unwrap_or_default();
            let service = |name| Self::read(root, &format!("services/{name}.xml"), depth + 1).ports;
            match node.tag_name().name() {
                "port" => zone.ports.extend(PortRange::new(value("port"), value("protocol"))),
                "service" => zone.ports.extend(service(value("name"))),
                "include" => zone.ports.extend(service(value("service"))),
                "source" if node.parent() == Some(top) => {
                    zone.sources.extend(address_range(value("address")))
                }
                "interface" => zone.interfaces.push(value("name").into()),
                _ => {}
            }
        }
        zone
    }
}

fn read(root: &Root, file: &str) -> Option<String> {
    FOLDERS.iter().find_map(|folder| root.text(&format!("{folder}/{file}")).ok()?)
}
