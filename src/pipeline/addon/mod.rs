//! Implements `addon add` and `addon update`, which turn a Helm chart, a kustomization or a release's
//! YAML into plain manifests in a catalog folder.
//!
//! `upstream` runs the source, `secrets` moves what must stay out of git into settings, and
//! `generate` lays out the files. `review` then plans the catalog with those files in memory. Only
//! after every addon has passed does `changeset` write anything.

mod changeset;
mod checksums;
mod description;
mod generate;
mod harvest;
mod helm;
mod hidden_images;
mod holes;
mod leaves;
mod objects;
mod program;
mod record;
mod review;
mod secrets;
mod secrets_file;
mod setting;
mod source;
mod upstream;
mod values;
mod workspace;

use std::path::PathBuf;

use crate::check::Policy;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, one_of, quoted};
use crate::diff::DiffReport;
use crate::kube::forms;
use crate::pipeline::inputs::Sources;
use secrets_file::SecretsFile;
#[cfg(test)]
pub use source::SOURCE_FIELDS;
pub use source::{AddonSource, SourceChange};
use workspace::Workspace;

/// The options that `addon add` and `addon update` share.
pub struct Packaging {
    /// The last catalog folder is the one that is written to.
    pub sources: Sources,
    pub policy: Policy,
    pub change: SourceChange,
    /// The kube-env file that receives the values of the addons' secret settings.
    pub secrets_file: Option<PathBuf>,
    /// Whether to discard hand edits, and to accept patches that no longer apply.
    pub force: bool,
    pub dry_run: bool,
}

/// What happened to one addon.
pub struct PackagedAddon {
    pub name: String,
    pub folder: PathBuf,
    /// The chart's version before and after. `None` for other sources.
    pub versions: [Option<String>; 2],
    pub objects: usize,
    /// How many files of the catalog were written or removed.
    pub changed_files: usize,
    /// `None` for a new addon.
    pub diff: Option<DiffReport>,
    /// The new secret settings that still need a value.
    pub unset: Vec<String>,
    /// The secret settings whose values were added to the secrets file.
    pub saved: Vec<String>,
    pub notes: Vec<String>,
    pub warnings: Diagnostics,
}

impl Packaging {
    pub fn add(&self, name: &str) -> Result<Vec<PackagedAddon>> {
        if !(forms::LABEL.fits)(name) {
            return Diagnostic::error(format!("{} cannot be an addon's name", quoted(name)))
                .hint(format!("use {}", forms::LABEL.wanted))
                .into();
        }
        let workspace = Workspace::open(&self.sources, true)?;
        let folder = workspace.addon_folder(name);
        if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            return Diagnostic::error(format!("{} already exists", folder.display()))
                .hint("choose another name, move the folder out of the catalog, or run `kubekiln addon update`")
                .into();
        }
        self.run(workspace, &[name.to_owned()], true)
    }

    /// Updates one addon, or else every addon of the catalog folder that has a source.
    pub fn update(&self, name: Option<&str>) -> Result<Vec<PackagedAddon>> {
        let workspace = Workspace::open(&self.sources, false)?;
        let (known, catalog) = (workspace.addons_with_source()?, workspace.folder.display());
        let names = match name {
            _ if known.is_empty() => {
                return Diagnostic::error(format!("no addon in {catalog} has a `source`"))
                    .hint("make one with `kubekiln addon add`")
                    .into();
            }
            None => known,
            Some(name) if known.iter().any(|it| it == name) => vec![name.to_owned()],
            Some(name) => {
                let message = format!("{catalog} has no addon {} with a `source`", quoted(name));
                let hint = one_of(name, known.iter().map(String::as_str));
                return Diagnostic::error(message).hint(hint).into();
            }
        };
        if names.len() > 1 && self.change != SourceChange::default() {
            return Diagnostic::error("these flags change the source of one addon")
                .hint(format!("name one of these: {}", names.join(", ")))
                .into();
        }
        self.run(workspace, &names, false)
    }

    fn run(
        &self,
        mut workspace: Workspace,
        names: &[String],
        is_new: bool,
    ) -> Result<Vec<PackagedAddon>> {
        let mut secrets = SecretsFile::open(self.secrets_file.as_deref(), &workspace)?;
        let mut packaged = Vec::new();
        for name in names {
            let one = generate::addon(self, name, is_new, &mut workspace, &mut secrets);
            let note = || (names.len() > 1).then(|| format!("while updating the addon {name}"));
            packaged.push(one.map_err(|failure| failure.map(|it| it.notes(note())))?);
        }
        secrets.stage(&mut workspace.changes)?;
        if !self.dry_run {
            workspace.changes.commit()?;
        }
        Ok(packaged)
    }
}
