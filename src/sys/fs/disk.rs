//! A node's files, whether they are on a disk or only planned.

use std::path::{Path, PathBuf};

use crate::diagnostic::Result;

/// Paths are from the node's root, without a leading slash.
pub trait Disk {
    /// Returns none unless the path leads to a regular file.
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>>;
    fn sha256(&self, path: &str) -> Result<Option<String>>;
    fn mode(&self, path: &str) -> Option<u32>;
    /// The sorted paths of a folder's entries.
    fn paths_in(&self, folder: &str) -> Vec<String>;
    /// The absolute path on the node, with its symlinks followed.
    fn real_path(&self, path: &Path) -> PathBuf;
    /// The SHA-256 of what kubekiln wrote at a path. After a write that was cut short there are two.
    fn recorded_hashes(&self, path: &str) -> Vec<&str>;
    /// The paths that kubekiln rendered, and that a whole render removes once it no longer has them.
    fn rendered_paths(&self) -> Vec<&str>;
    /// Whether kubekiln itself wrote these contents there.
    fn is_own(&self, path: &str, contents: &str) -> bool;

    fn text(&self, path: &str) -> Result<Option<String>> {
        Ok(self.read(path)?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }

    /// Whether kubekiln has written that path, whatever it holds now.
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

/// An absolute path on the node, as a [`Disk`] takes it.
pub fn from_root(path: &Path) -> String {
    path.to_string_lossy().trim_start_matches('/').to_owned()
}
