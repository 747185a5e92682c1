//! Streams some of a bundle's images as an archive, whose lists of names come last.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};

use super::Needed;
use crate::bundle::oci::{self, Digest};
use crate::bundle::{Bundle, Sink, TarWriter};
use crate::diagnostic::Result;
use crate::sys::fs::{self, IoContext};

struct Transfer<W> {
    tar: TarWriter<W>,
    wanted: HashSet<String>,
    /// New each time. containerd finds a blob by its hash, but resumes a broken one by its path,
    /// and would go on from the wrong bytes that a damaged bundle has left.
    folder: String,
}

/// The archive is both of OCI's form and of Docker's.
pub fn send(bundle: Bundle, images: &[&Needed], output: impl Write) -> Result<()> {
    let mut transfer = Transfer {
        tar: TarWriter::new(output),
        wanted: Needed::paths(images),
        folder: format!("{:x}/", RandomState::new().hash_one(std::process::id())),
    };
    bundle.read_all("importing", &mut transfer)?;
    transfer.finish(images).cannot("write", Path::new(oci::LAYOUT_INDEX))
}

impl<W: Write> Transfer<W> {
    fn finish(mut self, images: &[&Needed]) -> io::Result<()> {
        let path = |digest: &Digest| format!("{}{}", self.folder, digest.path());
        let saved = |Needed { name, image, variant }: &Needed| {
            let tags = Vec::from_iter(image.name.digest.is_none().then_some(name));
            let layers: Vec<_> = variant.layers.iter().map(path).collect();
            json!({"Config": path(&variant.config), "RepoTags": tags, "Layers": layers})
        };
        let saved = images.iter().copied().map(saved).collect::<Value>().to_string();
        let index = oci::layout_index(images.iter().map(|needed| &needed.image));
        for (path, bytes) in [
            (oci::LAYOUT_FILE, oci::LAYOUT),
            (oci::DOCKER_LIST, saved.as_bytes()),
            (oci::LAYOUT_INDEX, &index),
        ] {
            self.tar.start(path, bytes.len() as u64, fs::PUBLIC)?.write_all(bytes)?;
        }
        self.tar.finish().map(drop)
    }
}

impl<W: Write> Sink for Transfer<W> {
    fn create(&mut self, path: &str, size: u64) -> Result<Box<dyn Write + '_>> {
        if !self.wanted.contains(path) {
            return Ok(Box::new(io::sink()));
        }
        let entry = self.tar.start(&format!("{}{path}", self.folder), size, fs::PUBLIC);
        Ok(Box::new(entry.cannot("write", Path::new(path))?))
    }
}
