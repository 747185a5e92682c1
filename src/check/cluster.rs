//! Checks that the components of a cluster agree on address ranges, DNS and etcd membership. The
//! values are read from the rendered objects and not from the settings, so that patches, extra
//! flags and loose files are covered too.

use std::collections::BTreeSet;
use std::net::IpAddr;

use ipnet::IpNet;

use super::command::Word;
use super::finding::{finding, shown};
use super::static_pods::is_static;
use super::{Check, Object, Pod};
use crate::catalog::FlagRole;
use crate::diagnostic::rule;
use crate::kube::address::split_authority;
use crate::kube::object;
use crate::model::Node;
use crate::settings::known;

impl Check<'_> {
    pub(super) fn cluster(&self, objects: &[Object], pods: &[Pod]) {
        // Only Pods and DaemonSets count. Any other workload that runs these programs belongs to a
        // different cluster.
        let is_ours = |pod: &&Pod| matches!(object::kind(pod.object.node), "Pod" | "DaemonSet");
        let given = |role| {
            pods.iter().filter(is_ours).flat_map(move |pod| {
                let values =
                    pod.commands.iter().filter_map(move |command| command.values(role).last());
                values.map(|(_, value)| (pod.object, value))
            })
        };
        for (object, members) in given(FlagRole::Members) {
            self.set_subject(object);
            self.members(members);
        }
        let listeners: Vec<_> = given(FlagRole::Serves)
            .filter(|it| is_static(it.0.file) || it.0.file.pod.is_some())
            .map(|it| it.1)
            .collect();
        for (object, servers) in given(FlagRole::Connects).filter(|_| !listeners.is_empty()) {
            self.set_subject(object);
            self.local_etcd(servers, &listeners);
        }
        let services = given(FlagRole::ServiceRanges)
            .find(|(it, _)| object::kind(it.node) == "Pod")
            .map(|(_, value)| value);
        if let Some(services) = services {
            for (object, pods) in given(FlagRole::PodRanges) {
                self.set_subject(object);
                self.pod_ranges(pods, services);
            }
        }
        for object in objects {
            self.set_subject(*object);
            match (object::kind(object.node), services) {
                ("Service", Some(services)) => self.service_address(object.node, services),
                ("KubeletConfiguration", _) => self.stub_resolver(object.node),
                ("ConfigMap", _) => self.corefile(object.node),
                _ => {}
            }
        }
    }

    /// Reports a client whose servers are all on loopback, where no etcd of this node listens.
    fn local_etcd(&self, servers: Word, listeners: &[Word]) {
        let is_local = |url: Word| {
            let host = split_authority(url.text).0;
            host == "localhost" || host.parse::<IpAddr>().is_ok_and(|it| it.is_loopback())
        };
        let serves = |listener: Word, url: Word| {
            let ((host, port), wanted) =
                (split_authority(listener.text), split_authority(url.text));
            let is_elsewhere =
                host.parse::<IpAddr>().is_ok_and(|it| !it.is_unspecified() && !it.is_loopback());
            !is_elsewhere
                && port == wanted.1
                && listener.text.split(':').next() == url.text.split(':').next()
        };
        let is_served = |url| listeners.iter().flat_map(|it| it.items()).any(|it| serves(it, url));
        if servers.text.contains("://")
            && servers.items().all(|url| is_local(url) && !is_served(url))
        {
            let changed =
                listeners.iter().find(|it| self.setting_place(it.node, it.text).is_some());
            let (blamed, other) = changed.map_or((servers, listeners[0]), |it| (*it, servers));
            let message = format!(
                "the API server connects to {}, but this node's etcd does not listen there",
                shown(servers.node, servers.text)
            );
            self.add(
                finding(rule::UNREACHABLE_ETCD, blamed.node, message)
                    .about(blamed.text)
                    .related(other.node, "the other side is at")
                    .hint("give --etcd-servers and etcd's --listen-client-urls the same scheme, address and port"),
            );
        }
    }

    fn members(&self, members: Word) {
        let names: BTreeSet<_> =
            members.items().filter_map(|it| Some(it.text.split_once('=')?.0)).collect();
        if !names.is_empty() && names.len().is_multiple_of(2) {
            let (count, fewer) = (names.len(), names.len() - 1);
            let message = format!(
                "etcd has {count} members, which tolerate no more failures than {fewer} members would"
            );
            // The template builds the URLs from a setting that lists hosts, so search for a host to
            // find that setting's line.
            let host = members
                .items()
                .find_map(|it| crate::kube::address::host_and_port(it.text.split_once('=')?.1));
            let even = finding(rule::EVEN_ETCD_MEMBERS, members.node, message);
            self.add(
                even.about(host.map_or("", |(host, _)| host)).hint(
                    "add a member to make the number odd, unless the cluster is still growing",
                ),
            );
        }
    }

    fn pod_ranges(&self, pods: Word, services: Word) {
        for (pod_word, pod_range) in ranges(pods) {
            let overlaps =
                |(_, range): &(_, IpNet)| range.contains(&pod_range) || pod_range.contains(range);
            if let Some((service_word, _)) = ranges(services).find(overlaps) {
                let [pods, services] =
                    [pod_word, service_word].map(|word| shown(word.node, word.text));
                let message =
                    format!("the pods' range {pods} overlaps the Services' range {services}");
                // The user has changed at least one of the two ranges. Point at a range that came
                // from the kube-env.
                let (blamed, other) = match self.setting_place(pod_word.node, pod_word.text) {
                    Some(_) => (pod_word, service_word),
                    None => (service_word, pod_word),
                };
                let overlap =
                    finding(rule::OVERLAPPING_RANGES, blamed.node, message).about(blamed.text);
                self.add(
                    overlap.related(other.node, "the other").hint(
                        "change CLUSTER_IP_RANGE or SERVICE_CLUSTER_IP_RANGE in the kube-env",
                    ),
                );
            }
        }
        // Pods may have an IP family that Services lack, but not the other way round.
        let families: Vec<_> = ranges(pods).map(|(_, range)| range.addr().is_ipv6()).collect();
        let lacking =
            ranges(services).find(|(_, range)| !families.contains(&range.addr().is_ipv6()));
        if let Some(((_, range), (word, _))) = lacking.zip(ranges(pods).next()) {
            let message = format!(
                "Services have {} addresses, but pods have none",
                family_name(range.addr())
            );
            let is_secondary = ranges(services).next().is_some_and(|(_, first)| first != range);
            self.add(
                finding(rule::ADDRESS_FAMILIES, word.node, message)
                    .about(word.text)
                    .warning_if(is_secondary)
                    .related(services.node, "the Services' ranges")
                    .hint("give CLUSTER_IP_RANGE the same IP families as SERVICE_CLUSTER_IP_RANGE, or unset it"),
            );
        } else if let Some((word, first)) = ranges(pods).next() {
            self.first_family(word, first.addr(), services);
        }
    }

    /// Warns if the pods' first range has another IP family than the first Service range.
    fn first_family(&self, word: Word, address: IpAddr, services: Word) {
        let Some((_, primary)) = ranges(services).next() else { return };
        if address.is_ipv6() != primary.addr().is_ipv6() {
            let [own, expected] = [address, primary.addr()].map(family_name);
            let message = format!(
                "the pods' first range is {own}, but the Services' first range is {expected}"
            );
            self.add(
                finding(rule::ADDRESS_FAMILIES, word.node, message)
                    .about(word.text)
                    .warning_if(true)
                    .related(services.node, "the Services' ranges")
                    .hint(format!(
                        "put an {own} range first in SERVICE_CLUSTER_IP_RANGE, or change this"
                    )),
            );
        }
    }

    /// Reports a `clusterIP` that is outside the Service ranges or is reserved for the API server.
    fn service_address(&self, service: &Node, services: Word) {
        let Some(node) = service.at(&["spec", "clusterIP"]) else { return };
        let Some(address) = node.as_str().and_then(|text| text.parse::<IpAddr>().ok()) else {
            return;
        };
        let Some((_, primary)) = ranges(services).next() else { return };
        let nth = |n| primary.hosts().filter(|it| *it != primary.network()).nth(n);
        let problem = if ranges(services).all(|(_, range)| !range.contains(&address)) {
            "outside the Services' range"
        } else if nth(0) == Some(address) && object::name(service) != "kubernetes" {
            "reserved for the API server in the range"
        } else {
            return;
        };
        let [address, range] =
            [shown(node, &address.to_string()), shown(services.node, services.text)];
        let tenth = nth(9)
            .filter(|_| !services.node.origin.secret)
            .map(|it| format!("; DNS usually has {it}"));
        self.add(
            finding(
                rule::DNS_ADDRESS,
                node,
                format!("this Service's address {address} is {problem} {range}"),
            )
            .related(services.node, "the range")
            .hint(format!("choose a free address in that range{}", tenth.unwrap_or_default())),
        );
    }

    /// Reports a kubelet that would hand the distro's loopback resolver to the cluster's DNS
    /// server.
    fn stub_resolver(&self, config: &Node) {
        let node = config.get("resolvConf").unwrap_or(config);
        let file = node.as_str().unwrap_or("/etc/resolv.conf");
        let detected = self.context.setting(known::HOST_STUB_RESOLVER);
        let is_real = file == "/etc/resolv.conf"
            && matches!(detected.value(), Ok(Some(_)))
            && !detected.is_on();
        if !is_real
            && !config.items_at("clusterDNS").is_empty()
            && self.context.distro.texts("stub_resolv_confs").any(|it| it == file)
        {
            let message = format!(
                "on this distro {file} names a resolver on loopback, so the cluster's DNS would forward to itself"
            );
            let hint = "set the kubelet's `resolvConf` to /run/systemd/resolve/resolv.conf";
            self.add(finding(rule::RESOLVER_LOOP, node, message).hint(hint));
        }
    }

    /// Reports a Corefile that makes CoreDNS forward queries to itself.
    fn corefile(&self, config_map: &Node) {
        let Some(node) = config_map.at(&["data", "Corefile"]) else { return };
        let text = node.as_str().unwrap_or_default();
        // Skip a Corefile that uses `bind`, because another server may then listen on loopback.
        let lines = text.lines().filter_map(|line| line.split('#').next());
        let is_loopback = |to: &&str| {
            to.trim_end_matches(":53").parse::<IpAddr>().is_ok_and(|it| it.is_loopback())
        };
        let mut listens_on_53 = true;
        for line in lines.filter(|_| !text.contains("bind ")) {
            let words: Vec<_> = line.split_whitespace().collect();
            if let [zone, .., "{"] = words[..]
                && zone.contains(['.', ':'])
            {
                listens_on_53 = zone.rsplit_once(':').is_none_or(|(_, port)| port == "53");
            }
            if let ["forward", _, targets @ ..] = &words[..]
                && let Some(target) =
                    targets.iter().copied().find(is_loopback).filter(|_| listens_on_53)
            {
                let message = format!(
                    "the DNS server forwards to {}, which inside its pod is the server itself",
                    shown(node, target)
                );
                self.add(
                    finding(rule::RESOLVER_LOOP, node, message)
                        .about(target)
                        .hint("forward to a resolver that pods can reach"),
                );
            }
        }
    }
}

fn ranges(value: Word) -> impl Iterator<Item = (Word, IpNet)> {
    value.items().filter_map(|word| Some((word, word.text.parse().ok()?)))
}

fn family_name(address: IpAddr) -> &'static str {
    if address.is_ipv6() { "IPv6" } else { "IPv4" }
}
