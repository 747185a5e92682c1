//! An image as `bundle.json` describes it: all that an import needs, without reading a blob.

use serde::{Deserialize, Serialize};

use super::spec::{CONTAINERD_NAME, Descriptor, Document, REF_NAME};
use super::{Digest, ImageName, Platform};

pub const LAYOUT_FILE: &str = "oci-layout";
pub const LAYOUT: &[u8] = br#"{"imageLayoutVersion":"1.0.0"}"#;
pub const LAYOUT_INDEX: &str = "index.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Image {
    pub name: ImageName,
    /// Of the index or manifest that the name stands for, as are the next two.
    pub digest: Digest,
    pub media_type: String,
    pub manifest_size: u64,
    /// Of all its blobs.
    pub size: u64,
    pub platforms: Vec<Variant>,
}

/// An image's blobs for one platform.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variant {
    pub platform: Platform,
    /// Those that lead to the manifest, outermost first.
    pub indexes: Vec<Digest>,
    pub manifest: Digest,
    pub config: Digest,
    pub layers: Vec<Digest>,
}

impl Variant {
    pub fn documents(&self) -> impl Iterator<Item = &Digest> {
        self.indexes.iter().chain([&self.manifest])
    }

    pub fn blobs(&self) -> impl Iterator<Item = &Digest> {
        self.documents().chain([&self.config]).chain(&self.layers)
    }
}

/// The `index.json` of a layout of these images. containerd reads one name, and skopeo the other.
pub fn layout_index<'a>(images: impl IntoIterator<Item = &'a Image>) -> Vec<u8> {
    let entry = |image: &Image| {
        let names =
            [(CONTAINERD_NAME, image.name.for_runtime()), (REF_NAME, image.name.to_string())];
        Descriptor {
            annotations: Some(names.map(|(key, name)| (key.to_owned(), name)).into()),
            ..Descriptor::new(&image.media_type, &image.digest, image.manifest_size)
        }
    };
    Document::index(images.into_iter().map(entry).collect())
}
