//! Resolves an image name to its manifests, configuration and layers. The same search runs on local
//! sources and on registries, through the [`BlobStore`] trait.

use std::collections::BTreeSet;

use serde::de::DeserializeOwned;

use super::spec::{CONFIGS, Config, DOCUMENTS, Descriptor, Document};
use super::{Digest, ImageName, Platform, PlatformChoice};
use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::sys::fs;
use crate::sys::stream::Slice;

/// Registries are not required to accept a larger manifest. The same limit is applied to image
/// configurations.
pub const MAX_DOCUMENT_SIZE: u64 = 4 << 20;
/// The limit on documents read for one image, which bounds the work on nested indexes.
const MAX_DOCUMENTS: usize = 256;

/// Data with its expected digest. A layer's digest is not checked until the layer is packed.
#[derive(Clone)]
pub struct Blob {
    pub digest: Digest,
    pub data: Slice,
}

/// A source of images: a local layout or archive, or the registries.
pub trait BlobStore {
    /// Returns the indexes or manifests that `name` resolves to in this store.
    fn roots(&mut self, name: &ImageName) -> Result<Vec<Blob>>;
    /// Returns the blob that `descriptor` refers to, or `None` if the store does not have it.
    fn data(&mut self, name: &ImageName, descriptor: &Descriptor) -> Result<Option<Slice>>;
}

/// An image for one platform, with all of its blobs present in the store.
#[derive(Clone)]
pub struct FoundImage {
    pub platform: Platform,
    /// The indexes that lead to the manifest, followed by the manifest. Each has its media type.
    pub documents: Vec<(String, Blob)>,
    pub config: Blob,
    pub layers: Vec<Blob>,
}

/// The result of looking up one image in one store.
#[derive(Default)]
pub struct ImageLookup {
    pub found: Vec<FoundImage>,
    /// Platforms that the store has the image for, but that were not requested.
    pub other_platforms: BTreeSet<Platform>,
    /// The reasons that candidates in the store could not be used.
    pub problems: BTreeSet<String>,
    /// Whether the store lacks a blob of a requested platform.
    pub lacks_blobs: bool,
}

pub fn look_up(
    store: &mut dyn BlobStore,
    name: &ImageName,
    platforms: &PlatformChoice,
) -> Result<ImageLookup> {
    let roots = store.roots(name)?;
    let mut search =
        ImageSearch { store, name, platforms, lookup: ImageLookup::default(), documents_read: 0 };
    roots.into_iter().try_for_each(|root| search.visit(root, None, Vec::new()))?;
    Ok(search.lookup)
}

struct ImageSearch<'a> {
    store: &'a mut dyn BlobStore,
    name: &'a ImageName,
    platforms: &'a PlatformChoice,
    lookup: ImageLookup,
    documents_read: usize,
}

impl ImageSearch<'_> {
    /// Searches one index or manifest. `listed` is the platform that the parent index gives for
    /// `blob`. It overrides the platform in the image's configuration, as it does in runtimes.
    fn visit(
        &mut self,
        blob: Blob,
        listed: Option<Platform>,
        mut documents: Vec<(String, Blob)>,
    ) -> Result<()> {
        self.documents_read += 1;
        if self.documents_read > MAX_DOCUMENTS {
            return Err(damaged(
                &blob.data,
                format!("its image has more than {MAX_DOCUMENTS} manifests"),
            ));
        }
        let document: Document = blob.parse()?;
        let is_known = document.schema_version == 2 && DOCUMENTS.contains(&document.media_type());
        documents.push((document.media_type().to_owned(), blob));
        // A manifest that no node runs, such as an attestation, may have any kind of configuration.
        let is_extra = listed.as_ref().is_some_and(|it| !it.is_linux());
        match (is_known, document.manifests, document.config) {
            (true, Some(children), None) => {
                for child in children.iter().filter(|child| DOCUMENTS.contains(&&*child.media_type))
                {
                    let listed = child.platform.as_ref().map(Platform::from);
                    if listed.as_ref().is_none_or(|listed| self.still_needs(listed))
                        && let Some(blob) = self.blob(child)?
                    {
                        self.visit(blob, listed, documents.clone())?;
                    }
                }
            }
            (true, None, Some(config)) if CONFIGS.contains(&&*config.media_type) || is_extra => {
                let Some(config) = self.blob(&config)? else { return Ok(()) };
                let platform = match listed {
                    Some(listed) if is_extra => listed,
                    _ => listed.unwrap_or(Platform::from(&config.parse::<Config>()?.platform)),
                };
                if self.still_needs(&platform) {
                    // Registries do not hold the base layers of older Windows images.
                    let layers = document.layers.iter().flatten();
                    let layers = layers.filter(|it| platform.is_linux() || !it.is_foreign());
                    if let Some(layers) = layers.map(|it| self.blob(it)).collect::<Result<_>>()? {
                        self.lookup.found.push(FoundImage { platform, documents, config, layers });
                    }
                }
            }
            _ => {
                _ = self
                    .lookup
                    .problems
                    .insert("it is not a container image in OCI or Docker schema 2 format".into())
            }
        }
        Ok(())
    }

    /// Whether `platform` was requested and has not been found yet. If two manifests match a
    /// platform, the OCI specification says to use the first. That does not hold for attestations and
    /// for the releases of Windows, which share a platform. Also records unrequested platforms.
    fn still_needs(&mut self, platform: &Platform) -> bool {
        let is_valid = || Platform::try_from(platform.to_string()).is_ok();
        let is_asked_for =
            self.platforms.named.contains(platform) || (self.platforms.all && is_valid());
        if !is_asked_for && !platform.is_attestation() {
            self.lookup.other_platforms.insert(platform.clone());
        }
        let is_found = self.lookup.found.iter().any(|found| found.platform == *platform);
        is_asked_for && !(is_found && platform.is_linux())
    }

    fn blob(&mut self, descriptor: &Descriptor) -> Result<Option<Blob>> {
        let Descriptor { digest, size, .. } = descriptor;
        let Some(data) = self.store.data(self.name, descriptor)? else {
            self.lookup.problems.insert(format!("the blob {digest} is missing"));
            self.lookup.lacks_blobs = true;
            return Ok(None);
        };
        if data.size != *size {
            return Err(damaged(&data, format!("it has {} bytes instead of {size}", data.size)));
        }
        Ok(Some(Blob { digest: digest.clone(), data }))
    }
}

impl Blob {
    pub fn of_bytes(name: &str, bytes: Vec<u8>) -> Self {
        Self { digest: Digest::of(&bytes), data: Slice::of_bytes(name, bytes) }
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        let bytes = read_document(&self.data)?;
        if fs::sha256(&bytes) != self.digest.hex() {
            return Err(damaged(
                &self.data,
                format!("it does not have the digest {}", self.digest),
            ));
        }
        parse_json(&self.data, &bytes)
    }
}

pub fn read_document(data: &Slice) -> Result<Vec<u8>> {
    if data.size > MAX_DOCUMENT_SIZE {
        return Err(damaged(data, format!("it is larger than {} MiB", MAX_DOCUMENT_SIZE >> 20)));
    }
    data.start(data.size)
}

pub fn parse_json<T: DeserializeOwned>(data: &Slice, bytes: &[u8]) -> Result<T> {
    // Truncate the error, which may quote a value of any length.
    serde_json::from_slice(bytes)
        .map_err(|error| damaged(data, format!("{:.200}", error.to_string())))
}

pub fn damaged(data: &Slice, cause: String) -> Diagnostics {
    Diagnostic::error(format!("{} is damaged: {cause}", data.name.display()))
        .hint("save or copy the image again")
        .into()
}
