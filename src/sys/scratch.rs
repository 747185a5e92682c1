//! Folders for large work in progress. One that a killed process has left goes with the next.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::TempDir;

use crate::diagnostic::Result;
use crate::sys::fs::IoContext;

const PREFIX: &str = ".kubekiln-scratch-";

/// Dropping it removes the folder.
pub struct Scratch {
    folder: TempDir,
    /// Shows that the folder is in use.
    _lock: Option<File>,
}

impl Scratch {
    pub fn new(within: &Path, mode: u32) -> Result<Self> {
        for entry in fs::read_dir(within).into_iter().flatten().flatten() {
            let (is_folder, path) = (entry.file_type().is_ok_and(|it| it.is_dir()), entry.path());
            // An empty one may be about to be locked.
            let is_used = || path.read_dir().is_ok_and(|mut entries| entries.next().is_some());
            if Self::is_name(&entry.file_name()) && is_folder && is_used() && lock(&path).is_some()
            {
                _ = fs::remove_dir_all(path);
            }
        }
        let mut builder = tempfile::Builder::new();
        builder.prefix(PREFIX).permissions(Permissions::from_mode(mode));
        let folder = builder.tempdir_in(within).cannot("write in", within)?;
        Ok(Self { _lock: lock(folder.path()), folder })
    }

    pub fn is_name(name: &OsStr) -> bool {
        name.as_encoded_bytes().starts_with(PREFIX.as_bytes())
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

fn lock(folder: &Path) -> Option<File> {
    File::open(folder).ok().filter(|folder| folder.try_lock().is_ok())
}
