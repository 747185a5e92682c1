//! Unpacks a bundle for `bundle extract`. Files go to a scratch folder first, and are moved to the
//! destination only after the entire bundle has been verified.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use super::Index;
use super::reader::{Bundle, Sink};
use crate::diagnostic::{Diagnostic, Result};
use crate::sys::fs::{self, IoContext};
use crate::sys::scratch::Scratch;

struct Folder<'a> {
    root: &'a Path,
    is_private: bool,
}

impl Sink for Folder<'_> {
    fn create(&mut self, path: &str, _: u64) -> Result<Box<dyn Write + '_>> {
        let mode = Index::mode_of(path) & if self.is_private { 0o700 } else { 0o777 };
        let place = self.root.join(path);
        let file = std::fs::create_dir_all(fs::folder_of(&place))
            .and_then(|()| File::options().write(true).create_new(true).mode(mode).open(&place));
        Ok(Box::new(file.cannot("write", Path::new(path))?))
    }
}

pub fn extract(bundle: Bundle, destination: &Path) -> Result<Index> {
    if !destination.exists() {
        let parent = fs::folder_of(destination);
        std::fs::create_dir_all(parent).cannot("create the folder", parent)?;
        let (staging, index) = unpack(bundle, parent)?;
        std::fs::rename(staging.path(), destination).cannot("create the folder", destination)?;
        return Ok(index);
    }
    let mut entries = std::fs::read_dir(destination).cannot("extract into", destination)?;
    if entries.any(|entry| !entry.is_ok_and(|entry| Scratch::is_name(&entry.file_name()))) {
        return Diagnostic::error(format!("{} is not empty", destination.display()))
            .hint("name a new or an empty folder, so that nothing is overwritten")
            .into();
    }
    // Move the entries instead of replacing the folder, which may be a mount point or the working
    // directory of a process.
    let (staging, index) = unpack(bundle, destination)?;
    for entry in std::fs::read_dir(staging.path()).cannot("extract into", destination)? {
        let moved = entry
            .and_then(|entry| std::fs::rename(entry.path(), destination.join(entry.file_name())));
        moved.cannot("extract into", destination)?;
    }
    Ok(index)
}

fn unpack(bundle: Bundle, within: &Path) -> Result<(Scratch, Index)> {
    let staging = Scratch::new(within, 0o755)?;
    let mut folder = Folder { root: staging.path(), is_private: bundle.entries.is_private };
    let index = bundle.read_all("extracting", &mut folder)?;
    Ok((staging, index))
}
