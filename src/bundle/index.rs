//! `bundle.json`, which describes a bundle and vouches for each of its files.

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

#[derive(Debug, Serialize, Deserialize)]
pub struct Index {
    pub format: u32,
    pub catalog_format: u32,
    pub kind: BundleKind,
    pub kubernetes_version: Option<String>,
    pub distro: String,
    /// The addons in `rendered/`.
    pub addons: Vec<String>,
    /// The addons that are on wherever the bundle is used.
    pub turns_on: Vec<String>,
    /// The addons that `--addon` named although another addon of the bundle requires them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also_built_for: Vec<String>,
    /// Whether an addon's `addon.yaml` files merge. Without it, only the topmost one counts.
    #[serde(default)]
    pub merges_addon_yaml: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub addons_left_out: Vec<AddonLeftOut>,
    pub images: Vec<Image>,
    pub left_out: Vec<LeftOut>,
    /// In the order of the archive.
    pub files: Vec<FileEntry>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BundleKind {
    /// Takes the place of the built-in catalog.
    Whole,
    /// Lies on top of a catalog.
    Addon,
}

/// An addon that is not in `catalog/`, or only in part.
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

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct FileEntry {
    pub path: String,
    pub size: u64,
    pub sha256: String,
}

pub enum Unreadable {
    /// Which format, and its number.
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
        index.flaw().map_or(Ok(index), |flaw| Err(Unreadable::Damaged(flaw)))
    }

    /// What no build would have written.
    fn flaw(&self) -> Option<String> {
        let mut seen = BTreeSet::from([INDEX, SIGNATURE, CHECKSUMS]);
        for FileEntry { path, sha256, .. } in &self.files {
            if !fs::is_plain_relative(path) || !seen.insert(path) {
                return Some(format!("it lists {} twice, or outside its folder", quoted(path)));
            }
            if path.strip_prefix(Digest::FOLDER).is_some_and(|name| name != sha256) {
                return Some(format!("it lists {} with another SHA-256", quoted(path)));
            }
        }
        let is_whole = |image: &&Image| {
            let is_pinned_well = image.name.digest.as_ref().is_none_or(|own| *own == image.digest);
            is_pinned_well
                && image.platforms.iter().all(|variant| {
                    variant.documents().next() == Some(&image.digest)
                        && variant.blobs().all(|blob| seen.contains(&*blob.path()))
                })
        };
        let broken = self.images.iter().find(|image| !is_whole(image))?;
        Some(format!("it does not list all of the image {}", broken.name))
    }

    /// Of all its files, unpacked.
    pub fn size(&self) -> u64 {
        self.files.iter().map(|file| file.size).fold(0, u64::saturating_add)
    }

    /// Each as `ARCH/NAME`.
    pub fn programs(&self) -> impl Iterator<Item = (&str, &FileEntry)> {
        self.files.iter().filter_map(|file| Some((file.path.strip_prefix(PROGRAMS)?, file)))
    }

    pub fn mode_of(path: &str) -> u32 {
        if path.starts_with(PROGRAMS) { fs::EXECUTABLE } else { fs::PUBLIC }
    }

    pub fn to_json(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }

    /// The text of `SHA256SUMS`.
    pub fn checksums(&self) -> String {
        self.files.iter().map(|file| format!("{}  {}\n", file.sha256, file.path)).collect()
    }
}
