//! Collects the images for `bundle build`. Each image is looked up for each platform, in local
//! sources first and then in registries.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use indexmap::IndexMap;

use super::assemble::{describe, unify_root};
use super::files::ImageFiles;
use super::local::Local;
use super::store::{Blob, BlobStore, FoundImage, ImageLookup, look_up};
use super::{Digest, Image, ImageName, Platform, PlatformChoice};
use crate::diagnostic::{Diagnostic, Diagnostics, Result, rule};
#[cfg(feature = "pull")]
use crate::sys::parallel;

/// The images that a bundle needs, and the sources in which they have been found so far.
pub struct ImageCollector {
    platforms: PlatformChoice,
    images: BTreeMap<ImageName, WantedImage>,
    /// Notes about the sources that may explain why an image is missing.
    remarks: Vec<String>,
    pub warnings: Diagnostics,
}

#[derive(Default)]
struct WantedImage {
    /// The image found for each platform, with the name of its source. Manifests that are not for
    /// Linux may share a platform, so their key has the manifest's digest too.
    found: BTreeMap<(Platform, Option<Digest>), (FoundImage, String)>,
    /// Whether some source had the image with every platform that it lists.
    is_whole: bool,
    /// Notes for the error if the image stays missing, such as similar names or other platforms.
    remarks: BTreeSet<String>,
}

impl ImageCollector {
    pub fn new(names: impl IntoIterator<Item = ImageName>, platforms: &PlatformChoice) -> Self {
        Self {
            platforms: platforms.clone(),
            images: names.into_iter().map(|name| (name, WantedImage::default())).collect(),
            remarks: Vec::new(),
            warnings: Diagnostics::default(),
        }
    }

    /// Takes the needed images from a layout or an archive. They replace images found in earlier
    /// sources. Returns false if `files` is neither an OCI layout nor the output of `docker save`.
    pub fn add_local(&mut self, path: &Path, files: ImageFiles) -> Result<bool> {
        log::info!("looking for images in {}", path.display());
        let Some(mut local) = Local::new(files)? else { return Ok(false) };
        let (source, known) = (path.display().to_string(), local.names().collect::<BTreeSet<_>>());
        let last_part = |name: &ImageName| name.path.rsplit('/').next().map(str::to_owned);
        let mut by_last_part = BTreeMap::<_, Vec<&ImageName>>::new();
        known.iter().for_each(|name| by_last_part.entry(last_part(name)).or_default().push(name));
        for (name, wanted) in &mut self.images {
            let mut lookup = look_up(&mut local, name, &self.platforms)?;
            for platform in &self.platforms.expanded(&Platform::architectures()) {
                // Kubernetes release archives add the architecture to the name, as in
                // `kube-proxy-amd64`.
                let path = format!("{}-{}", name.path, platform.architecture);
                let alias = ImageName { path, ..name.clone() };
                if known.contains(&alias) && lookup.found.iter().all(|it| it.platform != *platform)
                {
                    let only = PlatformChoice { named: vec![platform.clone()], all: false };
                    lookup.found.extend(look_up(&mut local, &alias, &only)?.found);
                }
            }
            let similar =
                by_last_part.get(&last_part(name)).into_iter().flatten().filter(|it| **it != name);
            wanted.remarks.extend(similar.take(3).map(|other| format!("{source} has {other}")));
            if name.digest.is_some() && known.contains(name) && local.roots(name)?.is_empty() {
                wanted.remarks.insert(format!("{source} has that name, but with another digest"));
            }
            self.warnings.extend(wanted.record(name, lookup, &source));
        }
        if let nameless @ 1.. = local.nameless() {
            self.remarks.push(format!(
                "{source} has images with no full name ({nameless} in all); set one with `skopeo copy SOURCE oci:DIR:NAME`"
            ));
        }
        Ok(true)
    }

    /// Looks up the images that are still missing, on several threads. A failed lookup is not an
    /// error here: `require_all` reports it with the other missing images.
    #[cfg(feature = "pull")]
    pub(super) fn add_remote(
        &mut self,
        threads: usize,
        look_up: impl Fn(&ImageName, &PlatformChoice) -> Result<ImageLookup> + Sync,
    ) {
        let needed =
            self.images.iter().map(|(name, it)| (name, it.missing_platforms(&self.platforms)));
        let lookups =
            parallel::map(&mut vec![(); threads], &Vec::from_iter(needed), |(), (name, it)| {
                (!it.is_empty()).then(|| look_up(name, it))
            });
        for ((name, wanted), lookup) in self.images.iter_mut().zip(lookups) {
            let Some(lookup) = lookup else { continue };
            match lookup {
                Ok(lookup) => self.warnings.extend(wanted.record(name, lookup, &name.registry)),
                Err(failure) => {
                    wanted.remarks.extend(failure.iter().map(|found| match &found.hint {
                        Some(hint) => format!("{} ({hint})", found.message),
                        None => found.message.clone(),
                    }))
                }
            }
        }
    }

    pub fn is_complete(&self) -> bool {
        self.images.values().all(|wanted| wanted.missing_platforms(&self.platforms).is_empty())
    }

    /// Fails if any image is missing, with one error that lists them all.
    pub fn require_all(&self, hint: &str) -> Result<()> {
        let line = |(name, wanted): (&ImageName, &WantedImage)| {
            let needed = wanted.missing_platforms(&self.platforms);
            let remarks = wanted.remarks.iter().map(|remark| format!("; {remark}"));
            (!needed.is_empty())
                .then(|| format!("{name} for {needed}{}", remarks.collect::<String>()))
        };
        let missing: Vec<_> = self.images.iter().filter_map(line).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let (count, all) = (missing.len(), self.images.len());
        Diagnostic::error(format!("{count} of the {all} required images cannot be found"))
            .notes(missing)
            .notes(self.remarks.clone())
            .hint(hint)
            .into()
    }

    /// Returns the images and their blobs. Each blob appears once, and the layers come last.
    pub fn finish(self) -> Result<(Vec<Image>, Vec<Blob>)> {
        let (mut images, mut small, mut layers) = (Vec::new(), Vec::new(), Vec::new());
        for (name, wanted) in self.images {
            let mut found: Vec<_> = wanted.found.into_values().map(|(found, _)| found).collect();
            unify_root(&name, &mut found)?;
            images.extend(describe(name, &found));
            for found in found {
                small.extend(
                    found.documents.into_iter().map(|(_, blob)| blob).chain([found.config]),
                );
                layers.extend(found.layers);
            }
        }
        let by_digest = small.into_iter().chain(layers).map(|blob| (blob.digest.clone(), blob));
        Ok((images, by_digest.collect::<IndexMap<_, _>>().into_values().collect()))
    }
}

impl WantedImage {
    fn missing_platforms(&self, wanted: &PlatformChoice) -> PlatformChoice {
        let is_missing = |it: &&Platform| !self.found.contains_key(&((*it).clone(), None));
        let named = wanted.named.iter().filter(is_missing).cloned().collect();
        PlatformChoice { named, all: wanted.all && !self.is_whole }
    }

    /// Records the result of looking in `source`. Warns if a different image with the same name was
    /// found earlier.
    fn record(&mut self, name: &ImageName, lookup: ImageLookup, source: &str) -> Vec<Diagnostic> {
        if !lookup.other_platforms.is_empty() {
            self.remarks
                .insert(format!("{source} has it for {}", Platform::list(&lookup.other_platforms)));
        }
        self.remarks
            .extend(lookup.problems.iter().map(|problem| format!("in {source}, {problem}")));
        self.is_whole |= !lookup.found.is_empty() && !lookup.lacks_blobs;
        let mut warnings = Vec::new();
        for found in lookup.found {
            let id = found.config.digest.clone();
            let manifest = found.documents.last().map(|(_, manifest)| manifest.digest.clone());
            let key = (found.platform.clone(), manifest.filter(|_| !found.platform.is_linux()));
            if let Some((old, other)) = self.found.insert(key, (found, source.to_owned()))
                && old.config.digest != id
            {
                let clash = format!("{other} and {source} have different images named {name}");
                let hint = "the later source is used; remove the source that is out of date";
                warnings.push(Diagnostic::warning(clash).rule(rule::DOUBTFUL_SOURCE).hint(hint));
            }
        }
        warnings
    }
}
