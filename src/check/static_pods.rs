//! What the kubelet asks of the files in its static pod folder.

use std::collections::HashMap;
use std::net::IpAddr;
use std::path::Path;

use super::finding::{finding, shown};
use super::{Check, Object, Pod};
use crate::catalog::{FlagRole, Group};
use crate::diagnostic::rule;
use crate::kube::{address, object};
use crate::render::RenderedFile;
use crate::yaml::{Node, Value};

/// The fields of a pod's spec, at any depth, that name an object of the API.
const REFERENCES: [&str; 15] = [
    "clusterTrustBundle",
    "configMap",
    "configMapKeyRef",
    "configMapRef",
    "csi",
    "ephemeral",
    "imagePullSecrets",
    "persistentVolumeClaim",
    "resourceClaims",
    "secret",
    "secretKeyRef",
    "secretRef",
    "serviceAccount",
    "serviceAccountName",
    "serviceAccountToken",
];

struct Claim<'a> {
    node: &'a Node,
    container: &'a Node,
    /// None for all of the host's.
    address: Option<IpAddr>,
    port: i128,
    protocol: &'a str,
}

/// The folder that a file is in, as far as it matters: a catalog's pods all share one.
pub(super) fn folder(file: &RenderedFile) -> &Path {
    match file.template.group {
        Group::Loose => Path::new(&file.template.stem).parent().unwrap_or(Path::new("")),
        _ => Path::new(""),
    }
}

/// A loose file does not say what it is for. With a Pod in it, and outside `addons/`, it is taken
/// for a static pod; so is anything in the kubelet's own folder.
pub(super) fn is_static(file: &RenderedFile) -> bool {
    match file.template.group {
        Group::Pod => true,
        Group::Loose if folder(file).ends_with("kubernetes/manifests") => true,
        Group::Loose => {
            file.objects.iter().any(|object| object::kind(object) == "Pod")
                && !folder(file).iter().any(|name| name == "addons")
        }
        _ => false,
    }
}

impl Check<'_> {
    pub(super) fn static_pods(&self, files: &[RenderedFile], pods: &[Pod]) {
        for file in files.iter().filter(|file| is_static(file)) {
            if let Some((node, what)) = object::not_one_pod(&file.objects) {
                self.turn_to(Object { file, node });
                let message =
                    format!("the file of a static pod must be one Pod, but this is {what}");
                let hint = "the kubelet runs only the first; give each pod a file, and put other objects among the addons";
                self.add(finding(rule::ONE_POD_PER_FILE, node, message).hint(hint));
            }
        }
        let mut names = HashMap::new();
        let mut claims: HashMap<_, Vec<Claim>> = HashMap::new();
        for pod in pods
            .iter()
            .filter(|pod| object::kind(pod.object.node) == "Pod" && is_static(pod.object.file))
        {
            let Object { file, node } = pod.object;
            self.turn_to(pod.object);
            self.references(pod.spec);
            let identity =
                (folder(file), object::namespace(node).unwrap_or("default"), object::name(node));
            if let Some(first) = names.insert(identity, node) {
                self.add(
                    finding(rule::DUPLICATE_POD, node, "two files are for one static pod, and the kubelet runs only the last")
                        .related(first, "the other")
                        .hint("move one out of the folder; the kubelet reads every name that does not start with a dot"),
                );
                continue;
            }
            for claim in host_ports(pod) {
                let rivals = claims.entry((folder(file), claim.port, claim.protocol)).or_default();
                let clashes = |rival: &&Claim| {
                    !std::ptr::eq(rival.container, claim.container)
                        && rival.address.zip(claim.address).is_none_or(|(one, other)| one == other)
                };
                match rivals.iter().find(clashes) {
                    Some(rival) => self.clash(&claim, rival),
                    None => rivals.push(claim),
                }
            }
        }
    }

    fn clash(&self, claim: &Claim, rival: &Claim) {
        // The one that a setting has moved is the one to move back.
        let is_moved = |claim: &Claim| self.giver(claim.node, &claim.port.to_string()).is_some();
        let (claim, rival) = if is_moved(rival) { (rival, claim) } else { (claim, rival) };
        let port = claim.port.to_string();
        let message = format!("the host's port {} is used twice", shown(claim.node, &port));
        let clash =
            finding(rule::HOST_PORT_CLASH, claim.node, message).related(rival.node, "also used at");
        self.add(clash.about(&port).hint("give one of the two another port"));
    }

    fn references(&self, node: &Node) {
        for (key, child) in node.entries() {
            let is_given = !child.is_empty() || matches!(child.value, Value::Map(_));
            if REFERENCES.contains(&key.as_str()) && is_given {
                let message = format!(
                    "a static pod cannot have `{key}`, which needs an object of the API server"
                );
                let hint = "put the data in a file on the node, and mount that as a hostPath";
                self.add(finding(rule::STATIC_POD_REFERENCE, child, message).hint(hint));
            } else if !matches!(key.as_str(), "nodeSelector" | "matchLabels") {
                self.references(child);
            }
        }
        node.items().iter().for_each(|item| self.references(item));
    }
}

/// Those that it declares, and those that its known programs listen on.
fn host_ports<'a>(pod: &Pod<'a>) -> Vec<Claim<'a>> {
    let on_host = pod.spec.is_true_at(&["hostNetwork"]);
    let specific =
        |text: &str| text.parse().ok().filter(|address: &IpAddr| !address.is_unspecified());
    let mut claims = Vec::new();
    for container in pod.spec.items_at("containers") {
        let mut claim = |node, address, port: Option<i128>, protocol| {
            claims.extend(port.filter(|port| *port > 0).map(|port| Claim {
                node,
                container,
                address,
                port,
                protocol,
            }));
        };
        for port in container.items_at("ports") {
            let Some(node) = port.get(if on_host { "containerPort" } else { "hostPort" }) else {
                continue;
            };
            let protocol = port.text_at(&["protocol"]).unwrap_or("TCP");
            claim(node, port.text_at(&["hostIP"]).and_then(specific), node.as_integer(), protocol);
        }
        let command =
            pod.commands.iter().find(|command| std::ptr::eq(command.container, container));
        let Some(command) = command.filter(|_| on_host) else { continue };
        let bound =
            command.values(FlagRole::Binds).last().and_then(|(_, value)| specific(value.text));
        for (_, value) in command.values(FlagRole::Port).last().into_iter() {
            claim(value.node, bound, value.text.parse().ok(), "TCP");
        }
        for url in command.values(FlagRole::Listens).flat_map(|(_, value)| value.items()) {
            if let Some((host, port)) = address::host_and_port(url.text) {
                claim(url.node, specific(host), Some(port.into()), "TCP");
            }
        }
        // A program's default port shows only in its probe.
        if let Some(port) = container.at(&["livenessProbe", "httpGet", "port"]) {
            let host = container.text_at(&["livenessProbe", "httpGet", "host"]);
            claim(port, host.and_then(specific), port.as_integer(), "TCP");
        }
    }
    claims
}
