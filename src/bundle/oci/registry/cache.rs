//! The on-disk cache of pulled blobs, which lets an interrupted `--pull` resume. A cached blob may
//! be partial or damaged, so it is always hashed before use.

use std::fs::{DirBuilder, File};
use std::io::{Read, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use sha2::{Digest as _, Sha256};

use super::failure::{Attempt, RETRY_HINT, RegistryFailure};
use super::repository::Repository;
use super::transfer::TransferProgress;
use crate::bundle::oci::Digest;
use crate::diagnostic::Result;
use crate::sys::fs::{self, IoContext};
use crate::sys::stream::CHUNK;

pub struct Cache(PathBuf);

impl Cache {
    pub fn open(root: &Path) -> Result<Self> {
        // Only the owner may read the cache, because images may be private.
        let folder = root.join(Digest::FOLDER);
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&folder);
        made.cannot("create the folder", &folder)?;
        Ok(Self(root.to_owned()))
    }

    pub fn path(&self, digest: &Digest) -> PathBuf {
        self.0.join(digest.path())
    }

    /// Downloads the part of the blob that is not cached yet, and verifies the blob's digest.
    pub fn fill(
        &self,
        repository: Repository,
        digest: &Digest,
        size: u64,
        bar: &ProgressBar,
    ) -> Result<()> {
        let mut part = PartialBlob::open(self.path(digest), TransferProgress::new(bar, size))?;
        repository.retry(|| {
            // Reconnect any number of times, as long as each attempt makes progress.
            while part.length < size {
                let before = part.length;
                match part.extend(repository, digest, size) {
                    Err(failure) if !failure.is_transient || part.length <= before => {
                        return Err(failure);
                    }
                    Ok(()) if part.length <= before => break,
                    _ => {}
                }
            }
            if part.length != size || fs::hex(&part.hash.clone().finalize()) != digest.hex() {
                part.clear()?;
                let message = format!("{} sends damaged data", repository.registry);
                return Err(RegistryFailure::new(message, RETRY_HINT).transient());
            }
            Ok(())
        })
    }
}

struct PartialBlob {
    file: File,
    path: PathBuf,
    length: u64,
    /// The hash of the file's `length` bytes.
    hash: Sha256,
    progress: TransferProgress,
}

impl PartialBlob {
    fn open(path: PathBuf, progress: TransferProgress) -> Result<Self> {
        let file = File::options().read(true).append(true).create(true).open(&path);
        let file = file.cannot("write", &path)?;
        // Another build may be downloading the same blob.
        file.lock().cannot("lock", &path)?;
        let mut part = Self { file, path, length: 0, hash: Sha256::new(), progress };
        let mut chunk = vec![0; CHUNK];
        while let length @ 1.. = part.file.read(&mut chunk).cannot("read", &part.path)? {
            part.count(&chunk[..length]);
        }
        Ok(part)
    }

    fn extend(&mut self, repository: Repository, digest: &Digest, size: u64) -> Attempt<()> {
        let (offset, mut response) = repository.blob(digest, self.length)?;
        if offset != self.length {
            self.clear()?;
        }
        let mut chunk = vec![0; CHUNK];
        while self.length <= size {
            let length = match response.body.read(&mut chunk) {
                Ok(0) => break,
                Ok(length) => length,
                Err(it) => return Err(RegistryFailure::dropped(&response.server, &it.to_string())),
            };
            self.file.write_all(&chunk[..length]).cannot("write", &self.path)?;
            self.count(&chunk[..length]);
        }
        Ok(())
    }

    fn count(&mut self, chunk: &[u8]) {
        self.hash.update(chunk);
        self.length += chunk.len() as u64;
        self.progress.set_position(self.length);
    }

    fn clear(&mut self) -> Result<()> {
        (self.length, self.hash) = (0, Sha256::new());
        self.progress.set_position(0);
        self.file.set_len(0).cannot("write", &self.path)
    }
}
