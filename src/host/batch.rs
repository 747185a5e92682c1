//! Writes a group of files in two steps, for `writer` and `loose`. Every file is first written
//! under a temporary name, and only then are they all renamed into place.

use std::collections::BTreeSet;
use std::fs::{DirBuilder, File};
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use super::plan::{Body, WritePlan};
use crate::bundle::{Bundle, Sink};
use crate::diagnostic::Result;
use crate::sys::fs::{self, IoContext, Staged, UnfinishedFile};
use crate::sys::stream::Slice;

#[derive(Default)]
pub struct Batch {
    staged: Vec<Staged>,
    folders: BTreeSet<PathBuf>,
}

/// The temporary files that a bundle's programs are extracted into. Each has its path in the bundle
/// and its mode.
struct BundleTargets<'a>(Vec<(&'a str, UnfinishedFile, u32)>);

impl Batch {
    /// Stages every file that `plan` writes. Programs are extracted from `bundles`.
    pub fn of(plan: &WritePlan, bundles: Vec<Bundle>) -> Result<Self> {
        let mut files = Self::default();
        for (number, bundle) in bundles.into_iter().enumerate() {
            let mut targets = BundleTargets(Vec::new());
            for (place, item) in &plan.writes {
                if let Body::Bundled(from, entry) = &item.body
                    && *from == number
                {
                    targets.0.push((entry, files.start(place)?, item.mode));
                }
            }
            if !targets.0.is_empty() {
                bundle.read_programs(&mut targets)?;
            }
            for (_, file, mode) in targets.0 {
                files.staged.push(file.finish(mode)?);
            }
        }
        for (place, item) in &plan.writes {
            match &item.body {
                Body::Text(contents) => files.stage(place, contents.as_bytes(), item.mode)?,
                Body::Copied(contents) => files.stage_copy(place, contents, item.mode)?,
                Body::Bundled(..) => {}
            }
        }
        Ok(files)
    }

    pub fn stage(&mut self, place: &Path, contents: &[u8], mode: u32) -> Result<()> {
        let mut unfinished = self.start(place)?;
        unfinished.file.write_all(contents).cannot("write", place)?;
        self.staged.push(unfinished.finish(mode)?);
        Ok(())
    }

    pub fn stage_copy(&mut self, place: &Path, contents: &Slice, mode: u32) -> Result<()> {
        let mut unfinished = self.start(place)?;
        contents.stream_chunks(|chunk| unfinished.file.write_all(chunk).cannot("write", place))?;
        self.staged.push(unfinished.finish(mode)?);
        Ok(())
    }

    pub fn commit(self) -> Result<()> {
        self.staged.into_iter().try_for_each(Staged::commit)?;
        self.folders.iter().try_for_each(|folder| sync_folder(folder))
    }

    fn start(&mut self, place: &Path) -> Result<UnfinishedFile> {
        let folder = fs::folder_of(place);
        if self.folders.insert(folder.to_owned()) {
            make_folder(folder)?;
        }
        UnfinishedFile::new(place)
    }
}

impl Sink for BundleTargets<'_> {
    fn create(&mut self, path: &str, _: u64) -> Result<Box<dyn Write + '_>> {
        Ok(match self.0.iter().find(|(entry, ..)| *entry == path) {
            Some((_, unfinished, _)) => Box::new(&unfinished.file),
            None => Box::new(std::io::sink()),
        })
    }
}

pub fn make_folder(folder: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o755).create(folder).cannot("create the folder", folder)
}

pub fn sync_folder(folder: &Path) -> Result<()> {
    File::open(folder).and_then(|folder| folder.sync_all()).cannot("sync", folder)
}

/// Deletes the temporary files that a killed run left in the folders of these paths. The caller
/// holds the root's lock, so no other run is using them.
pub fn remove_leftovers<'a>(beside: impl IntoIterator<Item = &'a PathBuf>) {
    for folder in BTreeSet::from_iter(beside.into_iter().map(|place| fs::folder_of(place))) {
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry.file_name().as_encoded_bytes().starts_with(fs::TEMPORARY_PREFIX.as_bytes()) {
                _ = std::fs::remove_file(entry.path());
            }
        }
    }
}
