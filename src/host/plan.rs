//! Compares the files that a node should have with its disk, without changing anything. The
//! resulting `WritePlan` is carried out by `commit`, or printed by a dry run.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::Root;
use super::record::{OriginalFile, Record};
use crate::catalog::Group;
use crate::diagnostic::{Diagnostic, Result};
use crate::format::unit;
use crate::render::RenderedFile;
use crate::sys::fs::{self, Disk, IoContext};
use crate::sys::stream::Slice;

/// A file that a tree should have.
pub struct WriteItem<'a> {
    /// The path, relative to the node's root.
    pub path: String,
    pub mode: u32,
    /// True if the mode is private although the file holds no secret.
    pub is_hardened: bool,
    pub sha256: String,
    pub body: Body<'a>,
    pub stage: Stage,
}

/// The source of a file's contents.
pub enum Body<'a> {
    Text(&'a str),
    /// A program from a bundle: the index of the bundle, and the path inside it.
    Bundled(usize, String),
    /// A program that an earlier boot replaced.
    Copied(Slice),
}

/// Decides when a file is written. The stages are written in this order, so that nothing starts
/// before the files that it needs exist.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// A program, a credential or state. It stays on the node even if a later render omits it.
    Persistent,
    File,
    Pod,
    /// The state that the next boot is compared with. It is written last, so that it never
    /// describes pods that have not been written.
    FinalState,
}

/// The files that a write will create, replace and remove.
#[derive(Default)]
pub struct WritePlan<'a> {
    pub writes: Vec<(PathBuf, &'a WriteItem<'a>)>,
    pub removals: Vec<(PathBuf, String)>,
    pub unchanged: usize,
    /// The replaced or removed files whose contents kubekiln did not write, by path in the tree.
    pub(super) backups: Vec<(String, Existing)>,
    /// Every file that will be replaced or removed, except programs. These go into a generation.
    pub(super) replaced: Vec<(String, Existing)>,
    pub(super) replaced_programs: Vec<(String, Existing)>,
    /// The paths of the files that will be written and do not exist now.
    pub(super) created: Vec<&'a str>,
    /// The symlinks that will be replaced by regular files, each with its target.
    pub(super) links: Vec<(String, PathBuf)>,
    /// The record while the write is in progress. It lists both the old and the new hashes, so it
    /// stays correct wherever the write is interrupted.
    pub(super) record_during: Record,
    pub(super) record_after: Record,
}

/// A file or symlink that is on the disk before the write.
#[derive(Clone)]
pub(super) struct Existing {
    pub contents: Slice,
    pub sha256: String,
    /// `None` for a symlink.
    pub mode: Option<u32>,
}

impl<'a> WriteItem<'a> {
    pub fn text(path: &str, contents: &'a str, mode: u32, stage: Stage) -> Self {
        let sha256 = fs::sha256(contents.as_bytes());
        let body = Body::Text(contents);
        Self { path: path.to_owned(), mode, is_hardened: false, sha256, body, stage }
    }

    pub fn rendered(file: &'a RenderedFile) -> Self {
        let stage = match file.template.group {
            Group::Pod => Stage::Pod,
            _ if file.is_seed => Stage::Persistent,
            _ => Stage::File,
        };
        let item = Self::text(&file.path, &file.contents, file.mode, stage);
        Self { is_hardened: file.is_hardened, ..item }
    }
}

impl Root {
    /// Plans the writing of `items`. If `is_full_render` is true, previously rendered files that
    /// are not in `items` are removed.
    pub fn plan<'a>(
        &self,
        items: &'a [WriteItem<'a>],
        is_full_render: bool,
    ) -> Result<WritePlan<'a>> {
        WritePlan::new(self, items, is_full_render)
    }
}

impl<'a> WritePlan<'a> {
    fn new(root: &Root, items: &'a [WriteItem<'a>], is_full_render: bool) -> Result<Self> {
        let record = &root.record;
        let (record_during, record_after) = (record.clone(), record.clone());
        let mut plan = Self { record_during, record_after, ..Self::default() };
        plan.record_after.files.retain(|_, _| !is_full_render);
        let mut masked = BTreeSet::new();
        for item in items {
            let WriteItem { path, sha256, .. } = item;
            let place = locate(&root.path, path)?;
            let target = place.read_link().ok();
            // `systemctl mask` disables a unit by linking it to /dev/null.
            if unit::is_path(path) && target.as_ref().is_some_and(|it| it == "/dev/null") {
                log::info!("/{path} is masked, and is left alone");
                plan.record_after.files.remove(path);
                masked.insert(path);
                continue;
            }
            plan.links.extend(target.map(|target| (path.clone(), target)));
            let is_persistent = matches!(item.stage, Stage::Persistent | Stage::FinalState);
            plan.record_during.entry(path, is_persistent).insert(sha256.clone());
            plan.record_after.persistent.remove(path);
            *plan.record_after.entry(path, is_persistent) = [sha256.clone()].into();
            if item.is_hardened {
                plan.record_after.hardened.insert(path.clone());
            } else {
                plan.record_during.hardened.remove(path);
                plan.record_after.hardened.remove(path);
            }
            let old = inspect(root, path, &place)?;
            // A text that is the same already may be kubekiln's own, from before its record was lost.
            let is_program = matches!(item.body, Body::Bundled(..));
            if let Some(Existing { sha256: old, mode: Some(mode), .. }) = &old
                && !root.owns(path)
                && (is_program || (old != sha256 && item.stage == Stage::File))
            {
                for record in [&mut plan.record_during, &mut plan.record_after] {
                    record
                        .originals
                        .insert(path.clone(), OriginalFile { sha256: old.clone(), mode: *mode });
                }
            }
            match old {
                Some(old) if old.sha256 != *sha256 => {
                    log::info!("/{path} has different contents, and will be replaced");
                    plan.save_old(path, old, record, matches!(item.body, Body::Text(_)))
                }
                Some(old) if old.mode == Some(item.mode) => {
                    log::info!("/{path} is up to date");
                    plan.unchanged += 1;
                    continue;
                }
                Some(_) => log::info!("/{path} has the wrong mode, and will get {:04o}", item.mode),
                None => {
                    log::info!(
                        "/{path} is missing, and will be written with mode {:04o}",
                        item.mode
                    );
                    plan.created.push(path);
                }
            }
            plan.writes.push((place, item));
        }
        plan.writes.sort_by_key(|(_, item)| item.stage);
        for path in record.files.keys() {
            if plan.record_after.hashes(path).next().is_some() || masked.contains(path) {
                continue;
            }
            plan.remove(root, path)?;
        }
        Ok(plan)
    }

    /// Also removes the file at `path`, if there is one.
    pub fn remove(&mut self, root: &Root, path: &str) -> Result<()> {
        self.disown(path);
        let place = locate(&root.path, path)?;
        if let Some(old) = inspect(root, path, &place)? {
            log::info!("/{path} is no longer needed, and will be removed");
            let is_program = root.is_program(path);
            self.save_old(path, old, &root.record, !is_program);
            self.removals.push((place, path.to_owned()));
        }
        Ok(())
    }

    /// Takes `path` out of the record, so that the file there counts as someone else's.
    pub fn disown(&mut self, path: &str) {
        self.record_after.files.remove(path);
        self.record_after.persistent.remove(path);
        self.record_after.originals.remove(path);
        self.record_after.hardened.remove(path);
    }

    /// Leaves the record of the rendered file at `path` as it is, so that what is written there counts
    /// as someone's edit.
    pub fn keep_record(&mut self, root: &Root, path: &str) {
        self.record_after
            .files
            .extend(root.record.files.get(path).map(|it| (path.to_owned(), it.clone())));
    }

    /// The paths that are backed up before they are replaced or removed.
    pub fn backed_up_paths(&self) -> impl Iterator<Item = &str> {
        self.backups.iter().map(|(path, _)| path.as_str())
    }

    fn save_old(&mut self, path: &str, old: Existing, record: &Record, is_text: bool) {
        // A symlink needs no backup, because its target is left untouched.
        if old.mode.is_none() {
            return;
        }
        if !record.wrote(path, &old.sha256) {
            self.backups.push((path.to_owned(), old.clone()));
        }
        let list = if is_text { &mut self.replaced } else { &mut self.replaced_programs };
        list.push((path.to_owned(), old));
    }
}

/// Resolves a path in the tree to a path on disk. A symlink in the last component is not followed,
/// so a write replaces the link itself.
pub fn locate(root: &Path, path: &str) -> Result<PathBuf> {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    Ok(fs::resolve_under(root, Path::new(folder))?.join(name))
}

fn inspect(root: &Root, path: &str, place: &Path) -> Result<Option<Existing>> {
    let metadata = match place.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        other => other.cannot("look at", place)?,
    };
    let contents = Slice::of_path(place, metadata.len());
    if metadata.is_symlink() {
        return Ok(Some(Existing { contents, sha256: String::new(), mode: None }));
    }
    if !metadata.is_file() {
        return Diagnostic::error(format!(
            "{} is in the way: it is not a file",
            root.path.join(path).display()
        ))
        .hint("move it away, and run the command again")
        .into();
    }
    let mode = Some(metadata.permissions().mode() & 0o7777);
    Ok(Some(Existing { sha256: root.hash_of(place, metadata.len())?, contents, mode }))
}
