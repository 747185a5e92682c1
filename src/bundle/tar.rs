//! A streaming tar writer and reader for bundles, limited to regular files. The output is
//! reproducible: it does not depend on the time, the user or the umask.

use std::io::{self, Read, Write};

use tar::{EntryType, Header};

use crate::diagnostic::quoted;

const BLOCK: usize = 512;

pub struct Writer<W> {
    output: W,
    /// The number of zero bytes needed to pad the previous file to a full block.
    padding: usize,
}

impl<W: Write> Writer<W> {
    pub fn new(output: W) -> Self {
        Self { output, padding: 0 }
    }

    /// Writes a file's header. The caller must write exactly `size` bytes to the returned writer.
    pub fn start(&mut self, path: &str, size: u64, mode: u32) -> io::Result<&mut W> {
        let mut header = Header::new_gnu();
        header.set_entry_type(EntryType::Regular);
        header.set_size(size);
        header.set_mode(mode);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(0);
        // The builder writes only the headers. A long name needs two of them.
        let mut headers = tar::Builder::new(vec![0; self.padding]);
        headers.append_data(&mut header, path, io::empty())?;
        self.output.write_all(headers.get_ref())?;
        self.padding = padding(size);
        Ok(&mut self.output)
    }

    pub fn finish(mut self) -> io::Result<W> {
        self.output.write_all(&vec![0; self.padding + 2 * BLOCK])?;
        Ok(self.output)
    }
}

/// A strict tar reader. It rejects the extended headers that could make two programs see different
/// files in one archive. The `tar` crate's reader applies those headers, and loads them into memory
/// with no size limit.
pub struct TarReader<R> {
    input: R,
    padding: usize,
}

impl<R: Read> TarReader<R> {
    pub fn new(input: R) -> Self {
        Self { input, padding: 0 }
    }

    /// Returns the name and size of the next file. The previous file must have been read
    /// completely.
    pub fn next(&mut self) -> io::Result<Option<(String, u64)>> {
        const LONGEST_NAME: u64 = 4096;
        let Some(mut header) = self.header()? else { return Ok(None) };
        let mut name = header.path_bytes().into_owned();
        if header.entry_type().is_gnu_longname() && header.entry_size()? <= LONGEST_NAME {
            name = vec![0; header.entry_size()? as usize];
            self.fill(&mut name)?;
            name.pop_if(|last| *last == 0);
            header = self.header()?.ok_or(io::ErrorKind::UnexpectedEof)?;
        }
        let name = String::from_utf8_lossy(&name).into_owned();
        if !header.entry_type().is_file() || header.mode().is_ok_and(|mode| mode & 0o7000 != 0) {
            return Err(io::Error::other(format!("{} is not a plain file", quoted(&name))));
        }
        Ok(Some((name, header.entry_size()?)))
    }

    /// Fills `buffer` with the next bytes of the current file.
    pub fn fill(&mut self, buffer: &mut [u8]) -> io::Result<()> {
        self.input.read_exact(buffer)
    }

    /// Checks that only padding follows the last file. Reading to the end also makes gzip verify
    /// its checksum.
    pub fn finish(self) -> io::Result<()> {
        const MAX_PADDING: u64 = 1 << 20;
        let mut rest = Vec::new();
        self.input.take(MAX_PADDING).read_to_end(&mut rest)?;
        if rest.len() as u64 == MAX_PADDING || rest.iter().any(|byte| *byte != 0) {
            return Err(io::Error::other("it has data after its last file"));
        }
        Ok(())
    }

    fn header(&mut self) -> io::Result<Option<Header>> {
        let mut header = Header::new_old();
        self.input.read_exact(&mut header.as_mut_bytes()[..self.padding])?;
        self.input.read_exact(header.as_mut_bytes())?;
        if header.as_bytes() == &[0; BLOCK] {
            return Ok(None);
        }
        let mut summed = header.clone();
        summed.set_cksum();
        if header.cksum().ok() != summed.cksum().ok() {
            return Err(io::Error::other("the header of an entry is not valid"));
        }
        self.padding = padding(header.entry_size()?);
        Ok(Some(header))
    }
}

fn padding(size: u64) -> usize {
    (size.wrapping_neg() % BLOCK as u64) as usize
}
