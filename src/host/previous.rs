//! Reads a node's earlier files: those of the previous boot for a rollback, and the machine's own for
//! a reset.

use std::collections::BTreeSet;

use super::record::OriginalFile;
use super::{Body, FileRole, Root, Stage, WriteItem, WriteKind, backup_path, generations};
use crate::diagnostic::{Diagnostic, Result};
use crate::render::STATIC_POD_DIR;
use crate::sys::fs::{self, Disk, IoContext};
use crate::sys::stream::Slice;

/// The difference between the node's files and those of the boot before the last.
pub struct PreviousBoot {
    /// The number of the generation that the last boot made.
    pub generation: u64,
    /// The files that the last boot replaced or removed, as they were before.
    pub files: Vec<PreviousFile>,
    /// The paths of the rendered files that the last boot added.
    pub added: Vec<String>,
}

pub struct PreviousFile {
    pub path: String,
    pub mode: u32,
    pub sha256: String,
    pub role: FileRole,
    is_hardened: bool,
    /// `None` for a program, and for any other file that is not UTF-8.
    pub text: Option<String>,
    copy: Slice,
}

impl PreviousBoot {
    /// The number of the generation of the last boot that no rollback or reset has undone. A boot
    /// that only repaired edited files counts if `with_repairs` is true.
    pub fn last_generation(root: &Root, with_repairs: bool) -> Result<Option<u64>> {
        let mut undone = BTreeSet::new();
        for (number, folder) in generations::generations(root)?.into_iter().rev() {
            match generations::listing(&folder).map(|listing| listing.kind) {
                Some(WriteKind::Boot) if !undone.contains(&number) => return Ok(Some(number)),
                Some(WriteKind::Repair) if with_repairs && !undone.contains(&number) => {
                    return Ok(Some(number));
                }
                Some(WriteKind::Rollback(boot)) => _ = undone.insert(boot),
                Some(WriteKind::Reset) => break,
                _ => {}
            }
        }
        Ok(None)
    }

    /// Returns `None` if the node has kept nothing of a previous boot. Fails if a file is missing
    /// or damaged.
    pub fn read(root: &Root, with_repairs: bool) -> Result<Option<Self>> {
        let last = Self::last_generation(root, with_repairs)?;
        let found = generations::generations(root)?.into_iter().find(|it| Some(it.0) == last);
        let Some((generation, folder)) = found else { return Ok(None) };
        let Some(listing) = generations::listing(&folder) else { return Ok(None) };
        let unavailable = |path: &str| {
            Diagnostic::error(format!("the node has no intact copy of the previous boot's /{path}"))
                .hint("boot with the previous bundle and kube-env instead")
                .into()
        };
        if let Some(path) = listing.lost.first() {
            return unavailable(path);
        }
        let mut files = Vec::new();
        for (path, kept) in listing.files {
            let place = folder.join(&path);
            if !place.is_file() {
                return unavailable(&path);
            }
            let copy = Slice::of_path(&place, place.metadata().cannot("read", &place)?.len());
            if copy.sha256()? != kept.sha256 {
                return unavailable(&path);
            }
            let bytes = (kept.role != FileRole::Program).then(|| fs::read(&place)).transpose()?;
            let (mode, text) = (kept.mode(), bytes.and_then(|it| String::from_utf8(it).ok()));
            files.push(PreviousFile {
                path,
                mode,
                sha256: kept.sha256,
                role: kept.role,
                is_hardened: kept.hardened,
                text,
                copy,
            });
        }
        Ok(Some(Self { generation, files, added: listing.added }))
    }

    pub fn file(&self, path: &str) -> Option<&PreviousFile> {
        self.files.iter().find(|file| file.path == path)
    }
}

impl PreviousFile {
    /// The file that was at `path` before kubekiln first wrote there. Returns `None` if there was
    /// none, or if its backup is gone.
    pub fn original(root: &Root, path: &str) -> Result<Option<Self>> {
        let Some(OriginalFile { sha256, mode }) = root.record.originals.get(path).cloned() else {
            return Ok(None);
        };
        for source in [path.to_owned(), backup_path(path, &sha256)] {
            if root.sha256(&source)?.as_ref() == Some(&sha256) {
                let place = root.place(&source)?;
                let copy = Slice::of_path(&place, place.metadata().cannot("read", &place)?.len());
                return Ok(Some(Self {
                    path: path.into(),
                    mode,
                    sha256,
                    role: FileRole::Foreign,
                    is_hardened: false,
                    text: None,
                    copy,
                }));
            }
        }
        Ok(None)
    }

    /// A file of the node's own, with this text.
    pub fn of_text(path: &str, text: String, mode: u32) -> Self {
        let (sha256, copy) = (fs::sha256(text.as_bytes()), Slice::of_bytes(path, text.as_bytes()));
        Self {
            path: path.into(),
            mode,
            sha256,
            role: FileRole::Foreign,
            is_hardened: false,
            text: Some(text),
            copy,
        }
    }

    /// The write that puts this file back.
    pub fn item(&self) -> WriteItem<'_> {
        let stage = match self.role {
            _ if self.path.starts_with(STATIC_POD_DIR) => Stage::Pod,
            FileRole::Rendered | FileRole::Edited => Stage::File,
            _ => Stage::Persistent,
        };
        let body = self.text.as_deref().map_or_else(|| Body::Copied(self.copy.clone()), Body::Text);
        WriteItem {
            path: self.path.clone(),
            mode: self.mode,
            is_hardened: self.is_hardened,
            sha256: self.sha256.clone(),
            body,
            stage,
        }
    }
}
