//! Reads a bundle as a stream, and checks each entry against `bundle.json`. Every command that
//! takes a bundle reads it through [`Bundle`].

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use indicatif::ProgressBar;

use super::delta;
use super::entries::ArchiveEntries;
use super::index::{INDEX, Index, PROGRAMS, SIGNATURE};
use super::signature::{Signature, Trust};
use super::verify;
use crate::bundle::oci::Digest;
use crate::diagnostic::{Diagnostic, Result};
use crate::sys::fs::IoContext;
use crate::sys::progress;

/// An open bundle. Its index has been read and checked against the signature, if there is one.
pub struct Bundle {
    pub index: Index,
    pub signature: Option<Signature>,
    /// The entries that were read on opening: `bundle.json` and its signature, if any.
    pub(super) head: Vec<(&'static str, Vec<u8>)>,
    pub(super) entries: ArchiveEntries,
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
        Self::of_entries(ArchiveEntries::new(file, path), trust)
    }

    pub(super) fn of_entries(mut entries: ArchiveEntries, trust: &Trust) -> Result<Self> {
        if entries.is_at(delta::DESCRIPTION) {
            return delta::not_a_bundle(entries).into();
        }
        let path = &entries.path.clone();
        let name = path.display();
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
        Ok(Self { index, signature, head, entries })
    }

    /// The SHA-256 of `bundle.json`, which identifies all of the bundle's contents.
    pub fn id(&self) -> Digest {
        Digest::of(&self.head[0].1)
    }

    pub fn path(&self) -> &Path {
        &self.entries.path
    }

    /// Reads and checks the entire archive. `label` is shown on the progress bar.
    pub fn read_all(mut self, label: &'static str, sink: &mut dyn Sink) -> Result<Index> {
        let bar = progress::bar(label, self.index.size());
        self.read_files(self.index.files.len(), sink, &bar)?;
        self.entries.finish()?;
        Ok(self.index)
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
        for listed in [&self.index.checksums_entry()].into_iter().chain(&self.index.files[..count])
        {
            let mut output = sink.create(&listed.path, listed.size)?;
            let write =
                |chunk: &[u8]| output.write_all(chunk).cannot("write", Path::new(&listed.path));
            self.entries.read(listed, progress::counting(bar, write))?;
        }
        Ok(())
    }
}

/// Reads chosen files of a bundle, in the archive's order, and passes over the others.
pub(super) struct FileCursor {
    pub bundle: Bundle,
    /// The position in `index.files` of the next entry.
    next: usize,
}

impl FileCursor {
    pub fn new(mut bundle: Bundle) -> Result<Self> {
        bundle.entries.skip(&bundle.index.checksums_entry())?;
        Ok(Self { bundle, next: 0 })
    }

    /// Passes the file at `position` of `index.files` to `take`. Each call needs a later position.
    pub fn read(&mut self, position: usize, take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let Bundle { index, entries, .. } = &mut self.bundle;
        index.files[self.next..position].iter().try_for_each(|listed| entries.skip(listed))?;
        self.next = position + 1;
        entries.read(&index.files[position], take)
    }
}
