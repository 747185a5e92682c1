//! Combines the platforms found for an image under one root index or manifest that every runtime
//! can import. `ImageCollector::finish` calls this before the image is described in `bundle.json`.

use std::collections::{BTreeMap, BTreeSet};

use super::spec::{Descriptor, Document, INDEX};
use super::store::{Blob, FoundImage};
use super::{Digest, Image, ImageName, Platform, Variant};
use crate::diagnostic::{Diagnostic, Result};

/// Gives all platforms of an image the same root document. The original root is kept if possible,
/// which preserves the image's digest. Otherwise a single platform uses its manifest as the root,
/// and several platforms get a new index.
pub fn unify_root(name: &ImageName, found: &mut [FoundImage]) -> Result<()> {
    if can_keep_root(name, found)? {
        return Ok(());
    }
    let entry = |found: &FoundImage| {
        let (media_type, manifest) = found.documents.last()?;
        let descriptor = Descriptor::new(media_type, &manifest.digest, manifest.data.size);
        Some(Descriptor { platform: Some((&found.platform).into()), ..descriptor })
    };
    let index = Document::index(found.iter().filter_map(entry).collect());
    let index = (found.len() > 1).then(|| (INDEX.to_owned(), Blob::of_bytes("an index", index)));
    for FoundImage { documents, .. } in found {
        *documents = index.clone().into_iter().chain(documents.pop()).collect();
    }
    Ok(())
}

/// Whether the image's original root can be kept.
///
/// `ctr` fails if an index lists a manifest that the host could run but that is not in the bundle.
/// For an amd64 image, that could be a 386 manifest or a second amd64 manifest.
fn can_keep_root(name: &ImageName, found: &[FoundImage]) -> Result<bool> {
    let at = |depth: usize| found.iter().filter_map(move |it| Some(&it.documents.get(depth)?.1));
    let (Some(root), 1) = (at(0).next(), at(0).map(|it| &it.digest).collect::<BTreeSet<_>>().len())
    else {
        return Ok(false);
    };
    let entries = root.parse::<Document>()?.manifests.unwrap_or_default();
    let omitted =
        entries.iter().filter(|entry| at(1).all(|carried| carried.digest != entry.digest));
    let omitted: Vec<_> =
        omitted.map(|entry| entry.platform.as_ref().map(Platform::from)).collect();
    let has_conflict = |conflicts: fn(&Platform, &Platform) -> bool| {
        let conflicts_with_found =
            |other: &Platform| found.iter().any(|it| conflicts(other, &it.platform));
        omitted.iter().any(|other| other.as_ref().is_none_or(conflicts_with_found))
    };
    if name.digest.is_none() {
        // skopeo cannot copy an index of indexes.
        return Ok(at(2).next().is_none() && !has_conflict(Platform::may_run_on));
    }
    // `bundle import` passes `--platform`, so only a manifest for the same platform conflicts.
    if has_conflict(Platform::eq) {
        return Diagnostic::error(format!("{name} lists several manifests for one platform"))
            .hint("name the image by a tag, or by the digest of one of those manifests")
            .into();
    }
    Ok(true)
}

/// Builds the image's entry in `bundle.json`. Call `unify_root` first.
pub fn describe(name: ImageName, found: &[FoundImage]) -> Option<Image> {
    let mut sizes = BTreeMap::<Digest, u64>::new();
    let mut digest = |blob: &Blob| {
        sizes.insert(blob.digest.clone(), blob.data.size);
        blob.digest.clone()
    };
    let variant = |found: &FoundImage| {
        let ((_, manifest), indexes) = found.documents.split_last()?;
        Some(Variant {
            platform: found.platform.clone(),
            indexes: indexes.iter().map(|(_, index)| digest(index)).collect(),
            manifest: digest(manifest),
            config: digest(&found.config),
            layers: found.layers.iter().map(&mut digest).collect(),
        })
    };
    let platforms = found.iter().map(variant).collect::<Option<_>>()?;
    let (media_type, root) = found.first()?.documents.first()?;
    Some(Image {
        name,
        digest: root.digest.clone(),
        media_type: media_type.clone(),
        manifest_size: root.data.size,
        size: sizes.into_values().fold(0, u64::saturating_add),
        platforms,
    })
}
