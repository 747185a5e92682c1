//! Decides what a tag in the registry should point to.
//!
//! A registry refuses an index that lists a manifest which it lacks, and a bundle usually has only
//! some of an index's platforms. The tag may also serve platforms that came from another bundle.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::bundle::oci::registry::repository::Repository;
use crate::bundle::oci::spec::{CONFIGS, Config, Descriptor, Document, INDEX, PlatformFields};
use crate::bundle::oci::store::{Blob, MAX_DOCUMENT_SIZE};
use crate::bundle::oci::{Digest, Platform};
use crate::diagnostic::Result;

/// An image as the bundle has it.
pub struct BundledImage<'a> {
    pub root: &'a Blob,
    /// Whether the bundle has every manifest that `root` lists.
    pub is_whole: bool,
    pub manifests: Vec<(&'a Platform, &'a Blob)>,
}

/// An entry of an index. `json` keeps the fields that kubekiln does not know.
struct IndexEntry {
    digest: Digest,
    platform: Option<Platform>,
    json: Value,
}

/// Returns the document for a tag that now points to `current`. It is the image's own root if that is
/// possible without taking a platform away from the tag.
pub fn document_for(
    image: &BundledImage,
    current: Option<&Blob>,
    repository: Repository,
) -> Result<Blob> {
    let served = match current {
        Some(current) if current.digest == image.root.digest => return Ok(current.clone()),
        Some(current) => served_by(current, repository)?,
        None => Vec::new(),
    };
    let is_other_platform = |entry: &&IndexEntry| {
        let is_bundled = |platform| image.manifests.iter().any(|(own, _)| *own == platform);
        entry.platform.as_ref().is_some_and(|it| !it.is_attestation() && !is_bundled(it))
    };
    let kept = Vec::from_iter(served.iter().filter(is_other_platform));
    if image.is_whole && kept.is_empty() {
        return Ok(image.root.clone());
    }
    let is_served = |manifest: &Blob| served.iter().any(|entry| entry.digest == manifest.digest);
    if let Some(current) = current
        && image.manifests.iter().all(|(_, manifest)| is_served(manifest))
    {
        return Ok(current.clone());
    }
    if let ([(_, only)], []) = (&image.manifests[..], &kept[..]) {
        return Ok((*only).clone());
    }
    let mut original = entries_of(image.root);
    let listed = BTreeSet::from_iter(original.iter().map(|entry| entry.digest.clone()));
    let mut own = Vec::new();
    for (platform, manifest) in &image.manifests {
        own.push(match original.iter().position(|entry| entry.digest == manifest.digest) {
            Some(position) => original.remove(position),
            None => entry_for(manifest, (*platform).clone())?,
        });
    }
    let entries = || own.iter().chain(kept.iter().copied());
    if listed == entries().map(|entry| entry.digest.clone()).collect() {
        return Ok(image.root.clone());
    }
    let manifests = Vec::from_iter(entries().map(|entry| &entry.json));
    let index = json!({"schemaVersion": 2, "mediaType": INDEX, "manifests": manifests});
    Ok(Blob::of_bytes("an index", index.to_string().into_bytes()))
}

/// The manifests that a tag's current document serves.
fn served_by(current: &Blob, repository: Repository) -> Result<Vec<IndexEntry>> {
    let config = current.parse::<Document>().ok().and_then(|document| document.config);
    let Some(config) = config.filter(|it| CONFIGS.contains(&it.media_type.as_str())) else {
        return Ok(entries_of(current));
    };
    // Only the configuration names a lone manifest's platform. Without it, the image serves nobody.
    if !repository.has_blob(&config.digest)? {
        return Ok(Vec::new());
    }
    let bytes =
        repository.retry(|| repository.blob(&config.digest, 0)?.1.read(MAX_DOCUMENT_SIZE))?;
    let config = serde_json::from_slice::<Config>(&bytes).ok();
    config.iter().map(|it| entry_for(current, Platform::from(&it.platform))).collect()
}

fn entry_for(manifest: &Blob, platform: Platform) -> Result<IndexEntry> {
    let (document, digest) = (manifest.parse::<Document>()?, manifest.digest.clone());
    let descriptor = Descriptor::new(document.media_type(), &digest, manifest.data.size);
    let json = json!(Descriptor { platform: Some((&platform).into()), ..descriptor });
    Ok(IndexEntry { digest, platform: Some(platform), json })
}

/// The entries of an index. Any other document has none.
fn entries_of(index: &Blob) -> Vec<IndexEntry> {
    let index = index.parse::<Value>().unwrap_or_default();
    let entry = |json: &Value| {
        let platform = PlatformFields::deserialize(&json["platform"]).ok();
        let digest = Digest::deserialize(&json["digest"]).ok()?;
        Some(IndexEntry {
            digest,
            platform: platform.as_ref().map(Platform::from),
            json: json.clone(),
        })
    };
    index["manifests"].as_array().into_iter().flatten().filter_map(entry).collect()
}
