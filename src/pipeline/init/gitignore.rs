//! Keeps a new cluster's secret files out of Git.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use crate::diagnostic::Result;
use crate::sys::fs::IoContext;

/// Adds the `names` that the folder's `.gitignore` lacks, and keeps what it has.
pub(super) fn add<'a>(folder: &Path, names: impl Iterator<Item = &'a str>) -> Result<()> {
    let (path, mut old) = (folder.join(".gitignore"), Vec::new());
    let file = File::options().read(true).append(true).create(true).open(&path);
    let mut file = file.cannot("open", &path)?;
    file.read_to_end(&mut old).cannot("read", &path)?;
    let old = String::from_utf8_lossy(&old);
    let is_listed = |name: &&str| old.lines().any(|line| line.trim_start_matches('/') == *name);
    let mut new = String::from_iter(names.filter(|it| !is_listed(it)).map(|it| format!("/{it}\n")));
    if !new.is_empty() && !old.is_empty() && !old.ends_with('\n') {
        new.insert(0, '\n');
    }
    file.write_all(new.as_bytes()).cannot("write", &path)
}
