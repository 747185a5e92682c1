//! File helpers for the rest of kubekiln. Reads have a size limit, writes are atomic, and paths can
//! be confined to a root folder.

mod disk;
mod paths;
mod staged;
mod write_behind;

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::diagnostic::{Diagnostic, Result};

pub use disk::{Disk, EmptyDisk, from_root};
pub use paths::{folder_of, is_plain_relative, output_file, relative_name, resolve_under};
pub use staged::{Staged, TEMPORARY_PREFIX, UnfinishedFile, replace};
pub use write_behind::WriteBehind;

pub const MAX_FILE_SIZE: u64 = 64 << 20;
pub const PUBLIC: u32 = 0o644;
pub const EXECUTABLE: u32 = 0o755;
pub const PRIVATE: u32 = 0o600;

pub trait IoContext<T> {
    /// Turns an I/O error into the diagnostic "cannot ACTION PATH: ERROR".
    fn cannot(self, action: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn cannot(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|error| Diagnostic::io(action, path, &error).into())
    }
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    read_all(File::open(path).cannot("read", path)?, path)
}

pub fn read_all(input: impl Read, name: &Path) -> Result<Vec<u8>> {
    // Without an initial capacity, even a small file takes several reads.
    let mut bytes = Vec::with_capacity(8 << 10);
    input.take(MAX_FILE_SIZE + 1).read_to_end(&mut bytes).cannot("read", name)?;
    bytes.shrink_to_fit();
    if bytes.len() as u64 > MAX_FILE_SIZE {
        let limit = MAX_FILE_SIZE >> 20;
        return Diagnostic::error(format!("{} is larger than {limit} MiB", name.display()))
            .hint("check that this is the file you meant")
            .into();
    }
    Ok(bytes)
}

/// Returns a file's device and inode numbers, which are the same for every path to that file.
pub fn identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().map(|it| (it.dev(), it.ino()))
}

pub fn sha256(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}

pub fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)])).collect()
}
