//! Expands an `--images PATH` argument into the archives and layouts to search for images.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::{LAYOUT_FILE, docker_save, files};
use crate::diagnostic::{Diagnostic, Result};
use crate::sys::fs::{self, IoContext};
use crate::sys::stream;

/// Returns `path` if it is a file or a layout. For any other folder, returns the archives and
/// layouts directly inside it, except for hidden entries and `output`, the bundle being built.
pub fn archives(path: &Path, output: &Path) -> Result<Vec<PathBuf>> {
    if !path.metadata().cannot("read", path)?.is_dir() || is_layout(path) {
        return Ok(vec![path.to_owned()]);
    }
    let mut found = Vec::new();
    for entry in path.read_dir().cannot("read", path)? {
        let entry = entry.cannot("read", path)?;
        let path = entry.path();
        let is_skipped = entry.file_name().as_encoded_bytes().starts_with(b".")
            || path.canonicalize().is_ok_and(|path| path == output);
        if !is_skipped && (is_layout(&path) || (path.is_file() && is_archive(&path)?)) {
            found.push(path);
        }
    }
    if found.is_empty() {
        return Diagnostic::error(format!("{} holds no image archive", path.display()))
            .hint("name an OCI layout, an OCI or `docker save` archive, or a folder of those")
            .into();
    }
    found.sort();
    Ok(found)
}

fn is_layout(folder: &Path) -> bool {
    [LAYOUT_FILE, docker_save::LIST].iter().any(|name| folder.join(name).is_file())
}

fn is_archive(path: &Path) -> Result<bool> {
    let start = fs::read_all(File::open(path).cannot("read", path)?.take(512), path)?;
    Ok(files::is_tar(&start) || stream::compression(&start).is_some())
}
