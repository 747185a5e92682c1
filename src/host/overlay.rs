//! Shows a node's files as they would be after a write, without writing anything. A transition
//! compares this view with the real disk.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::{Body, Stage, WriteItem};
use crate::diagnostic::Result;
use crate::sys::fs::{self, Disk};

pub struct Overlay<'a> {
    base: &'a dyn Disk,
    written: BTreeMap<&'a str, &'a WriteItem<'a>>,
    removed: BTreeSet<&'a str>,
    /// The written and removed paths, keyed by their real path. This finds a file that is read
    /// through a symlinked folder.
    by_real_path: BTreeMap<PathBuf, &'a str>,
}

impl<'a> Overlay<'a> {
    /// If `is_full_render` is true, previously rendered files that are not in `items` count as
    /// removed.
    pub fn new(base: &'a dyn Disk, items: &'a [WriteItem<'a>], is_full_render: bool) -> Self {
        let written: BTreeMap<_, _> = items.iter().map(|item| (item.path.as_str(), item)).collect();
        let obsolete = base.rendered_paths().into_iter().filter(|it| !written.contains_key(it));
        let removed: BTreeSet<_> = obsolete.filter(|_| is_full_render).collect();
        let mut folders = BTreeMap::new();
        let with_real_path = |path: &&'a str| {
            let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
            let real = folders.entry(folder).or_insert_with(|| base.real_path(Path::new(folder)));
            (real.join(name), *path)
        };
        let by_real_path = written.keys().chain(&removed).map(with_real_path).collect();
        Self { base, written, removed, by_real_path }
    }

    /// The paths whose contents this write changes, or that an interrupted write has already
    /// changed.
    pub fn changed_paths(&self) -> Result<BTreeSet<String>> {
        let mut changed = BTreeSet::new();
        for (path, item) in &self.written {
            if self.base.recorded_hashes(path).iter().any(|hash| *hash != item.sha256)
                || self.base.sha256(path)?.as_ref() != Some(&item.sha256)
            {
                changed.insert(item.path.clone());
            }
        }
        for path in &self.removed {
            changed.extend(self.base.sha256(path)?.map(|_| (*path).to_owned()));
        }
        Ok(changed)
    }

    /// Returns `None` if the write leaves `path` alone, `Some(None)` if it removes the file, and
    /// otherwise the new file.
    fn change(&self, path: &str) -> Option<Option<&WriteItem<'a>>> {
        let path = match self.written.contains_key(path) || self.removed.contains(path) {
            true => path,
            false => self.by_real_path.get(&self.base.real_path(Path::new(path)))?,
        };
        Some(self.written.get(path).copied())
    }
}

impl Disk for Overlay<'_> {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match self.change(path) {
            Some(Some(WriteItem { body: Body::Text(text), .. })) => Ok(Some((*text).into())),
            Some(_) => Ok(None),
            None => self.base.read(path),
        }
    }

    fn sha256(&self, path: &str) -> Result<Option<String>> {
        let planned = self.change(path).map(|item| item.map(|item| item.sha256.clone()));
        planned.map_or_else(|| self.base.sha256(path), Ok)
    }

    fn mode(&self, path: &str) -> Option<u32> {
        self.change(path).map_or_else(|| self.base.mode(path), |item| Some(item?.mode))
    }

    fn paths_in(&self, folder: &str) -> Vec<String> {
        let is_inside = |path: &&&str| path.rsplit_once('/').is_some_and(|(own, _)| own == folder);
        let written = self.written.keys().filter(is_inside).map(|path| (*path).to_owned());
        let kept = self.base.paths_in(folder).into_iter();
        let kept = kept.filter(|path| !self.removed.contains(path.as_str()));
        Vec::from_iter(BTreeSet::from_iter(kept.chain(written)))
    }

    fn real_path(&self, path: &Path) -> PathBuf {
        self.base.real_path(path)
    }

    fn recorded_hashes(&self, path: &str) -> Vec<&str> {
        match self.written.get(path) {
            Some(item) => vec![&item.sha256],
            None if self.removed.contains(path) => Vec::new(),
            None => self.base.recorded_hashes(path),
        }
    }

    fn rendered_paths(&self) -> Vec<&str> {
        let rendered =
            self.written.iter().filter(|(_, it)| matches!(it.stage, Stage::File | Stage::Pod));
        let kept = self.base.rendered_paths().into_iter().filter(|it| !self.removed.contains(it));
        Vec::from_iter(BTreeSet::from_iter(kept.chain(rendered.map(|(path, _)| *path))))
    }

    fn is_hardened(&self, path: &str) -> bool {
        let planned = self.change(path).map(|item| item.is_some_and(|it| it.is_hardened));
        planned.unwrap_or_else(|| self.base.is_hardened(path))
    }

    fn is_own(&self, path: &str, contents: &str) -> bool {
        match self.written.get(path) {
            Some(item) => item.sha256 == fs::sha256(contents.as_bytes()),
            None => !self.removed.contains(path) && self.base.is_own(path, contents),
        }
    }
}
