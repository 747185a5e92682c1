//! Describes a write in its generation's `generation.json`: the files that it replaced and added, and
//! what made it. A rollback undoes a boot from this description.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{INVOCATION, Root, STATE_DIR, WritePlan, holds_key};
use crate::diagnostic::Result;
use crate::sys::fs::{self, Disk};

pub(super) const FORMAT: u32 = 1;

/// What made a write. This decides what its generation holds, and whether a rollback can undo it.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WriteKind {
    /// A render into a folder that no node runs from. Only files that contain keys are kept.
    Output,
    /// A render into a node's tree, a renewal, or a boot that changes only kubekiln's own state.
    #[default]
    Update,
    Boot,
    /// A boot that only wrote again the files that someone had edited.
    Repair,
    /// Undoes the boot that made the generation with this number.
    Rollback(u64),
    Reset,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct Listing {
    pub format: u32,
    #[serde(default)]
    pub kind: WriteKind,
    pub files: BTreeMap<String, KeptFile>,
    /// The rendered files that the write added.
    #[serde(default)]
    pub added: Vec<String>,
    /// The rendered files that the write changed, and that were missing from the disk.
    #[serde(default)]
    pub lost: Vec<String>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(super) struct KeptFile {
    /// The file's original mode on the node, in octal.
    mode: String,
    pub sha256: String,
    #[serde(default)]
    pub role: FileRole,
    /// True if the mode was private although the file holds no secret.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hardened: bool,
}

/// What a kept file was on the node.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FileRole {
    #[default]
    Rendered,
    /// A rendered file that someone had edited.
    Edited,
    /// A credential or state.
    Persistent,
    Program,
    /// A file that kubekiln had not written.
    Foreign,
}

impl KeptFile {
    pub fn mode(&self) -> u32 {
        u32::from_str_radix(&self.mode, 8).unwrap_or(fs::PRIVATE)
    }

    pub fn has_secret_mode(&self) -> bool {
        self.mode() & 0o004 == 0 && !self.hardened
    }
}

impl Listing {
    pub fn of(root: &Root, plan: &WritePlan, kind: WriteKind) -> Result<Self> {
        let files = kept_files(root, plan, kind)?;
        let mut listing = Self { format: FORMAT, kind, files, added: Vec::new(), lost: Vec::new() };
        // A first boot that replaces nothing leaves nothing to go back to.
        if !listing.files.is_empty() || (kind == WriteKind::Boot && root.owns(INVOCATION)) {
            for path in plan.created.iter().map(|path| (*path).to_owned()) {
                match (root.record.files.get(&path), plan.record_after.files.get(&path)) {
                    (None, Some(_)) => listing.added.push(path),
                    (Some(old), Some(new)) if old.is_disjoint(new) => listing.lost.push(path),
                    _ => {}
                }
            }
        }
        if kind == WriteKind::Boot && listing.added.is_empty() && listing.lost.is_empty() {
            let is_state = |path: &str| path.starts_with(STATE_DIR) && path != INVOCATION;
            let changed = Vec::from_iter(listing.files.iter().filter(|(path, _)| !is_state(path)));
            let is_repaired = |(path, file): &(&String, &KeptFile)| {
                file.role == FileRole::Edited
                    && plan.record_after.files.get(*path) == root.record.files.get(*path)
            };
            if changed.is_empty() {
                listing.kind = WriteKind::Update;
            } else if changed.iter().all(is_repaired) {
                listing.kind = WriteKind::Repair;
            }
        }
        Ok(listing)
    }

    /// True if the write needs no generation. A rollback always needs one, to mark its boot as undone.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
            && self.added.is_empty()
            && self.lost.is_empty()
            && !matches!(self.kind, WriteKind::Rollback(_))
    }

    /// True if this write finishes an interrupted one, which has saved the same files as `last`.
    pub fn finishes(&self, last: &Self, root: &Root) -> bool {
        let is_saved = |(path, file): (&String, &KeptFile)| {
            last.files.get(path).is_some_and(|it| it.sha256 == file.sha256)
        };
        self == last
            || (root.is_unfinished()
                && [last.kind, WriteKind::Update].contains(&self.kind)
                && self.files.iter().all(is_saved))
    }
}

/// The replaced and removed files that a write of this kind keeps.
fn kept_files(
    root: &Root,
    plan: &WritePlan,
    kind: WriteKind,
) -> Result<BTreeMap<String, KeptFile>> {
    let mut files = BTreeMap::new();
    let programs = plan.replaced_programs.iter().filter(|_| kind == WriteKind::Boot);
    for ((path, old), is_program) in
        plan.replaced.iter().map(|it| (it, false)).chain(programs.map(|it| (it, true)))
    {
        if kind == WriteKind::Output && !holds_key(root, path)? {
            continue;
        }
        let role = match root.record.files.contains_key(path) {
            _ if is_program => FileRole::Program,
            true if root.record.wrote(path, &old.sha256) => FileRole::Rendered,
            true => FileRole::Edited,
            false if root.owns(path) => FileRole::Persistent,
            false => FileRole::Foreign,
        };
        let mode = format!("{:04o}", old.mode.unwrap_or(fs::PRIVATE));
        let (sha256, hardened) = (old.sha256.clone(), root.is_hardened(path));
        files.insert(path.clone(), KeptFile { mode, sha256, role, hardened });
    }
    Ok(files)
}
