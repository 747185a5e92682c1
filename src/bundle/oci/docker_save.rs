//! Reads the `manifest.json` that `docker save` writes, with or without an OCI layout. Local
//! sources use this module to convert such images to OCI manifests.

use serde::Deserialize;

use super::files::ImageFiles;
use super::spec::{CONFIG, Config, Descriptor, Document, LAYER};
use super::store::{Blob, damaged, parse_json, read_document};
use super::{Digest, ImageName};
use crate::diagnostic::{Result, quoted};
use crate::sys::stream::{self, Slice};

pub const LIST: &str = "manifest.json";

/// One image in `manifest.json`.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct DockerSaveEntry {
    config: String,
    repo_tags: Option<Vec<String>>,
    layers: Option<Vec<String>>,
}

impl DockerSaveEntry {
    pub fn names(&self) -> impl Iterator<Item = ImageName> {
        self.repo_tags.iter().flatten().filter_map(|tag| ImageName::parse(tag))
    }

    /// Returns an OCI manifest for the image, and the blobs that the manifest lists. The
    /// configuration is unchanged, so the image keeps its ID.
    pub fn convert(&self, files: &ImageFiles, list: &Slice) -> Result<(Blob, Vec<Blob>)> {
        let file = |name: &str| {
            let missing = || damaged(list, format!("it lists {}, which is missing", quoted(name)));
            files.get(name)?.ok_or_else(missing)
        };
        let data = file(&self.config)?;
        let bytes = read_document(&data)?;
        let ids = parse_json::<Config>(&data, &bytes)?.rootfs.diff_ids.unwrap_or_default();
        let paths = self.layers.as_deref().unwrap_or_default();
        if ids.len() != paths.len() {
            return Err(damaged(&data, format!("its number of layers does not match {LIST}")));
        }
        let digest = named_digest(&self.config).unwrap_or_else(|| Digest::of(&bytes));
        let config = Descriptor::new(CONFIG, &digest, data.size);
        let (mut blobs, mut layers) = (vec![Blob { digest, data }], Vec::new());
        for (path, id) in paths.iter().zip(ids) {
            let data = file(path)?;
            let (media_type, digest) = match stream::compression(&data.start(8)?) {
                None => (LAYER.to_owned(), id),
                Some(compression) => {
                    let hashed = || data.sha256().map(|hash| Digest::of_hash(&hash));
                    (format!("{LAYER}+{compression}"), named_digest(path).map_or_else(hashed, Ok)?)
                }
            };
            layers.push(Descriptor::new(&media_type, &digest, data.size));
            blobs.push(Blob { digest, data });
        }
        Ok((Blob::of_bytes(LIST, Document::manifest(config, layers)), blobs))
    }
}

/// Extracts a digest from a file name. Most tools name configurations and compressed layers after
/// their digests.
fn named_digest(path: &str) -> Option<Digest> {
    let hex = path.rsplit(['/', ':']).next()?.split('.').next()?;
    format!("sha256:{hex}").try_into().ok()
}
