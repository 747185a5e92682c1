//! Reads a bundle as a stream, and checks each entry against `bundle.json`. Every command that
//! takes a bundle reads it through [`Bundle`].

use std::fs::File;
use std::io::{self, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;
use indicatif::ProgressBar;

use super::index::{CHECKSUMS, FileEntry, INDEX, Index, PROGRAMS, SIGNATURE};
use super::signature::{Signature, Trust};
use super::tar;
use super::verify::{self, damaged};
use crate::diagnostic::{Diagnostic, Diagnostics, Result, quoted};
use crate::sys::fs::{self, IoContext};
use crate::sys::{progress, stream};

/// An open bundle. Its index has been read and checked against the signature, if there is one.
pub struct Bundle {
    pub index: Index,
    pub signature: Option<Signature>,
    /// Whether only the owner can read the bundle file. If so, extracted files are private too.
    pub(super) is_private: bool,
    /// The entries that were read on opening: `bundle.json` and its signature, if any.
    head: Vec<(&'static str, Vec<u8>)>,
    entries: BundleEntries,
}

/// Receives the entries of a bundle. Data is written before its hash has been checked, so it must
/// not be used until the read has succeeded.
pub trait Sink {
    fn create(&mut self, path: &str, size: u64) -> Result<Box<dyn Write + '_>>;
}

impl Sink for io::Sink {
    fn create(&mut self, _: &str, _: u64) -> Result<Box<dyn Write + '_>> {
        Ok(Box::new(self))
    }
}

impl Bundle {
    pub fn open(path: &Path, trust: &Trust) -> Result<Self> {
        Self::of_file(Self::file(path)?, path, trust)
    }

    /// Opens the file without reading it. This is a separate step so that `bundle verify` can
    /// distinguish an unreadable path from an invalid bundle.
    pub fn file(path: &Path) -> Result<File> {
        let file = File::open(path).cannot("read the bundle", path)?;
        if file.metadata().is_ok_and(|metadata| metadata.is_dir()) {
            return Diagnostic::error(format!("{} is a folder, not a bundle", path.display()))
                .hint("name the .tar.gz file, or pass a catalog folder with `--catalog`")
                .into();
        }
        Ok(file)
    }

    pub fn of_file(file: File, path: &Path, trust: &Trust) -> Result<Self> {
        let is_private = file.metadata().is_ok_and(|metadata| metadata.mode() & 0o044 == 0);
        let (mut entries, name) = (BundleEntries::new(file, path), path.display());
        if !entries.is_at(INDEX) {
            return Diagnostic::error(format!(
                "{name} is not a kubekiln bundle: expected a .tar.gz that starts with {INDEX}"
            ))
            .hint("make one with `kubekiln bundle build`; if the bundle was decompressed, gzip it again")
            .into();
        }
        let json = entries.read_small()?;
        let signed = if entries.is_at(SIGNATURE) { Some(entries.read_small()?) } else { None };
        let (index, signature) = verify::index(&json, signed.as_deref(), trust, path)?;
        let signature_status = match &signature {
            Some(Signature { trusted: true, .. }) => "signed by a trusted key",
            Some(_) => "signed, but not checked against a trusted key",
            None => "not signed",
        };
        log::info!("opened the bundle {name}, which is {signature_status}");
        let head = [(INDEX, json)].into_iter().chain(signed.map(|it| (SIGNATURE, it))).collect();
        Ok(Self { index, signature, is_private, head, entries })
    }

    pub fn path(&self) -> &Path {
        &self.entries.path
    }

    /// Reads and checks the entire archive. `label` is shown on the progress bar.
    pub fn read_all(mut self, label: &'static str, sink: &mut dyn Sink) -> Result<Index> {
        let bar = progress::bar(label, self.index.size());
        self.read_files(self.index.files.len(), sink, &bar)?;
        let Self { mut entries, index, .. } = self;
        if let Some((path, _)) = entries.take()? {
            return Err(entries.damaged(format!("{INDEX} does not list {}", quoted(&path))));
        }
        entries.tar.finish().map_err(|error| damaged(&entries.path, cause(&error)))?;
        Ok(index)
    }

    /// Reads the entries up to and including the last program.
    pub fn read_programs(mut self, sink: &mut dyn Sink) -> Result<()> {
        let last = self.index.files.iter().rposition(|file| file.path.starts_with(PROGRAMS));
        self.read_files(last.map_or(0, |last| last + 1), sink, &ProgressBar::hidden())
    }

    /// Sends `sink` the metadata entries, and then the first `count` files of the index.
    pub(super) fn read_files(
        &mut self,
        count: usize,
        sink: &mut dyn Sink,
        bar: &ProgressBar,
    ) -> Result<()> {
        for (path, bytes) in &self.head {
            let mut output = sink.create(path, bytes.len() as u64)?;
            output.write_all(bytes).cannot("write", Path::new(path))?;
        }
        let checksums = self.index.checksums();
        let (size, sha256) = (checksums.len() as u64, fs::sha256(checksums.as_bytes()));
        let checksums = FileEntry { path: CHECKSUMS.into(), size, sha256 };
        let mut files = std::iter::once(&checksums).chain(&self.index.files[..count]);
        files.try_for_each(|listed| self.entries.read_listed(listed, sink, bar))
    }
}

struct BundleEntries {
    path: PathBuf,
    tar: tar::TarReader<MultiGzDecoder<BufReader<File>>>,
    /// The next entry's name and size, if `is_at` has peeked at them and `take` has not consumed
    /// them.
    peeked: Option<io::Result<Option<(String, u64)>>>,
}

impl BundleEntries {
    fn new(file: File, path: &Path) -> Self {
        let input = MultiGzDecoder::new(BufReader::with_capacity(64 << 10, file));
        Self { path: path.to_owned(), tar: tar::TarReader::new(input), peeked: None }
    }

    fn is_at(&mut self, name: &str) -> bool {
        matches!(self.peeked.get_or_insert_with(|| self.tar.next()), Ok(Some((at, _))) if at == name)
    }

    fn take(&mut self) -> Result<Option<(String, u64)>> {
        let next = self.peeked.take().unwrap_or_else(|| self.tar.next());
        next.map_err(|error| self.damaged(cause(&error)))
    }

    fn fill(&mut self, buffer: &mut [u8]) -> Result<()> {
        self.tar.fill(buffer).map_err(|error| self.damaged(cause(&error)))
    }

    fn read_small(&mut self) -> Result<Vec<u8>> {
        let (path, size) = self.take()?.unwrap_or_default();
        if size > fs::MAX_FILE_SIZE {
            let limit = fs::MAX_FILE_SIZE >> 20;
            return Err(self.damaged(format!("its {path} is larger than {limit} MiB")));
        }
        let mut bytes = vec![0; size as usize];
        self.fill(&mut bytes)?;
        Ok(bytes)
    }

    fn read_listed(
        &mut self,
        listed: &FileEntry,
        sink: &mut dyn Sink,
        bar: &ProgressBar,
    ) -> Result<()> {
        let name = || quoted(&listed.path);
        let mismatch = match self.take()? {
            None => Some(format!("it ends before {}", name())),
            Some((path, _)) if path != listed.path => {
                Some(format!("it has {} where {} belongs", quoted(&path), name()))
            }
            Some((_, size)) => (size != listed.size)
                .then(|| format!("{} does not have the size listed in {INDEX}", name())),
        };
        mismatch.map_or(Ok(()), |mismatch| Err(self.damaged(mismatch)))?;
        let mut output = sink.create(&listed.path, listed.size)?;
        let sha256 = stream::hash_chunks(listed.size, |chunk| {
            self.fill(chunk)?;
            bar.inc(chunk.len() as u64);
            output.write_all(chunk).cannot("write", Path::new(&listed.path))
        })?;
        if sha256 != listed.sha256 {
            let mismatch = format!("{} does not have the SHA-256 listed in {INDEX}", name());
            return Err(self.damaged(mismatch));
        }
        Ok(())
    }

    fn damaged(&self, cause: String) -> Diagnostics {
        damaged(&self.path, cause)
    }
}

fn cause(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => "it is cut short".into(),
        _ => error.to_string(),
    }
}
