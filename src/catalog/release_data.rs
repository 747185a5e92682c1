//! Reads the files in `manifests/releases/` that apply to all releases. An older bundle may lack
//! these files, so the built-in copy is the fallback. A catalog folder's file adds to the file below
//! it.

use std::sync::Arc;

use super::{Catalog, LayerKind, Part};
use crate::diagnostic::{Result, Source};
use crate::format::yaml::Field;

/// A data file's name and its built-in text.
pub(super) type DataFile = (&'static str, &'static str);

pub(super) const SCOPES: DataFile =
    ("scopes.yaml", include_str!("../../manifests/releases/scopes.yaml"));
pub(super) const LIMITS: DataFile =
    ("limits.yaml", include_str!("../../manifests/releases/limits.yaml"));
pub(super) const RUNTIMES: DataFile =
    ("runtimes.yaml", include_str!("../../manifests/releases/runtimes.yaml"));
pub(super) const HOSTS: DataFile =
    ("hosts.yaml", include_str!("../../manifests/releases/hosts.yaml"));
pub(super) const FOREIGN_KEYS: DataFile =
    ("foreign-keys.yaml", include_str!("../../manifests/releases/foreign-keys.yaml"));
pub(super) const DOWNLOADS: DataFile =
    ("downloads.yaml", include_str!("../../manifests/releases/downloads.yaml"));
pub(super) const DEFAULTS: DataFile =
    ("defaults.yaml", include_str!("../../manifests/releases/defaults.yaml"));
pub(super) const ALL: [DataFile; 7] =
    [DEFAULTS, SCOPES, LIMITS, RUNTIMES, HOSTS, FOREIGN_KEYS, DOWNLOADS];

impl Catalog {
    /// Calls `read` on each layer's copy of the file, lowest first. The built-in copy is read first
    /// if the base layer has none.
    pub(super) fn read_release_data(
        &self,
        (name, built_in): DataFile,
        mut read: impl FnMut(Field) -> Result<()>,
    ) -> Result<()> {
        let files = self.stack(None, Part::ReleaseData(name));
        if files.first().is_none_or(|file| file.layer_kind() == LayerKind::Folder) {
            let source = Source::new(format!("built-in:manifests/releases/{name}"), built_in);
            Field::read(&Arc::new(source), &mut read)?;
        }
        files.iter().try_for_each(|file| Field::read(&file.source()?, &mut read))
    }
}
