//! Looks up files by name in a source of images, so that callers can treat a folder and a tar
//! archive alike.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;

use super::store::damaged;
use crate::diagnostic::{Diagnostic, Result};
use crate::sys::fs::{self, IoContext};
use crate::sys::progress;
use crate::sys::stream::{self, CHUNK, Slice};

pub enum ImageFiles {
    Folder(PathBuf),
    Archive(HashMap<String, Slice>),
}

impl ImageFiles {
    /// Opens a folder or an archive. A gzipped archive or a pipe is first copied, uncompressed, to
    /// an anonymous file in `scratch`. Any other kind of file is treated as an empty archive.
    pub fn open(path: &Path, scratch: &Path) -> Result<Self> {
        let file = File::open(path).cannot("read", path)?;
        let metadata = file.metadata().cannot("read", path)?;
        if metadata.is_dir() {
            return Ok(Self::Folder(path.to_owned()));
        }
        let start = fs::read_all((&file).take(512), path)?;
        let input_from_start = start.chain(&file);
        let archive = match stream::compression(&start) {
            None if !is_tar(&start) => return Ok(Self::Archive(HashMap::new())),
            None if metadata.is_file() => Slice::of_path(path, metadata.len()),
            None => spool(input_from_start, path, scratch)?,
            Some("gzip") => {
                let counted =
                    progress::bar("unpacking", metadata.len()).wrap_read(input_from_start);
                spool(MultiGzDecoder::new(BufReader::with_capacity(CHUNK, counted)), path, scratch)?
            }
            Some(other) => {
                return Diagnostic::error(format!("{} is compressed with {other}", path.display()))
                    .hint(format!("unpack it first, or pass `--images <({other} -dc FILE)`"))
                    .into();
            }
        };
        if !is_tar(&archive.start(512)?) {
            return Ok(Self::Archive(HashMap::new()));
        }
        let entries = entries(&archive, archive.open()?);
        Ok(Self::Archive(entries.map_err(|error| damaged(&archive, error.to_string()))?))
    }

    pub fn get(&self, name: &str) -> Result<Option<Slice>> {
        let name = join_normalized("", name);
        match self {
            Self::Archive(entries) => Ok(entries.get(&name).cloned()),
            Self::Folder(root) => {
                let path = root.join(name);
                match path.metadata() {
                    Ok(found) => Ok(found.is_file().then(|| Slice::of_path(&path, found.len()))),
                    Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
                    Err(error) => Err(error).cannot("read", &path),
                }
            }
        }
    }
}

pub fn is_tar(start: &[u8]) -> bool {
    start.get(257..262) == Some(b"ustar")
}

fn spool(mut input: impl Read, path: &Path, scratch: &Path) -> Result<Slice> {
    let file = tempfile::tempfile_in(scratch).cannot("write in", scratch)?;
    let mut output = BufWriter::with_capacity(CHUNK, file);
    let size = io::copy(&mut input, &mut output).cannot("unpack", path)?;
    let file = output.into_inner().map_err(io::Error::from).cannot("unpack", path)?;
    Ok(Slice::of_file(path, file, size))
}

fn entries(archive: &Slice, reader: stream::StreamReader) -> io::Result<HashMap<String, Slice>> {
    let (mut files, mut links) = (HashMap::new(), Vec::new());
    for entry in tar::Archive::new(reader).entries_with_seek()? {
        let entry = entry?;
        let name = join_normalized("", &String::from_utf8_lossy(&entry.path_bytes()));
        let kind = entry.header().entry_type();
        if kind.is_file() {
            let part = archive.part(&name, entry.raw_file_position(), entry.size());
            let part =
                part.ok_or_else(|| io::Error::other(format!("it is cut short in {name}")))?;
            files.insert(name, part);
        } else if let Some(target) = entry.link_name_bytes() {
            let folder = name.rsplit_once('/').filter(|_| kind.is_symlink()).unwrap_or_default().0;
            links.push((name.clone(), join_normalized(folder, &String::from_utf8_lossy(&target))));
        }
    }
    if !archive.size.is_multiple_of(512) {
        return Err(io::Error::other("it is cut short"));
    }
    // `docker save` stores a repeated layer as a link to the first copy.
    for (name, target) in links {
        files.extend(files.get(&target).cloned().map(|file| (name, file)));
    }
    Ok(files)
}

/// Joins `path` to `folder` and normalizes the result. `..` cannot climb above the root.
fn join_normalized(folder: &str, path: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop(),
            name => parts.push(name),
        }
    }
    parts.join("/")
}
