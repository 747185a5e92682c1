//! The schema of `bundle.json`, which describes a bundle and lists the SHA-256 of each file. The
//! signature covers only `bundle.json`, so readers check every other entry against it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::bundle::oci::{Digest, Image};
use crate::catalog::CATALOG_FORMAT;
use crate::diagnostic::quoted;
use crate::sys::fs;

pub const FORMAT: u32 = 1;
pub const INDEX: &str = "bundle.json";
pub const SIGNATURE: &str = "bundle.json.sig";
pub const CHECKSUMS: &str = "SHA256SUMS";
pub const CATALOG: &str = "catalog/";
pub const RENDERED: &str = "rendered/";
pub const PROGRAMS: &str = "bin/";

/// The contents of `bundle.json`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Index {
    pub format: u32,
    pub catalog_format: u32,
    pub kind: BundleKind,
    pub kubernetes_version: Option<String>,
    pub distro: String,
    /// The addons in `rendered/`.
    pub addons: Vec<String>,
    /// The addons that are turned on wherever the bundle is used.
    pub turns_on: Vec<String>,
    /// The addons that were named with `--addon` and are also required by another bundled addon.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also_built_for: Vec<String>,
    /// Whether an addon's `addon.yaml` files are merged across layers. If false, only the topmost
    /// file counts.
    #[serde(default)]
    pub merges_addon_yaml: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub addons_left_out: Vec<AddonLeftOut>,
    pub images: Vec<Image>,
    pub left_out: Vec<LeftOut>,
    /// The entries after `SHA256SUMS`, in archive order.
    pub files: Vec<FileEntry>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BundleKind {
    /// Replaces the built-in catalog.
    Whole,
    /// Adds addons as a layer on top of another catalog.
    Addon,
}

/// An addon whose files are partly or entirely missing from `catalog/`.
#[derive(Debug, Serialize, Deserialize)]
pub struct AddonLeftOut {
    pub addon: String,
    pub reason: String,
}

/// A template that is not in `rendered/`.
#[derive(Debug, Serialize, Deserialize)]
pub struct LeftOut {
    pub template: String,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileEntry {
    pub path: String,
    pub size: u64,
    pub sha256: String,
}

impl FileEntry {
    /// What two files have in common if their bytes are the same.
    pub fn contents(&self) -> (&str, u64) {
        (&self.sha256, self.size)
    }
}

/// The reason that a `bundle.json` cannot be used.
pub enum Unreadable {
    /// The name of the unsupported format ("bundle" or "catalog"), and its version.
    TooNew(&'static str, u64),
    Damaged(String),
}

impl Index {
    pub fn parse(bytes: &[u8]) -> Result<Self, Unreadable> {
        let damaged = |error| Unreadable::Damaged(format!("its {INDEX} is not valid: {error}"));
        let json: serde_json::Value = serde_json::from_slice(bytes).map_err(damaged)?;
        for (field, name, newest) in
            [("format", "bundle", FORMAT), ("catalog_format", "catalog", CATALOG_FORMAT)]
        {
            if let Some(format) = json[field].as_u64().filter(|format| *format > newest.into()) {
                return Err(Unreadable::TooNew(name, format));
            }
        }
        let index: Self = serde_json::from_value(json).map_err(damaged)?;
        index.inconsistency().map_or(Ok(index), |cause| Err(Unreadable::Damaged(cause)))
    }

    /// Describes the first inconsistency in the index. `bundle build` never writes such an index.
    fn inconsistency(&self) -> Option<String> {
        let mut seen = BTreeSet::from([INDEX, SIGNATURE, CHECKSUMS]);
        for FileEntry { path, sha256, .. } in &self.files {
            if !fs::is_plain_relative(path) || !seen.insert(path) {
                return Some(format!("it lists {} twice, or outside its folder", quoted(path)));
            }
            if path.strip_prefix(Digest::FOLDER).is_some_and(|name| name != sha256) {
                return Some(format!("the blob {} is not named after its SHA-256", quoted(path)));
            }
        }
        let is_complete = |image: &&Image| {
            let matches_pinned_digest =
                image.name.digest.as_ref().is_none_or(|own| *own == image.digest);
            matches_pinned_digest
                && image.platforms.iter().all(|variant| {
                    variant.documents().next() == Some(&image.digest)
                        && variant.blobs().all(|blob| seen.contains(&*blob.path()))
                })
        };
        let broken = self.images.iter().find(|image| !is_complete(image))?;
        Some(format!("it does not list all of the image {}", broken.name))
    }

    /// The total unpacked size of the bundle's files.
    pub fn size(&self) -> u64 {
        self.files.iter().map(|file| file.size).fold(0, u64::saturating_add)
    }

    /// The bundled programs, each with its name in the form `ARCH/NAME`.
    pub fn programs(&self) -> impl Iterator<Item = (&str, &FileEntry)> {
        self.files.iter().filter_map(|file| Some((file.path.strip_prefix(PROGRAMS)?, file)))
    }

    pub fn mode_of(path: &str) -> u32 {
        if path.starts_with(PROGRAMS) { fs::EXECUTABLE } else { fs::PUBLIC }
    }

    pub fn to_json(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }

    /// The entry that `SHA256SUMS` would have, if the index listed it.
    pub fn checksums_entry(&self) -> FileEntry {
        let text = self.checksums();
        let (size, sha256) = (text.len() as u64, fs::sha256(text.as_bytes()));
        FileEntry { path: CHECKSUMS.into(), size, sha256 }
    }

    /// The text of `SHA256SUMS`.
    pub fn checksums(&self) -> String {
        self.files.iter().map(|file| format!("{}  {}\n", file.sha256, file.path)).collect()
    }
}
