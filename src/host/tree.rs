//! Reads the files of a node's tree back from the disk, for `diff` and for certificate renewal.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use walkdir::WalkDir;

use super::record::Record;
use super::{STATE_DIR, record_path};
use crate::diagnostic::Result;
use crate::render::{ADDON_DIR, STATIC_POD_DIR, Stored};
use crate::sys::fs::{self, IoContext};

#[derive(Default)]
pub struct Tree {
    pub files: Vec<Stored>,
    /// For each file that differs from the record, a phrase that says how, such as "was edited
    /// after kubekiln wrote it". The key is the file's path.
    pub drift_notes: BTreeMap<String, &'static str>,
}

/// True if `folder` looks like the root of a node.
pub fn is_tree(folder: &Path) -> bool {
    ["etc/kubernetes", STATE_DIR]
        .iter()
        .any(|part| fs::resolve_under(folder, Path::new(part)).is_ok_and(|path| path.is_dir()))
}

/// Reads the files that kubekiln rendered, the kubelet's config, all other static pods and addons,
/// and the paths in `also`.
pub fn read(root: &Path, also: impl IntoIterator<Item = String>) -> Result<Tree> {
    let record = Record::load(&record_path(root)?)?;
    let mut paths: BTreeSet<String> = record.files.keys().cloned().chain(also).collect();
    paths.insert("var/lib/kubelet/config.yaml".into());
    for (folder, depth) in [(STATIC_POD_DIR, 1), (ADDON_DIR, usize::MAX)] {
        let place = fs::resolve_under(root, Path::new(folder))?;
        let walk = WalkDir::new(&place).min_depth(1).max_depth(depth).into_iter();
        let shown =
            walk.filter_entry(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        for entry in shown.filter(|_| place.exists()) {
            let entry = entry.map_err(Into::into).cannot("read", &place)?;
            paths.extend(
                entry
                    .path()
                    .strip_prefix(&place)
                    .map(|rest| format!("{folder}/{}", rest.display())),
            );
        }
    }
    let mut tree = Tree::default();
    for path in paths {
        let (place, is_ours) =
            (fs::resolve_under(root, Path::new(&path))?, record.files.contains_key(&path));
        let metadata = match place.metadata() {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => None,
            other => Some(other.cannot("read", &place)?).filter(std::fs::Metadata::is_file),
        };
        let Some(metadata) = metadata else {
            tree.drift_notes
                .extend(is_ours.then_some((path, "was removed after kubekiln wrote it")));
            continue;
        };
        let (bytes, mode) = (fs::read(&place)?, metadata.permissions().mode() & 0o7777);
        if !record.files.is_empty() && !record.wrote(&path, &fs::sha256(&bytes)) {
            let history = if is_ours {
                "was edited after kubekiln wrote it"
            } else {
                "was not written by kubekiln"
            };
            tree.drift_notes.insert(path.clone(), history);
        }
        // A private file may hold a secret, unless the record says that it is only hardened. kubeadm
        // makes all its static pods private, so their mode says nothing.
        let is_kubeadms_pod = record.files.is_empty() && path.starts_with(STATIC_POD_DIR);
        let may_hold_secrets =
            mode & 0o004 == 0 && !is_kubeadms_pod && !record.hardened.contains(&path);
        tree.files.push(Stored {
            name: root.join(&path).display().to_string(),
            path,
            bytes,
            mode,
            may_hold_secrets,
        });
    }
    Ok(tree)
}
