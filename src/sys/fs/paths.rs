//! Validates and resolves paths that come from users, catalogs and bundles, so that they cannot
//! escape the folder that they belong in.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use rustix::fs::Access;

use super::IoContext;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, quoted};

/// Whether a path is relative and stays inside the folder that it is joined to. Control characters
/// and backslashes are rejected too, so the path fits on one line of a listing.
pub fn is_plain_relative(path: &str) -> bool {
    path.split('/').all(|part| !matches!(part, "" | "." | ".."))
        && !path.contains(|character: char| character.is_control() || character == '\\')
}

/// Returns the path of `file` relative to `root`. Fails unless that path is UTF-8 and passes
/// `is_plain_relative`.
pub fn relative_name(root: &Path, file: &Path) -> Result<String> {
    let relative = file.strip_prefix(root).unwrap_or(file).to_str();
    relative.filter(|name| is_plain_relative(name)).map(str::to_owned).ok_or_else(|| {
        Diagnostic::error(format!(
            "the file name {} contains a character that is not allowed",
            quoted(&file.to_string_lossy())
        ))
        .hint("rename it; names must be UTF-8, with no backslash or control character")
        .into()
    })
}

/// Returns the parent folder, or `.` for a bare file name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Resolves a user's output path to the file to write. Symlinks are followed. Folders, devices and
/// pipes are rejected.
pub fn output_file(path: &Path) -> Result<PathBuf> {
    let ends_as_folder = path.as_os_str().as_encoded_bytes().ends_with(b"/");
    if path == "-" || ends_as_folder || path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Diagnostic::error(format!("{} is not a regular file", path.display()))
            .hint("name a file to write")
            .into();
    }
    let file = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    // Check for write access up front, so that the command fails before it does any slow work.
    let access = rustix::fs::access(folder_of(&file), Access::WRITE_OK);
    access.map_err(io::Error::from).cannot("write", path)?;
    Ok(file)
}

/// Resolves `relative` as if `root` were `/`, like a chroot, so no symlink can lead outside `root`.
pub fn resolve_under(root: &Path, relative: &Path) -> Result<PathBuf> {
    const MAX_LINKS: usize = 40;
    let mut resolved = PathBuf::new();
    let mut remaining = relative.to_owned();
    let mut links = 0;
    loop {
        let mut components = remaining.components();
        let Some(component) = components.next() else { return Ok(root.join(resolved)) };
        let mut rest = components.as_path().to_owned();
        match component {
            Component::RootDir => resolved.clear(),
            Component::ParentDir => _ = resolved.pop(),
            Component::Normal(name) => match fs::read_link(root.join(&resolved).join(name)) {
                Ok(_) if links == MAX_LINKS => return Err(link_loop(&root.join(relative))),
                Ok(target) => (links, rest) = (links + 1, target.join(rest)),
                Err(_) => resolved.push(name),
            },
            Component::CurDir | Component::Prefix(_) => {}
        }
        remaining = rest;
    }
}

fn link_loop(path: &Path) -> Diagnostics {
    Diagnostic::error(format!("the symlinks on the way to {} form a loop", path.display()))
        .hint("remove or fix one of the symlinks")
        .into()
}
