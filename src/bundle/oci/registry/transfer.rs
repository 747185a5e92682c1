//! Shows one blob's transfer on the progress bar that all transfers share.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use indicatif::ProgressBar;

/// One blob's share of a progress bar. A transfer that starts again takes back what it had counted.
#[derive(Clone)]
pub struct TransferProgress {
    bar: ProgressBar,
    size: u64,
    counted: Arc<AtomicU64>,
}

impl TransferProgress {
    pub fn new(bar: &ProgressBar, size: u64) -> Self {
        Self { bar: bar.clone(), size, counted: Arc::default() }
    }

    pub fn set_position(&self, position: u64) {
        let before = self.counted.swap(position, Ordering::Relaxed);
        match position.checked_sub(before) {
            Some(more) => self.bar.inc(more),
            None => self.bar.dec(before - position),
        }
    }

    /// Wraps a reader of the blob's last `length` bytes.
    pub fn counting<R: Read>(&self, length: u64, reader: R) -> CountingReader<R> {
        CountingReader { progress: self.clone(), position: self.size - length, reader }
    }
}

pub struct CountingReader<R> {
    progress: TransferProgress,
    position: u64,
    reader: R,
}

impl<R: Read> Read for CountingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.reader.read(buffer)?;
        self.position += length as u64;
        self.progress.set_position(self.position);
        Ok(length)
    }
}
