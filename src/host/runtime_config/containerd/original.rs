//! Keeps track of a `config.toml` that belongs to the node and that a boot has edited. The first
//! line of such a file names the copy of its previous version.

use std::path::Path;

use super::files::BYTE_ORDER_MARK;
use crate::catalog::{Catalog, RuntimePaths};
use crate::diagnostic::Result;
use crate::host::{Body, Root, WritePlan};
use crate::sys::fs::{self, Disk};

const MARK: &str = "# Edited by kubekiln. The previous version is in /";

/// An edit of the node's own `config.toml`. The paths are relative to the node's root.
pub struct ConfigEdit {
    /// The file that is written. If `config.toml` is a link, this is usually its target.
    pub path: String,
    /// The file that holds the version before the edit.
    previous: String,
    replaces_link: bool,
    changes: Vec<String>,
}

impl ConfigEdit {
    /// `old` is the text of the node's `config.toml`.
    pub(super) fn new(
        disk: &dyn Disk,
        paths: &RuntimePaths,
        old: &str,
        changes: Vec<String>,
    ) -> Self {
        let config = &paths.containerd_config;
        let target = link_target(disk, config);
        let is_system_file =
            |path: &&String| paths.system_folders.iter().any(|it| Path::new(path).starts_with(it));
        if let Some(target) = target.as_ref().filter(is_system_file) {
            return Self {
                path: config.clone(),
                previous: target.clone(),
                replaces_link: true,
                changes,
            };
        }
        let path = target.unwrap_or(config.clone());
        // The writer makes no new backup of a file that is unchanged since the last edit.
        let earlier = previous_version(old).filter(|_| disk.is_own(&path, old));
        let previous = earlier.map_or_else(|| backup_path(&path, old), str::to_owned);
        Self { path, previous, replaces_link: false, changes }
    }

    /// Returns the file's new text: `edited` under the mark, with the line endings of `old`.
    pub(super) fn text(&self, old: &str, edited: &str) -> String {
        let lines =
            edited.trim_start_matches(BYTE_ORDER_MARK).lines().filter(|it| !it.starts_with(MARK));
        let end = if old.contains("\r\n") { "\r\n" } else { "\n" };
        lines.fold(format!("{MARK}{}{end}", self.previous), |text, line| text + line + end)
    }

    /// The line that tells the user about the edit.
    pub fn note(&self, dry_run: bool) -> String {
        let Self { path, previous, .. } = self;
        let changes = self.changes.join(", and to ");
        let (edit, replace, is) = if dry_run {
            ("would edit", "would replace", "would be")
        } else {
            ("edited", "replaced", "is")
        };
        match self.replaces_link {
            true => format!(
                "{replace} the link /{path} with a copy of /{previous}, edited to {changes}"
            ),
            false => {
                format!("{edit} /{path} to {changes}; the previous version {is} in /{previous}")
            }
        }
    }
}

/// True if `plan` writes a [`ConfigEdit`] at `path`. The boot reports such a write itself.
pub fn is_edit(plan: &WritePlan, path: &str) -> bool {
    let mut items = plan.writes.iter().filter(|(_, item)| item.path == path);
    items.any(|(_, item)| matches!(item.body, Body::Text(text) if text.starts_with(MARK)))
}

/// True if kubekiln wrote all of `text`, the contents of `path`, and so may replace it. A text that
/// has a backup came from the node, even if kubekiln was the one to restore it.
pub(super) fn is_seed(disk: &dyn Disk, path: &str, text: &str) -> bool {
    disk.is_own(path, text)
        && !text.starts_with(MARK)
        && disk.mode(&backup_path(path, text)).is_none()
}

/// Lists the node's own files that boots have written, each with the text that it should have once
/// kubekiln is gone. The text is `None` if the file must stay as it is, because someone has changed
/// it since or its backup is gone.
pub fn original_files(root: &Root) -> Result<Vec<(String, Option<String>)>> {
    let config = Catalog::default().runtime_paths()?.containerd_config;
    let target = link_target(root, &config);
    // Any other TOML file in the record is an earlier target of the link.
    let is_config = |path: &&String| path.ends_with(".toml") || target.as_ref() == Some(path);
    let mut files = Vec::new();
    for path in root.record.persistent.keys().filter(is_config) {
        let Some(text) = root.text(path)?.filter(|text| !is_seed(root, path, text)) else {
            continue;
        };
        let previous = previous_version(&text).filter(|_| root.is_own(path, &text));
        files.push((path.clone(), previous.map(|it| root.text(it)).transpose()?.flatten()));
    }
    Ok(files)
}

fn previous_version(text: &str) -> Option<&str> {
    text.lines().next()?.strip_prefix(MARK)
}

/// Where the writer backs up `text` when it replaces the file at `path`.
fn backup_path(path: &str, text: &str) -> String {
    crate::host::backup_path(path, &fs::sha256(text.as_bytes()))
}

/// The file that `path` leads to, if `path` is a symlink.
fn link_target(disk: &dyn Disk, path: &str) -> Option<String> {
    let (folder, name) = path.rsplit_once('/')?;
    let target = disk.real_path(Path::new(path));
    (target != disk.real_path(Path::new(folder)).join(name)).then(|| fs::from_root(&target))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::{Stage, WriteItem, WriteKind, commit};

    const CONFIG: &str = "etc/containerd/config.toml";

    fn put(root: &Path, path: &str, text: &str) {
        std::fs::create_dir_all(fs::folder_of(&root.join(path))).unwrap();
        std::fs::write(root.join(path), text).unwrap();
    }

    fn write(root: &Path, path: &str, text: &str) {
        let root = Root::unlocked(root).unwrap();
        let items = [WriteItem::text(path, text, fs::PUBLIC, Stage::Persistent)];
        commit(&root, &root.plan(&items, true).unwrap(), Vec::new(), WriteKind::Update).unwrap();
    }

    /// Appends `line` to the node's `config.toml`, as a boot would.
    fn edit(root: &Path, line: &str) {
        let (disk, paths) =
            (Root::unlocked(root).unwrap(), Catalog::default().runtime_paths().unwrap());
        let old = disk.text(CONFIG).unwrap().unwrap();
        let edit = ConfigEdit::new(&disk, &paths, &old, Vec::new());
        write(root, &edit.path, &edit.text(&old, &format!("{old}{line}")));
    }

    fn originals(root: &Path) -> Vec<(String, Option<String>)> {
        original_files(&Root::unlocked(root).unwrap()).unwrap()
    }

    #[test]
    fn the_original_is_the_last_text_that_the_node_had() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        write(root, CONFIG, "# all kubekiln's\n");
        assert_eq!(originals(root), []);
        for own in ["a = 1\r\n", "a = 2\n"] {
            put(root, CONFIG, own);
            assert_eq!(originals(root), [(CONFIG.into(), None)]);
            for line in ["b = 1", "c = 1"] {
                edit(root, line);
                assert_eq!(originals(root), [(CONFIG.into(), Some(own.into()))]);
            }
        }
        write(root, CONFIG, "a = 2\n");
        assert_eq!(originals(root), [(CONFIG.into(), None)], "a restored file is the node's");
        edit(root, "b = 1");
        std::fs::remove_dir_all(root.join(crate::host::STATE_DIR).join("backups")).unwrap();
        assert_eq!(originals(root), [(CONFIG.into(), None)]);
    }

    #[test]
    fn a_linked_file_has_an_original_too() {
        for (target, written) in
            [("srv/containerd", "srv/containerd"), ("usr/share/a.toml", CONFIG)]
        {
            let folder = tempfile::tempdir().unwrap();
            let root = folder.path();
            put(root, target, "a = 1\n");
            std::fs::create_dir_all(root.join("etc/containerd")).unwrap();
            std::os::unix::fs::symlink(format!("/{target}"), root.join(CONFIG)).unwrap();
            edit(root, "b = 1");
            assert_eq!(originals(root), [(written.into(), Some("a = 1\n".into()))]);
        }
    }
}
