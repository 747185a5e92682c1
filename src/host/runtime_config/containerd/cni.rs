//! Chooses the folders in which containerd looks for CNI plugins and for network configurations.

use std::path::Path;

use serde_json::{Value as Json, json};

use super::cri::{self, CriSettings, RUNTIME};
use super::files::ConfigFile;
use super::original::is_seed;
use crate::catalog::RuntimePaths;
use crate::diagnostic::Diagnostics;
use crate::host::{Root, machine};
use crate::sys::fs::Disk;

/// The CNI folders that a boot wants containerd to use.
pub struct CniFolders {
    /// The value of `CNI_BIN_DIR`.
    pub plugins: Option<String>,
    /// The distro's folder of network configurations.
    pub networks: Option<String>,
}

/// What decides the folder of CNI plugins on a node whose settings do not name one.
pub struct CniSearch<'a> {
    /// The distro's folder of plugins.
    pub default: &'a str,
    /// The distro's folder of network configurations.
    pub networks: Option<&'a str>,
    /// The plugins that the boot will install in the chosen folder.
    pub bundled: Vec<&'a str>,
    /// False if the boot leaves containerd's configuration alone.
    pub configures_runtime: bool,
}

impl CniSearch<'_> {
    /// Returns the first folder that will have the plugins of the node's network. The default
    /// folder comes first, then the folders in containerd's configuration, then those of packages.
    pub fn plugin_folder(&self, root: &Root, paths: &RuntimePaths) -> Option<String> {
        let node = self.node_settings(root, paths);
        let mut folders = node.cni_bin_dirs();
        if self.configures_runtime || folders.is_empty() || folders.contains(&self.default) {
            folders.insert(0, self.default);
        }
        if self.configures_runtime || node.cni_bin_dirs().is_empty() {
            folders.extend(paths.package_cni_dirs.iter().map(String::as_str));
        }
        if !self.bundled.is_empty() {
            folders.retain(|it| *it == self.default || !machine::is_read_only(root, it));
        }
        let has = |folder: &str, plugin: &str| {
            self.bundled.contains(&plugin) || root.has(Path::new(folder).join(plugin))
        };
        let networks = [node.cni_conf_dir(), self.networks].into_iter().flatten();
        let needed = networks.filter_map(|folder| network_plugins(root, folder)).next();
        let complete = needed.and_then(|needed| {
            folders.iter().find(|folder| needed.iter().all(|plugin| has(folder, plugin)))
        });
        // Without a working network, look for the standard plugins, and then for any.
        let standard = || folders.iter().find(|it| !self.bundled.is_empty() || has(it, "loopback"));
        let any = || folders.iter().find(|folder| !root.paths_in(folder).is_empty());
        complete.or_else(standard).or_else(any).or(folders.first()).map(|it| (*it).to_owned())
    }

    /// The CRI settings that the node has without kubekiln's.
    fn node_settings(&self, root: &Root, paths: &RuntimePaths) -> CriSettings {
        let path = &paths.containerd_config;
        let empty = || ConfigFile { path: path.clone(), values: json!({}) };
        let mut main = ConfigFile::read(root, path).unwrap_or_else(empty);
        if self.configures_runtime {
            let pattern = paths.drop_in_pattern();
            let imports =
                json!({"imports": Json::from_iter(main.list("imports").chain([&*pattern]))});
            cri::merge(&mut main.values, &imports);
            if root.text(path).ok().flatten().is_some_and(|text| is_seed(root, path, &text)) {
                cri::remove(&mut main.values, "", "plugins");
            }
        }
        let files = main.with_imports(root, &mut Diagnostics::default());
        CriSettings::of(files.iter().filter(|file| !paths.is_own_drop_in(&file.path)))
    }
}

/// The plugins that the first network configuration in `folder` runs. Returns `None` if the folder
/// has no valid configuration.
fn network_plugins(disk: &dyn Disk, folder: &str) -> Option<Vec<String>> {
    let is_network =
        |path: &String| [".conf", ".conflist", ".json"].iter().any(|it| path.ends_with(it));
    let path = disk.paths_in(folder.trim_matches('/')).into_iter().find(is_network)?;
    let network: Json = serde_json::from_slice(&disk.read(&path).ok()??).ok()?;
    let steps = network["plugins"].as_array().into_iter().flatten().chain([&network]);
    let names = steps.flat_map(|step| [&step["type"], &step["ipam"]["type"]]);
    Some(names.filter_map(cri::text).map(str::to_owned).collect())
}

impl CniFolders {
    /// True if the plugins are in a package's folder, and containerd can also search the folder in
    /// which third-party networks install theirs.
    pub(super) fn adds_standard_folder(&self, disk: &dyn Disk, paths: &RuntimePaths) -> bool {
        self.plugins.as_ref().is_some_and(|folder| paths.package_cni_dirs.contains(folder))
            && searches_several_folders(disk, paths)
    }
}

/// Returns the CNI settings for the drop-in, in config `version`. `rendered` holds the template's
/// own CNI settings. A null removes a key.
pub(super) fn settings(
    disk: &dyn Disk,
    paths: &RuntimePaths,
    boot: Option<&CniFolders>,
    rendered: &Json,
    node: &CriSettings,
    version: i64,
) -> Json {
    let mut cni = json!({});
    // A folder of the node's own stays in use as long as it holds a network.
    let is_unused = node.cni_conf_dir().is_some_and(|own| network_plugins(disk, own).is_none());
    if let Some(folder) = boot.and_then(|it| it.networks.as_ref())
        && is_unused
        && rendered["conf_dir"].is_null()
    {
        cni["conf_dir"] = json!(folder);
    }
    // A template that names no folder expects containerd's default, so override the node's folder.
    let wanted =
        boot.and_then(|it| it.plugins.as_deref()).filter(|_| !node.cni_bin_dirs().is_empty());
    let Some(folder) = cri::text(&rendered["bin_dir"]).or(wanted) else { return cni };
    let has_list = cri::is_set(&node.all[RUNTIME]["cni"]["bin_dirs"])
        && (version >= 3 || searches_several_folders(disk, paths));
    let adds_standard = boot.is_some_and(|it| it.adds_standard_folder(disk, paths));
    // In version 2, any file's `bin_dir` wins over `bin_dirs`.
    let can_list = version >= 3 || !cri::is_set(&node.all[RUNTIME]["cni"]["bin_dir"]);
    if !(can_list && (has_list || adds_standard)) {
        cni["bin_dir"] = json!(folder);
        return cni;
    }
    let mut folders = vec![folder];
    for other in node.cni_bin_dirs().into_iter().chain([paths.standard_cni_dir.as_str()]) {
        folders.extend((!folders.contains(&other)).then_some(other));
    }
    (cni["bin_dir"], cni["bin_dirs"]) = (Json::Null, json!(folders));
    cni
}

/// True if the installed containerd has the option `bin_dirs`, which came with 2.1. This looks for
/// the option's name in the program, because the node may be a disk image that cannot run here.
fn searches_several_folders(disk: &dyn Disk, paths: &RuntimePaths) -> bool {
    let program = paths.containerd_programs.iter().find(|path| disk.mode(path).is_some());
    let bytes = program.and_then(|path| disk.read(path).ok()?).unwrap_or_default();
    memchr::memmem::find(&bytes, br#"toml:"bin_dirs""#).is_some()
}
