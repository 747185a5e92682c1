//! The on-disk cache of pulled blobs, which lets an interrupted `--pull` resume. A cached blob may
//! be partial or damaged, so it is always hashed before use.

use std::fs::{DirBuilder, File};
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;

use super::client::{RegistryClient, retry};
use super::failure::RegistryFailure;
use crate::bundle::oci::{Digest, ImageName};
use crate::diagnostic::Result;
use crate::sys::fs::IoContext;
use crate::sys::stream::Slice;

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
        client: &RegistryClient,
        name: &ImageName,
        digest: &Digest,
        size: u64,
        bar: &ProgressBar,
    ) -> Result<()> {
        let path = self.path(digest);
        let file = File::options().append(true).create(true).open(&path).cannot("write", &path)?;
        // Another build may be downloading the same blob.
        file.lock().cannot("lock", &path)?;
        let length = file.metadata().cannot("read", &path)?.len();
        bar.inc(length);
        let mut part = PartialBlob { file, path, length, bar };
        let complete = || -> Result<(), RegistryFailure> {
            // Reconnect any number of times, as long as each attempt makes progress.
            while part.length < size {
                let before = part.length;
                match part.extend(client, name, digest, size) {
                    Err(failure) if !failure.is_transient || part.length <= before => {
                        return Err(failure);
                    }
                    Ok(()) if part.length <= before => break,
                    _ => {}
                }
            }
            if part.length != size || Slice::of_path(&part.path, size).sha256()? != digest.hex() {
                part.clear()?;
                return Err(RegistryFailure::transient(format!(
                    "{} sends damaged data",
                    name.registry
                )));
            }
            Ok(())
        };
        let place = || [format!("while fetching the blob {digest} of {name}")];
        retry(complete).map_err(|failure| failure.diagnostic.map(|found| found.notes(place())))
    }
}

struct PartialBlob<'a> {
    file: File,
    path: PathBuf,
    length: u64,
    bar: &'a ProgressBar,
}

impl PartialBlob<'_> {
    fn extend(
        &mut self,
        client: &RegistryClient,
        name: &ImageName,
        digest: &Digest,
        size: u64,
    ) -> Result<(), RegistryFailure> {
        let download = client.blob(name, digest, self.length)?;
        if download.offset != self.length {
            self.clear()?;
        }
        for chunk in download.chunks {
            let chunk = chunk?;
            self.file.write_all(&chunk).cannot("write", &self.path)?;
            self.length += chunk.len() as u64;
            self.bar.inc(chunk.len() as u64);
            if self.length > size {
                break;
            }
        }
        Ok(())
    }

    fn clear(&mut self) -> Result<()> {
        self.bar.dec(std::mem::take(&mut self.length));
        self.file.set_len(0).cannot("write", &self.path)
    }
}
