//! Reads what a node's kernel offers: its version, modules, cgroups and swap. For a root that is not
//! the running machine, the answers come from the files there, and may be unknown.

use super::Root;
use crate::kube::Version;
use crate::kube::command_line::base_name;
use crate::sys::fs::Disk;

/// The folders that hold each installed kernel's modules.
const MODULE_FOLDERS: [&str; 2] = ["lib/modules", "usr/lib/modules"];
const MODPROBE_FOLDERS: [&str; 3] = ["etc/modprobe.d", "run/modprobe.d", "usr/lib/modprobe.d"];
const MODULE_LISTS: &str = "etc/modules-load.d";
const SYSCTL_LISTS: &str = "etc/sysctl.d";

pub struct Kernel<'a> {
    root: &'a Root,
    /// The release as `uname -r` prints it.
    pub release: Option<String>,
}

/// Why a module cannot be loaded.
pub enum ModuleProblem {
    NotInstalled,
    /// An upgrade has removed the modules of the kernel that is still running.
    KernelRemoved,
    /// The path of the file in `modprobe.d` that turns the module off.
    DisabledBy(String),
}

impl<'a> Kernel<'a> {
    /// The running kernel, or the newest one that is installed under `root`.
    pub fn of(root: &'a Root) -> Self {
        let running = text(root, "proc/sys/kernel/osrelease").map(|it| it.trim().to_owned());
        let newest = || {
            let folders = MODULE_FOLDERS.iter().flat_map(|folder| root.paths_in(folder));
            let releases = folders.map(|folder| base_name(&folder).to_owned());
            releases.max_by_key(|release| Version::parse_start(release))
        };
        Self { root, release: running.or_else(newest) }
    }

    pub fn version(&self) -> Option<Version> {
        Version::parse_start(self.release.as_ref()?)
    }

    /// 1 or 2. A machine that mounts both counts as 1, as it does for the kubelet.
    pub fn cgroup_version(&self) -> Option<u8> {
        let has = |name| self.root.has(format!("sys/fs/cgroup/{name}"));
        if has("cgroup.controllers") { Some(2) } else { (has("memory") || has("cpu")).then_some(1) }
    }

    pub fn has_swap(&self) -> bool {
        let is_swap =
            |line: &str| !line.starts_with('#') && line.split_whitespace().nth(2) == Some("swap");
        match text(self.root, "proc/swaps") {
            Some(table) => table.lines().count() > 1,
            None => text(self.root, "etc/fstab").is_some_and(|it| it.lines().any(is_swap)),
        }
    }

    /// Returns `None` if the module is loaded, is built in or can be loaded. A kernel without a list
    /// of its modules gets the benefit of the doubt.
    pub fn module_problem(&self, name: &str) -> Option<ModuleProblem> {
        let name = name.replace('-', "_");
        if self.is_loaded(&name) {
            return None;
        }
        match self.lists("modules.dep", &name) {
            Some(true) => {}
            Some(false) => return Some(ModuleProblem::NotInstalled),
            None => {
                let mut kernels =
                    MODULE_FOLDERS.iter().flat_map(|folder| self.root.paths_in(folder));
                let has_modules = text(self.root, "proc/modules").is_some_and(|it| !it.is_empty());
                let was_upgraded =
                    has_modules && kernels.any(|it| self.root.has(format!("{it}/modules.dep")));
                return was_upgraded.then_some(ModuleProblem::KernelRemoved);
            }
        }
        let disables = |line: &str| match Vec::from_iter(line.split_whitespace())[..] {
            ["install", module, command] => {
                module.replace('-', "_") == name && matches!(base_name(command), "false" | "true")
            }
            _ => false,
        };
        let mut files = MODPROBE_FOLDERS.iter().flat_map(|folder| self.root.paths_in(folder));
        files
            .find(|it| {
                it.ends_with(".conf")
                    && text(self.root, it).is_some_and(|it| it.lines().any(disables))
            })
            .map(ModuleProblem::DisabledBy)
    }

    /// Describes each module and sysctl in kubekiln's files that is not in effect on the running
    /// machine.
    pub fn settings_not_in_effect(&self) -> Vec<String> {
        let is_unloaded = |name: &String| {
            let name = name.replace('-', "_");
            !self.is_loaded(&name) && self.lists("modules.dep", &name).is_some()
        };
        let modules = own_modules(self.root).into_iter().filter(is_unloaded);
        let sysctls = own_lines(self.root, SYSCTL_LISTS).into_iter().filter_map(|line| {
            let (key, wanted) = line.split_once('=')?;
            let key = key.trim().trim_start_matches('-');
            let path = if key.contains('/') { key.to_owned() } else { key.replace('.', "/") };
            let value = text(self.root, &format!("proc/sys/{path}"))?;
            (!value.split_whitespace().eq(wanted.split_whitespace()))
                .then(|| format!("{key} is {} instead of {}", value.trim(), wanted.trim()))
        });
        modules.map(|name| format!("the module {name} is not loaded")).chain(sysctls).collect()
    }

    fn is_loaded(&self, name: &str) -> bool {
        self.root.has(format!("sys/module/{name}"))
            || self.lists("modules.builtin", name) == Some(true)
    }

    /// Whether one of the kernel's index files has the module. `None` if that file does not exist.
    fn lists(&self, index: &str, name: &str) -> Option<bool> {
        let release = self.release.as_ref()?;
        let mut paths = MODULE_FOLDERS.iter().map(|folder| format!("{folder}/{release}/{index}"));
        let index = paths.find_map(|path| text(self.root, &path))?;
        let mut files = index.lines().filter_map(|line| line.split(':').next()).map(base_name);
        Some(
            files.any(|file| {
                file.split(".ko").next().is_some_and(|it| it.replace('-', "_") == name)
            }),
        )
    }
}

/// The modules that kubekiln's files on `disk` load.
pub fn own_modules(disk: &dyn Disk) -> Vec<String> {
    own_lines(disk, MODULE_LISTS)
}

/// The lines of kubekiln's files in a folder, without comments.
fn own_lines(disk: &dyn Disk, folder: &str) -> Vec<String> {
    let own = disk.paths_in(folder).into_iter().filter(|path| disk.owns(path));
    let texts = Vec::from_iter(own.filter_map(|path| text(disk, &path)));
    let lines = texts.iter().flat_map(|text| text.lines()).map(str::trim);
    lines.filter(|line| !line.is_empty() && !line.starts_with(['#', ';'])).map(Into::into).collect()
}

fn text(disk: &dyn Disk, path: &str) -> Option<String> {
    disk.text(path).ok().flatten()
}
