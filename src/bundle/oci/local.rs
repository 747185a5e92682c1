//! Reads images from a local source given with `--images`. The source is an OCI layout or the
//! output of `docker save`, either as a folder or as an archive.

use std::collections::{BTreeMap, HashMap};

use serde::de::DeserializeOwned;

use super::docker_save::{self, DockerSaveEntry};
use super::files::ImageFiles;
use super::spec::{CONTAINERD_NAME, Descriptor, Document, REF_NAME};
use super::store::{Blob, BlobStore, damaged, parse_json, read_document};
use super::{Digest, ImageName, LAYOUT_FILE, LAYOUT_INDEX};
use crate::diagnostic::Result;
use crate::sys::stream::Slice;

/// A local source of images. It may be in both formats at once.
pub struct Local {
    files: ImageFiles,
    layout: Option<(Slice, Document)>,
    saved: Option<(Slice, Vec<DockerSaveEntry>)>,
    /// These two maps hold positions in `layout` and in `saved`, keyed by image name without a
    /// digest.
    entries_by_name: BTreeMap<ImageName, Vec<usize>>,
    saved_by_name: BTreeMap<ImageName, Vec<usize>>,
    /// The blobs of the images that were converted from Docker's format.
    converted: HashMap<Digest, Slice>,
}

impl Local {
    /// Returns `None` if the files are neither an OCI layout nor the output of `docker save`.
    pub fn new(files: ImageFiles) -> Result<Option<Self>> {
        let layout = match files.get(LAYOUT_FILE)? {
            Some(_) => read(&files, LAYOUT_INDEX)?,
            None => None,
        };
        // Other formats have a `manifest.json` too, such as skopeo's `dir`. Docker's is a JSON
        // array.
        let is_a_list =
            |data: &Slice| data.start(64).is_ok_and(|it| it.trim_ascii().starts_with(b"["));
        let saved = match files.get(docker_save::LIST)?.filter(is_a_list) {
            Some(_) => read(&files, docker_save::LIST)?,
            None => None,
        };
        let has_images = layout.is_some() || saved.is_some();
        let entries =
            layout.iter().flat_map(|(_, index): &(_, Document)| index.manifests.iter().flatten());
        let entries_by_name = by_name(entries.map(name_of));
        let images = saved.iter().flat_map(|(_, images): &(_, Vec<DockerSaveEntry>)| images);
        let saved_by_name = by_name(images.map(DockerSaveEntry::names));
        let converted = HashMap::new();
        Ok(has_images.then_some(Self {
            files,
            layout,
            saved,
            entries_by_name,
            saved_by_name,
            converted,
        }))
    }

    pub fn names(&self) -> impl Iterator<Item = ImageName> {
        let saved = self.saved.iter().flat_map(|(_, saved)| saved).flat_map(DockerSaveEntry::names);
        self.entries().filter_map(name_of).chain(saved)
    }

    /// Counts the layout's entries that have only a tag, or no name at all.
    pub fn nameless(&self) -> usize {
        self.entries().filter(|entry| name_of(entry).is_none()).count()
    }

    fn entries(&self) -> impl Iterator<Item = &Descriptor> {
        self.layout.iter().flat_map(|(_, index)| index.manifests.iter().flatten())
    }

    fn blob(&self, digest: &Digest) -> Result<Option<Blob>> {
        let data = match self.converted.get(digest) {
            Some(data) => Some(data.clone()),
            None => self.files.get(&digest.path())?,
        };
        Ok(data.map(|data| Blob { digest: digest.clone(), data }))
    }
}

impl BlobStore for Local {
    fn roots(&mut self, name: &ImageName) -> Result<Vec<Blob>> {
        if let Some(digest) = &name.digest {
            return Ok(self.blob(digest)?.into_iter().collect());
        }
        let mut roots = Vec::new();
        if let Some((index, Document { manifests: Some(entries), .. })) = &self.layout {
            for position in self.entries_by_name.get(name).into_iter().flatten() {
                let digest = &entries[*position].digest;
                let missing = || damaged(index, format!("it lists {digest}, which is missing"));
                roots.push(self.blob(digest)?.ok_or_else(missing)?);
            }
        }
        if let (true, Some((list, saved))) = (roots.is_empty(), &self.saved) {
            for image in self.saved_by_name.get(name).into_iter().flatten().map(|it| &saved[*it]) {
                let (manifest, blobs) = image.convert(&self.files, list)?;
                self.converted.extend(blobs.into_iter().map(|blob| (blob.digest, blob.data)));
                roots.push(manifest);
            }
        }
        Ok(roots)
    }

    fn data(&mut self, _: &ImageName, descriptor: &Descriptor) -> Result<Option<Slice>> {
        Ok(self.blob(&descriptor.digest)?.map(|blob| blob.data))
    }
}

fn by_name(
    images: impl Iterator<Item = impl IntoIterator<Item = ImageName>>,
) -> BTreeMap<ImageName, Vec<usize>> {
    let mut positions = BTreeMap::<ImageName, Vec<usize>>::new();
    for (position, names) in images.enumerate() {
        for name in names {
            let known = positions.entry(ImageName { digest: None, ..name }).or_default();
            known.extend((known.last() != Some(&position)).then_some(position));
        }
    }
    positions
}

fn read<T: DeserializeOwned>(files: &ImageFiles, name: &str) -> Result<Option<(Slice, T)>> {
    let Some(data) = files.get(name)? else { return Ok(None) };
    let parsed = parse_json(&data, &read_document(&data)?)?;
    Ok(Some((data, parsed)))
}

/// Reads an image's name from the annotations of a layout entry. A bare word in the OCI annotation
/// is only a tag, so it does not count as a name.
fn name_of(entry: &Descriptor) -> Option<ImageName> {
    let annotations = entry.annotations.as_ref()?;
    let reference = || annotations.get(REF_NAME).filter(|name| name.contains([':', '/']));
    ImageName::parse(annotations.get(CONTAINERD_NAME).or_else(reference)?)
}
