//! Pulls images for `bundle build --pull`. Manifests and configurations are fetched first, and layers
//! are downloaded only after every image has been found.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use indicatif::ProgressBar;

use super::cache::Cache;
use super::repository::Repository;
use super::session::RegistrySession;
use super::{Access, REQUESTS_AT_ONCE, TRANSFERS_AT_ONCE, locked, workers};
use crate::bundle::oci::spec::{CONFIGS, DOCUMENTS, Descriptor};
use crate::bundle::oci::store::{Blob, BlobStore, look_up};
use crate::bundle::oci::{Digest, ImageCollector, ImageName};
use crate::diagnostic::Result;
use crate::sys::progress;
use crate::sys::stream::Slice;

const IDLE_LIMIT: Duration = Duration::from_secs(60);

/// Pulls the images that `gathering` still lacks, into the folder `cache`.
pub fn pull_missing(gathering: &mut ImageCollector, access: &Access, cache: &Path) -> Result<()> {
    let registries = Registries {
        session: RegistrySession::new(access, IDLE_LIMIT)?,
        cache: Cache::open(cache)?,
        pending_layers: Mutex::default(),
    };
    gathering.add_remote(REQUESTS_AT_ONCE, |name, wanted| look_up(&mut &registries, name, wanted));
    gathering.require_all(
        "fix the image name or the registry access, or supply the image with `--images`",
    )?;
    registries.download()
}

struct Registries {
    session: RegistrySession,
    cache: Cache,
    /// The layers to download later, each with its size and an image to fetch it from.
    pending_layers: Mutex<BTreeMap<Digest, (ImageName, u64)>>,
}

impl Registries {
    fn repository<'a>(&'a self, name: &'a ImageName) -> Repository<'a> {
        let ImageName { registry, path, .. } = name;
        Repository { session: &self.session, registry, path, is_for_pushing: false }
    }

    fn download(&self) -> Result<()> {
        let mut layers = Vec::from_iter(std::mem::take(&mut *locked(&self.pending_layers)));
        // Start with the largest, so that no long download runs alone at the end.
        layers.sort_by_key(|(_, (_, size))| Reverse(*size));
        let total = layers.iter().map(|(_, (_, size))| *size).fold(0, u64::saturating_add);
        let bar = progress::bar("pulling", total);
        workers::try_map(TRANSFERS_AT_ONCE, &layers, |(digest, (name, size))| {
            let place = || [format!("while fetching the blob {digest} of {name}")];
            let filled = self.cache.fill(self.repository(name), digest, *size, &bar);
            filled.map_err(|failure| failure.map(|found| found.notes(place())))
        })
        .map(drop)
    }
}

impl BlobStore for &Registries {
    fn roots(&mut self, name: &ImageName) -> Result<Vec<Blob>> {
        Ok(vec![self.repository(name).manifest(name.reference())?])
    }

    fn data(&mut self, name: &ImageName, descriptor: &Descriptor) -> Result<Option<Slice>> {
        let Descriptor { media_type, digest, size, .. } = descriptor;
        if DOCUMENTS.contains(&media_type.as_str()) {
            return Ok(Some(self.repository(name).manifest(digest.as_str())?.data));
        }
        if CONFIGS.contains(&media_type.as_str()) {
            self.cache.fill(self.repository(name), digest, *size, &ProgressBar::hidden())?;
        } else {
            locked(&self.pending_layers).insert(digest.clone(), (name.clone(), *size));
        }
        Ok(Some(Slice::of_path(&self.cache.path(digest), *size)))
    }
}
