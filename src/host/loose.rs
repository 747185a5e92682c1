//! Writes rendered loose files (`render -f`) into a plain output folder, which is not a node's
//! tree.
//!
//! The folder gets no `record.json`, because people commit it or pass it to kubectl. Instead, an
//! extended attribute marks each file that kubekiln wrote. On a filesystem without extended
//! attributes, every replaced file is backed up.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rustix::fs::{XattrFlags, lgetxattr, lsetxattr};

use super::Root;
use super::batch::{Batch, remove_leftovers};
use super::plan::{WriteItem, locate};
use super::record::Record;
use super::writer::{WriteReport, stage_backups};
use crate::diagnostic::{Diagnostic, Result};
use crate::render::{self, RenderOutput};

const HASH_ATTRIBUTE: &str = "user.kubekiln.sha256";
/// The leading dot hides the folder from the kubelet. kubectl ignores the backups because their
/// names end in a hash.
const BACKUPS: &str = ".kubekiln/backups";

/// Writes the rendered files into `folder`. Fails if a file would overwrite one of the `inputs`.
pub fn write(folder: &Path, rendering: &RenderOutput, inputs: &[PathBuf]) -> Result<WriteReport> {
    render::clashes(&rendering.files).checked()?;
    let items: Vec<_> = rendering.files.iter().map(WriteItem::rendered).collect();
    let root = Root::lock_with_record(folder, || (), || marked_files(folder, &items))?;
    let plan = root.plan(&items, false)?;
    let inputs: BTreeSet<_> = inputs.iter().filter_map(|path| path.canonicalize().ok()).collect();
    for (place, _) in &plan.writes {
        if place.canonicalize().is_ok_and(|real| inputs.contains(&real)) {
            let replaced = format!("the output would replace the input file {}", place.display());
            return Diagnostic::error(replaced).hint("give `--out` another folder").into();
        }
    }
    remove_leftovers(plan.writes.iter().map(|(place, _)| place));
    let mut backups = Batch::default();
    let warnings = stage_backups(&root, &plan, BACKUPS, &mut backups)?;
    let files = Batch::of(&plan, Vec::new())?;
    backups.commit()?;
    files.commit()?;
    for (place, item) in &plan.writes {
        _ = lsetxattr(place, HASH_ATTRIBUTE, item.sha256.as_bytes(), XattrFlags::empty());
    }
    Ok(WriteReport { written: plan.writes.len(), unchanged: plan.unchanged, removed: 0, warnings })
}

/// Builds a record from the extended attributes of the files that are already in `folder`.
fn marked_files(folder: &Path, items: &[WriteItem]) -> Result<Record> {
    let mut record = Record::default();
    for WriteItem { path, .. } in items {
        let mut hash = [0; 64];
        if lgetxattr(locate(folder, path)?, HASH_ATTRIBUTE, &mut hash).is_ok() {
            record.entry(path, false).insert(String::from_utf8_lossy(&hash).into_owned());
        }
    }
    Ok(record)
}
