//! Follows an image from its name to its layers, in any place that holds blobs.

use std::collections::BTreeSet;

use serde::de::DeserializeOwned;

use super::spec::{CONFIGS, Config, DOCUMENTS, Descriptor, Document};
use super::{Digest, ImageName, Platform};
use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::sys::fs;
use crate::sys::stream::Slice;

/// Registries need not take a larger manifest. Configurations are held to it too.
const MAX_DOCUMENT_SIZE: u64 = 4 << 20;
/// Bounds the work on indexes that list indexes.
const MAX_DOCUMENTS: usize = 256;

/// Data with the digest that it should have. A layer's is checked only as it is packed.
#[derive(Clone)]
pub struct Blob {
    pub digest: Digest,
    pub data: Slice,
}

pub trait BlobStore {
    /// The indexes or manifests that the name stands for here.
    fn roots(&mut self, name: &ImageName) -> Result<Vec<Blob>>;
    fn data(&mut self, name: &ImageName, descriptor: &Descriptor) -> Result<Option<Slice>>;
}

/// An image for one platform, all of which a store has.
#[derive(Clone)]
pub struct FoundImage {
    pub platform: Platform,
    /// The indexes that lead to the manifest, and then that; each with its media type.
    pub documents: Vec<(String, Blob)>,
    pub config: Blob,
    pub layers: Vec<Blob>,
}

/// What a store has of an image.
#[derive(Default)]
pub struct Offer {
    pub found: Vec<FoundImage>,
    /// The platforms that it has, and that nobody asked for.
    pub others: BTreeSet<Platform>,
    /// Why what it seems to have cannot be used.
    pub flaws: BTreeSet<String>,
}

pub fn look_up(
    store: &mut dyn BlobStore,
    name: &ImageName,
    platforms: &[Platform],
) -> Result<Offer> {
    let roots = store.roots(name)?;
    let mut search =
        ImageSearch { store, name, platforms, offer: Offer::default(), documents_read: 0 };
    roots.into_iter().try_for_each(|root| search.visit(root, None, Vec::new()))?;
    Ok(search.offer)
}

struct ImageSearch<'a> {
    store: &'a mut dyn BlobStore,
    name: &'a ImageName,
    platforms: &'a [Platform],
    offer: Offer,
    documents_read: usize,
}

impl ImageSearch<'_> {
    /// `listed` is the platform that an index gives for it, which runtimes go by.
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
                format!("it is one of over {MAX_DOCUMENTS} manifests"),
            ));
        }
        let document: Document = blob.parse()?;
        let is_known = document.schema_version == 2 && DOCUMENTS.contains(&document.media_type());
        documents.push((document.media_type().to_owned(), blob));
        match (is_known, document.manifests, document.config) {
            (true, Some(children), None) => {
                for child in children.iter().filter(|child| DOCUMENTS.contains(&&*child.media_type))
                {
                    let listed = child.platform.as_ref().map(Platform::from);
                    if listed.as_ref().is_none_or(|listed| self.wants(listed))
                        && let Some(blob) = self.blob(child)?
                    {
                        self.visit(blob, listed, documents.clone())?;
                    }
                }
            }
            (true, None, Some(config)) if CONFIGS.contains(&&*config.media_type) => {
                let Some(config) = self.blob(&config)? else { return Ok(()) };
                let own = Platform::from(&config.parse::<Config>()?.platform);
                let platform = listed.unwrap_or(own);
                if self.wants(&platform) {
                    let layers = document.layers.iter().flatten().map(|layer| self.blob(layer));
                    if let Some(layers) = layers.collect::<Result<_>>()? {
                        self.offer.found.push(FoundImage { platform, documents, config, layers });
                    }
                }
            }
            _ => {
                _ = self.offer.flaws.insert(
                    "it is not a container image of OCI's format or Docker's schema 2".into(),
                )
            }
        }
        Ok(())
    }

    /// Of two manifests for one platform, the specification has the first taken.
    fn wants(&mut self, platform: &Platform) -> bool {
        let is_asked_for = self.platforms.contains(platform);
        if !is_asked_for && platform.os != "unknown" {
            self.offer.others.insert(platform.clone());
        }
        is_asked_for && self.offer.found.iter().all(|found| found.platform != *platform)
    }

    fn blob(&mut self, descriptor: &Descriptor) -> Result<Option<Blob>> {
        let Descriptor { digest, size, .. } = descriptor;
        let Some(data) = self.store.data(self.name, descriptor)? else {
            self.offer.flaws.insert(format!("the blob {digest} is missing"));
            return Ok(None);
        };
        if data.size != *size {
            return Err(damaged(&data, format!("it has {} bytes, and not {size}", data.size)));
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
    // The message may quote a value of any length.
    serde_json::from_slice(bytes)
        .map_err(|error| damaged(data, format!("{:.200}", error.to_string())))
}

pub fn damaged(data: &Slice, cause: String) -> Diagnostics {
    Diagnostic::error(format!("{} is damaged: {cause}", data.name.display()))
        .hint("save or copy the image again")
        .into()
}
