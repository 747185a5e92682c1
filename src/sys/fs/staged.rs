//! Files that are, at every moment, wholly old or wholly new.

use std::fs::{File, Permissions};
use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat};
use tempfile::TempPath;

use super::{IoContext, PRIVATE, folder_of};
use crate::diagnostic::Result;

/// The dot hides a file from the kubelet, and the lack of an extension hides it from kubectl.
pub const TEMPORARY_PREFIX: &str = ".kubekiln-";

/// New contents, on the disk beside their destination. Dropping it leaves no trace.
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
        let unfinished = Unfinished::new(destination)?;
        fill(&unfinished.file)?;
        unfinished.finish(mode)
    }

    pub fn commit(self) -> Result<()> {
        let renamed = self.temporary.persist(&self.destination).map_err(|failure| failure.error);
        renamed.cannot("replace", &self.destination)
    }

    /// Fails where there is a file already.
    pub fn commit_new(self) -> Result<()> {
        let linked = self.temporary.persist_noclobber(&self.destination);
        linked.map_err(|failure| failure.error).cannot("create", &self.destination)
    }
}

/// A file that has no name until it is whole, so that not even a kill leaves a part of it behind.
pub struct Unfinished {
    pub file: File,
    /// Where the filesystem needs one from the start.
    name: Option<TempPath>,
    destination: PathBuf,
}

impl Unfinished {
    pub fn new(destination: &Path) -> Result<Self> {
        let folder = folder_of(destination);
        let (file, name) = match nameless_file(folder) {
            Some(file) => (file, None),
            None => {
                // Opened here, since the library's own errors name the temporary file.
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
                // A pod that does not run as root may depend on the owner. Only root can keep it.
                _ = fchown(&file, Some(old.uid()), Some(old.gid()));
            }
            file.set_permissions(Permissions::from_mode(mode))?;
            let link = |path: &Path| {
                Ok(linkat(CWD, proc_path(&file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
            };
            // Without this, a power cut after the rename may leave an empty file.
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

/// None where the filesystem has no such files, or there is no `/proc` by which to name one later.
fn nameless_file(folder: &Path) -> Option<File> {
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
