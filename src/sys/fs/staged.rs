//! Atomic file writes. New contents are staged beside the destination and then renamed over it, so
//! a reader such as the kubelet never sees a partial file.

use std::fs::{File, Permissions};
use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat};
use tempfile::TempPath;

use super::{IoContext, PRIVATE, folder_of};
use crate::diagnostic::Result;

/// The prefix of temporary file names. The kubelet ignores files that start with a dot, and kubectl
/// ignores files without an extension.
pub const TEMPORARY_PREFIX: &str = ".kubekiln-";

/// A complete temporary file beside its destination. Dropping it without a commit removes the file.
pub struct Staged {
    temporary: TempPath,
    destination: PathBuf,
}

impl Staged {
    pub fn new(destination: &Path, contents: &[u8], mode: u32) -> Result<Self> {
        Self::write(destination, mode, |mut file| {
            file.write_all(contents).cannot("write", destination)
        })
    }

    pub fn write(
        destination: &Path,
        mode: u32,
        fill: impl FnOnce(&File) -> Result<()>,
    ) -> Result<Self> {
        let unfinished = UnfinishedFile::new(destination)?;
        fill(&unfinished.file)?;
        unfinished.finish(mode)
    }

    pub fn commit(self) -> Result<()> {
        let renamed = self.temporary.persist(&self.destination).map_err(|failure| failure.error);
        renamed.cannot("replace", &self.destination)
    }

    /// Like `commit`, but fails if the destination already exists.
    pub fn commit_new(self) -> Result<()> {
        let linked = self.temporary.persist_noclobber(&self.destination);
        linked.map_err(|failure| failure.error).cannot("create", &self.destination)
    }
}

/// A file that is still being written. It has no name until it is complete (`O_TMPFILE`), so even a
/// killed process leaves no partial file behind.
pub struct UnfinishedFile {
    pub file: File,
    /// The temporary name, if an anonymous file could not be created.
    name: Option<TempPath>,
    destination: PathBuf,
}

impl UnfinishedFile {
    pub fn new(destination: &Path) -> Result<Self> {
        let folder = folder_of(destination);
        let (file, name) = match anonymous_file(folder) {
            Some(file) => (file, None),
            None => {
                // Open the file here, because `tempfile`'s own errors would name the temporary file
                // instead of the destination.
                let named = temporary_names().make_in(folder, |path| {
                    File::options().write(true).create_new(true).mode(PRIVATE).open(path)
                });
                let (file, name) = named.cannot("write", destination)?.into_parts();
                (file, Some(name))
            }
        };
        Ok(Self { file, name, destination: destination.to_owned() })
    }

    pub fn finish(self, mode: u32) -> Result<Staged> {
        let Self { file, name, destination } = self;
        let finish = || {
            if let Ok(old) = destination.symlink_metadata() {
                // Keep the old file's owner, which a non-root pod may depend on. Only root can do
                // this, so a failure is ignored.
                _ = fchown(&file, Some(old.uid()), Some(old.gid()));
            }
            file.set_permissions(Permissions::from_mode(mode))?;
            let link = |path: &Path| {
                Ok(linkat(CWD, proc_path(&file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
            };
            // Without a sync, a power cut after the rename may leave an empty file.
            file.sync_all()?;
            let named = || temporary_names().make_in(folder_of(&destination), link);
            name.map_or_else(|| Ok(named()?.into_temp_path()), Ok)
        };
        Ok(Staged { temporary: finish().cannot("write", &destination)?, destination })
    }
}

fn temporary_names() -> tempfile::Builder<'static, 'static> {
    let mut names = tempfile::Builder::new();
    names.prefix(TEMPORARY_PREFIX);
    names
}

/// Creates an anonymous file. Returns `None` if the filesystem lacks `O_TMPFILE`, or if `/proc` is
/// not available to link the file later.
fn anonymous_file(folder: &Path) -> Option<File> {
    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let file = rustix::fs::open(folder, flags, Mode::from_raw_mode(PRIVATE)).ok()?.into();
    proc_path(&file).exists().then_some(file)
}

fn proc_path(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

pub fn replace(destination: &Path, contents: &[u8], mode: u32) -> Result<()> {
    Staged::new(destination, contents, mode)?.commit()
}
