//! Checks the kubelet's rules for static pods: one Pod in each file, one file for each Pod, and no
//! references to API objects.

use std::path::Path;

use super::finding::finding;
use super::{Check, Object, Pod};
use crate::catalog::Group;
use crate::diagnostic::rule;
use crate::kube::{ObjectId, duplicates, object};
use crate::model::{Node, Value};
use crate::render::RenderedFile;

/// The fields of a pod's spec, at any depth, that refer to an API object.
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

/// The folder of a loose file, which limits the files that it can conflict with. All catalog files
/// count as being in the same folder.
pub(super) fn folder(file: &RenderedFile) -> &Path {
    match file.template.group {
        Group::Loose => Path::new(&file.template.stem).parent().unwrap_or(Path::new("")),
        _ => Path::new(""),
    }
}

/// Whether a file is a static pod manifest.
pub(super) fn is_static(file: &RenderedFile) -> bool {
    file.template.group == Group::Pod || file.is_loose_static_pod
}

impl Check<'_> {
    /// Checks the static pods and returns them. If several files define the same pod, only the
    /// first is returned.
    pub(super) fn static_pods<'p, 'a>(
        &self,
        files: &[RenderedFile],
        pods: &'p [Pod<'a>],
    ) -> Vec<&'p Pod<'a>> {
        for file in files.iter().filter(|file| is_static(file)) {
            if let Some((node, what)) = object::not_one_pod(&file.objects) {
                self.set_subject(Object { file, node });
                let message =
                    format!("the file of a static pod must be one Pod, but this is {what}");
                let hint = "the kubelet runs only the first; give each pod its own file, and move other objects to an addon";
                self.add(finding(rule::ONE_POD_PER_FILE, node, message).hint(hint));
            }
        }
        let mut running: Vec<_> = pods.iter().filter(|pod| pod.is_static()).collect();
        for pod in &running {
            self.set_subject(pod.object);
            self.references(pod.spec);
        }
        let identity =
            |(_, pod): (usize, &Pod<'a>)| (folder(pod.object.file), ObjectId::of(pod.object.node));
        let duplicate_pods = duplicates(running.iter().copied().enumerate(), identity);
        for ((_, first), (_, pod)) in &duplicate_pods {
            self.set_subject(pod.object);
            self.add(
                finding(rule::DUPLICATE_POD, pod.object.node, "two files define the same static pod, and the kubelet runs only the last")
                    .related(first.object.node, "the other")
                    .hint("move one out of the folder; the kubelet reads every file whose name does not start with a dot"),
            );
        }
        duplicate_pods.iter().rev().for_each(|(_, (position, _))| _ = running.remove(*position));
        running
    }

    /// Reports every reference to an API object under `node`.
    fn references(&self, node: &Node) {
        for (key, child) in node.entries() {
            let is_given = !child.is_empty() || matches!(child.value, Value::Map(_));
            if REFERENCES.contains(&key.as_str()) && is_given {
                let message = format!(
                    "a static pod cannot have `{key}`, which needs an object from the API server"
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
