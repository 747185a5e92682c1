//! Maps paths in a container to paths on the host, through the pod's volumes and mounts. `check`
//! and `boot` use this to find the files that a pod uses. Paths are compared by component, not by
//! string prefix.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use crate::model::Node;

/// One of a container's `volumeMounts`, joined with its volume.
pub struct Mount<'a> {
    pub node: &'a Node,
    pub path: PathBuf,
    /// The path on the host, including any `subPath`. `None` if the volume is not a hostPath.
    pub host_path: Option<PathBuf>,
    pub is_file: bool,
}

impl Mount<'_> {
    /// The mount's host path with any `subPathExpr` appended. `expand` fills in the variables of
    /// that expression.
    pub fn source(&self, expand: impl Fn(&Node) -> String) -> Option<PathBuf> {
        let inner = self.node.get("subPathExpr").map(expand).unwrap_or_default();
        Some(clean(self.host_path.as_ref()?.join(inner)))
    }
}

/// Makes a path absolute and resolves `.`, `..` and repeated slashes, without reading the
/// filesystem.
pub fn clean(path: impl AsRef<Path>) -> PathBuf {
    path.as_ref().components().fold(PathBuf::from("/"), |mut clean, component| {
        match component {
            Component::ParentDir => _ = clean.pop(),
            Component::Normal(name) => clean.push(name),
            _ => {}
        }
        clean
    })
}

/// The volumes of a pod, by name.
pub struct Volumes<'a>(pub HashMap<&'a str, &'a Node>);

impl<'a> Volumes<'a> {
    pub fn of(pod_spec: &'a Node) -> Self {
        let volumes = pod_spec.items_at("volumes").iter();
        Self(volumes.filter_map(|it| Some((it.text_at(&["name"])?, it))).collect())
    }

    pub fn mounts(&self, container: &'a Node) -> Vec<Mount<'a>> {
        let mount = |node: &'a Node| {
            let volume = self.0.get(node.text_at(&["name"])?);
            let host = |field| volume?.text_at(&["hostPath", field]);
            let inner = node.text_at(&["subPath"]).unwrap_or_default();
            Some(Mount {
                node,
                path: clean(node.text_at(&["mountPath"])?),
                host_path: host("path").map(|path| clean(Path::new(path).join(inner))),
                is_file: matches!(host("type"), Some("File" | "FileOrCreate" | "Socket")),
            })
        };
        container.items_at("volumeMounts").iter().filter_map(mount).collect()
    }
}

/// The innermost mount that contains `path`, a path in the container.
pub fn holder<'m, 'a>(mounts: &'m [Mount<'a>], path: &Path) -> Option<&'m Mount<'a>> {
    let holds = |mount: &&Mount| {
        if mount.is_file { path == mount.path } else { path.starts_with(&mount.path) }
    };
    mounts.iter().filter(holds).max_by_key(|mount| mount.path.as_os_str().len())
}

/// Translates a path in the container to a path on the host. `None` unless the path is in a
/// hostPath mount.
pub fn on_host(mounts: &[Mount], path: &Path) -> Option<PathBuf> {
    let mount = holder(mounts, path)?;
    Some(clean(mount.host_path.as_ref()?.join(path.strip_prefix(&mount.path).ok()?)))
}
