//! Annotates each static pod with a hash of the files that it reads, so that the kubelet restarts
//! the pod when they change. Boots and renewals add the annotation, and diffs strip it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::catalog::Group;
use crate::format::yaml::emit;
use crate::kube::mounts::{Mount, Volumes, clean, holder, on_host};
use crate::kube::object;
use crate::model::{Node, Value};
use crate::pki;
use crate::render::RenderedFile;
use crate::sys::fs::{self, Disk};

const ANNOTATION: &str = "kubekiln/files-hash";

/// The contents of the files that kubekiln is about to write, by absolute path.
type PlannedFiles = BTreeMap<PathBuf, Vec<u8>>;

/// Sets the hash annotation on the static pods. Returns the paths of the pods that changed.
pub fn add(
    files: &mut [RenderedFile],
    credentials: &pki::NodeCredentials,
    disk: &dyn Disk,
) -> Vec<String> {
    let others = files.iter().filter(|file| file.template.group == Group::File);
    let others = others.map(|file| (&file.path, &*file.contents));
    let credentials = credentials.files.iter().chain(&credentials.kept);
    let planned = others.chain(credentials.map(|(path, contents)| (path, contents)));
    let planned: PlannedFiles =
        planned.map(|(path, text)| (clean(path), text.clone().into())).collect();
    let on_disk = |path: &Path| disk.read(&fs::from_root(path)).ok().flatten();
    // Salt the hash. A pod's annotations are not secret, so an unsalted hash would let anyone test
    // guesses of a short secret.
    let salt = on_disk(Path::new("etc/machine-id")).unwrap_or_default();
    let mut changed = Vec::new();
    for file in files.iter_mut().filter(|file| file.template.group == Group::Pod) {
        let [pod] = &mut file.objects[..] else { continue };
        let read = files_of(pod, &planned).into_iter();
        let read = read.filter_map(|path| planned.get(&path).cloned().or_else(|| on_disk(&path)));
        let digests: Vec<_> = read.flat_map(Sha256::digest).collect();
        let hash = Value::String(fs::sha256(&[&salt[..], &digests].concat())[..32].to_owned());
        if !digests.is_empty()
            && let Some(node) = pod.entry_at(&["metadata", "annotations", ANNOTATION])
            && node.value != hash
        {
            node.value = hash;
            *file.contents = emit(&file.objects);
            changed.push(file.path.clone());
        }
    }
    changed
}

/// Returns the pod's hash annotation, if it has one.
pub fn of(pod: &Node) -> Option<&str> {
    pod.text_at(&["metadata", "annotations", ANNOTATION])
}

/// True if this line of a manifest is the hash annotation.
pub fn is_annotation(line: &str) -> bool {
    line.trim_start().starts_with(ANNOTATION)
}

pub fn remove(file: &mut RenderedFile) {
    if file.objects.iter().all(|object| of(object).is_none()) {
        return;
    }
    for metadata in file.objects.iter_mut().filter_map(|object| object.get_mut("metadata")) {
        let Some(annotations) = metadata.get_mut("annotations") else { continue };
        if annotations.remove(ANNOTATION).is_some() && annotations.is_empty() {
            metadata.remove("annotations");
        }
    }
}

/// Returns the host files that go into the pod's hash.
///
/// These are the mounted files, and the files that a container names inside a mounted folder. If
/// the container names none, every file that kubekiln writes in that folder counts. A file that
/// kubekiln does not write counts only if it is under /etc and mounted read-only.
fn files_of(pod: &Node, planned: &PlannedFiles) -> BTreeSet<PathBuf> {
    let Some(spec) = object::pod_spec(pod) else { return BTreeSet::new() };
    let (volumes, mut read) = (Volumes::of(spec), BTreeSet::new());
    for container in object::containers(spec) {
        let (mounts, named) = (volumes.mounts(container), named_paths(container));
        for mount in &mounts {
            let Some(top) = &mount.host_path else { continue };
            let is_in_mount =
                |path: &&PathBuf| holder(&mounts, path).is_some_and(|it| std::ptr::eq(it, mount));
            let inside = named.iter().filter(is_in_mount).filter_map(|path| on_host(&mounts, path));
            let mut tops: Vec<_> = inside.collect();
            if tops.is_empty() {
                tops.push(top.clone());
            }
            for top in tops {
                read.extend(planned.keys().filter(|path| path.starts_with(&top)).cloned());
                read.extend(is_read_only_config(mount, &top).then_some(top));
            }
        }
    }
    read
}

fn is_read_only_config(mount: &Mount, path: &Path) -> bool {
    mount.node.is_true_at(&["readOnly"]) && path.starts_with("/etc")
}

/// Returns the absolute paths in a container's command line and environment variables.
fn named_paths(container: &Node) -> Vec<PathBuf> {
    let variables = container.items_at("env").iter().filter_map(|variable| variable.get("value"));
    let words = object::command_line(container).chain(variables);
    let parts = words
        .filter_map(Node::as_str)
        .flat_map(|word| word.split(['=', ',', ':', ' ', '\n', '"', '\'']));
    parts.filter(|part| part.starts_with('/')).map(clean).collect()
}
