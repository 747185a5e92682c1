//! Copies images to a registry for `bundle push`. [`PushPlan::new`] finds out what the registry lacks,
//! [`PushPlan::upload`] sends the blobs, and only [`PushPlan::publish`] makes an image visible.

mod destination;
mod image;
mod tag;
mod upload;

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use indicatif::ProgressBar;

use super::repository::Repository;
use super::session::RegistrySession;
use super::transfer::TransferProgress;
use super::{Access, REQUESTS_AT_ONCE, TRANSFERS_AT_ONCE, workers};
use crate::bundle::oci::store::Blob;
use crate::bundle::oci::{Digest, Image, ImageName};
use crate::diagnostic::{Diagnostic, Diagnostics, Result};
pub use destination::PushDestination;
use image::ImagePush;
pub use image::TagChange;
use upload::BlobUpload;

/// A registry may be silent for minutes while it moves a large blob into its storage.
const IDLE_LIMIT: Duration = Duration::from_secs(300);

pub struct PushPlan<'a> {
    session: RegistrySession,
    registry: &'a str,
    /// Each image, with the path of its repository.
    images: Vec<(&'a Image, String, ImagePush)>,
    blobs: HashMap<&'a Digest, BlobPlaces>,
    uploaded: AtomicU64,
}

/// The repositories that need a blob.
#[derive(Default)]
struct BlobPlaces {
    having: Vec<String>,
    lacking: Vec<String>,
}

pub struct PushReport {
    pub images: Vec<PushedImage>,
    /// The size of the blobs that had to be uploaded.
    pub uploaded: u64,
    pub warnings: Diagnostics,
}

pub struct PushedImage {
    /// The image's name in the registry, with its tag and digest.
    pub name: ImageName,
    pub change: TagChange,
    /// False if the tag has other platforms than the image's own index, and so another digest.
    pub has_own_digest: bool,
}

impl<'a> PushPlan<'a> {
    /// `documents` must include the indexes and manifests of all `images`.
    pub fn new(
        images: &'a [Image],
        documents: &[Blob],
        destination: &'a PushDestination,
        access: &Access,
    ) -> Result<Self> {
        let paths = images.iter().map(|image| (image, destination.repository_of(&image.name)));
        let paths = Vec::from_iter(paths);
        let mut plan = Self {
            session: RegistrySession::new(access, IDLE_LIMIT)?,
            registry: &destination.registry,
            images: Vec::new(),
            blobs: HashMap::new(),
            uploaded: AtomicU64::new(0),
        };
        let documents = documents.iter().map(|blob| (&blob.digest, blob)).collect();
        let plan_image = |(image, path): &(&'a Image, String)| {
            let same_tag =
                paths.iter().filter(|it| it.1 == *path && it.0.name.tag == image.name.tag);
            let push =
                ImagePush::plan(image, &documents, same_tag.count() > 1, plan.repository(path));
            Ok((*image, path.clone(), push.map_err(|it| plan.noting(path, it))?))
        };
        // One image goes first, because many attempts with a wrong password may lock the account.
        let (first, rest) = paths.split_at(paths.len().min(1));
        let mut planned = first.iter().map(plan_image).collect::<Result<Vec<_>>>()?;
        planned.extend(workers::try_map(REQUESTS_AT_ONCE, rest, plan_image)?);
        plan.images = planned;
        plan.require_whole_indexes()?;
        plan.locate_blobs()?;
        Ok(plan)
    }

    pub fn needs(&self, blob: &Digest) -> bool {
        self.blobs.get(blob).is_some_and(|places| !places.lacking.is_empty())
    }

    /// Uploads several blobs at once. The next blob is taken from `blobs` only when a thread is
    /// free for it.
    pub fn upload(
        &self,
        blobs: impl Iterator<Item = Result<Blob>> + Send,
        bar: &ProgressBar,
    ) -> Result<()> {
        workers::try_for_each(TRANSFERS_AT_ONCE, blobs, |blob| {
            let progress = TransferProgress::new(bar, blob.data.size);
            let Some(places) = self.blobs.get(&blob.digest) else { return Ok(()) };
            let mut mount_from = places.having.first().map(String::as_str);
            for path in &places.lacking {
                let repository = self.repository(path);
                let upload =
                    BlobUpload { repository, blob: &blob, mount_from, progress: &progress };
                if upload.run().map_err(|it| self.noting(path, it))? {
                    self.uploaded.fetch_add(blob.data.size, Ordering::Relaxed);
                }
                mount_from.get_or_insert(path);
            }
            progress.set_position(blob.data.size);
            Ok(())
        })
    }

    /// Stores the manifests, and then the tags.
    pub fn publish(self) -> Result<PushReport> {
        // Two names for one digest may have the same tag, which is stored once.
        let mut tags = BTreeSet::new();
        let images = self.images.iter().filter(|(_, path, push)| tags.insert((path, &push.tag)));
        let images = Vec::from_iter(images);
        for step in [ImagePush::store_documents, ImagePush::store_tag] {
            workers::try_map(REQUESTS_AT_ONCE, &images, |(_, path, push)| {
                step(push, self.repository(path)).map_err(|it| self.noting(path, it))
            })?;
        }
        let warnings =
            self.images.iter().filter_map(|it| self.warn_if_not_mirrored(it.0)).collect();
        let pushed = |(image, path, push): (&Image, String, ImagePush)| {
            let has_own_digest = push.root.digest == image.digest;
            let (tag, digest) = (Some(push.tag), Some(push.root.digest));
            let name = ImageName { registry: self.registry.into(), path, tag, digest };
            PushedImage { name, change: push.change, has_own_digest }
        };
        let images = self.images.into_iter().map(pushed).collect();
        Ok(PushReport { images, uploaded: self.uploaded.into_inner(), warnings })
    }

    /// Nodes do not send the mirror's own host through the mirror, so an image that is named after
    /// that host must also be there under its own name.
    fn warn_if_not_mirrored(&self, image: &Image) -> Option<Diagnostic> {
        let name = Some(&image.name).filter(|name| name.registry == self.registry)?;
        let repository = Repository { is_for_pushing: false, ..self.repository(&name.path) };
        repository.manifest(name.reference()).err()?;
        let message =
            format!("nodes pull {name} by that name, and not from the copy that was pushed");
        let hint = "the registry does not serve that name; copy the image there with `skopeo copy`";
        Some(Diagnostic::warning(message).hint(hint))
    }

    fn require_whole_indexes(&self) -> Result<()> {
        let line = |(image, _, push): &(&Image, String, ImagePush)| {
            let missing = BTreeSet::from_iter(push.missing_platforms.iter().map(String::as_str));
            let missing = Vec::from_iter(missing).join(", ");
            (!missing.is_empty()).then(|| format!("{} lacks {missing}", image.name))
        };
        let incomplete = Vec::from_iter(self.images.iter().filter_map(line));
        if incomplete.is_empty() {
            return Ok(());
        }
        Diagnostic::error(
            "an index that is pinned by digest needs all its platforms in the registry",
        )
        .notes(incomplete)
        .hint("build the bundle with `--platform all`; nothing was uploaded")
        .into()
    }

    fn locate_blobs(&mut self) -> Result<()> {
        let mut wanted = BTreeSet::new();
        for (image, path, _) in &self.images {
            let blobs = image.platforms.iter().flat_map(|it| it.layers.iter().chain([&it.config]));
            wanted.extend(blobs.map(|digest| (digest, path.clone())));
        }
        let wanted = Vec::from_iter(wanted);
        let present = workers::try_map(REQUESTS_AT_ONCE, &wanted, |(digest, path)| {
            self.repository(path).has_blob(digest).map_err(|it| self.noting(path, it))
        })?;
        for ((digest, path), is_present) in wanted.into_iter().zip(present) {
            let BlobPlaces { having, lacking } = self.blobs.entry(digest).or_default();
            if is_present { having } else { lacking }.push(path);
        }
        Ok(())
    }

    fn repository<'b>(&'b self, path: &'b str) -> Repository<'b> {
        Repository { session: &self.session, registry: self.registry, path, is_for_pushing: true }
    }

    fn noting(&self, path: &str, failure: Diagnostics) -> Diagnostics {
        failure.map(|found| found.notes([format!("while pushing to {}/{path}", self.registry)]))
    }
}
