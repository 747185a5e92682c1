//! The description of an image in `bundle.json`. It has everything that an import needs to know, so
//! the import does not have to parse any blob.

use serde::{Deserialize, Serialize};

use super::spec::{CONTAINERD_NAME, Descriptor, Document, REF_NAME};
use super::{Digest, ImageName, Platform};

pub const LAYOUT_FILE: &str = "oci-layout";
pub const LAYOUT: &[u8] = br#"{"imageLayoutVersion":"1.0.0"}"#;
pub const LAYOUT_INDEX: &str = "index.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Image {
    pub name: ImageName,
    /// The digest of the root document, which is the index or manifest that the name resolves to.
    /// `media_type` and `manifest_size` describe the same document.
    pub digest: Digest,
    pub media_type: String,
    pub manifest_size: u64,
    /// The total size of the image's blobs.
    pub size: u64,
    pub platforms: Vec<Variant>,
}

/// An image's blobs for one platform.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variant {
    pub platform: Platform,
    /// The indexes that lead to the manifest, outermost first.
    pub indexes: Vec<Digest>,
    pub manifest: Digest,
    pub config: Digest,
    pub layers: Vec<Digest>,
}

impl Variant {
    /// The digests of the indexes and the manifest, outermost first.
    pub fn documents(&self) -> impl Iterator<Item = &Digest> {
        self.indexes.iter().chain([&self.manifest])
    }

    pub fn blobs(&self) -> impl Iterator<Item = &Digest> {
        self.documents().chain([&self.config]).chain(&self.layers)
    }
}

/// Builds the `index.json` of an OCI layout with these images. Each name is written in two
/// annotations, because containerd reads one and skopeo reads the other.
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
