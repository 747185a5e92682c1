//! Implements `kubekiln reset`, which undoes a boot through `pipeline::reset`, and prints what is gone
//! and what stays.

use std::path::PathBuf;

use super::output::{self, count};
use crate::diagnostic::Result;
use crate::host::Root;
use crate::pipeline::reset::Reset;

/// Take this node out of service, and remove what kubekiln wrote
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubekiln reset --dry-run
  kubekiln reset
  kubekiln reset --delete-data")]
pub struct ResetCommand {
    /// The node's root folder; in any other than /, nothing is stopped
    #[arg(long, value_name = "DIR", default_value = "/")]
    root: PathBuf,
    /// Also delete etcd's data, every key and credential, and kubekiln's copies of earlier files
    #[arg(long)]
    delete_data: bool,
    /// Show what would be removed, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl ResetCommand {
    pub fn run(self) -> Result<()> {
        let root = match self.dry_run || !self.root.exists() {
            true => Root::unlocked(&self.root)?,
            false => {
                Root::lock(&self.root, || output::note("waiting for another kubekiln to finish"))?
            }
        };
        let folder = root.path.display();
        let Some(reset) = Reset::plan(&root, self.delete_data)? else {
            output::note(&format!(
                "{folder}: kubekiln has written nothing here, so nothing is removed"
            ));
            return Ok(());
        };
        let [remove, restore, delete, keep] = match self.dry_run {
            true => ["would remove", "would restore", "would delete", "would keep"],
            false => ["removed", "restored", "deleted", "kept"],
        };
        if self.dry_run {
            reset.removed.iter().for_each(|path| output::note(&format!("{remove} /{path}")));
        } else {
            output::report(&reset.run(&root)?);
        }
        reset
            .restored
            .iter()
            .for_each(|file| output::note(&format!("{restore} the machine's own /{}", file.path)));
        for path in &reset.still_edited {
            output::note(&format!(
                "{keep} kubekiln's edit of /{path}, since the file has changed or its backup is gone"
            ));
        }
        output::note(&format!("{folder}: {remove} {}", count(reset.removed.len(), "file")));
        for data in &reset.data_folders {
            output::note(&format!(
                "{} etcd's data in /{data}",
                if self.delete_data { delete } else { keep }
            ));
        }
        if !reset.kept_keys.is_empty() {
            let files = count(reset.kept_keys.len(), "file");
            output::note(&format!(
                "{keep} {files} with keys and credentials; `--delete-data` deletes them too"
            ));
        }
        if root.is_live() && !self.dry_run {
            output::note(
                "if the cluster lives on, delete this node from it, and a master's etcd member too",
            );
            output::note(
                "restart the machine to clear the packet rules and interfaces of its pods and Services",
            );
        }
        Ok(())
    }
}
