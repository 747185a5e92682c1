//! Streams selected images from a bundle as a tar archive, for `ctr import` and `docker load`. The
//! files that name the images come last, so a damaged bundle never changes a name.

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
    /// A random prefix for the blobs' paths. containerd finds a blob by its hash, but resumes an
    /// interrupted import by path. With a fixed path, it would continue from the bad bytes that a
    /// damaged bundle left behind.
    folder: String,
}

/// Writes an archive that is valid both as an OCI layout and as a `docker save` archive.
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
