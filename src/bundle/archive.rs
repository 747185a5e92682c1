//! Writes the `.tar.gz` of a bundle or a delta. The same entries always give the same bytes.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::num::NonZero;
use std::path::Path;

use indicatif::ProgressBar;
use rustix::fs::{Advice, fadvise};

use super::gzip::Gzip;
use super::index::{FileEntry, Index};
use super::tar::Writer;
use crate::diagnostic::{Diagnostic, Result};
use crate::sys::fs::IoContext;
use crate::sys::progress;
use crate::sys::stream::{self, CHUNK, Slice};

pub struct ArchiveWriter<'a> {
    tar: Writer<Gzip<BufWriter<WriteBehind<'a>>>>,
    /// The file's name in messages.
    name: &'a Path,
}

impl<'a> ArchiveWriter<'a> {
    pub fn new(file: &'a File, name: &'a Path) -> Result<Self> {
        let file = WriteBehind { file, started: 0, written: 0 };
        let gzip = Gzip::new(BufWriter::with_capacity(2 * CHUNK, file)).cannot("write", name)?;
        Ok(Self { tar: Writer::new(gzip), name })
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

    /// Adds a file, and checks its SHA-256 while it is written.
    pub fn add(&mut self, listed: &FileEntry, data: &Slice, bar: &ProgressBar) -> Result<()> {
        let actual =
            data.stream_chunks(progress::counting(bar, self.start(&listed.path, listed.size)?))?;
        if actual != listed.sha256 {
            let (source, sha256) = (data.name.display(), &listed.sha256);
            return Diagnostic::error(format!("{source} does not have the digest sha256:{sha256}"))
                .hint("it is damaged, or it changed during the build; save or copy it again")
                .into();
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        self.tar.finish().and_then(Gzip::finish).cannot("write", self.name)
    }
}

/// Starts writeback while later files are still being hashed, so the final sync has little to do.
struct WriteBehind<'a> {
    file: &'a File,
    /// The number of bytes for which writeback has been started.
    started: u64,
    written: u64,
}

impl Write for WriteBehind<'_> {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        const STEP: u64 = 16 << 20;
        let length = self.file.write(data)?;
        self.written += length as u64;
        if self.written - self.started >= STEP {
            // On Linux, `DontNeed` starts the writeback of dirty pages.
            _ = fadvise(self.file, self.started, NonZero::new(STEP), Advice::DontNeed);
            self.started += STEP;
        }
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
