//! The blobs that have been pulled, whole or in part. None is trusted until it has been hashed.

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
        // An image may be private.
        let folder = root.join(Digest::FOLDER);
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&folder);
        made.cannot("create the folder", &folder)?;
        Ok(Self(root.to_owned()))
    }

    pub fn path(&self, digest: &Digest) -> PathBuf {
        self.0.join(digest.path())
    }

    /// Fetches whatever part of the blob is not there yet.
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
        // Another build may be at the same blob.
        file.lock().cannot("lock", &path)?;
        let length = file.metadata().cannot("read", &path)?.len();
        bar.inc(length);
        let mut part = PartialBlob { file, path, length, bar };
        let complete = || -> Result<(), RegistryFailure> {
            // However often a connection breaks, it is worth another while each gets further.
            while part.length < size {
                let before = part.length;
                match part.extend(client, name, digest, size) {
                    Err(failure) if !failure.may_pass || part.length <= before => {
                        return Err(failure);
                    }
                    Ok(()) if part.length <= before => break,
                    _ => {}
                }
            }
            if part.length != size || Slice::of_path(&part.path, size).sha256()? != digest.hex() {
                part.empty()?;
                return Err(RegistryFailure::passing(format!(
                    "{} sends damaged data",
                    name.registry
                )));
            }
            Ok(())
        };
        let place = || [format!("in fetching the blob {digest} of {name}")];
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
            self.empty()?;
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

    fn empty(&mut self) -> Result<()> {
        self.bar.dec(std::mem::take(&mut self.length));
        self.file.set_len(0).cannot("write", &self.path)
    }
}
