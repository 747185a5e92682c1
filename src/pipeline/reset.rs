//! Implements `kubekiln reset`, which takes a node out of service and removes what kubekiln wrote.
//! etcd's data and the keys stay unless the user asks, and so does what guards them at a later boot.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::boot::{self, ProgramVersions};
use super::health::{KUBELET, KUBELET_KUBECONFIG};
use super::transition::{History, TransitionRequest};
use super::{NodePlan, Transition, renew, stored};
use crate::diagnostic::{Diagnostics, Result};
use crate::format::unit;
use crate::host::{self, Root, Stage, WriteItem, WriteKind, containers, systemd};
use crate::kube::command_line::base_name;
use crate::pki::RenewalList;
use crate::render::{ADDON_DIR, STATIC_POD_DIR};
use crate::settings::known;
use crate::sys::fs::{self, Disk, IoContext};

/// The rule of the invariants that say where etcd's data is.
const DATA_RULE: &str = "etcd-data";
/// The state that makes a machine a booted node.
const BOOT_STATE: [&str; 4] =
    [boot::INVOCATION, boot::HOST_ENV, boot::ROLLED_BACK, renew::LIST.path];
/// Where the kubelet keeps the keys that it has made.
const KUBELET_KEYS: &str = "var/lib/kubelet/pki";

/// What a reset will do. Paths are relative to the node's root.
#[derive(Default)]
pub struct Reset {
    pub removed: Vec<String>,
    /// The node's own files that kubekiln had edited, each with its text without the edits.
    pub restored: Vec<(String, String)>,
    /// etcd's folders. They are deleted or kept together with the keys.
    pub data_folders: Vec<String>,
    /// The files with credentials and keys that stay.
    pub kept_keys: Vec<String>,
    deletes_data: bool,
    /// The path, text and mode of the files that guard the data at a later boot.
    remembered: Vec<(&'static str, String, u32)>,
    /// The runtime's unit, if its configuration changes.
    pub runtime: Option<String>,
}

impl Reset {
    /// Returns `None` if kubekiln has written nothing under `root`.
    pub fn plan(root: &Root, deletes_data: bool) -> Result<Option<Self>> {
        if root.rendered_paths().is_empty() && root.persistent_paths().is_empty() {
            return Ok(None);
        }
        let inputs = stored::inputs(root, &[])?;
        let (context, runtime_paths) = (inputs.context(), inputs.catalog.runtime_paths()?);
        let mut reset = Self { deletes_data, ..Self::default() };
        let mut keys = Vec::new();
        for path in root.rendered_paths() {
            let runs = [STATIC_POD_DIR, ADDON_DIR].iter().any(|it| path.starts_with(it))
                || unit::is_path(path)
                || runtime_paths.is_runtime_file(path);
            let list =
                if !runs && host::holds_key(root, path)? { &mut keys } else { &mut reset.removed };
            list.push(path.to_owned());
        }
        let originals = host::runtime_config::original_files(root)?;
        for path in root.persistent_paths() {
            if let Some((_, original)) = originals.iter().find(|(own, _)| own == path) {
                reset.restored.extend(original.clone().map(|text| (path.to_owned(), text)));
            } else if root.is_program(path) {
                // kubekiln itself stays, for a later boot or reset.
                reset.removed.extend((base_name(path) != "kubekiln").then(|| path.to_owned()));
            } else if runtime_paths.is_runtime_file(path) {
                let is_own = root.text(path)?.is_some_and(|text| root.is_own(path, &text));
                reset.removed.extend(is_own.then(|| path.to_owned()));
            } else if !path.starts_with(host::STATE_DIR) {
                keys.push(path.to_owned());
            }
        }
        keys.extend(renew::LIST.read::<RenewalList>(root)?.into_iter().flat_map(|list| list.files));
        keys.extend(root.paths_in(KUBELET_KEYS).into_iter().chain([KUBELET_KUBECONFIG.into()]));
        keys.sort();
        keys.dedup();
        keys.retain(|path| root.has(path));

        // The transition reads where the data is from the pods and units, before they go.
        let plan = NodePlan::of_stored_files(context.fork(), Vec::new());
        let (disk, answers) = (root, ProgramVersions::new());
        let request = TransitionRequest {
            inputs: &inputs,
            plan: &plan,
            disk,
            items: &[],
            answers,
            is_node: true,
        };
        let history = Transition::new(request)?.history;
        reset.data_folders =
            data_folders(root, &inputs.catalog.invariants(&history.declarations())?, &history);
        reset.remembered = history.files().into();

        let changes_runtime = !reset.restored.is_empty()
            || reset.removed.iter().any(|path| runtime_paths.is_runtime_file(path));
        reset.runtime =
            context.setting(known::CONTAINER_RUNTIME_UNIT).text()?.filter(|_| changes_runtime);
        if deletes_data {
            reset.removed.extend(keys)
        } else {
            reset.kept_keys = keys
        }
        reset.removed.retain(|path| root.has(path));
        Ok(Some(reset))
    }

    /// Stops the node if it is the running machine, and removes the files. Returns the warnings.
    pub fn run(&self, root: &Root) -> Result<Diagnostics> {
        let has_systemd = root.is_live() && systemd::is_running();
        if has_systemd {
            let own = self
                .removed
                .iter()
                .filter_map(|path| path.strip_prefix(unit::FOLDERS[0])?.strip_prefix('/'));
            let own = own.filter(|name| name.ends_with(".service") || name.ends_with(".timer"));
            let mut units =
                Vec::from_iter(own.filter(|it| *it != KUBELET).chain([KUBELET]).map(str::to_owned));
            units.retain(|unit| systemd::state(unit).is_some_and(|it| it.is_started()));
            if !units.is_empty() {
                systemd::run(&["stop"], &units)?;
            }
        }
        if root.is_live() {
            containers::stop_pods().checked()?;
        }
        let restored = self.restored.iter().map(|(path, text)| {
            WriteItem::text(path, text, root.mode(path).unwrap_or(fs::PUBLIC), Stage::Persistent)
        });
        let remembered = self
            .remembered
            .iter()
            .map(|(path, text, mode)| WriteItem::text(path, text, *mode, Stage::Persistent));
        let items = Vec::from_iter(restored.chain(remembered));
        let mut writes = root.plan(&items, false)?;
        let gone = root
            .rendered_paths()
            .into_iter()
            .chain(root.persistent_paths())
            .filter(|path| !root.has(path));
        gone.chain(self.restored.iter().map(|(path, _)| path.as_str()))
            .for_each(|path| writes.disown(path));
        // The flags go first, so that a reboot in the middle does not write the files again.
        BOOT_STATE
            .into_iter()
            .chain(self.removed.iter().map(String::as_str))
            .try_for_each(|path| writes.remove(root, path))?;
        let mut warnings = host::commit(root, &writes, Vec::new(), WriteKind::Reset)?.warnings;
        if self.deletes_data {
            // The record goes last, so that an interrupted reset can be run again.
            for folder in self.data_folders.iter().map(String::as_str).chain([host::STATE_DIR]) {
                delete_tree(&root.place(folder)?)?;
            }
            // The backups that the warnings name are gone too.
            warnings = Diagnostics::default();
        }
        for path in &self.removed {
            let is_own = |folder: &&Path| {
                folder.starts_with("etc/kubernetes")
                    || folder.extension().is_some_and(|it| it == "d") && unit::is_path(path)
            };
            for folder in Path::new(path).ancestors().skip(1).take_while(is_own) {
                // This fails, as intended, if the folder is not empty.
                _ = std::fs::remove_dir(root.place(folder)?);
            }
        }
        if has_systemd {
            systemd::run(&["daemon-reload"], &[])?;
            self.runtime
                .iter()
                .try_for_each(|unit| systemd::run(&["try-restart"], std::slice::from_ref(unit)))?;
        }
        Ok(warnings)
    }
}

/// The existing folders that hold etcd's data. A folder that is not named after the program may hold
/// other things too, so only the program's own subfolders count there.
fn data_folders(
    root: &Root,
    invariants: &[crate::catalog::Invariant],
    history: &History,
) -> Vec<String> {
    let mut folders = Vec::new();
    for invariant in invariants.iter().filter(|it| it.rule == DATA_RULE) {
        for item in history.values(&invariant.name).flatten() {
            // An item is a folder, or `PART in FOLDER` for a part that is mounted elsewhere.
            let folder = PathBuf::from(
                item.rsplit_once(" in /").map_or(item.clone(), |(_, it)| format!("/{it}")),
            );
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            if !folder.is_absolute() {
                continue;
            } else if invariant.source.programs.iter().any(|it| name.contains(it)) {
                folders.push(fs::from_root(&folder));
            } else {
                let parts = invariant.holds.iter().filter_map(|part| part.split('/').next());
                folders.extend(parts.map(|part| fs::from_root(&folder.join(part))));
            }
        }
    }
    folders.sort();
    folders.dedup();
    folders.retain(|folder| root.has(folder));
    folders
}

/// Deletes a folder, but nothing that is mounted inside it. A mount point stays as an empty folder.
fn delete_tree(folder: &Path) -> Result<()> {
    for entry in WalkDir::new(folder).same_file_system(true).contents_first(true) {
        let entry = entry.map_err(Into::into).cannot("read", folder)?;
        if entry.file_type().is_dir() {
            _ = std::fs::remove_dir(entry.path());
        } else {
            std::fs::remove_file(entry.path()).cannot("delete", entry.path())?;
        }
    }
    Ok(())
}
