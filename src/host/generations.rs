//! Keeps generations: copies of the files that each write replaced or removed. Only the latest few
//! are kept. When an older generation is deleted, its keys are moved to `retired-keys`.

use std::collections::BTreeSet;
use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::batch::{Batch, make_folder, sync_folder};
use super::listing::{FORMAT, FileRole, KeptFile, Listing, WriteKind};
use super::{Root, STATE_DIR, WritePlan};
use crate::diagnostic::Result;
use crate::pki;
use crate::sys::fs::{self, Disk, IoContext};

const KEPT_GENERATIONS: usize = 10;
const GENERATIONS: &str = "generations";
const RETIRED_KEYS: &str = "retired-keys";
/// The listing is written last. A generation without it was interrupted before any of the node's
/// files were replaced.
const LISTING: &str = "generation.json";

/// Stages copies of the files that `plan` replaces or removes, as a new generation.
pub(super) fn stage(
    root: &Root,
    plan: &WritePlan,
    kind: WriteKind,
    batch: &mut Batch,
) -> Result<()> {
    let new = Listing::of(root, plan, kind)?;
    if new.is_empty() {
        return Ok(());
    }
    let number = match generations(root)?.pop() {
        None => 1,
        Some((number, folder)) => match listing(&folder) {
            Some(last) if new.finishes(&last, root) => return Ok(()),
            None if !folder.join(LISTING).exists() => retire(root, &folder).map(|()| number)?,
            _ => number.saturating_add(1),
        },
    };
    let folder = private_folder(root, GENERATIONS)?.join(format!("{number:06}"));
    let replaced = plan.replaced.iter().chain(&plan.replaced_programs);
    for (path, old) in replaced.filter(|(path, _)| new.files.contains_key(path)) {
        batch.stage_copy(&folder.join(path), &old.contents, fs::PRIVATE)?;
    }
    let listing = format!("{:#}\n", serde_json::json!(new));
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
        let is_secret = listed.get(&path).is_none_or(KeptFile::has_secret_mode);
        let keys = keys_in(&path, &fs::read(entry.path())?, is_secret);
        if keys.is_subset(&keys_in(&path, &root.read(&path)?.unwrap_or_default(), is_secret)) {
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
    let is_secret = root.mode(path).is_none() || root.has_secret_mode(path);
    Ok(!keys_in(path, &root.read(path)?.unwrap_or_default(), is_secret).is_empty())
}

/// The hashes of the private keys in a file. A secret file in an unknown format counts as one key.
fn keys_in(path: &str, contents: &[u8], has_secret_mode: bool) -> BTreeSet<String> {
    let text = String::from_utf8_lossy(contents);
    let is_secret = has_secret_mode || text.contains("EncryptionConfiguration");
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
