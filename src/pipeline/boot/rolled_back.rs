//! Remembers the files of a boot that was rolled back. The kube-env may still produce those files,
//! and `boot --again` must not bring them back when the machine next starts with nobody watching.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Diagnostic, Result, rule};
use crate::host::{Body, FileRole, PreviousBoot, Root, StoredJson, WriteItem};
use crate::pipeline::pod_hash;
use crate::render::ADDON_DIR;
use crate::sys::fs::{self, Disk};

pub const PATH: &str = "var/lib/kubekiln/rolled-back.json";
const FILE: StoredJson = StoredJson { path: PATH, format: 1, hint: "delete the file" };

#[derive(Serialize, Deserialize)]
pub struct RolledBackBoot {
    /// A phrase that follows "was rolled back", such as "on request".
    pub reason: String,
    /// The hash of each file that the boot had changed. `None` for a file that it had removed.
    files: BTreeMap<String, Option<String>>,
    /// The manifests and units among `files` whose programs failed.
    failed: Vec<String>,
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
        failed: &[String],
    ) -> Result<Self> {
        let replaced = previous.files.iter().filter(|it| it.role != FileRole::Persistent);
        let paths =
            replaced.map(|it| it.path.as_str()).chain(previous.added.iter().map(String::as_str));
        let (mut causes, mut others) = (BTreeMap::new(), BTreeMap::new());
        for path in paths {
            let old = previous.file(path);
            if old.is_some_and(|it| it.role == FileRole::Program) {
                causes.insert(path.to_owned(), root.sha256(path)?);
                continue;
            }
            let (old, new) = (
                old.and_then(|it| it.text.as_deref()).map(digest),
                root.text(path)?.as_deref().map(digest),
            );
            // A pod that differs only in its annotation has followed another file, and addons do not
            // run from the node. They count only if nothing else has changed.
            if old == new || path.starts_with(ADDON_DIR) {
                others.insert(path.to_owned(), root.sha256(path)?);
            } else {
                causes.insert(path.to_owned(), new);
            }
        }
        let failed = failed.iter().filter(|path| causes.contains_key(*path)).cloned().collect();
        Ok(Self {
            reason: reason.into(),
            files: if causes.is_empty() { others } else { causes },
            failed,
        })
    }

    pub(super) fn text(&self) -> String {
        FILE.text(self)
    }

    /// Refuses `items` if they repeat all of the boot's changes. If the new boot will not be watched,
    /// one file of a failed program is enough.
    pub(super) fn refusal(&self, items: &[WriteItem], is_watched: bool) -> Option<Diagnostic> {
        let is_repeated = |path: &&String| match (
            items.iter().find(|it| it.path == **path),
            self.files.get(*path),
        ) {
            (Some(item), Some(Some(hash))) => {
                item.sha256 == *hash
                    || matches!(item.body, Body::Text(text) if digest(text) == *hash)
            }
            (item, hash) => item.is_none() && hash == Some(&None),
        };
        let mut repeated = Vec::from_iter(self.files.keys().filter(is_repeated));
        if repeated.len() < self.files.len() {
            repeated.retain(|path| !is_watched && self.failed.contains(path));
        }
        let message = format!("this would repeat a boot that was rolled back {}", self.reason);
        let hint = "fix the kube-env or the bundle; to try the same files again, run `kubekiln boot --again --allow rolled-back`";
        let notes = repeated
            .iter()
            .take(5)
            .map(|path| format!("/{path} would be the same as in that boot"));
        let refusal = Diagnostic::error(message).rule(rule::ROLLED_BACK).notes(notes).hint(hint);
        (!repeated.is_empty()).then_some(refusal)
    }
}

/// A hash that ignores the pod's annotation, which changes whenever a certificate is issued.
fn digest(text: &str) -> String {
    fs::sha256(pod_hash::without_annotation(text).as_bytes())
}
