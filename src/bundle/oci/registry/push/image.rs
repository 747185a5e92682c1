//! Compares one bundled image with the registry, and later stores its manifests and its tag.

use std::cmp::Reverse;
use std::collections::HashMap;

use indexmap::IndexMap;

use super::tag::{self, BundledImage};
use crate::bundle::oci::registry::repository::Repository;
use crate::bundle::oci::spec::Document;
use crate::bundle::oci::store::Blob;
use crate::bundle::oci::{Digest, Image, Platform};
use crate::diagnostic::{Diagnostic, Result};

/// What a push does to a tag.
#[derive(Clone, Copy, PartialEq)]
pub enum TagChange {
    Created,
    Moved,
    Unchanged,
}

pub struct ImagePush {
    /// The manifests and indexes that the registry lacks. Each comes before any index that lists it.
    documents: Vec<Blob>,
    pub tag: String,
    /// The document that the tag will point to.
    pub root: Blob,
    pub change: TagChange,
    /// For an image that is pinned by digest, the platforms that neither side has.
    pub missing_platforms: Vec<String>,
}

impl ImagePush {
    /// Reads from the registry, and changes nothing. `is_tag_shared` says whether another image of
    /// the bundle has the same repository and tag.
    pub fn plan(
        image: &Image,
        bundled: &HashMap<&Digest, &Blob>,
        is_tag_shared: bool,
        repository: Repository,
    ) -> Result<Self> {
        let blob = |digest: &Digest| -> Result<&Blob> {
            let missing =
                || Diagnostic::error(format!("the bundle lacks {digest}")).hint("build it again");
            Ok(*bundled.get(digest).ok_or_else(missing)?)
        };
        let mut by_depth =
            Vec::from_iter(image.platforms.iter().flat_map(|it| it.documents().enumerate()));
        by_depth.sort_by_key(|(depth, _)| Reverse(*depth));
        let documents = by_depth.into_iter().map(|(_, digest)| Ok((digest, blob(digest)?)));
        let mut documents = documents.collect::<Result<IndexMap<_, _>>>()?;
        let mut omitted = Vec::new();
        for document in documents.values() {
            let entries = document.parse::<Document>()?.manifests.into_iter().flatten();
            omitted.extend(entries.filter(|entry| !documents.contains_key(&entry.digest)));
        }

        let own_root = blob(&image.digest)?;
        let mut missing_platforms = Vec::new();
        let (tag, current, root) = match (&image.name.tag, &image.name.digest) {
            (Some(tag), None) => {
                let manifests =
                    image.platforms.iter().map(|it| Ok((&it.platform, blob(&it.manifest)?)));
                let (manifests, is_whole) = (manifests.collect::<Result<_>>()?, omitted.is_empty());
                let own = BundledImage { root: own_root, is_whole, manifests };
                let current = repository.manifest_if_present(tag)?;
                let root = tag::document_for(&own, current.as_ref(), repository)?;
                if !is_whole {
                    documents.retain(|digest, _| {
                        image.platforms.iter().any(|it| it.manifest == **digest)
                    });
                }
                (tag.clone(), current, root)
            }
            _ => {
                let (tag, current) = tag_of_pinned(image, is_tag_shared, repository)?;
                for entry in &omitted {
                    if !repository.has_manifest(&entry.digest)? {
                        missing_platforms.push(match entry.platform.as_ref().map(Platform::from) {
                            Some(platform) if !platform.is_attestation() => platform.to_string(),
                            _ => "an attestation".to_owned(),
                        });
                    }
                }
                (tag, current, own_root.clone())
            }
        };
        let change = match current {
            None => TagChange::Created,
            Some(current) if current.digest == root.digest => TagChange::Unchanged,
            Some(_) => TagChange::Moved,
        };
        let mut lacking = Vec::new();
        for document in documents.into_values() {
            // Storing the tag stores its document too.
            if document.digest != root.digest && !repository.has_manifest(&document.digest)? {
                lacking.push(document.clone());
            }
        }
        Ok(Self { documents: lacking, tag, root, change, missing_platforms })
    }

    pub fn store_documents(&self, repository: Repository) -> Result<()> {
        self.documents.iter().try_for_each(|it| repository.put_manifest(it.digest.as_str(), it))
    }

    pub fn store_tag(&self, repository: Repository) -> Result<()> {
        match self.change {
            // A registry with immutable tags would refuse even the same document.
            TagChange::Unchanged => Ok(()),
            _ => repository.put_manifest(&self.tag, &self.root),
        }
    }
}

/// Chooses a tag for an image that is pinned by digest, since registries clean up untagged images.
/// Runtimes ignore the tag of such a name, so it is never taken from another image. Also returns the
/// document that the tag now points to.
fn tag_of_pinned(
    image: &Image,
    is_tag_shared: bool,
    repository: Repository,
) -> Result<(String, Option<Blob>)> {
    if let Some(tag) = image.name.tag.as_ref().filter(|_| !is_tag_shared) {
        let current = repository.manifest_if_present(tag)?;
        if current.as_ref().is_none_or(|it| it.digest == image.digest) {
            return Ok((tag.clone(), current));
        }
    }
    // Not `sha256-HEX`, which is reserved for an image's signatures and other referrers.
    let tag = format!("digest-{}", image.digest.hex());
    let current = repository.manifest_if_present(&tag)?;
    Ok((tag, current))
}
