//! Writes a large file so that its final sync has little left to do.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::num::NonZero;
use std::os::unix::fs::FileExt;

use rustix::fs::{Advice, fadvise};

const STEP: u64 = 8 << 20;

/// A writer that starts the writeback of what it has written. It has its own position, so several
/// can write to one file at once.
pub struct WriteBehind<'a> {
    file: &'a File,
    /// The offset up to which writeback has been started.
    started: u64,
    position: u64,
}

impl<'a> WriteBehind<'a> {
    pub fn at(file: &'a File, position: u64) -> Self {
        Self { file, started: position, position }
    }
}

impl Write for WriteBehind<'_> {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        let length = self.file.write_at(data, self.position)?;
        self.position += length as u64;
        if self.position - self.started >= STEP {
            self.flush()?;
        }
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        if let length @ Some(_) = NonZero::new(self.position - self.started) {
            // On Linux, `DontNeed` starts the writeback of dirty pages.
            _ = fadvise(self.file, self.started, length, Advice::DontNeed);
        }
        self.started = self.position;
        Ok(())
    }
}

impl Seek for WriteBehind<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(by) => self.position.checked_add_signed(by),
            SeekFrom::End(by) => self.file.metadata()?.len().checked_add_signed(by),
        };
        *self = Self::at(self.file, position.ok_or(io::ErrorKind::InvalidInput)?);
        Ok(self.position)
    }
}
