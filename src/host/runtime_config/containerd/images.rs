//! Reads the options with which containerd's CRI plugin stores images, so that an import can follow
//! them. They come from the files, because CRI may be off until containerd restarts.

use std::path::Path;

use super::cri::{self, CriSettings, IMAGES, RUNTIME};
use super::files::ConfigFile;
use crate::catalog::RuntimePaths;
use crate::diagnostic::Diagnostics;
use crate::host::Root;
use crate::sys::fs::Disk;

#[derive(Clone, Default)]
pub struct ImageSettings {
    /// `None` stands for containerd's default.
    pub snapshotter: Option<String>,
    /// True if containerd deletes an image's compressed layers once they are unpacked.
    pub discards_layers: bool,
}

impl ImageSettings {
    pub fn of_this_machine(paths: &RuntimePaths) -> Self {
        Self::read(&Root::without_record(Path::new("/")), paths)
    }

    /// A file that cannot be read counts as empty.
    pub(super) fn read(disk: &dyn Disk, paths: &RuntimePaths) -> Self {
        let main = ConfigFile::read(disk, &paths.containerd_config);
        let files = main.map(|main| main.with_imports(disk, &mut Diagnostics::default()));
        Self::of(&CriSettings::of(files.iter().flatten()))
    }

    pub(super) fn of(settings: &CriSettings) -> Self {
        let (images, containerd) = (&settings.all[IMAGES], &settings.all[RUNTIME]["containerd"]);
        let default_handler = cri::text(&containerd["default_runtime_name"]).unwrap_or("runc");
        let of_handler = cri::text(&containerd["runtimes"][default_handler]["snapshotter"]);
        Self {
            snapshotter: of_handler.or(cri::text(&images["snapshotter"])).map(str::to_owned),
            discards_layers: images["discard_unpacked_layers"] == true,
        }
    }
}
