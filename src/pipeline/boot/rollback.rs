//! Puts back the files of the previous boot. A rollback is a transition like any other, so it is
//! refused if it would drop a key or downgrade etcd's data.

use super::rolled_back::{self, RolledBackBoot};
use super::{HOST_ENV, INVOCATION, import};
use crate::diagnostic::{Diagnostic, Result};
use crate::host::{
    self, FileRole, Overlay, PreviousBoot, PreviousFile, Root, Stage, WriteItem, WriteKind,
};
use crate::pipeline::health::{ComponentHealth, KUBELET};
use crate::pipeline::inputs::Inputs;
use crate::pipeline::transition::{History, TransitionRequest};
use crate::pipeline::{NodePlan, Restarts, Transition, renew, stored};
use crate::pki;
use crate::render::STATIC_POD_DIR;
use crate::settings::known;
use crate::sys::fs::{self, Disk};

/// The state that describes a boot, and so goes back with it. The trusted keys stay, and the
/// transition brings the rest up to date.
const RESTORED_STATE: [&str; 4] = [INVOCATION, HOST_ENV, renew::LIST.path, import::NEEDED.path];

pub struct RollbackRequest<'a> {
    pub allow: &'a [String],
    /// A phrase that follows "was rolled back".
    pub reason: &'a str,
    /// The components that the boot broke. Empty if the user asks for the rollback.
    pub broken: &'a [&'a ComponentHealth],
}

/// A rollback that has passed the guards, and has not changed anything yet.
pub struct Rollback<'a> {
    root: &'a Root,
    previous: PreviousBoot,
    state_files: Vec<(&'static str, String, u32)>,
    /// The previous boot's settings, as far as the node has stored them.
    pub inputs: Inputs,
    pub restarts: Restarts,
}

impl<'a> Rollback<'a> {
    pub fn prepare(root: &'a Root, request: RollbackRequest) -> Result<Self> {
        // A repair is undone only if it broke something, as when it reverted an emergency fix.
        let previous = PreviousBoot::read(root, !request.broken.is_empty())?
            .filter(|it| root.has(INVOCATION) && was_node(root, it));
        let Some(mut previous) = previous else {
            return Diagnostic::error("this node has kept no previous boot to go back to")
                .hint("boot with the bundle and the kube-env that you want; `kubekiln reset` undoes a first boot")
                .into();
        };
        let items = Vec::from_iter(previous.files.iter().map(PreviousFile::item));
        let as_it_was = Overlay::new(root, &items, false);
        let (mut inputs, old) =
            (stored::inputs(&as_it_was, request.allow)?, History::read(&as_it_was)?.state);
        let mut left = unusable_credentials(&previous, &as_it_was)?;
        for file in previous
            .files
            .iter()
            .filter(|it| matches!(it.role, FileRole::Foreign | FileRole::Persistent))
        {
            // A file such as containerd's configuration belongs to the node, and later edits of it stay.
            let is_edited = root
                .sha256(&file.path)?
                .is_some_and(|it| !root.recorded_hashes(&file.path).contains(&it.as_str()));
            left.extend(
                (is_edited && root.persistent_paths().contains(&file.path.as_str()))
                    .then(|| file.path.clone()),
            );
        }
        drop(items);
        previous.files.retain(|file| match file.path.starts_with(host::STATE_DIR) {
            true => RESTORED_STATE.contains(&file.path.as_str()),
            false => !left.contains(&file.path),
        });

        if previous
            .files
            .iter()
            .any(|it| it.role == FileRole::Foreign && it.path.starts_with(STATIC_POD_DIR))
        {
            // What may differ when kubekiln takes over from another tool may differ on the way back.
            let invariants = inputs.catalog.invariants(&[])?.into_iter();
            let rules = invariants.filter(|it| !it.on_takeover).map(|it| it.rule);
            let rules = Vec::from_iter(rules.chain(request.allow.iter().cloned()));
            inputs.env.set(known::KUBEKILN_ALLOW, &rules.join(","), "the rollback")?;
        }

        // A program that goes back has its old version again.
        let mut answers = History::read(root)?.state.programs;
        for program in previous.files.iter().filter(|it| it.role == FileRole::Program) {
            let name = program.path.rsplit('/').next().unwrap_or_default();
            answers.remove(name);
            answers.extend(old.programs.get(name).map(|it| (name.to_owned(), it.clone())));
            if let Some(version) = old.kubelet.as_ref().filter(|_| name == "kubelet") {
                inputs.env.set(known::KUBELET_VERSION, version, "the previous boot")?;
            }
        }
        let Transition { mut restarts, history, .. } =
            transition(root, &previous, &inputs, answers)?;
        // After a takeover, the other tool's unit for the kubelet applies again.
        if restarts.stopped_services.iter().any(|it| it == KUBELET) {
            restarts.stopped_services.retain(|it| it != KUBELET);
            restarts.services.push(KUBELET.into());
        }
        let marker = RolledBackBoot::new(root, &previous, request.reason, request.broken)?.text();
        let state_files =
            history.files().into_iter().chain([(rolled_back::PATH, marker, fs::PRIVATE)]).collect();
        Ok(Self { root, previous, state_files, inputs, restarts })
    }

    /// The paths of the files that go back, and of those that are removed. kubekiln's state is left out.
    pub fn paths(&self) -> [Vec<&str>; 2] {
        let restored = self.previous.files.iter().map(|file| file.path.as_str());
        let restored = restored.filter(|path| !path.starts_with(host::STATE_DIR));
        [restored.collect(), self.previous.added.iter().map(String::as_str).collect()]
    }

    pub fn write(&self) -> Result<host::WriteReport> {
        let Self { root, previous, state_files, .. } = self;
        let state = state_files.iter().map(|(path, text, mode)| {
            // The marker goes first, so that an interrupted rollback is not undone by the next reboot.
            let stage =
                if *path == rolled_back::PATH { Stage::Persistent } else { Stage::FinalState };
            WriteItem::text(path, text, *mode, stage)
        });
        let items = Vec::from_iter(state.chain(previous.files.iter().map(PreviousFile::item)));
        let mut writes = root.plan(&items, false)?;
        previous.added.iter().try_for_each(|path| writes.remove(root, path))?;
        for file in &previous.files {
            match file.role {
                FileRole::Foreign => writes.disown(&file.path),
                FileRole::Edited => writes.keep_record(root, &file.path),
                _ => {}
            }
        }
        host::commit(root, &writes, Vec::new(), WriteKind::Rollback(previous.generation))
    }
}

/// False if the machine had neither kubekiln's files nor static pods before the last boot.
fn was_node(root: &Root, previous: &PreviousBoot) -> bool {
    root.rendered_paths().iter().any(|path| {
        previous.added.iter().all(|added| added != path) && previous.file(path).is_none()
    }) || previous
        .files
        .iter()
        .any(|it| it.role == FileRole::Rendered || it.path.starts_with(STATIC_POD_DIR))
}

/// The previous certificates that have expired, or whose key has been replaced since, and their keys.
/// The current ones stay in their place.
fn unusable_credentials(previous: &PreviousBoot, as_it_was: &dyn Disk) -> Result<Vec<String>> {
    let mut unusable = Vec::new();
    for file in
        previous.files.iter().filter(|it| it.role != FileRole::Rendered && it.text.is_some())
    {
        let stem = file.path.strip_suffix(".crt").or(file.path.strip_suffix(".key"));
        let (certificate, key) = match stem {
            Some(stem) => {
                (as_it_was.text(&format!("{stem}.crt"))?, as_it_was.text(&format!("{stem}.key"))?)
            }
            None => (file.text.clone(), None),
        };
        if certificate.is_some_and(|it| !pki::is_usable(&it, key.as_deref())) {
            unusable.push(file.path.clone());
        }
    }
    Ok(unusable)
}

/// Compares the node with what it would be after the rollback. Fails if the change is refused.
fn transition(
    root: &Root,
    previous: &PreviousBoot,
    inputs: &Inputs,
    answers: super::ProgramVersions,
) -> Result<Transition> {
    let context = inputs.context();
    let mut items = Vec::from_iter(previous.files.iter().map(PreviousFile::item));
    let restored = Overlay::new(root, &items, false);
    let mut paths = restored.rendered_paths();
    paths.retain(|path| previous.added.iter().all(|added| added != path));
    let files = stored::files(&restored, paths, context.settings.schema()?)?;
    let plan = NodePlan::of_stored_files(context, files);
    let kept = plan.rendering.files.iter().filter(|file| previous.file(&file.path).is_none());
    items.extend(kept.map(WriteItem::rendered));
    let request = TransitionRequest {
        inputs,
        plan: &plan,
        disk: root,
        items: &items,
        answers,
        is_node: true,
    };
    let transition = Transition::new(request)?;
    let refusals = transition.errors().map(|refusal| {
        let hint = format!(
            "boot with corrected inputs instead; to go back anyway, run `kubekiln boot --rollback --allow {}`",
            refusal.rule_id()
        );
        let message = format!("cannot go back to the previous boot: {}", refusal.message);
        Diagnostic { message, ..refusal.at(None).hint(hint) }
    });
    refusals.checked().map(|_| transition)
}
