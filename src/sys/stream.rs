//! Streams and hashes data that may be too large for memory, such as image layers and programs.
//! [`Slice`] refers to such data without loading it.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread;

use sha2::{Digest, Sha256};

use crate::diagnostic::Result;
use crate::sys::fs::{self, IoContext};
use crate::sys::parallel;

/// The unit of streaming, small enough to stay in the CPU cache. Bundles are compressed in chunks
/// of this size, so changing it changes their bytes.
pub const CHUNK: usize = 256 << 10;
pub const GZIP: &[u8] = &[0x1f, 0x8b];

/// A file, a part of one, or bytes in memory.
#[derive(Clone)]
pub struct Slice {
    /// The name to show in messages.
    pub name: PathBuf,
    pub size: u64,
    offset: u64,
    storage: SliceStorage,
}

#[derive(Clone)]
enum SliceStorage {
    /// A file that is opened only while it is read, because there may be more files than a process
    /// can keep open.
    Path(PathBuf),
    File(Arc<File>),
    Memory(Arc<[u8]>),
}

impl Slice {
    pub fn of_path(path: &Path, size: u64) -> Self {
        Self {
            name: path.to_owned(),
            size,
            offset: 0,
            storage: SliceStorage::Path(path.to_owned()),
        }
    }

    pub fn of_file(name: &Path, file: File, size: u64) -> Self {
        Self { name: name.to_owned(), size, offset: 0, storage: SliceStorage::File(Arc::new(file)) }
    }

    pub fn of_bytes(name: impl Into<PathBuf>, bytes: impl Into<Arc<[u8]>>) -> Self {
        let bytes = bytes.into();
        let size = bytes.len() as u64;
        Self { name: name.into(), size, offset: 0, storage: SliceStorage::Memory(bytes) }
    }

    /// Returns a range of this slice, or `None` if the range is out of bounds.
    pub fn part(&self, name: &str, offset: u64, size: u64) -> Option<Self> {
        (offset.checked_add(size)? <= self.size).then(|| Self {
            name: format!("{}:{name}", self.name.display()).into(),
            size,
            offset: self.offset + offset,
            storage: self.storage.clone(),
        })
    }

    pub fn open(&self) -> Result<StreamReader> {
        let data = match &self.storage {
            SliceStorage::Path(path) => {
                Data::File(Arc::new(File::open(path).cannot("read", path)?))
            }
            SliceStorage::File(file) => Data::File(Arc::clone(file)),
            SliceStorage::Memory(bytes) => Data::Memory(Arc::clone(bytes)),
        };
        Ok(StreamReader { data, start: self.offset, size: self.size, position: 0 })
    }

    /// Reads the first `length` bytes, or all of them if the slice is shorter.
    pub fn start(&self, length: u64) -> Result<Vec<u8>> {
        fs::read_all(self.open()?.take(length), &self.name)
    }

    /// Passes the data to `take` in chunks, and returns the data's SHA-256.
    pub fn stream_chunks(&self, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<String> {
        let mut reader = self.open()?;
        hash_chunks(self.size, |chunk| {
            reader.read_exact(chunk).cannot("read", &self.name)?;
            take(chunk)
        })
    }

    pub fn sha256(&self) -> Result<String> {
        self.stream_chunks(|_| Ok(()))
    }
}

pub struct StreamReader {
    data: Data,
    start: u64,
    size: u64,
    position: u64,
}

enum Data {
    File(Arc<File>),
    Memory(Arc<[u8]>),
}

impl Read for StreamReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.size.saturating_sub(self.position);
        let length = left.min(buffer.len() as u64) as usize;
        let (buffer, at) = (&mut buffer[..length], self.start.saturating_add(self.position));
        let read = match &self.data {
            Data::File(file) => file.read_at(buffer, at)?,
            Data::Memory(bytes) => bytes.get(at as usize..).unwrap_or_default().read(buffer)?,
        };
        self.position += read as u64;
        Ok(read)
    }
}

impl io::Seek for StreamReader {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        let position = match to {
            io::SeekFrom::Start(position) => Some(position),
            io::SeekFrom::Current(by) => self.position.checked_add_signed(by),
            io::SeekFrom::End(by) => self.size.checked_add_signed(by),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

/// Detects the compression format from the first bytes of the data.
pub fn compression(start: &[u8]) -> Option<&'static str> {
    let known: [(&[u8], _); 4] =
        [(GZIP, "gzip"), (b"\x28\xb5\x2f\xfd", "zstd"), (b"\xfd7zXZ\0", "xz"), (b"BZh", "bzip2")];
    known.into_iter().find(|(magic, _)| start.starts_with(magic)).map(|(_, name)| name)
}

/// The length of each chunk of `size` bytes.
pub fn chunk_lengths(size: u64) -> impl Iterator<Item = usize> {
    (0..size).step_by(CHUNK).map(move |at| (size - at).min(CHUNK as u64) as usize)
}

/// Calls `fill` to produce `size` bytes, one chunk at a time, and returns their SHA-256. For large
/// data, a second thread hashes one chunk while the next is being filled.
pub fn hash_chunks(size: u64, mut fill: impl FnMut(&mut [u8]) -> Result<()>) -> Result<String> {
    const AHEAD: usize = 8;
    thread::scope(|scope| {
        let (filled, to_hash) = mpsc::sync_channel::<Vec<u8>>(AHEAD);
        let (hashed, spare) = mpsc::channel();
        let hash_all = move || {
            let mut hash = Sha256::new();
            for chunk in to_hash {
                hash.update(&chunk);
                _ = hashed.send(chunk);
            }
            hash
        };
        let helper = (size > 4 * CHUNK as u64 && parallel::threads(2) > 1)
            .then(|| thread::Builder::new().spawn_scoped(scope, hash_all).ok())
            .flatten();
        let (mut hash, mut chunk) = (Sha256::new(), Vec::new());
        for length in chunk_lengths(size) {
            chunk.resize(length, 0);
            fill(&mut chunk)?;
            if helper.is_some() {
                _ = filled.send(chunk);
                chunk = spare.try_recv().unwrap_or_default();
            } else {
                hash.update(&chunk);
            }
        }
        drop(filled);
        if let Some(helper) = helper {
            hash = parallel::join(helper);
        }
        Ok(fs::hex(&hash.finalize()))
    })
}
