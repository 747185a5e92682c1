//! Reads ufw's settings and the rules that the user has added.

use ipnet::IpNet;

use super::{Obstacle, PortRange, Traffic, address_range};
use crate::format::env::unquoted;
use crate::host::Root;
use crate::sys::fs::Disk;

/// The comment with which ufw records each rule: `ACTION PROTOCOL PORTS TO SOURCE-PORTS FROM ... DIRECTION`.
const RULE: &str = "### tuple ###";

struct UfwRule {
    allows: bool,
    /// True for a rule about forwarded packets.
    is_route: bool,
    /// `None` means every port.
    ports: Option<Vec<PortRange>>,
    from: IpNet,
    to: IpNet,
}

pub(super) fn obstacle(root: &Root, needed: &Traffic) -> Option<Obstacle> {
    let read = |path| root.text(path).ok().flatten().unwrap_or_default();
    let is_set = |path, key: &str, wanted: &str| {
        let text = read(path);
        let value =
            text.lines().rev().find_map(|it| it.trim().strip_prefix(key)?.strip_prefix('='));
        value.is_some_and(|it| unquoted(it).unwrap_or(it).eq_ignore_ascii_case(wanted))
    };
    if !is_set("etc/ufw/ufw.conf", "ENABLED", "yes") {
        return None;
    }
    let [accepts_input, accepts_routes] = ["DEFAULT_INPUT_POLICY", "DEFAULT_FORWARD_POLICY"]
        .map(|key| is_set("etc/default/ufw", key, "ACCEPT"));
    let rules = read("etc/ufw/user.rules") + &read("etc/ufw/user6.rules");
    let rules = Vec::from_iter(rules.lines().filter_map(UfwRule::parse));
    let is_open = |port, protocol: &str| {
        // The first match decides. A rule for some sources may be meant for the other nodes if it
        // allows them, and for strangers if it does not.
        let applies = |rule: &&UfwRule| {
            !rule.is_route
                && (rule.allows || rule.from.prefix_len() == 0)
                && needed.may_have_nodes(&rule.from)
                && rule
                    .ports
                    .as_ref()
                    .is_none_or(|all| all.iter().any(|it| it.contains(port, protocol)))
        };
        rules.iter().find(applies).map_or(accepts_input, |rule| rule.allows)
    };
    let missing_rules = |pods: &IpNet| {
        let has = |is_route, side: fn(&UfwRule) -> IpNet| {
            let is_whole =
                |it: &&UfwRule| it.allows && it.ports.is_none() && it.is_route == is_route;
            rules.iter().filter(is_whole).any(|rule| {
                side(rule).contains(pods)
                    && rule.from.prefix_len() + rule.to.prefix_len() == side(rule).prefix_len()
            })
        };
        let all = [
            ("allow from", accepts_input || has(false, |it| it.from)),
            ("route allow from", accepts_routes || has(true, |it| it.from)),
            ("route allow to", accepts_routes || has(true, |it| it.to)),
        ];
        Vec::from_iter(
            all.iter().filter(|(_, has)| !has).map(|(rule, _)| format!("ufw {rule} {pods}")),
        )
    };
    let blocked = needed.without(is_open, |pods| missing_rules(pods).is_empty());
    let ports = blocked.ports.iter().map(|range| format!("ufw allow {}", range.text(':')));
    let commands = ports.chain(blocked.pods.iter().flat_map(missing_rules)).collect();
    Some(Obstacle { firewall: "ufw", blocked, commands })
}

impl UfwRule {
    /// Returns `None` for any other line, and for a rule about outgoing packets.
    fn parse(line: &str) -> Option<Self> {
        let words = Vec::from_iter(line.strip_prefix(RULE)?.split_whitespace());
        let [action, protocol, ports, to, _, from, ref rest @ ..] = words[..] else { return None };
        let (is_route, action) =
            action.strip_prefix("route:").map_or((false, action), |it| (true, it));
        let listed = || ports.split(',').filter_map(|it| PortRange::new(it, protocol)).collect();
        (is_route || rest.iter().any(|it| it.starts_with("in"))).then_some(Self {
            allows: action.starts_with("allow") || action.starts_with("limit"),
            is_route,
            ports: (ports != "any").then(listed),
            from: address_range(from)?,
            to: address_range(to)?,
        })
    }
}
