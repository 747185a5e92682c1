//! Checks the API server's rules that involve more than one field, for a Service, an APIService, an
//! Ingress, a NetworkPolicy or a webhook. The schema walk calls these methods.

use std::collections::HashSet;

use crate::check::Check;
use crate::kube::forms::ABSOLUTE;
use crate::kube::object;
use crate::model::{Node, Value};

impl Check<'_> {
    pub(super) fn service(&self, spec: &Node) {
        let kind = spec.text_at(&["type"]).filter(|it| !it.is_empty()).unwrap_or("ClusterIP");
        let ports = spec.items_at("ports");
        let address = spec.get("clusterIP").or(spec.items_at("clusterIPs").first());
        let is_headless = address.and_then(Node::as_str) == Some("None");
        match kind {
            "ExternalName" if spec.get("externalName").is_none_or(Node::is_empty) => {
                self.report_missing(spec, "This type of Service", "externalName");
            }
            "ExternalName" => {}
            _ if ports.is_empty() && !is_headless => {
                self.report_missing(spec, "A Service", "ports")
            }
            "NodePort" | "LoadBalancer" if is_headless => {
                self.report_invalid(
                    address.unwrap_or(spec),
                    format!("a {kind} Service cannot be headless"),
                    "remove `clusterIP`",
                );
            }
            _ => {}
        }
        if let Some(policy) = spec.get("externalTrafficPolicy").filter(|it| !it.is_empty())
            && kind == "ClusterIP"
            && spec.items_at("externalIPs").is_empty()
        {
            self.report_invalid(
                policy,
                "a ClusterIP Service without `externalIPs` cannot have an `externalTrafficPolicy`",
                "remove it, or set `type: NodePort`",
            );
        }
        self.unique(ports, "name", "ports");
        let mut seen = HashSet::new();
        for port in ports {
            if ports.len() > 1 && port.get("name").is_none_or(Node::is_empty) {
                self.report_missing(port, "Each port of a multi-port Service", "name");
            }
            let number = port.get("port").and_then(Node::as_integer);
            if number.is_some() && !seen.insert((number, object::port_protocol(port, "port"))) {
                self.report_invalid(
                    port,
                    "two ports have this number and protocol",
                    "change or remove one",
                );
            }
            let node_port =
                port.get("nodePort").filter(|it| it.as_integer().is_some_and(|number| number != 0));
            if let Some(node_port) = node_port.filter(|_| kind == "ClusterIP") {
                self.report_invalid(
                    node_port,
                    "a ClusterIP Service cannot have a `nodePort`",
                    "set `type: NodePort`",
                );
            }
        }
    }

    pub(super) fn api_service(&self, service: &Node) {
        let [version, group] =
            ["version", "group"].map(|field| service.text_at(&["spec", field]).unwrap_or_default());
        let name = service.at(&["metadata", "name"]);
        if let Some(name) = name.filter(|name| name.as_str() != Some(&format!("{version}.{group}")))
        {
            self.report_invalid(
                name,
                "an APIService's name must be `VERSION.GROUP`",
                "make the name match `spec.version` and `spec.group`",
            );
        }
    }

    pub(super) fn peer(&self, peer: &Node) {
        let has = |field| peer.get(field).is_some_and(|it| it.value != Value::Null);
        if has("ipBlock") == (has("podSelector") || has("namespaceSelector")) {
            self.report_invalid(
                peer,
                "a peer needs either `ipBlock` or selectors",
                "give it one of the two",
            );
        }
    }

    pub(super) fn webhook(&self, webhook: &Node) {
        let versions = webhook.items_at("admissionReviewVersions");
        for (position, version) in versions.iter().enumerate() {
            if versions[..position].contains(version) {
                self.report_invalid(version, "this version is listed twice", "remove one");
            }
        }
    }

    pub(super) fn ingress_path(&self, entry: &Node) {
        match entry.get("path").filter(|path| !path.is_empty()) {
            Some(path) => self.form(path, "path", ABSOLUTE),
            None if entry.text_at(&["pathType"]) != Some("ImplementationSpecific") => {
                self.report_missing(entry, "This type of path", "path");
            }
            None => {}
        }
    }
}
