//! Reads a user's catalog folder. Each file in it gets a job or is reported.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::layer::{FOLDERS, FORMAT_FILE, Layer, LayerKind, UNDER, split_depth};
use super::slot::Slot;
use super::strays::is_documentation;
use crate::diagnostic::{Diagnostic, Result};
use crate::sys::fs::{self, IoContext};

/// Enough to report a folder that has no job, which may be large.
const MOST_LISTED: usize = 200;

impl Layer {
    /// `other_inputs` are the command's kube-envs, bundles and catalogs, which may lie in the folder.
    pub fn folder(root: &Path, other_inputs: &[&Path]) -> Result<Self> {
        if root.is_file() {
            let message = format!("{} is a file, and a catalog is a folder", root.display());
            let hint = "a bundle goes after `-b`, and a loose file after `-f`";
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

/// All but the folders at or under `top` by name, less the hidden ones.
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
                return Diagnostic::error(message).hint("remove it, or put a file there").into();
            }
            Err(error) if error.depth() > 0 && error.path().is_some_and(is_hidden) => {}
            Err(error) => return Err(unreadable(error, top).into()),
        }
    }
    Ok(files)
}

/// The first files at or under a path that has no job.
fn unused_files(top: &Path, is_skipped: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let walk = WalkDir::new(top).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in walk.filter_entry(|entry| !is_skipped(entry.path())) {
        match entry {
            _ if files.len() == MOST_LISTED => break,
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

/// A file's path in the catalog, and its contents if it has a job.
fn read_file(root: &Path, file: &Path) -> Result<(String, Cow<'static, [u8]>)> {
    let path = fs::relative_name(root, file)?;
    let has_job = path == FORMAT_FILE || Slot::of(split_depth(&path).1).is_some();
    Ok((path, if has_job { fs::read(file)? } else { Vec::new() }.into()))
}

pub(super) fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}
