//! Writes a rendering into a tree, so that a reader or a crash only ever meets whole files.

use std::collections::BTreeSet;
use std::fs::{DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use super::plan::{Plan, locate};
use super::record::Record;
use super::{STATE_DIR, shadows};
use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::fs::{self, IoContext, Staged};
use crate::render::{self, Rendering};

#[derive(Debug)]
pub struct Report {
    pub written: usize,
    pub unchanged: usize,
    pub removed: usize,
    pub warnings: Diagnostics,
}

pub fn write(root: &Path, rendering: &Rendering) -> Result<Report> {
    let _lock = lock(root)?;
    let record_path = super::record_path(root)?;
    let record = Record::load(&record_path)?;
    let plan = Plan::new(root, rendering, &record)?;
    let mut warnings = Diagnostics::default();

    let targets = plan.writes.iter().map(|(place, _)| place).chain([&record_path]);
    BTreeSet::from_iter(targets.map(|place| fs::folder_of(place)))
        .into_iter()
        .for_each(remove_leftovers);

    // Everything is staged before anything is renamed, so a full disk changes nothing. Backups
    // and the record then go first: they must be there by the time that they are needed.
    let mut safeguards = Batch::default();
    for (path, contents) in &plan.rescues {
        let short_hash = &fs::sha256(contents)[..8];
        let backup = locate(root, &format!("{STATE_DIR}/backups/{path}.{short_hash}"))?;
        safeguards.stage(&backup, contents, fs::PRIVATE)?;
        warnings.push(rescued(&root.join(path), &backup, record.files.contains_key(path)));
    }
    if plan.record_during != record {
        safeguards.stage(&record_path, plan.record_during.to_json().as_bytes(), fs::PRIVATE)?;
    }
    let files = Batch::of(&plan)?;
    safeguards.commit()?;
    files.commit()?;

    for place in &plan.removals {
        std::fs::remove_file(place).cannot("remove", place)?;
        let folder = fs::folder_of(place);
        sync_folder(folder)?;
        if fs::folder_of(folder).ends_with("addons") {
            // Fails, as it should, while the folder holds anything else.
            _ = std::fs::remove_dir(folder);
        }
    }
    if plan.record_after != plan.record_during {
        fs::replace(&record_path, plan.record_after.to_json().as_bytes(), fs::PRIVATE)?;
    }

    warnings.append(shadows::find(root, rendering));
    let (written, removed) = (plan.writes.len(), plan.removals.len());
    Ok(Report { written, unchanged: plan.unchanged, removed, warnings })
}

/// Writes files that are no node's tree: with no record, and so with no removals or backups.
pub fn write_loose(root: &Path, rendering: &Rendering, inputs: &[PathBuf]) -> Result<Report> {
    render::clashes(&rendering.files).checked()?;
    let _lock = lock(root)?;
    let plan = Plan::new(root, rendering, &Record::default())?;
    let inputs: BTreeSet<_> = inputs.iter().filter_map(|path| path.canonicalize().ok()).collect();
    for (place, _) in &plan.writes {
        if place.canonicalize().is_ok_and(|real| inputs.contains(&real)) {
            return Diagnostic::error(format!(
                "the output would replace {}, an input",
                place.display()
            ))
            .hint("give `--out` another folder")
            .into();
        }
    }
    let folders = BTreeSet::from_iter(plan.writes.iter().map(|(place, _)| fs::folder_of(place)));
    folders.into_iter().for_each(remove_leftovers);
    Batch::of(&plan)?.commit()?;
    let (written, warnings) = (plan.writes.len(), Diagnostics::default());
    Ok(Report { written, unchanged: plan.unchanged, removed: 0, warnings })
}

fn lock(root: &Path) -> Result<File> {
    make_folder(root)?;
    let lock = File::open(root).cannot("open", root)?;
    lock.lock().cannot("lock", root).map(|()| lock)
}

#[derive(Default)]
struct Batch {
    staged: Vec<Staged>,
    folders: BTreeSet<PathBuf>,
}

impl Batch {
    fn of(plan: &Plan) -> Result<Self> {
        let mut files = Self::default();
        for (place, file) in &plan.writes {
            files.stage(place, file.contents.as_bytes(), file.mode)?;
        }
        Ok(files)
    }

    fn stage(&mut self, place: &Path, contents: &[u8], mode: u32) -> Result<()> {
        let folder = fs::folder_of(place);
        if self.folders.insert(folder.to_owned()) {
            make_folder(folder)?;
        }
        self.staged.push(Staged::new(place, contents, mode)?);
        Ok(())
    }

    fn commit(self) -> Result<()> {
        self.staged.into_iter().try_for_each(Staged::commit)?;
        self.folders.iter().try_for_each(|folder| sync_folder(folder))
    }
}

fn make_folder(folder: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o755).create(folder).cannot("create the folder", folder)
}

fn sync_folder(folder: &Path) -> Result<()> {
    File::open(folder).and_then(|folder| folder.sync_all()).cannot("sync", folder)
}

/// The temporary files of a run that was killed. The lock shows that none is in use.
fn remove_leftovers(folder: &Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(fs::TEMPORARY_PREFIX.as_bytes()) {
            _ = std::fs::remove_file(entry.path());
        }
    }
}

fn rescued(file: &Path, backup: &Path, was_ours: bool) -> Diagnostic {
    let history =
        if was_ours { "was edited after kubekiln wrote it" } else { "was not kubekiln's" };
    Diagnostic::warning(format!("{} {history}; it is kept as {}", file.display(), backup.display()))
        .hint("to make a change last, put it in the kube-env or in a patch")
}
