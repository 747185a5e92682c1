//! The gzip writer for bundles. It produces one gzip member, in which data that is already
//! compressed is stored and everything else is deflated.
//!
//! Each chunk is deflated independently, so the output does not depend on the number of threads.

use std::io::{self, Seek, SeekFrom, Write};

use flate2::{Compress, Compression, Crc, FlushCompress};

use crate::sys::parallel;
use crate::sys::stream::{self, CHUNK};

/// A gzip header with no file name, no timestamp and an unknown operating system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff];
/// An empty stored block that is marked as the last.
const LAST_BLOCK: [u8; 5] = [1, 0, 0, 0xff, 0xff];
const STORED_HEADER: usize = 5;
const LARGEST_STORED: usize = u16::MAX as usize;
const CHUNKS_AT_ONCE: usize = 16;
/// More threads would exceed a build's memory budget.
const MAX_THREADS: usize = 8;

/// A gzip encoder. Data passed to `write` is deflated, and data passed to `store` is not.
pub struct Gzip<W: Write> {
    output: W,
    waiting: Vec<u8>,
    /// The checksum of the data since the last gap.
    sum: Crc,
    /// The checksum of the data before each gap.
    earlier_sums: Vec<Crc>,
}

impl<W: Write> Gzip<W> {
    pub fn new(mut output: W) -> io::Result<Self> {
        output.write_all(&HEADER)?;
        Ok(Self { output, waiting: Vec::new(), sum: Crc::new(), earlier_sums: Vec::new() })
    }

    /// Appends data without compressing it.
    pub fn store(&mut self, data: &[u8]) -> io::Result<()> {
        self.deflate_waiting()?;
        self.sum.update(data);
        write_stored(&mut self.output, data)
    }

    /// Leaves a gap for `size` bytes, and returns its offset. The caller fills the gap by passing each
    /// chunk to [`write_stored`], and gives its checksum to [`Self::finish`].
    pub fn leave_gap(&mut self, size: u64) -> io::Result<u64>
    where
        W: Seek,
    {
        self.deflate_waiting()?;
        self.earlier_sums.push(std::mem::take(&mut self.sum));
        let blocks = stream::chunk_lengths(size).map(|length| length.div_ceil(LARGEST_STORED));
        let start = self.output.stream_position()?;
        let end = start + size + (blocks.sum::<usize>() * STORED_HEADER) as u64;
        self.output.seek(SeekFrom::Start(end))?;
        Ok(start)
    }

    pub fn finish(mut self, gap_sums: &[Crc]) -> io::Result<()> {
        self.deflate_waiting()?;
        let mut sum = Crc::new();
        let earlier =
            self.earlier_sums.iter().zip(gap_sums).flat_map(|(before, gap)| [before, gap]);
        earlier.chain([&self.sum]).for_each(|part| sum.combine(part));
        self.output.write_all(&LAST_BLOCK)?;
        self.output.write_all(&sum.sum().to_le_bytes())?;
        self.output.write_all(&sum.amount().to_le_bytes())?;
        self.output.flush()
    }

    fn deflate_waiting(&mut self) -> io::Result<()> {
        self.sum.update(&self.waiting);
        let chunks: Vec<_> = self.waiting.chunks(CHUNK).collect();
        let workers = &mut vec![(); parallel::threads(chunks.len().min(MAX_THREADS))];
        for deflated in parallel::map(workers, &chunks, |(), chunk| deflate(chunk)) {
            self.output.write_all(&deflated?)?;
        }
        self.waiting.clear();
        Ok(())
    }
}

impl<W: Write> Write for Gzip<W> {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        if self.waiting.len() == CHUNKS_AT_ONCE * CHUNK {
            self.deflate_waiting()?;
        }
        let taken = data.len().min(CHUNKS_AT_ONCE * CHUNK - self.waiting.len());
        self.waiting.extend_from_slice(&data[..taken]);
        Ok(taken)
    }

    /// Does nothing, because flushing would end a chunk early and change the output.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Writes data as stored blocks.
pub fn write_stored(output: &mut impl Write, data: &[u8]) -> io::Result<()> {
    for block in data.chunks(LARGEST_STORED) {
        let [low, high] = (block.len() as u16).to_le_bytes();
        output.write_all(&[0, low, high, !low, !high])?;
        output.write_all(block)?;
    }
    Ok(())
}

/// Deflates one chunk. The output ends on a byte boundary, so any other block can follow it.
fn deflate(chunk: &[u8]) -> io::Result<Vec<u8>> {
    // Reserve the worst-case size, so that one call compresses the entire chunk.
    let mut deflated = Vec::with_capacity(chunk.len() + chunk.len() / 8 + 64);
    let mut compress = Compress::new(Compression::default(), false);
    compress.compress_vec(chunk, &mut deflated, FlushCompress::Sync)?;
    if deflated.len() == deflated.capacity() {
        return Err(io::Error::other("the compressor ran out of room"));
    }
    Ok(deflated)
}
