//! Writes loose files into a folder that is no node's tree.
//!
//! The folder gets no record, since people commit it or hand it to kubectl. An extended attribute
//! marks each file as kubekiln's instead. Where a filesystem has none, every replaced file is kept.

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

const MARK: &str = "user.kubekiln.sha256";
/// The dot hides it from the kubelet, and the copies' endings hide them from kubectl.
const BACKUPS: &str = ".kubekiln/backups";

/// `inputs` are the files that were read, which no output may replace.
pub fn write(folder: &Path, rendering: &RenderOutput, inputs: &[PathBuf]) -> Result<WriteReport> {
    render::clashes(&rendering.files).checked()?;
    let items: Vec<_> = rendering.files.iter().map(WriteItem::rendered).collect();
    let root = Root::lock_with_record(folder, || (), || marked_files(folder, &items))?;
    let plan = root.plan(&items, false)?;
    let inputs: BTreeSet<_> = inputs.iter().filter_map(|path| path.canonicalize().ok()).collect();
    for (place, _) in &plan.writes {
        if place.canonicalize().is_ok_and(|real| inputs.contains(&real)) {
            let replaced = format!("the output would replace {}, an input", place.display());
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
        _ = lsetxattr(place, MARK, item.sha256.as_bytes(), XattrFlags::empty());
    }
    Ok(WriteReport { written: plan.writes.len(), unchanged: plan.unchanged, removed: 0, warnings })
}

fn marked_files(folder: &Path, items: &[WriteItem]) -> Result<Record> {
    let mut record = Record::default();
    for WriteItem { path, .. } in items {
        let mut hash = [0; 64];
        if lgetxattr(locate(folder, path)?, MARK, &mut hash).is_ok() {
            record.entry(path, false).insert(String::from_utf8_lossy(&hash).into_owned());
        }
    }
    Ok(record)
}
