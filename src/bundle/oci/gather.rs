//! Collects each image, for each platform, from whichever source has it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use indexmap::IndexMap;

use super::assemble::{describe, under_one_root};
use super::files::ImageFiles;
use super::local::Local;
use super::store::{Blob, BlobStore, FoundImage, Offer, look_up};
use super::{Image, ImageName, Platform};
use crate::diagnostic::{Diagnostic, Diagnostics, Result, rule};

pub struct Gathering {
    platforms: Vec<Platform>,
    images: BTreeMap<ImageName, WantedImage>,
    /// What else may explain why an image is missing.
    remarks: Vec<String>,
    pub warnings: Diagnostics,
}

#[derive(Default)]
struct WantedImage {
    /// Each with the name of its source.
    found: BTreeMap<Platform, (FoundImage, String)>,
    /// Near misses.
    remarks: BTreeSet<String>,
}

impl Gathering {
    pub fn new(names: impl IntoIterator<Item = ImageName>, platforms: &[Platform]) -> Self {
        Self {
            platforms: platforms.to_vec(),
            images: names.into_iter().map(|name| (name, WantedImage::default())).collect(),
            remarks: Vec::new(),
            warnings: Diagnostics::default(),
        }
    }

    /// Takes what a layout or an archive has, in place of what an earlier one had. Returns whether
    /// it is one at all.
    pub fn add_local(&mut self, path: &Path, files: ImageFiles) -> Result<bool> {
        log::info!("looking for images in {}", path.display());
        let Some(mut local) = Local::new(files)? else { return Ok(false) };
        let (source, known) = (path.display().to_string(), local.names().collect::<BTreeSet<_>>());
        let last_part = |name: &ImageName| name.path.rsplit('/').next().map(str::to_owned);
        let mut by_last_part = BTreeMap::<_, Vec<&ImageName>>::new();
        known.iter().for_each(|name| by_last_part.entry(last_part(name)).or_default().push(name));
        for (name, wanted) in &mut self.images {
            let mut offer = look_up(&mut local, name, &self.platforms)?;
            for platform in &self.platforms {
                // Kubernetes' own release archives say `kube-proxy-amd64` for `kube-proxy`.
                let path = format!("{}-{}", name.path, platform.architecture);
                let alias = ImageName { path, ..name.clone() };
                if known.contains(&alias) && offer.found.iter().all(|it| it.platform != *platform) {
                    let platform = std::slice::from_ref(platform);
                    offer.found.extend(look_up(&mut local, &alias, platform)?.found);
                }
            }
            let similar =
                by_last_part.get(&last_part(name)).into_iter().flatten().filter(|it| **it != name);
            wanted.remarks.extend(similar.take(3).map(|other| format!("{source} has {other}")));
            if name.digest.is_some() && known.contains(name) && local.roots(name)?.is_empty() {
                wanted.remarks.insert(format!("{source} has that name, but with another digest"));
            }
            self.warnings.extend(wanted.take(name, offer, &source));
        }
        if let nameless @ 1.. = local.nameless() {
            self.remarks.push(format!(
                "{source} has {nameless} with no full name; `skopeo copy` gives one in `oci:DIR:NAME`"
            ));
        }
        Ok(true)
    }

    /// Asks for only what is still missing. A refusal is reported with the other missing images.
    #[cfg_attr(not(feature = "pull"), expect(dead_code))]
    pub(super) fn add_remote(&mut self, store: &mut dyn BlobStore) {
        for (name, wanted) in &mut self.images {
            let lacking = wanted.lacking(&self.platforms);
            if lacking.is_empty() {
                continue;
            }
            match look_up(store, name, &lacking) {
                Ok(offer) => self.warnings.extend(wanted.take(name, offer, &name.registry)),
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
        self.images.values().all(|wanted| wanted.lacking(&self.platforms).is_empty())
    }

    /// Fails with all the images that are missing.
    pub fn require_all(&self, hint: &str) -> Result<()> {
        let line = |(name, wanted): (&ImageName, &WantedImage)| {
            let lacking = wanted.lacking(&self.platforms);
            let remarks = wanted.remarks.iter().map(|remark| format!("; {remark}"));
            (!lacking.is_empty()).then(|| {
                format!("{name} for {}{}", Platform::list(&lacking), remarks.collect::<String>())
            })
        };
        let missing: Vec<_> = self.images.iter().filter_map(line).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let (count, all) = (missing.len(), self.images.len());
        Diagnostic::error(format!("no source has {count} of the {all} images that are needed"))
            .notes(missing)
            .notes(self.remarks.clone())
            .hint(hint)
            .into()
    }

    /// The images, and their blobs: each once, and the layers last.
    pub fn finish(self) -> Result<(Vec<Image>, Vec<Blob>)> {
        let (mut images, mut small, mut layers) = (Vec::new(), Vec::new(), Vec::new());
        for (name, wanted) in self.images {
            let mut found: Vec<_> = wanted.found.into_values().map(|(found, _)| found).collect();
            under_one_root(&name, &mut found)?;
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
    fn lacking(&self, platforms: &[Platform]) -> Vec<Platform> {
        platforms.iter().filter(|platform| !self.found.contains_key(platform)).cloned().collect()
    }

    fn take(&mut self, name: &ImageName, offer: Offer, source: &str) -> Vec<Diagnostic> {
        if !offer.others.is_empty() {
            self.remarks.insert(format!("{source} has it for {}", Platform::list(&offer.others)));
        }
        self.remarks.extend(offer.flaws.iter().map(|flaw| format!("in {source}, {flaw}")));
        let mut warnings = Vec::new();
        for found in offer.found {
            let id = found.config.digest.clone();
            if let Some((old, other)) =
                self.found.insert(found.platform.clone(), (found, source.to_owned()))
                && old.config.digest != id
            {
                let clash = format!("{other} and {source} have different images named {name}");
                let hint = "the later one is taken; leave out the one that is out of date";
                warnings.push(Diagnostic::warning(clash).rule(rule::DOUBTFUL_SOURCE).hint(hint));
            }
        }
        warnings
    }
}
