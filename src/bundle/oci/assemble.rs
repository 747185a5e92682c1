//! Puts what was found of one image under one root, which every runtime can import.

use std::collections::{BTreeMap, BTreeSet};

use super::spec::{Descriptor, Document, INDEX};
use super::store::{Blob, FoundImage};
use super::{Digest, Image, ImageName, Platform, Variant};
use crate::diagnostic::{Diagnostic, Result};

/// The image keeps its index, and so its digest, where it can. Else one platform stands under its
/// own manifest, and several under a new index.
pub fn under_one_root(name: &ImageName, found: &mut [FoundImage]) -> Result<()> {
    if keeps_its_root(name, found)? {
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

/// `ctr` fails on an index that lists a manifest which it could run, but which is not there: one
/// for 386 beside that for amd64, or a second for amd64.
fn keeps_its_root(name: &ImageName, found: &[FoundImage]) -> Result<bool> {
    let at = |depth: usize| found.iter().filter_map(move |it| Some(&it.documents.get(depth)?.1));
    let (Some(root), 1) = (at(0).next(), at(0).map(|it| &it.digest).collect::<BTreeSet<_>>().len())
    else {
        return Ok(false);
    };
    let entries = root.parse::<Document>()?.manifests.unwrap_or_default();
    let left = entries.iter().filter(|entry| at(1).all(|carried| carried.digest != entry.digest));
    let left: Vec<_> = left.map(|entry| entry.platform.as_ref().map(Platform::from)).collect();
    let has_rival = |is_rival: fn(&Platform, &Platform) -> bool| {
        let rivals = |other: &Platform| found.iter().any(|it| is_rival(other, &it.platform));
        left.iter().any(|other| other.as_ref().is_none_or(rivals))
    };
    if name.digest.is_none() {
        // skopeo cannot copy an index of indexes.
        return Ok(at(2).next().is_none() && !has_rival(Platform::may_run_on));
    }
    // `bundle import` names its platform, so only an equal one is in the way.
    if has_rival(Platform::eq) {
        return Diagnostic::error(format!("{name} lists several manifests for one platform"))
            .hint("name the image by a tag, or by the digest of one of those manifests")
            .into();
    }
    Ok(true)
}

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
