//! Temporary folders for large work in progress, such as extracting a bundle. If a killed process
//! leaves one behind, it is removed when the next one is created in the same parent folder.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::TempDir;

use crate::diagnostic::Result;
use crate::sys::fs::IoContext;

const PREFIX: &str = ".kubekiln-scratch-";

/// A temporary folder that is removed on drop.
pub struct Scratch {
    folder: TempDir,
    /// Tells other processes that the folder is in use.
    _lock: Option<File>,
}

impl Scratch {
    pub fn new(within: &Path, mode: u32) -> Result<Self> {
        for entry in fs::read_dir(within).into_iter().flatten().flatten() {
            let (is_folder, path) = (entry.file_type().is_ok_and(|it| it.is_dir()), entry.path());
            // Skip empty folders: another process may have just created one and not locked it yet.
            let has_entries = || path.read_dir().is_ok_and(|mut entries| entries.next().is_some());
            if Self::is_name(&entry.file_name())
                && is_folder
                && has_entries()
                && lock(&path).is_some()
            {
                _ = fs::remove_dir_all(path);
            }
        }
        let mut builder = tempfile::Builder::new();
        builder.prefix(PREFIX).permissions(Permissions::from_mode(mode));
        let folder = builder.tempdir_in(within).cannot("write in", within)?;
        Ok(Self { _lock: lock(folder.path()), folder })
    }

    /// Whether `name` is the name of a scratch folder.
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
