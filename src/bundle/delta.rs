//! Writes and opens deltas. A delta is a bundle without the files that an earlier bundle, its base,
//! already has. `merge` puts those files back. docs/bundle-format.md describes the format.

use std::collections::HashSet;
use std::fs::File;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::archive::ArchiveWriter;
use super::entries::ArchiveEntries;
use super::index::{FileEntry, INDEX};
use super::reader::FileCursor;
use super::{Bundle, Trust};
use crate::bundle::oci::Digest;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, quoted};
use crate::sys::fs::{self, Staged};
use crate::sys::progress;

pub const DESCRIPTION: &str = "delta.json";
const FORMAT: u32 = 1;

/// The contents of `delta.json`.
#[derive(Serialize, Deserialize)]
pub struct DeltaDescription {
    pub format: u32,
    pub base: DeltaBase,
    /// The paths of the new bundle's files that the delta carries.
    pub files: Vec<String>,
}

/// The bundle that a delta needs. Only `id` decides; the rest helps a user to find the file.
#[derive(Serialize, Deserialize)]
pub struct DeltaBase {
    pub id: Digest,
    pub file: String,
    pub kubernetes_version: Option<String>,
}

/// An open delta.
pub struct Delta {
    pub description: DeltaDescription,
    /// The index and signature of the new bundle. Its entries are only those that the delta carries.
    pub bundle: Bundle,
}

/// A file that is either of the two.
pub enum BundleOrDelta {
    Bundle(Bundle),
    Delta(Delta),
}

impl BundleOrDelta {
    pub fn of_file(file: File, path: &Path, trust: &Trust) -> Result<Self> {
        let mut entries = ArchiveEntries::new(file, path);
        if !entries.is_at(DESCRIPTION) {
            return Bundle::of_entries(entries, trust).map(Self::Bundle);
        }
        let description = DeltaDescription::read(&mut entries)?;
        if !entries.is_at(INDEX) {
            return Err(explain_damage(entries, format!("it has no {INDEX}")));
        }
        Ok(Self::Delta(Delta { description, bundle: Bundle::of_entries(entries, trust)? }))
    }

    /// The bundle itself, or the one that the delta leads to.
    pub fn bundle(&self) -> &Bundle {
        match self {
            Self::Bundle(bundle) | Self::Delta(Delta { bundle, .. }) => bundle,
        }
    }
}

impl Delta {
    /// Writes the delta from `base` to `new`. Of the base, only `bundle.json` is read.
    pub fn write(new: Bundle, base: &Bundle, output: &Path) -> Result<DeltaDescription> {
        let in_base: HashSet<_> = base.index.files.iter().map(FileEntry::contents).collect();
        let files = new.index.files.iter().cloned().enumerate();
        let carried = Vec::from_iter(files.filter(|(_, it)| !in_base.contains(&it.contents())));
        let description = DeltaDescription {
            format: FORMAT,
            base: DeltaBase::of(base),
            files: carried.iter().map(|(_, file)| file.path.clone()).collect(),
        };
        let mode = if new.entries.is_private { fs::PRIVATE } else { fs::PUBLIC };
        let fill = |file: &_| {
            let mut archive = ArchiveWriter::new(file, output)?;
            let json = format!("{:#}\n", serde_json::json!(description));
            archive.add_text(DESCRIPTION, json.as_bytes())?;
            new.head.iter().try_for_each(|(path, text)| archive.add_text(path, text))?;
            let size = carried.iter().map(|(_, file)| file.size).fold(0, u64::saturating_add);
            let (bar, mut new) = (progress::bar("packing", size), FileCursor::new(new)?);
            for (position, listed) in &carried {
                let write = archive.start(&listed.path, listed.size)?;
                new.read(*position, progress::counting(&bar, write))?;
            }
            archive.finish()
        };
        Staged::write(output, mode, fill)?.commit()?;
        Ok(description)
    }

    /// Checks every file that the delta carries, and returns their number.
    pub fn verify(self) -> Result<usize> {
        let Bundle { index, mut entries, .. } = self.bundle;
        let carried = self.description.carried();
        let files = Vec::from_iter(index.files.iter().filter(|it| carried.contains(&*it.path)));
        let size = files.iter().map(|file| file.size).fold(0, u64::saturating_add);
        let bar = progress::bar("verifying", size);
        for listed in &files {
            entries.read(listed, progress::counting(&bar, |_| Ok(())))?;
        }
        entries.finish().map(|()| files.len())
    }
}

impl DeltaDescription {
    fn read(entries: &mut ArchiveEntries) -> Result<Self> {
        let bytes = entries.read_small()?;
        let damaged = |error| entries.damaged(format!("its {DESCRIPTION} is not valid: {error}"));
        let json: serde_json::Value = serde_json::from_slice(&bytes).map_err(damaged)?;
        if let Some(format) = json["format"].as_u64().filter(|format| *format > FORMAT.into()) {
            let name = entries.path.display();
            let too_new =
                format!("{name} uses delta format {format}, which is too new for this kubekiln");
            return Diagnostic::error(too_new).hint("upgrade kubekiln").into();
        }
        serde_json::from_value(json).map_err(damaged)
    }

    pub(super) fn carried(&self) -> HashSet<&str> {
        self.files.iter().map(String::as_str).collect()
    }
}

impl DeltaBase {
    pub(super) fn of(bundle: &Bundle) -> Self {
        Self {
            id: bundle.id(),
            file: bundle.path().file_name().unwrap_or_default().display().to_string(),
            kubernetes_version: bundle.index.kubernetes_version.clone(),
        }
    }
}

impl std::fmt::Display for DeltaBase {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} with the id {}", quoted(&self.file), self.id)?;
        let mut version = self.kubernetes_version.iter();
        version.try_for_each(|it| write!(formatter, ", for Kubernetes {}", it.escape_debug()))
    }
}

/// The error for a delta that was given where a bundle is needed.
pub(super) fn not_a_bundle(mut entries: ArchiveEntries) -> Diagnostic {
    let base = DeltaDescription::read(&mut entries).map(|it| format!("its base is {}", it.base));
    let name = entries.path.display();
    Diagnostic::error(format!("{name} is a delta, not a bundle"))
        .notes(base.ok())
        .hint(format!("make the bundle with `kubekiln bundle merge {name} --base OLD -o NEW`"))
}

/// Reports `cause`, unless the rest of the archive shows a plainer one, such as a cut.
fn explain_damage(entries: ArchiveEntries, cause: String) -> Diagnostics {
    let fallback = entries.damaged(cause);
    entries.drain().err().unwrap_or(fallback)
}
