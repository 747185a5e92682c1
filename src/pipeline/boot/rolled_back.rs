//! Remembers the changes of a boot that was rolled back. The kube-env may still produce them, and
//! neither `boot --again` nor `apply --again` may bring them back when the machine next starts.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Diagnostic, Result, rule};
use crate::host::{Body, FileRole, PreviousBoot, Root, StoredJson, WriteItem};
use crate::pipeline::health::ComponentHealth;
use crate::pipeline::pod_hash;
use crate::render::{ADDON_DIR, STATIC_POD_DIR};
use crate::sys::fs::{self, Disk};

pub const PATH: &str = "var/lib/kubekiln/rolled-back.json";
const FILE: StoredJson = StoredJson { path: PATH, format: 1, hint: "delete the file" };

#[derive(Serialize, Deserialize)]
pub struct RolledBackBoot {
    /// A phrase that follows "was rolled back", such as "on request".
    pub reason: String,
    files: BTreeMap<String, FileChange>,
}

/// How the boot changed one file. Only hashes are kept, since the file may be secret.
#[derive(Serialize, Deserialize)]
struct FileChange {
    /// `None` if the boot removed the file.
    sha256: Option<String>,
    /// The lines that the boot added and removed. With them, the change is recognised even if the
    /// file differs in other places too.
    added: BTreeSet<String>,
    removed: BTreeSet<String>,
    /// True if only the pod's annotation changed, because the pod follows another file.
    follows: bool,
    /// True if the file belongs to a component that did not come back.
    failed: bool,
}

impl RolledBackBoot {
    pub fn read(disk: &dyn Disk) -> Result<Option<Self>> {
        FILE.read(disk)
    }

    /// Describes the node's current files, just before `previous` replaces them.
    pub(super) fn new(
        root: &Root,
        previous: &PreviousBoot,
        reason: &str,
        broken: &[&ComponentHealth],
    ) -> Result<Self> {
        let replaced = previous.files.iter().filter(|it| it.role != FileRole::Persistent);
        let mut files = BTreeMap::new();
        for path in replaced.map(|it| &it.path).chain(&previous.added) {
            let is_program = previous.file(path).is_some_and(|it| it.role == FileRole::Program);
            let old =
                lines(previous.file(path).and_then(|it| it.text.as_deref()).unwrap_or_default());
            let new = if is_program {
                BTreeSet::new()
            } else {
                lines(&root.text(path)?.unwrap_or_default())
            };
            // The kubelet and the runtime have no one file, so any but a pod or an addon may be theirs.
            let is_theirs = |component: &&ComponentHealth| match &component.path {
                Some(own) => own == path,
                None => !path.starts_with(STATIC_POD_DIR) && !path.starts_with(ADDON_DIR),
            };
            let change = FileChange {
                sha256: root.sha256(path)?,
                follows: !is_program && old == new,
                failed: broken.iter().any(is_theirs),
                added: &new - &old,
                removed: &old - &new,
            };
            files.insert(path.clone(), change);
        }
        Ok(Self { reason: reason.into(), files })
    }

    pub(super) fn text(&self) -> String {
        FILE.text(self)
    }

    /// Refuses a boot whose `items` repeat all the changes. With `is_strict`, it is enough to repeat
    /// the change to one component that failed.
    pub(super) fn refuse_boot(&self, items: &[WriteItem], is_strict: bool) -> Option<Diagnostic> {
        // Addons do not run from the node. They, and pods that only follow a file, count only if
        // nothing else has changed.
        let mut causes = Vec::from_iter(
            self.files.iter().filter(|(path, it)| !it.follows && !path.starts_with(ADDON_DIR)),
        );
        if causes.is_empty() {
            causes.extend(&self.files);
        }
        let mut repeated =
            Vec::from_iter(causes.iter().filter(|(path, change)| change.is_in(path, items)));
        if repeated.len() < causes.len() {
            repeated.retain(|(_, change)| is_strict && change.failed);
        }
        self.refusal("boot", repeated.into_iter().map(|(path, _)| *path))
    }

    /// Refuses to apply addons whose `items` repeat one of the changes.
    pub fn refuse_apply(&self, items: &[WriteItem]) -> Option<Diagnostic> {
        let is_applied = |path: &String| items.iter().any(|item| item.path == *path);
        let repeated = self
            .files
            .iter()
            .filter(|(path, change)| is_applied(path) && change.is_in(path, items));
        self.refusal("apply", repeated.map(|(path, _)| path))
    }

    fn refusal<'a>(
        &self,
        command: &str,
        paths: impl Iterator<Item = &'a String>,
    ) -> Option<Diagnostic> {
        let notes = Vec::from_iter(
            paths.take(5).map(|path| format!("/{path} would change as it did in that boot")),
        );
        let hint = format!(
            "fix the kube-env or the bundle; to try that change again, run `kubekiln {command} --again --allow rolled-back`"
        );
        let refusal = Diagnostic::error(format!(
            "this would repeat a boot that was rolled back {}",
            self.reason
        ));
        (!notes.is_empty()).then(|| refusal.rule(rule::ROLLED_BACK).notes(notes).hint(hint))
    }
}

impl FileChange {
    fn is_in(&self, path: &str, items: &[WriteItem]) -> bool {
        let item = items.iter().find(|item| item.path == path);
        match item.map(|item| &item.body) {
            _ if item.map(|item| &item.sha256) == self.sha256.as_ref() => true,
            Some(Body::Text(text)) if self.sha256.is_some() && !self.follows => {
                let lines = lines(text);
                self.added.is_subset(&lines) && self.removed.is_disjoint(&lines)
            }
            _ => false,
        }
    }
}

/// The hashes of a file's lines. A pod's annotation is left out, since it changes whenever a
/// certificate is issued.
fn lines(text: &str) -> BTreeSet<String> {
    let lines = text.lines().filter(|line| !pod_hash::is_annotation(line));
    // A line's place in a command line decides whether it ends in a backslash.
    lines
        .map(|line| fs::sha256(line.trim_end_matches([' ', '\\']).as_bytes())[..16].to_owned())
        .collect()
}
