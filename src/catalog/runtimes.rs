//! Reads `manifests/releases/runtimes.yaml`, which says where the container runtimes keep their
//! configuration. `host` uses these paths when it configures a runtime.

use std::path::Path;

use super::Catalog;
use super::header::destination;
use super::release_data::RUNTIMES;
use crate::diagnostic::Result;

const FIELDS: [&str; 8] = [
    "containerd_config",
    "containerd_drop_in",
    "cri_o_config",
    "cri_o_drop_ins",
    "cri_o_pins",
    "cri_dockerd_drop_in",
    "folders",
    "overruling_texts",
];

/// The paths of the runtimes' configuration, relative to the node's root. `runtimes.yaml` explains
/// each field.
#[derive(Clone, Default)]
pub struct RuntimePaths {
    pub containerd_config: String,
    pub containerd_drop_in: String,
    pub cri_o_config: String,
    pub cri_o_drop_ins: String,
    pub cri_o_pins: String,
    pub cri_dockerd_drop_in: String,
    folders: Vec<String>,
    pub overruling_texts: Vec<String>,
}

impl RuntimePaths {
    /// Whether a change to the file at `path` requires a restart of the runtime.
    pub fn is_runtime_file(&self, path: &str) -> bool {
        self.folders.iter().any(|folder| Path::new(path).starts_with(folder))
    }
}

impl Catalog {
    pub fn runtime_paths(&self) -> Result<RuntimePaths> {
        self.runtime_paths.get_or_init(|| self.read_runtime_paths()).clone()
    }

    fn read_runtime_paths(&self) -> Result<RuntimePaths> {
        let mut paths = RuntimePaths::default();
        self.read_release_data(RUNTIMES, |file| {
            for (key, field) in file.fields(&FIELDS)?.iter() {
                match key {
                    "containerd_config" => paths.containerd_config = destination(field)?,
                    "containerd_drop_in" => paths.containerd_drop_in = destination(field)?,
                    "cri_o_config" => paths.cri_o_config = destination(field)?,
                    "cri_o_drop_ins" => paths.cri_o_drop_ins = destination(field)?,
                    "cri_o_pins" => paths.cri_o_pins = destination(field)?,
                    "cri_dockerd_drop_in" => paths.cri_dockerd_drop_in = destination(field)?,
                    "folders" => paths.folders.extend(field.texts()?),
                    _ => paths.overruling_texts.extend(field.texts()?),
                }
            }
            Ok(())
        })?;
        Ok(paths)
    }
}
