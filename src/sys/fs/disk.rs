//! The [`Disk`] trait, a read-only view of a node's files. It lets the same code inspect files that
//! are on disk and files that are only planned.

use std::path::{Path, PathBuf};

use crate::diagnostic::Result;

/// A read-only view of a node's files. Paths are relative to the node's root, with no leading
/// slash.
pub trait Disk {
    /// Returns `None` unless the path leads to a regular file.
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>>;
    fn sha256(&self, path: &str) -> Result<Option<String>>;
    fn mode(&self, path: &str) -> Option<u32>;
    /// The sorted paths of a folder's entries.
    fn paths_in(&self, folder: &str) -> Vec<String>;
    /// Resolves symlinks, and returns the absolute path on the node.
    fn real_path(&self, path: &Path) -> PathBuf;
    /// The recorded SHA-256 of the file that kubekiln wrote at `path`. After an interrupted write,
    /// both the old and the new hash are recorded.
    fn recorded_hashes(&self, path: &str) -> Vec<&str>;
    /// The paths that kubekiln has rendered. A full render removes those that it no longer
    /// produces.
    fn rendered_paths(&self) -> Vec<&str>;
    /// Whether kubekiln wrote exactly `contents` at `path`.
    fn is_own(&self, path: &str, contents: &str) -> bool;

    /// Whether kubekiln made the file at `path` private although it holds no secret.
    fn is_hardened(&self, _path: &str) -> bool {
        false
    }

    /// Whether the mode of the file at `path` suggests that it holds a secret.
    fn has_secret_mode(&self, path: &str) -> bool {
        self.mode(path).is_some_and(|mode| mode & 0o004 == 0) && !self.is_hardened(path)
    }

    fn text(&self, path: &str) -> Result<Option<String>> {
        Ok(self.read(path)?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }

    /// Whether kubekiln has written a file at `path`, even if the file has changed since.
    fn owns(&self, path: &str) -> bool {
        !self.recorded_hashes(path).is_empty()
    }
}

/// A node with no files.
pub struct EmptyDisk;

impl Disk for EmptyDisk {
    fn read(&self, _: &str) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }

    fn sha256(&self, _: &str) -> Result<Option<String>> {
        Ok(None)
    }

    fn mode(&self, _: &str) -> Option<u32> {
        None
    }

    fn paths_in(&self, _: &str) -> Vec<String> {
        Vec::new()
    }

    fn real_path(&self, path: &Path) -> PathBuf {
        Path::new("/").join(path)
    }

    fn recorded_hashes(&self, _: &str) -> Vec<&str> {
        Vec::new()
    }

    fn rendered_paths(&self) -> Vec<&str> {
        Vec::new()
    }

    fn is_own(&self, _: &str, _: &str) -> bool {
        false
    }
}

/// Converts an absolute path on the node to the relative form that [`Disk`] takes.
pub fn from_root(path: &Path) -> String {
    path.to_string_lossy().trim_start_matches('/').to_owned()
}
