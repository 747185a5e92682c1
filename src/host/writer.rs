//! Carries out a `WritePlan` on a node's tree. Each file is replaced atomically, so neither a
//! concurrent reader nor a crash ever sees a partial file.

use super::batch::{Batch, remove_leftovers, sync_folder};
use super::plan::{WritePlan, locate};
use super::runtime_config::is_edit;
use super::{Root, STATE_DIR, WriteKind, generations};
use crate::bundle::Bundle;
use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::sys::fs::{self, Disk, IoContext};

#[derive(Debug)]
pub struct WriteReport {
    pub written: usize,
    pub unchanged: usize,
    pub removed: usize,
    pub warnings: Diagnostics,
}

/// Writes and removes the files in `plan`, and updates the record. The plan's programs are
/// extracted from `bundles`.
pub fn commit(
    root: &Root,
    plan: &WritePlan,
    bundles: Vec<Bundle>,
    kind: WriteKind,
) -> Result<WriteReport> {
    let record_path = super::record_path(&root.path)?;
    remove_leftovers(plan.writes.iter().map(|(place, _)| place).chain([&record_path]));

    // Everything is staged before anything is renamed, so a full disk changes nothing. The backups
    // and the record are committed first, so that they exist if the rest is interrupted.
    let mut safeguards = Batch::default();
    let mut warnings = stage_backups(root, plan, &format!("{STATE_DIR}/backups"), &mut safeguards)?;
    generations::stage(root, plan, kind, &mut safeguards)?;
    for (path, target) in plan.links.iter().filter(|(path, _)| !is_edit(plan, path)) {
        let (link, target) = (root.path.join(path), target.display());
        let replaced = Diagnostic::warning(format!(
            "{} was a link to {target}; the link is replaced, and its target is unchanged",
            link.display()
        ));
        warnings.push(
            replaced.hint("to make a change permanent, put it in the kube-env or in a patch"),
        );
    }
    if plan.record_during != root.record {
        safeguards.stage(&record_path, plan.record_during.to_json().as_bytes(), fs::PRIVATE)?;
    }
    let (files, mut final_record) = (Batch::of(plan, bundles)?, Batch::default());
    if plan.record_after != plan.record_during {
        final_record.stage(&record_path, plan.record_after.to_json().as_bytes(), fs::PRIVATE)?;
    }
    log::info!(
        "writing {} files and removing {} in {}",
        plan.writes.len(),
        plan.removals.len(),
        root.path.display()
    );
    safeguards.commit()?;
    files.commit()?;

    for (place, _) in &plan.removals {
        std::fs::remove_file(place).cannot("remove", place)?;
        let folder = fs::folder_of(place);
        sync_folder(folder)?;
        // An empty folder for a registry would make containerd pull from that registry directly.
        if ["addons", "mirror.d"].iter().any(|name| fs::folder_of(folder).ends_with(name)) {
            // This fails, as intended, if the folder is not empty.
            _ = std::fs::remove_dir(folder);
        }
    }
    final_record.commit()?;
    // A failure to prune is only a warning: the write succeeded, and an extra generation is
    // harmless.
    warnings
        .append(generations::prune(root).err().unwrap_or_default().map(Diagnostic::into_warning));
    let (written, removed) = (plan.writes.len(), plan.removals.len());
    Ok(WriteReport { written, unchanged: plan.unchanged, removed, warnings })
}

/// Stages a backup in `folder` of each replaced or removed file whose contents kubekiln did not
/// write. Returns a warning for each backup.
pub(super) fn stage_backups(
    root: &Root,
    plan: &WritePlan,
    folder: &str,
    batch: &mut Batch,
) -> Result<Diagnostics> {
    let backups = plan.backups.iter();
    let backups = backups
        .map(|(path, old)| locate(&root.path, &format!("{folder}/{path}.{}", &old.sha256[..8])));
    let backups = backups.collect::<Result<Vec<_>>>()?;
    remove_leftovers(&backups);
    let mut warnings = Diagnostics::default();
    for ((path, old), backup) in plan.backups.iter().zip(&backups) {
        batch.stage_copy(backup, &old.contents, fs::PRIVATE)?;
        if is_edit(plan, path) {
            continue;
        }
        let history = if root.owns(path) {
            "was edited after kubekiln wrote it"
        } else {
            "was not kubekiln's"
        };
        let (file, backup) = (root.path.join(path), backup.display());
        let kept =
            Diagnostic::warning(format!("{} {history}; it is kept as {backup}", file.display()));
        warnings
            .push(kept.hint("to make a change permanent, put it in the kube-env or in a patch"));
    }
    Ok(warnings)
}
