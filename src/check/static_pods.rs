//! What the kubelet asks of the files in its static pod folder.

use std::path::Path;

use super::finding::finding;
use super::{Check, Object, Pod};
use crate::catalog::Group;
use crate::diagnostic::rule;
use crate::kube::{ObjectId, duplicates, object};
use crate::model::{Node, Value};
use crate::render::RenderedFile;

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
    /// Returns them, less the second file for one pod.
    pub(super) fn static_pods<'p, 'a>(
        &self,
        files: &[RenderedFile],
        pods: &'p [Pod<'a>],
    ) -> Vec<&'p Pod<'a>> {
        for file in files.iter().filter(|file| is_static(file)) {
            if let Some((node, what)) = object::not_one_pod(&file.objects) {
                self.turn_to(Object { file, node });
                let message =
                    format!("the file of a static pod must be one Pod, but this is {what}");
                let hint = "the kubelet runs only the first; give each pod a file, and put other objects among the addons";
                self.add(finding(rule::ONE_POD_PER_FILE, node, message).hint(hint));
            }
        }
        let mut running: Vec<_> = pods.iter().filter(|pod| pod.is_static()).collect();
        for pod in &running {
            self.turn_to(pod.object);
            self.references(pod.spec);
        }
        let identity =
            |(_, pod): (usize, &Pod<'a>)| (folder(pod.object.file), ObjectId::of(pod.object.node));
        let twins = duplicates(running.iter().copied().enumerate(), identity);
        for ((_, first), (_, pod)) in &twins {
            self.turn_to(pod.object);
            self.add(
                finding(rule::DUPLICATE_POD, pod.object.node, "two files are for one static pod, and the kubelet runs only the last")
                    .related(first.object.node, "the other")
                    .hint("move one out of the folder; the kubelet reads every name that does not start with a dot"),
            );
        }
        twins.iter().rev().for_each(|(_, (position, _))| _ = running.remove(*position));
        running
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
