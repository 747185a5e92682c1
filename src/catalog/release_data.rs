//! The files of `manifests/releases/` that hold for all releases, and that a stored bundle may lack.
//! The layers' files add to the built-in one.

use std::sync::Arc;

use super::{Catalog, LayerKind, Part};
use crate::diagnostic::{Result, Source};
use crate::format::yaml::Field;

/// A file's name, and the built-in text.
pub(super) type DataFile = (&'static str, &'static str);

pub(super) const SCOPES: DataFile =
    ("scopes.yaml", include_str!("../../manifests/releases/scopes.yaml"));
pub(super) const LIMITS: DataFile =
    ("limits.yaml", include_str!("../../manifests/releases/limits.yaml"));
pub(super) const RUNTIMES: DataFile =
    ("runtimes.yaml", include_str!("../../manifests/releases/runtimes.yaml"));
pub(super) const ALL: [DataFile; 3] = [SCOPES, LIMITS, RUNTIMES];

impl Catalog {
    /// Calls `read` on each layer's file, lowest first.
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
