//! Reads `manifests/releases/runtimes.yaml`, which says where the container runtimes keep their
//! configuration. `host` uses these paths when it configures a runtime.

use std::collections::BTreeMap;
use std::path::Path;

use super::Catalog;
use super::header::destination;
use super::release_data::RUNTIMES;
use crate::diagnostic::Result;

const FIELDS: [&str; 16] = [
    "containerd_config",
    "containerd_drop_in",
    "containerd_last_drop_in",
    "containerd_mirror",
    "containerd_hosts",
    "containerd_programs",
    "containerd_plugin_names",
    "package_cni_dirs",
    "standard_cni_dir",
    "system_folders",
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
    pub containerd_last_drop_in: String,
    pub containerd_mirror: String,
    pub containerd_hosts: String,
    pub containerd_programs: Vec<String>,
    pub containerd_plugin_names: BTreeMap<String, String>,
    /// Absolute, as in the runtimes' configuration.
    pub package_cni_dirs: Vec<String>,
    /// Absolute, as in the runtimes' configuration.
    pub standard_cni_dir: String,
    pub system_folders: Vec<String>,
    pub cri_o_config: String,
    pub cri_o_drop_ins: String,
    pub cri_o_pins: String,
    pub cri_dockerd_drop_in: String,
    folders: Vec<String>,
    pub overruling_texts: Vec<String>,
}

impl RuntimePaths {
    /// Whether `path` is one of the two drop-ins that kubekiln writes for containerd.
    pub fn is_own_drop_in(&self, path: &str) -> bool {
        path == self.containerd_drop_in || path == self.containerd_last_drop_in
    }

    /// Whether `path` is one of the files that send containerd to the mirror.
    pub fn is_mirror_file(&self, path: &str) -> bool {
        !self.containerd_mirror.is_empty() && Path::new(path).starts_with(&self.containerd_mirror)
    }

    /// The entry of containerd's `imports` that matches every drop-in.
    pub fn drop_in_pattern(&self) -> String {
        format!("/{}/*.toml", self.containerd_drop_in.rsplit_once('/').unwrap_or_default().0)
    }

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
                    "containerd_last_drop_in" => {
                        paths.containerd_last_drop_in = destination(field)?
                    }
                    "containerd_mirror" => paths.containerd_mirror = destination(field)?,
                    "containerd_hosts" => paths.containerd_hosts = destination(field)?,
                    "containerd_programs" => paths.containerd_programs.extend(field.texts()?),
                    "containerd_plugin_names" => {
                        for id in field.texts()? {
                            let short = id.rsplit('.').next().unwrap_or_default().to_owned();
                            paths.containerd_plugin_names.insert(short, id);
                        }
                    }
                    "package_cni_dirs" => paths
                        .package_cni_dirs
                        .extend(field.texts()?.into_iter().map(|it| format!("/{it}"))),
                    "standard_cni_dir" => {
                        paths.standard_cni_dir = format!("/{}", destination(field)?)
                    }
                    "system_folders" => paths.system_folders.extend(field.texts()?),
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
