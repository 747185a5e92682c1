//! Reads the entries of a bundle or a delta one after the other, and checks each against its listing
//! in `bundle.json`.

use std::fs::File;
use std::io::{self, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;

use super::index::{FileEntry, INDEX};
use super::tar::TarReader;
use super::verify::damaged;
use crate::diagnostic::{Diagnostics, Result, quoted};
use crate::sys::fs;
use crate::sys::stream::{self, CHUNK};

pub struct ArchiveEntries {
    pub path: PathBuf,
    /// Whether only the owner can read the archive. If so, what is made from it is private too.
    pub is_private: bool,
    tar: TarReader<MultiGzDecoder<BufReader<File>>>,
    /// The next entry's name and size, if `is_at` has peeked at them and `take` has not consumed
    /// them.
    peeked: Option<io::Result<Option<(String, u64)>>>,
}

impl ArchiveEntries {
    pub fn new(file: File, path: &Path) -> Self {
        let is_private = file.metadata().is_ok_and(|metadata| metadata.mode() & 0o044 == 0);
        let input = MultiGzDecoder::new(BufReader::with_capacity(64 << 10, file));
        Self { path: path.to_owned(), is_private, tar: TarReader::new(input), peeked: None }
    }

    pub fn is_at(&mut self, name: &str) -> bool {
        matches!(self.peeked.get_or_insert_with(|| self.tar.next()), Ok(Some((at, _))) if at == name)
    }

    /// Reads the next entry into memory.
    pub fn read_small(&mut self) -> Result<Vec<u8>> {
        let (path, size) = self.take()?.unwrap_or_default();
        if size > fs::MAX_FILE_SIZE {
            let limit = fs::MAX_FILE_SIZE >> 20;
            return Err(self.damaged(format!("its {path} is larger than {limit} MiB")));
        }
        let mut bytes = vec![0; size as usize];
        self.fill(&mut bytes)?;
        Ok(bytes)
    }

    /// Passes the next entry to `take` in chunks, and then checks its hash.
    pub fn read(
        &mut self,
        listed: &FileEntry,
        mut take: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        self.expect(listed)?;
        let sha256 = stream::hash_chunks(listed.size, |chunk| {
            self.fill(chunk)?;
            take(chunk)
        })?;
        if sha256 != listed.sha256 {
            let name = quoted(&listed.path);
            return Err(self.damaged(format!("{name} does not have the SHA-256 listed in {INDEX}")));
        }
        Ok(())
    }

    /// Passes over the next entry without hashing it.
    pub fn skip(&mut self, listed: &FileEntry) -> Result<()> {
        self.expect(listed)?;
        self.discard(listed.size)
    }

    /// Reads to the end, whatever the entries are, so that gzip's checksum shows any damage.
    pub fn drain(mut self) -> Result<()> {
        while let Some((_, size)) = self.take()? {
            self.discard(size)?;
        }
        self.tar.finish().map_err(|error| damaged(&self.path, cause(&error)))
    }

    /// Checks that the archive ends here.
    pub fn finish(mut self) -> Result<()> {
        if let Some((path, _)) = self.take()? {
            return Err(self.damaged(format!("{INDEX} does not list {}", quoted(&path))));
        }
        self.tar.finish().map_err(|error| damaged(&self.path, cause(&error)))
    }

    pub fn damaged(&self, cause: String) -> Diagnostics {
        damaged(&self.path, cause)
    }

    fn expect(&mut self, listed: &FileEntry) -> Result<()> {
        let name = || quoted(&listed.path);
        let mismatch = match self.take()? {
            None => Some(format!("it ends before {}", name())),
            Some((path, _)) if path != listed.path => {
                Some(format!("it has {} where {} belongs", quoted(&path), name()))
            }
            Some((_, size)) => (size != listed.size)
                .then(|| format!("{} does not have the size listed in {INDEX}", name())),
        };
        mismatch.map_or(Ok(()), |mismatch| Err(self.damaged(mismatch)))
    }

    fn take(&mut self) -> Result<Option<(String, u64)>> {
        let next = self.peeked.take().unwrap_or_else(|| self.tar.next());
        next.map_err(|error| self.damaged(cause(&error)))
    }

    fn fill(&mut self, buffer: &mut [u8]) -> Result<()> {
        self.tar.fill(buffer).map_err(|error| self.damaged(cause(&error)))
    }

    fn discard(&mut self, size: u64) -> Result<()> {
        let mut chunk = vec![0; size.min(CHUNK as u64) as usize];
        stream::chunk_lengths(size).try_for_each(|length| self.fill(&mut chunk[..length]))
    }
}

fn cause(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => "it is cut short".into(),
        _ => error.to_string(),
    }
}
