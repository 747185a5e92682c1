//! Reads a catalog folder, given with `-c`, into a layer. Files that fit no slot are listed without
//! their contents, so that `strays` can warn about them.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::layer::{FOLDERS, FORMAT_FILE, Layer, LayerKind, UNDER, split_depth};
use super::slot::Slot;
use super::strays::is_documentation;
use crate::diagnostic::{Diagnostic, Result};
use crate::sys::fs::{self, IoContext};

/// The most files to list from a folder outside the catalog layout. Such a folder may be large, and
/// this many are enough for a warning.
const MAX_UNUSED_FILES: usize = 200;

impl Layer {
    /// Reads the catalog folder at `root`. `other_inputs` are the command's kube-envs, bundles and
    /// catalogs. They may be inside the folder, and are not reported as stray files.
    pub fn folder(root: &Path, other_inputs: &[&Path]) -> Result<Self> {
        if root.is_file() {
            let message = format!("{} is a file, and a catalog is a folder", root.display());
            let hint = "pass a bundle with `-b`, or a loose file with `-f`";
            return Diagnostic::error(message).hint(hint).into();
        }
        let entries =
            std::fs::read_dir(root).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
        let (own, others): (Vec<_>, Vec<_>) =
            entries.cannot("read the catalog", root)?.into_iter().partition(|entry| {
                FOLDERS.iter().chain(&[UNDER, FORMAT_FILE]).any(|name| entry.file_name() == **name)
            });
        if own.is_empty() {
            return Diagnostic::error(format!("{} is not a catalog", root.display()))
                .hint("name the folder that holds `manifests/`, `addons/` or `distros/`")
                .into();
        }
        let mut files = Vec::new();
        for top in own {
            for path in walk(&top.path(), |_| false)? {
                files.push(read_file(root, &path)?);
            }
        }
        let other_inputs: Vec<_> =
            other_inputs.iter().filter_map(|path| fs::identity(path)).collect();
        let is_skipped = |path: &Path| {
            is_hidden(path)
                || is_documentation(&path.strip_prefix(root).unwrap_or(path).to_string_lossy())
                || path.ends_with("lost+found")
                || fs::identity(path).is_some_and(|it| other_inputs.contains(&it))
        };
        for top in others.iter().map(std::fs::DirEntry::path).filter(|top| !is_skipped(top)) {
            for path in unused_files(&top, is_skipped)? {
                let name = path.strip_prefix(root).unwrap_or(&path).to_string_lossy();
                files.push((name.into_owned(), Cow::default()));
            }
        }
        let prefix = root.join("").display().to_string();
        Ok(Self::new(LayerKind::Folder, prefix, files))
    }
}

/// Lists the files at or under `top`, sorted by name. Hidden and skipped paths are left out.
pub(super) fn walk(top: &Path, is_skipped: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let walk = WalkDir::new(top).follow_links(true).sort_by_file_name().into_iter();
    let is_wanted = |path: &Path| path == top || !(is_hidden(path) || is_skipped(path));
    let mut files = Vec::new();
    for entry in walk.filter_entry(|entry| is_wanted(entry.path())) {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) if entry.file_type().is_file() => files.push(entry.into_path()),
            Ok(entry) => {
                let message = format!("{} is neither a file nor a folder", entry.path().display());
                return Diagnostic::error(message)
                    .hint("remove it, or replace it with a regular file")
                    .into();
            }
            Err(error) if error.depth() > 0 && error.path().is_some_and(is_hidden) => {}
            Err(error) => return Err(unreadable(error, top).into()),
        }
    }
    Ok(files)
}

/// Lists up to [`MAX_UNUSED_FILES`] files at or under a path that is outside the catalog layout.
fn unused_files(top: &Path, is_skipped: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let walk = WalkDir::new(top).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in walk.filter_entry(|entry| !is_skipped(entry.path())) {
        match entry {
            _ if files.len() == MAX_UNUSED_FILES => break,
            Ok(entry) => files.extend((!entry.path().is_dir()).then(|| entry.into_path())),
            Err(error) if error.depth() == 0 => return Err(unreadable(error, top).into()),
            Err(error) => files.extend(error.path().map(Path::to_owned)),
        }
    }
    Ok(files)
}

fn unreadable(error: walkdir::Error, top: &Path) -> Diagnostic {
    let path = error.path().unwrap_or(top).to_owned();
    match std::fs::read_link(&path) {
        Ok(target) if matches!(path.try_exists(), Ok(false)) => Diagnostic::error(format!(
            "{} is a link to {}, which does not exist",
            path.display(),
            target.display()
        ))
        .hint("restore or mount what it points to, or remove the link"),
        _ => match error.io_error() {
            Some(cause) => Diagnostic::io("read", &path, cause),
            None => Diagnostic::io("read", &path, &error.into()),
        },
    }
}

/// Returns a file's path within the catalog, and its contents. A file that the catalog will not use
/// is not read, and its contents are left empty.
fn read_file(root: &Path, file: &Path) -> Result<(String, Cow<'static, [u8]>)> {
    let path = fs::relative_name(root, file)?;
    let is_used = path == FORMAT_FILE || Slot::of(split_depth(&path).1).is_some();
    Ok((path, if is_used { fs::read(file)? } else { Vec::new() }.into()))
}

pub(super) fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
