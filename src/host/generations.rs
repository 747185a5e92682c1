//! Keeps generations: copies of the files that each write replaced or removed. Only the latest few
//! are kept. When an older generation is deleted, its keys are moved to `retired-keys`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::batch::{Batch, make_folder, sync_folder};
use super::{INVOCATION, Root, STATE_DIR, WritePlan};
use crate::diagnostic::Result;
use crate::pki;
use crate::sys::fs::{self, Disk, IoContext};

const KEPT_GENERATIONS: usize = 10;
const GENERATIONS: &str = "generations";
const RETIRED_KEYS: &str = "retired-keys";
/// The listing is written last. A generation without it was interrupted before any of the node's
/// files were replaced.
const LISTING: &str = "generation.json";
const FORMAT: u32 = 1;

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

#[derive(Serialize, Deserialize)]
pub(super) struct Listing {
    format: u32,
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
}

/// Stages copies of the files that `plan` replaces or removes, as a new generation.
pub(super) fn stage(
    root: &Root,
    plan: &WritePlan,
    kind: WriteKind,
    batch: &mut Batch,
) -> Result<()> {
    let mut kept = Vec::new();
    let programs = plan.replaced_programs.iter().filter(|_| kind == WriteKind::Boot);
    let all = plan.replaced.iter().map(|it| (it, false)).chain(programs.map(|it| (it, true)));
    for ((path, old), is_program) in all {
        if kind != WriteKind::Output || holds_key(root, path)? {
            let role = match root.record.files.contains_key(path) {
                _ if is_program => FileRole::Program,
                true if root.record.wrote(path, &old.sha256) => FileRole::Rendered,
                true => FileRole::Edited,
                false if root.owns(path) => FileRole::Persistent,
                false => FileRole::Foreign,
            };
            let mode = format!("{:04o}", old.mode.unwrap_or(fs::PRIVATE));
            kept.push((path, old, KeptFile { mode, sha256: old.sha256.clone(), role }));
        }
    }
    let created = plan
        .created
        .iter()
        .filter(|_| kind == WriteKind::Boot && root.owns(INVOCATION) || !kept.is_empty());
    let created = created.filter_map(|path| Some((*path, plan.record_after.files.get(*path)?)));
    let (mut added, mut lost) = (Vec::new(), Vec::new());
    for (path, hashes) in created {
        match root.record.files.get(path) {
            None => added.push(path.to_owned()),
            Some(old) => lost.extend(old.is_disjoint(hashes).then(|| path.to_owned())),
        }
    }
    let changes_files = !added.is_empty() || !lost.is_empty();
    if kept.is_empty() && !changes_files && !matches!(kind, WriteKind::Rollback(_)) {
        return Ok(());
    }
    let is_state = |path: &str| path.starts_with(STATE_DIR) && path != INVOCATION;
    let is_update =
        kind == WriteKind::Boot && !changes_files && kept.iter().all(|it| is_state(it.0));
    let is_repaired = |(path, _, file): &(&String, _, KeptFile)| {
        is_state(path)
            || (file.role == FileRole::Edited
                && plan.record_after.files.get(*path) == root.record.files.get(*path))
    };
    let kind = match kind {
        _ if is_update => WriteKind::Update,
        WriteKind::Boot if !changes_files && kept.iter().all(is_repaired) => WriteKind::Repair,
        other => other,
    };
    let number = match generations(root)?.pop() {
        None => 1,
        Some((number, folder)) => match listing(&folder) {
            // An interrupted write already saved these files, and this write is finishing it.
            Some(last)
                if (root.is_unfinished()
                    || (last.kind, &last.added, last.files.len())
                        == (kind, &added, kept.len()))
                    && (last.kind == kind || is_update)
                    && kept.iter().all(|(path, _, it)| {
                        last.files.get(*path).is_some_and(|own| own.sha256 == it.sha256)
                    }) =>
            {
                return Ok(());
            }
            None if !folder.join(LISTING).exists() => retire(root, &folder).map(|()| number)?,
            _ => number.saturating_add(1),
        },
    };
    let folder = private_folder(root, GENERATIONS)?.join(format!("{number:06}"));
    let mut files = BTreeMap::new();
    for (path, old, entry) in kept {
        batch.stage_copy(&folder.join(path), &old.contents, fs::PRIVATE)?;
        files.insert(path.clone(), entry);
    }
    let listing =
        format!("{:#}\n", serde_json::json!(Listing { format: FORMAT, kind, files, added, lost }));
    batch.stage(&folder.join(LISTING), listing.as_bytes(), fs::PRIVATE)
}

/// Removes all but the latest generations, and all but the latest copy of each program.
pub(super) fn prune(root: &Root) -> Result<()> {
    let all = generations(root)?;
    let mut programs = BTreeSet::new();
    for (_, folder) in all.iter().rev() {
        for (path, file) in listing(folder).into_iter().flat_map(|it| it.files) {
            let copy = folder.join(&path);
            if file.role == FileRole::Program && !programs.insert(path) && copy.exists() {
                std::fs::remove_file(&copy).cannot("remove", &copy)?;
            }
        }
    }
    all.iter().rev().skip(KEPT_GENERATIONS).try_for_each(|(_, folder)| retire(root, folder))
}

/// The number and the folder of each generation, oldest first.
pub(super) fn generations(root: &Root) -> Result<Vec<(u64, PathBuf)>> {
    let entries = root.place(format!("{STATE_DIR}/{GENERATIONS}"))?.read_dir();
    let folders = entries.into_iter().flatten().flatten();
    let folders = folders.filter(|entry| entry.file_type().is_ok_and(|it| it.is_dir()));
    let mut all: Vec<_> = folders
        .filter_map(|it| Some((it.file_name().to_str()?.parse().ok()?, it.path())))
        .collect();
    all.sort();
    Ok(all)
}

pub(super) fn listing(folder: &Path) -> Option<Listing> {
    let listing: Listing = serde_json::from_slice(&fs::read(&folder.join(LISTING)).ok()?).ok()?;
    let is_in_tree = listing.files.keys().all(|path| fs::is_plain_relative(path));
    (listing.format == FORMAT && is_in_tree).then_some(listing)
}

/// Deletes a generation. A file with a key that the node no longer has is first moved to
/// `retired-keys`.
fn retire(root: &Root, folder: &Path) -> Result<()> {
    let listed = listing(folder).map(|listing| listing.files).unwrap_or_default();
    for entry in WalkDir::new(folder) {
        let entry = entry.map_err(Into::into).cannot("read", folder)?;
        let path = fs::from_root(entry.path().strip_prefix(folder).unwrap_or(entry.path()));
        let is_staged = entry.file_name().to_string_lossy().starts_with(fs::TEMPORARY_PREFIX);
        let is_program = listed.get(&path).is_some_and(|it| it.role == FileRole::Program)
            || entry.metadata().is_ok_and(|it| it.len() > fs::MAX_FILE_SIZE);
        if !entry.file_type().is_file() || path == LISTING || is_staged || is_program {
            continue;
        }
        let mode = listed.get(&path).map_or(fs::PRIVATE, KeptFile::mode);
        let keys = keys_in(&path, &fs::read(entry.path())?, mode);
        if keys.is_subset(&keys_in(&path, &root.read(&path)?.unwrap_or_default(), mode)) {
            continue;
        }
        // The name includes a hash of the keys, so each set of keys is kept only once.
        let name = format!("{path}.{}", &fs::sha256(String::from_iter(keys).as_bytes())[..16]);
        let kept = private_folder(root, RETIRED_KEYS)?.join(name);
        make_folder(fs::folder_of(&kept))?;
        std::fs::rename(entry.path(), &kept).cannot("move an old key to", &kept)?;
        sync_folder(fs::folder_of(&kept))?;
    }
    std::fs::remove_dir_all(folder).cannot("remove", folder)
}

/// True if the node's file at `path` has a private key, or is secret and may have a key.
pub fn holds_key(root: &Root, path: &str) -> Result<bool> {
    let mode = root.mode(path).unwrap_or(fs::PRIVATE);
    Ok(!keys_in(path, &root.read(path)?.unwrap_or_default(), mode).is_empty())
}

/// The hashes of the private keys in a file. A secret file in an unknown format counts as one key.
fn keys_in(path: &str, contents: &[u8], mode: u32) -> BTreeSet<String> {
    let text = String::from_utf8_lossy(contents);
    let is_secret = mode & 0o004 == 0 || text.contains("EncryptionConfiguration");
    match pki::private_keys_in(&text) {
        _ if path.starts_with(STATE_DIR) => BTreeSet::new(),
        Some(keys) => keys.iter().map(|key| fs::sha256(key)).collect(),
        None => BTreeSet::from_iter(is_secret.then(|| fs::sha256(contents))),
    }
}

fn private_folder(root: &Root, name: &str) -> Result<PathBuf> {
    let folder = root.place(format!("{STATE_DIR}/{name}"))?;
    make_folder(fs::folder_of(&folder))?;
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(&folder)
        .cannot("create the folder", &folder)?;
    Ok(folder)
}
