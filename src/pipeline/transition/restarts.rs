//! Determines which pods and services start, restart or stop when a node's files change. Boots,
//! renewals and diffs report the result.

use std::collections::BTreeSet;

use crate::diagnostic::Result;
use crate::diff::PodEffect;
use crate::format::unit;
use crate::host::{InstalledNode, Root, systemd};
use crate::kube::command_line::base_name;
use crate::kube::{ObjectId, object};
use crate::pipeline::health::KUBELET_KUBECONFIG;
use crate::pipeline::pod_hash;
use crate::render::ADDON_DIR;
use crate::secret::MASK;
use crate::settings::{NodeContext, known};
use crate::sys::fs::{self, Disk};

#[derive(Default)]
pub struct Restarts {
    /// Every static pod before or after the change, with the effect on it. `None` means that the
    /// pod keeps running.
    pub pods: Vec<(String, Option<PodEffect>)>,
    /// Whether a pod restarts because a file that it reads has changed.
    pub follows_files: bool,
    /// Whether systemd needs a `daemon-reload`.
    pub reload: bool,
    /// The services that need a restart.
    pub services: Vec<String>,
    /// The services whose unit is removed. They keep running until someone stops them.
    pub stopped_services: Vec<String>,
    /// Whether the addons have to be applied again.
    pub addons: bool,
}

impl Restarts {
    /// Compares two states of a node. `changed` lists the paths whose contents differ. A renewal
    /// passes no `context`, because it changes neither the container runtime nor the addons.
    pub fn between(
        before: &InstalledNode,
        after: &InstalledNode,
        changed: &BTreeSet<String>,
        context: Option<&NodeContext>,
    ) -> Result<Self> {
        let services = services_reading(after.disk, context, |_| changed.clone())?;
        let rendered = after.disk.rendered_paths();
        let removed = changed.iter().filter(|path| !after.disk.owns(path));
        let removed =
            removed.filter_map(|path| path.strip_prefix(unit::FOLDERS[0])?.strip_prefix('/'));
        Ok(Self {
            reload: changed.iter().any(|path| unit::is_path(path)),
            services,
            stopped_services: removed
                .filter(|it| it.ends_with(".service"))
                .map(Into::into)
                .collect(),
            addons: changed.iter().any(|path| path.starts_with(ADDON_DIR))
                && rendered.iter().any(|path| path.starts_with(ADDON_DIR))
                && context.is_some_and(|it| !it.setting(known::ENABLE_ADDON_MANAGER).is_on()),
            ..Self::of_pods(before, after)
        })
    }

    /// Compares only the static pods. The kubelet restarts a pod when any field changes, even the
    /// order of its flags.
    pub fn of_pods(before: &InstalledNode, after: &InstalledNode) -> Self {
        let (old, new) = (before.running_pods(), after.running_pods());
        let mut ids =
            Vec::from_iter(BTreeSet::<&&ObjectId>::from_iter(old.keys().chain(new.keys())));
        ids.sort_by_key(|id| &id.name);
        let mut restarts = Self::default();
        for id in ids {
            let pods = [old.get(id), new.get(id)];
            let effect = match pods {
                [Some(old), Some(new)] => {
                    restarts.follows_files |= pod_hash::of(old) != pod_hash::of(new);
                    (!object::equal_when_decoded(old, new)).then_some(PodEffect::Restart)
                }
                [None, _] => Some(PodEffect::Start),
                [_, None] => Some(PodEffect::Stop),
            };
            let mut names =
                pods.into_iter().flatten().filter_map(|it| it.at(&["metadata", "name"]));
            let name = if names.any(|name| name.origin.secret) { MASK } else { &id.name };
            restarts.pods.push((name.to_owned(), effect));
        }
        restarts
    }

    /// Returns the names of the pods whose effect is one of `effects`.
    pub fn pods_with_effect(&self, effects: &[PodEffect]) -> Vec<&str> {
        let matching =
            self.pods.iter().filter(|(_, it)| it.is_some_and(|it| effects.contains(&it)));
        matching.map(|(name, _)| name.as_str()).collect()
    }
}

/// Returns the running services that started before one of their files was last written.
pub fn outdated_services(root: &Root, context: &NodeContext) -> Result<Vec<String>> {
    let paths = root.rendered_paths().into_iter().chain(root.persistent_paths());
    let written = |path: &str| {
        Some((path.to_owned(), root.place(path).ok()?.metadata().ok()?.modified().ok()?))
    };
    // The kubelet rewrites its own kubeconfig.
    let is_own = |path: &&str| {
        *path != KUBELET_KUBECONFIG
            || root.text(path).is_ok_and(|it| it.is_some_and(|it| root.is_own(path, &it)))
    };
    let written = Vec::from_iter(paths.filter(is_own).filter_map(written));
    services_reading(root, Some(context), |service| {
        let start =
            systemd::state(service).filter(|it| it.is_active()).and_then(|it| it.start_time());
        let newer = written.iter().filter(|(_, time)| start.is_some_and(|start| start < *time));
        newer.map(|(path, _)| path.clone()).collect()
    })
}

/// Returns the runtime and the rendered services that read one of the paths which `changed_for`
/// gives for them.
fn services_reading(
    disk: &dyn Disk,
    context: Option<&NodeContext>,
    changed_for: impl Fn(&str) -> BTreeSet<String>,
) -> Result<Vec<String>> {
    let setting = |key| context.and_then(|it| it.setting(key).text().ok()?);
    let (kubekiln, runtime) =
        (setting(known::KUBEKILN_PATH), setting(known::CONTAINER_RUNTIME_UNIT));
    let paths = context.map(|it| it.catalog.runtime_paths()).transpose()?.unwrap_or_default();
    // containerd's config.toml may be a link to a file in another folder.
    let linked_config = fs::from_root(&disk.real_path(paths.containerd_config.as_ref()));
    let runtime_files_changed = |unit: &String| {
        changed_for(unit).iter().any(|path| {
            *path == linked_config
                || paths.is_runtime_file(path)
                || path.contains(&format!("/{unit}.d/"))
        })
    };
    let mut services = Vec::from_iter(runtime.filter(runtime_files_changed));
    for path in disk.rendered_paths().into_iter().filter(|path| path.ends_with(".service")) {
        let (name, text) = (base_name(path), disk.text(path)?.unwrap_or_default());
        services.extend(
            needs_restart(path, &text, &changed_for(name), kubekiln.as_deref())
                .then(|| name.to_owned()),
        );
    }
    Ok(services)
}

/// Whether a service is long-running and one of its files has changed: its unit, a drop-in, or a
/// file that its command line names.
fn needs_restart(
    path: &str,
    unit: &str,
    changed: &BTreeSet<String>,
    kubekiln: Option<&str>,
) -> bool {
    let Some(command) = unit::start_command(unit) else { return false };
    let words = unit::words(&unit[command]);
    // Oneshot services and kubekiln itself exit when done, and reread their files on every run.
    let is_short_lived =
        unit.contains("\nType=oneshot") || words.first().map(String::as_str) == kubekiln;
    let is_named = |path: &str| {
        words
            .iter()
            .any(|word| word.rsplit('=').next().and_then(|it| it.strip_prefix('/')) == Some(path))
    };
    let drop_ins = format!("{path}.d/");
    !is_short_lived
        && changed.iter().any(|it| it == path || it.starts_with(&drop_ins) || is_named(it))
}
