//! Writes a bundle's `.tar.gz` for `BundleBuilder::write`. Each file's SHA-256 is checked against the
//! index while the file is written.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::num::NonZero;
use std::path::Path;

use rustix::fs::{Advice, fadvise};

use super::gzip::Gzip;
use super::index::{CHECKSUMS, FileEntry, INDEX, Index, SIGNATURE};
use super::signature::Signer;
use super::tar::Writer;
use crate::diagnostic::{Diagnostic, Result};
use crate::sys::fs::{self, IoContext};
use crate::sys::progress;
use crate::sys::stream::{self, CHUNK, Slice};

/// Writes the archive to `file`, which messages call `name`. `contents` holds the data of each
/// entry of `index.files`, in the same order.
pub fn write(
    file: &File,
    name: &Path,
    index: &Index,
    contents: &[Slice],
    signer: Option<&Signer>,
) -> Result<()> {
    let json = index.to_json();
    let signature = signer.map(|signer| signer.sign(json.as_bytes())).transpose()?;
    let gzip = Gzip::new(BufWriter::with_capacity(
        2 * CHUNK,
        WriteBehind { file, started: 0, written: 0 },
    ));
    let mut tar = Writer::new(gzip.cannot("write", name)?);
    for (path, text) in
        [(INDEX, Some(json)), (SIGNATURE, signature), (CHECKSUMS, Some(index.checksums()))]
    {
        let Some(text) = text else { continue };
        let entry = tar.start(path, text.len() as u64, fs::PUBLIC);
        entry.and_then(|entry| entry.write_all(text.as_bytes())).cannot("write", name)?;
    }
    let bar = progress::bar("packing", index.size());
    for (FileEntry { path, size, sha256 }, data) in index.files.iter().zip(contents) {
        let gzip = tar.start(path, *size, Index::mode_of(path)).cannot("write", name)?;
        let is_compressed = stream::compression(&data.start(8)?).is_some();
        let actual = data.stream_chunks(|chunk| {
            bar.inc(chunk.len() as u64);
            if is_compressed { gzip.store(chunk) } else { gzip.write_all(chunk) }
                .cannot("write", name)
        })?;
        if actual != *sha256 {
            let source = data.name.display();
            return Diagnostic::error(format!("{source} does not have the digest sha256:{sha256}"))
                .hint("it is damaged, or it changed during the build; save or copy it again")
                .into();
        }
    }
    tar.finish().and_then(Gzip::finish).cannot("write", name)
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
