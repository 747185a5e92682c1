//! Writes the `.tar.gz` of a bundle or a delta. The same entries always give the same bytes.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use flate2::Crc;
use indicatif::ProgressBar;

use super::gzip::{self, Gzip};
use super::index::{FileEntry, Index};
use super::tar::Writer;
use crate::diagnostic::{Diagnostic, Result};
use crate::sys::fs::{IoContext, WriteBehind};
use crate::sys::stream::{self, CHUNK, Slice};
use crate::sys::{parallel, progress};

const SMALLEST_GAP: u64 = 4 * CHUNK as u64;
/// More threads would exceed a build's memory budget, and few disks could keep up with them.
const MAX_THREADS: usize = 4;

pub struct ArchiveWriter<'a> {
    tar: Writer<Gzip<BufWriter<WriteBehind<'a>>>>,
    file: &'a File,
    /// The file's name in messages.
    name: &'a Path,
    gaps: Vec<ArchiveGap>,
}

/// The place that was left for a large entry which is already compressed. One core hashes more
/// slowly than a disk writes, so several such entries are written at once, at the end.
struct ArchiveGap {
    offset: u64,
    listed: FileEntry,
    data: Slice,
    bar: ProgressBar,
}

impl<'a> ArchiveWriter<'a> {
    pub fn new(file: &'a File, name: &'a Path) -> Result<Self> {
        let output = BufWriter::with_capacity(2 * CHUNK, WriteBehind::at(file, 0));
        let gzip = Gzip::new(output).cannot("write", name)?;
        Ok(Self { tar: Writer::new(gzip), file, name, gaps: Vec::new() })
    }

    /// Starts an entry. The returned function takes the entry's data, in chunks of [`CHUNK`] bytes.
    pub fn start(
        &mut self,
        path: &str,
        size: u64,
    ) -> Result<impl FnMut(&[u8]) -> Result<()> + use<'_, 'a>> {
        let (name, mut is_compressed) = (self.name, None);
        let gzip = self.tar.start(path, size, Index::mode_of(path)).cannot("write", name)?;
        Ok(move |chunk: &[u8]| {
            match is_compressed.get_or_insert_with(|| stream::compression(chunk).is_some()) {
                true => gzip.store(chunk),
                false => gzip.write_all(chunk),
            }
            .cannot("write", name)
        })
    }

    pub fn add_text(&mut self, path: &str, text: &[u8]) -> Result<()> {
        self.start(path, text.len() as u64)?(text)
    }

    /// Adds a file, and checks its SHA-256 while it is written. That may be as late as in `finish`.
    pub fn add(&mut self, listed: &FileEntry, data: &Slice, bar: &ProgressBar) -> Result<()> {
        if listed.size < SMALLEST_GAP || stream::compression(&data.start(16)?).is_none() {
            return copy(listed, data, bar, self.start(&listed.path, listed.size)?);
        }
        let gzip = self.tar.start(&listed.path, listed.size, Index::mode_of(&listed.path));
        let offset = gzip.and_then(|it| it.leave_gap(listed.size)).cannot("write", self.name)?;
        let (listed, data, bar) = (listed.clone(), data.clone(), bar.clone());
        self.gaps.push(ArchiveGap { offset, listed, data, bar });
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        let Self { tar, file, name, gaps } = self;
        let workers = &mut vec![(); parallel::threads(gaps.len().min(MAX_THREADS))];
        let sums = parallel::map(workers, &gaps, |(), gap| gap.fill(file, name));
        let sums = sums.into_iter().collect::<Result<Vec<_>>>()?;
        tar.finish().and_then(|gzip| gzip.finish(&sums)).cannot("write", name)
    }
}

impl ArchiveGap {
    /// Writes the entry's data, and returns its checksum for gzip.
    fn fill(&self, file: &File, name: &Path) -> Result<Crc> {
        let mut output = BufWriter::with_capacity(2 * CHUNK, WriteBehind::at(file, self.offset));
        let mut sum = Crc::new();
        copy(&self.listed, &self.data, &self.bar, |chunk| {
            sum.update(chunk);
            gzip::write_stored(&mut output, chunk).cannot("write", name)
        })?;
        output.flush().cannot("write", name)?;
        Ok(sum)
    }
}

/// Passes `data` to `write`, and checks its SHA-256.
fn copy(
    listed: &FileEntry,
    data: &Slice,
    bar: &ProgressBar,
    write: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    if data.stream_chunks(progress::counting(bar, write))? != listed.sha256 {
        let (source, sha256) = (data.name.display(), &listed.sha256);
        return Diagnostic::error(format!("{source} does not have the digest sha256:{sha256}"))
            .hint("it is damaged, or it changed during the build; save or copy it again")
            .into();
    }
    Ok(())
}

#[cfg(test)]
#[test]
fn an_entry_that_is_written_later_gives_the_same_bytes() {
    let layer = |size: usize| {
        [stream::GZIP, &Vec::from_iter((0..size).map(|at| (at % 251) as u8))].concat()
    };
    let contents =
        [layer(5 * CHUNK - 2), b"text".into(), layer(4 * CHUNK + 70_001), layer(4 * CHUNK)];
    let [in_turn, later] = [false, true].map(|leaves_gaps| {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut archive = ArchiveWriter::new(file.as_file(), file.path()).unwrap();
        for bytes in &contents {
            let (size, sha256) = (bytes.len() as u64, crate::sys::fs::sha256(bytes));
            let listed = FileEntry { path: sha256.clone(), size, sha256 };
            let (data, bar) = (Slice::of_bytes("data", &bytes[..]), ProgressBar::hidden());
            match leaves_gaps {
                true => archive.add(&listed, &data, &bar),
                false => copy(&listed, &data, &bar, archive.start(&listed.path, size).unwrap()),
            }
            .unwrap();
        }
        assert_eq!(archive.gaps.len(), if leaves_gaps { 3 } else { 0 });
        archive.finish().unwrap();
        std::fs::read(file.path()).unwrap()
    });
    assert!(in_turn == later);
}
