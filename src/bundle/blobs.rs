//! Takes image blobs out of a bundle in one pass, for `bundle push`. Every file of the bundle is
//! checked on the way, and a blob is handed out only after its digest has matched.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;

use super::index::FileEntry;
use super::oci::{Blob, Digest};
use super::reader::Bundle;
use crate::diagnostic::{Diagnostics, Result};
use crate::sys::fs::IoContext;
use crate::sys::progress;
use crate::sys::stream::Slice;

/// A larger blob waits in a temporary file instead of in memory.
const LARGEST_IN_MEMORY: u64 = 64 << 10;

pub struct BlobReader {
    bundle: Bundle,
    /// The position in `index.files` of the next entry.
    next: usize,
    /// Counts the files that are checked but not handed out.
    bar: ProgressBar,
}

impl BlobReader {
    pub fn new(mut bundle: Bundle, bar: &ProgressBar) -> Result<Self> {
        bundle.entries.read(&bundle.index.checksums_entry(), |_| Ok(()))?;
        Ok(Self { bundle, next: 0, bar: bar.clone() })
    }

    /// Returns the blobs up to the last index or manifest. Those come before the layers.
    pub fn through_documents(&mut self) -> Result<Vec<Blob>> {
        let variants = self.bundle.index.images.iter().flat_map(|image| &image.platforms);
        let mut unread: HashSet<_> = variants.flat_map(|it| it.documents()).cloned().collect();
        let mut blobs = Vec::new();
        while !unread.is_empty()
            && let Some(blob) = self.next_wanted(|_| true)?
        {
            unread.remove(&blob.digest);
            blobs.push(blob);
        }
        Ok(blobs)
    }

    /// Returns the next blob that is wanted, or `None` after the bundle's last file.
    pub fn next_wanted(&mut self, is_wanted: impl Fn(&Digest) -> bool) -> Result<Option<Blob>> {
        while let Some(listed) = self.bundle.index.files.get(self.next).cloned() {
            self.next += 1;
            let digest = Digest::try_from(format!("sha256:{}", listed.sha256)).ok();
            match digest.filter(|it| it.path() == listed.path && is_wanted(it)) {
                Some(digest) => return Ok(Some(Blob { digest, data: self.copy(&listed)? })),
                None => {
                    self.bundle.entries.read(&listed, progress::counting(&self.bar, |_| Ok(())))?
                }
            }
        }
        Ok(None)
    }

    /// Checks the rest of the bundle.
    pub fn finish(mut self) -> Result<()> {
        self.next_wanted(|_| false)?;
        self.bundle.entries.finish()
    }

    fn copy(&mut self, listed: &FileEntry) -> Result<Slice> {
        let (name, entries) = (Path::new(&listed.path), &mut self.bundle.entries);
        if listed.size <= LARGEST_IN_MEMORY {
            let mut bytes = Vec::new();
            entries.read(listed, |chunk| bytes.write_all(chunk).cannot("read", name))?;
            return Ok(Slice::of_bytes(name, bytes));
        }
        // Not /tmp, which is often in memory.
        let folder = std::env::var_os("TMPDIR").filter(|it| !it.is_empty());
        let folder = folder.map_or_else(|| "/var/tmp".into(), PathBuf::from);
        let advise = |failure: Diagnostics| {
            failure.map(|it| it.hint("set TMPDIR to a folder with room for several layers"))
        };
        let mut file =
            tempfile::tempfile_in(&folder).cannot("write in", &folder).map_err(advise)?;
        entries
            .read(listed, |it| file.write_all(it).cannot("write in", &folder).map_err(advise))?;
        Ok(Slice::of_file(name, file, listed.size))
    }
}
