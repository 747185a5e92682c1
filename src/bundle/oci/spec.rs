//! The JSON types and media types of the OCI image specification that kubekiln reads and writes.
//! They also cover Docker's schema 2, which has the same structure with different media types.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::{Digest, Platform};

pub const INDEX: &str = "application/vnd.oci.image.index.v1+json";
pub const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
pub const CONFIG: &str = "application/vnd.oci.image.config.v1+json";
pub const LAYER: &str = "application/vnd.oci.image.layer.v1.tar";
pub const DOCUMENTS: [&str; 4] = [
    INDEX,
    MANIFEST,
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.docker.distribution.manifest.v2+json",
];
pub const CONFIGS: [&str; 2] = [CONFIG, "application/vnd.docker.container.image.v1+json"];

pub const CONTAINERD_NAME: &str = "io.containerd.image.name";
pub const REF_NAME: &str = "org.opencontainers.image.ref.name";

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Descriptor {
    pub media_type: String,
    pub digest: Digest,
    pub size: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub platform: Option<PlatformFields>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub annotations: Option<BTreeMap<String, String>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PlatformFields {
    architecture: String,
    os: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    variant: Option<String>,
}

/// An index or a manifest.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Document {
    pub schema_version: u32,
    pub media_type: Option<String>,
    #[serde(default, deserialize_with = "sha256_entries", skip_serializing_if = "Option::is_none")]
    pub manifests: Option<Vec<Descriptor>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config: Option<Descriptor>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub layers: Option<Vec<Descriptor>>,
}

#[derive(Deserialize)]
pub struct Config {
    #[serde(flatten)]
    pub platform: PlatformFields,
    #[serde(default)]
    pub rootfs: RootFs,
}

#[derive(Default, Deserialize)]
pub struct RootFs {
    /// The digests of the uncompressed layers.
    pub diff_ids: Option<Vec<Digest>>,
}

impl Descriptor {
    pub fn new(media_type: &str, digest: &Digest, size: u64) -> Self {
        let (media_type, digest) = (media_type.to_owned(), digest.clone());
        Self { media_type, digest, size, platform: None, annotations: None }
    }

    /// True for a layer that is downloaded from its vendor instead of from the registry.
    pub fn is_foreign(&self) -> bool {
        [".foreign.", ".nondistributable."].iter().any(|it| self.media_type.contains(it))
    }
}

impl Document {
    pub fn index(manifests: Vec<Descriptor>) -> Vec<u8> {
        Self { manifests: Some(manifests), ..Self::default() }.into_json(INDEX)
    }

    pub fn manifest(config: Descriptor, layers: Vec<Descriptor>) -> Vec<u8> {
        Self { config: Some(config), layers: Some(layers), ..Self::default() }.into_json(MANIFEST)
    }

    fn into_json(self, media_type: &str) -> Vec<u8> {
        let document = Self { schema_version: 2, media_type: Some(media_type.into()), ..self };
        serde_json::json!(document).to_string().into_bytes()
    }

    /// The document's media type. OCI makes the field optional, so a missing type is inferred.
    pub fn media_type(&self) -> &str {
        self.media_type.as_deref().unwrap_or(if self.config.is_some() { MANIFEST } else { INDEX })
    }
}

/// Deserializes an index's entries, skipping those whose digest is not SHA-256. Such entries may
/// belong to images that are not needed, so they must not cause an error.
fn sha256_entries<'a, D: Deserializer<'a>>(input: D) -> Result<Option<Vec<Descriptor>>, D::Error> {
    let is_sha256 =
        |entry: &Value| entry["digest"].as_str().is_none_or(|it| it.starts_with("sha256:"));
    let read = |entries: Vec<Value>| {
        entries.into_iter().filter(is_sha256).map(Descriptor::deserialize).collect()
    };
    Option::deserialize(input)?
        .map(read)
        .transpose()
        .map_err(serde::de::Error::custom::<serde_json::Error>)
}

impl From<&PlatformFields> for Platform {
    fn from(fields: &PlatformFields) -> Self {
        Self::new(&fields.os, &fields.architecture, fields.variant.as_deref())
    }
}

impl From<&Platform> for PlatformFields {
    fn from(platform: &Platform) -> Self {
        let Platform { os, architecture, variant } = platform.clone();
        Self { architecture, os, variant }
    }
}
