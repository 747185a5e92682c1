//! Pulls images from registries for `bundle build --pull`. Manifests and configurations are fetched
//! first, and layers are downloaded only after every image has been found.

mod cache;
mod client;
mod credentials;
mod failure;

use std::collections::HashMap;
use std::path::PathBuf;

use indexmap::IndexMap;
use indicatif::ProgressBar;

use super::spec::{CONFIGS, DOCUMENTS, Descriptor};
use super::store::{Blob, BlobStore};
use super::{Digest, ImageCollector, ImageName};
use crate::diagnostic::{Diagnostics, Result};
use crate::sys::stream::Slice;
use crate::sys::{parallel, progress};
use cache::Cache;
use client::RegistryClient;

const DOWNLOADS_AT_ONCE: usize = 4;

/// The options for connecting to registries and caching their blobs.
pub struct Access<'a> {
    /// Files of CA certificates to trust in addition to the system's.
    pub authorities: &'a [PathBuf],
    /// The registries to contact over plain HTTP.
    pub plain_http: &'a [String],
    pub cache: PathBuf,
}

pub struct Registries {
    client: RegistryClient,
    cache: Cache,
    /// The layers to download later, each with its size and an image to fetch it from.
    pending_layers: IndexMap<Digest, (ImageName, u64)>,
    /// The registries that could not be reached. Their other images fail at once with the same
    /// error, instead of waiting again.
    unreachable: HashMap<String, Diagnostics>,
}

impl Registries {
    /// Pulls the images that `gathering` still lacks. No layer is downloaded unless every image has
    /// been found.
    pub fn complete(gathering: &mut ImageCollector, access: &Access) -> Result<()> {
        let mut registries = Self {
            client: RegistryClient::new(access)?,
            cache: Cache::open(&access.cache)?,
            pending_layers: IndexMap::new(),
            unreachable: HashMap::new(),
        };
        gathering.add_remote(&mut registries);
        gathering.require_all(
            "fix the image name or the registry access, or supply the image with `--images`",
        )?;
        registries.download()
    }

    fn download(&self) -> Result<()> {
        let layers: Vec<_> = self.pending_layers.iter().collect();
        let total = layers.iter().map(|(_, (_, size))| *size).fold(0, u64::saturating_add);
        let bar = progress::bar("pulling", total);
        let fetch = |_: &(), (digest, (name, size)): &(&Digest, &(ImageName, u64))| {
            self.cache.fill(&self.client, name, digest, *size, &bar)
        };
        parallel::map(&mut [(); DOWNLOADS_AT_ONCE], &layers, fetch).into_iter().collect()
    }
}

impl BlobStore for Registries {
    fn roots(&mut self, name: &ImageName) -> Result<Vec<Blob>> {
        if let Some(failure) = self.unreachable.get(&name.registry) {
            return Err(failure.clone());
        }
        let manifest = self.client.log_in(name).and_then(|()| self.client.manifest(name));
        let manifest = manifest.map_err(|failure| {
            let diagnostics = failure.diagnostic;
            if failure.is_registry_wide {
                self.unreachable.insert(name.registry.clone(), diagnostics.clone());
            }
            diagnostics
        })?;
        Ok(vec![manifest])
    }

    fn data(&mut self, name: &ImageName, descriptor: &Descriptor) -> Result<Option<Slice>> {
        let Descriptor { media_type, digest, size, .. } = descriptor;
        if DOCUMENTS.contains(&media_type.as_str()) {
            let name = ImageName { tag: None, digest: Some(digest.clone()), ..name.clone() };
            return Ok(Some(self.client.manifest(&name).map_err(|it| it.diagnostic)?.data));
        }
        if CONFIGS.contains(&media_type.as_str()) {
            self.cache.fill(&self.client, name, digest, *size, &ProgressBar::hidden())?;
        } else {
            self.pending_layers.entry(digest.clone()).or_insert_with(|| (name.clone(), *size));
        }
        Ok(Some(Slice::of_path(&self.cache.path(digest), *size)))
    }
}
