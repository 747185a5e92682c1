//! The catalog holds all templates, patches, setting declarations, distros and release data.
//!
//! It is a stack of layers: the built-in files, then bundles, then `-c` folders. A file's path
//! gives it a [`Slot`]. Files in the same slot are merged, or the topmost one wins, depending on
//! the kind of file. The pipeline builds the catalog, and `settings`, `render` and `check` query
//! it.

mod addon;
mod credential;
mod defaults;
mod distro;
mod downloads;
mod file;
mod folder;
mod header;
mod header_mistakes;
mod hosts;
mod invariant;
mod layer;
mod limits;
mod lookup;
mod loose;
mod outline;
mod programs;
mod release;
mod release_data;
mod rules;
mod runtimes;
mod scopes;
mod slot;
mod strays;
mod target;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, OnceLock};

use crate::diagnostic::{Diagnostic, Diagnostics, Place, Result, Source};
use crate::format::yaml::Field;
use crate::kube::Version;
use crate::kube::flags::FlagRules;
pub use addon::{ADDON_FIELDS, Addon};
pub use credential::{Credential, CredentialKind, Usage};
pub use defaults::Defaults;
pub use distro::{Distro, Fact, GENERIC};
pub use downloads::ProgramDownload;
pub use file::CatalogFile;
pub use header::{FileFormat, Header, ITEM_IN_PATH};
pub use hosts::{HostFeature, HostNeed, HostRules};
pub use invariant::{Invariant, ValueSource, ValueType};
pub use layer::{CATALOG_FORMAT, Layer, LayerKind, UNDER};
pub use limits::{Limit, Limits};
pub use lookup::ResolvedTemplate;
pub use loose::Loose;
pub use outline::TemplateOutline;
pub use programs::{FlagRole, ProbedListener, ProgramChange, ProgramNotes};
pub use release::Release;
pub use rules::{
    Clause, Comparand, Comparison, FILE_RULES, OptionPath, OptionSource, PROGRAM_RULES, PathRoot,
    PathStep, Requirement, RuleBody, RuleSet,
};
pub use runtimes::RuntimePaths;
pub use scopes::Scopes;
pub use slot::{Group, Part, Slot, TemplateId, split_syntax};
pub use target::ObjectSelector;

#[derive(Default)]
pub struct Catalog {
    /// The files in each slot, lowest layer first.
    slots: BTreeMap<Slot, Vec<CatalogFile>>,
    /// The addons that bundles turn on.
    pub turned_on: Vec<String>,
    /// The addons that were left out of a bundle because they held secrets.
    pub left_out: Vec<String>,
    /// The names of the folders under `distros/` that contain a catalog file.
    distro_folders: BTreeSet<String>,
    levels: usize,
    addons: OnceLock<Result<Vec<Addon>>>,
    scopes: OnceLock<Result<Scopes>>,
    program_notes: OnceLock<Result<ProgramNotes>>,
    runtime_paths: OnceLock<Result<RuntimePaths>>,
    /// The cache behind [`Self::distro`].
    distros: Mutex<BTreeMap<String, Distro>>,
    /// The cache behind [`Self::limits`], keyed by minor release.
    limits: Mutex<BTreeMap<Version, Arc<Limits>>>,
    /// The cache behind [`Self::changes`], keyed by program.
    changes: Mutex<BTreeMap<String, Arc<[ProgramChange]>>>,
    /// The cache behind [`Self::rule_set`].
    rule_sets: Mutex<BTreeMap<Part, Arc<RuleSet>>>,
    fallback_rules: OnceLock<Vec<(Part, CatalogFile)>>,
}

impl Catalog {
    /// Adds a layer on top of the stack, and returns the warnings about its files.
    pub fn push(&mut self, layer: Layer) -> Result<Diagnostics> {
        let Layer { kind, replaces_lower_addon_yaml, .. } = layer;
        let (turns_on, left_out) = (layer.turns_on.clone(), layer.left_out.clone());
        let (files, mut found) = layer.into_slots(self.levels)?;
        self.levels = files.iter().map(|(_, file)| file.level + 1).fold(self.levels, usize::max);
        if kind == LayerKind::AddonBundle {
            self.remove_old_addon_files(&files);
        }
        if !self.slots.is_empty() {
            self.replace_addons(&files)?;
        }
        // An addon that a bundle left out is available again once a layer supplies its manifests.
        self.left_out.retain(|name| {
            !files.iter().any(|(slot, _)| matches!(&slot.part, Part::Template(id) if id.group.addon() == Some(name)))
        });
        self.left_out.extend(left_out);
        for (slot, file) in files {
            let shares_slot =
                matches!(slot.part, Part::Settings | Part::Credentials | Part::Invariants);
            self.distro_folders.extend(slot.distro.clone());
            let hides_lower = replaces_lower_addon_yaml && matches!(slot.part, Part::Addon(_));
            // Most slots hold one file.
            let stack = self.slots.entry(slot).or_insert_with(|| Vec::with_capacity(1));
            if hides_lower {
                stack.clear();
            }
            if let Some(previous) = stack.last().filter(|it| it.level == file.level && !shares_slot)
            {
                let (one, other) = (previous.name(), file.name());
                let clash = Diagnostic::error(format!("{one} and {other} are the same template"));
                found.push(clash.hint("remove or rename one of them"));
            }
            stack.push(file);
        }
        self.turned_on.extend(turns_on);
        found.checked()
    }

    /// Removes the lower layers' files of each addon in an addon bundle. A new version of an addon
    /// may have fewer files, so it must not mix with the old version. A distro's file for the addon
    /// is removed only if the bundle has a file in the same slot.
    fn remove_old_addon_files(&mut self, files: &[(Slot, CatalogFile)]) {
        let addons: BTreeSet<_> = files.iter().filter_map(|(slot, _)| slot.part.addon()).collect();
        self.slots.retain(|slot, _| match slot.part.addon() {
            Some(addon) if slot.distro.is_none() => !addons.contains(addon),
            Some(_) => files.iter().all(|(new, _)| new != slot),
            None => true,
        });
    }

    /// Removes the lower layers' files of each addon that says `replaces: true`.
    fn replace_addons(&mut self, files: &[(Slot, CatalogFile)]) -> Result<()> {
        for (slot, file) in files {
            if let Part::Addon(addon) = &slot.part
                && addon::replaces(file)?
            {
                self.slots.retain(|slot, _| slot.part.addon() != Some(addon));
            }
        }
        Ok(())
    }

    pub fn slots(&self) -> impl Iterator<Item = (&Slot, &[CatalogFile])> {
        self.slots.iter().map(|(slot, files)| (slot, files.as_slice()))
    }

    /// Returns the catalog file that contains `place`, and the kind of file that it is.
    pub fn file_at(&self, place: &Place) -> Option<(&Part, &CatalogFile)> {
        self.slots().find_map(|(slot, files)| {
            Some((&slot.part, files.iter().find(|file| file.holds(place))?))
        })
    }

    /// Returns the files that have no identical copy in the same slot of `other`.
    pub fn files_not_in<'a>(
        &'a self,
        other: &'a Self,
    ) -> impl Iterator<Item = (&'a Slot, &'a CatalogFile)> {
        let files =
            self.slots().flat_map(|(slot, files)| files.iter().map(move |file| (slot, file)));
        files.filter(|(slot, file)| {
            other.slots.get(slot).into_iter().flatten().all(|theirs| theirs.bytes != file.bytes)
        })
    }

    /// Returns every file for `part`: first the shared files, then the files of every distro.
    fn versions(&self, part: Part) -> impl Iterator<Item = &CatalogFile> {
        let owners =
            [None].into_iter().chain(self.distro_folders.iter().map(|it| Some(it.as_str())));
        owners.flat_map(move |owner| self.stack(owner, part.clone()))
    }

    /// Returns the partials in a distro's folder, or the shared partials if `distro` is `None`.
    /// Partials that belong to an addon are included.
    pub fn partials(
        &self,
        distro: Option<&str>,
    ) -> impl Iterator<Item = (&str, &CatalogFile)> + use<'_> {
        let distro = distro.map(str::to_owned);
        let first = Slot {
            distro: distro.clone(),
            part: Part::Partial { addon: None, name: String::new() },
        };
        let slots = self.slots.range(first..).map_while(move |(slot, files)| match &slot.part {
            Part::Partial { name, .. } if slot.distro == distro => Some((name.as_str(), files)),
            _ => None,
        });
        slots.flat_map(|(name, files)| files.iter().map(move |file| (name, file)))
    }

    /// Returns the files in one slot, lowest layer first.
    fn stack(&self, distro: Option<&str>, part: Part) -> &[CatalogFile] {
        let slot = Slot { distro: distro.map(str::to_owned), part };
        self.slots.get(&slot).map_or(&[], Vec::as_slice)
    }

    /// Returns the files in `manifests/settings/`, lowest layer first.
    pub fn settings_files(&self) -> &[CatalogFile] {
        self.stack(None, Part::Settings)
    }

    pub fn flag_rules(&self) -> Result<FlagRules> {
        let mut rules = FlagRules::default();
        for file in self.stack(None, Part::FlagRules) {
            Field::read(&file.source()?, |field| rules.read(field))?;
        }
        Ok(rules)
    }

    /// Maps each retired kube-env key to advice on what to use instead.
    pub fn retired_keys(&self) -> Result<BTreeMap<String, String>> {
        let mut all = BTreeMap::new();
        for file in self.stack(None, Part::RetiredKeys) {
            all.extend(Field::read(&file.source()?, |field| field.text_pairs())?);
        }
        Ok(all)
    }

    /// The keys that other programs read from a kube-env. A `*` stands for any text.
    pub fn foreign_keys(&self) -> Result<Vec<String>> {
        let mut all = Vec::new();
        self.read_release_data(release_data::FOREIGN_KEYS, |file| {
            file.texts().map(|it| all.extend(it))
        })?;
        Ok(all)
    }

    fn all_template_ids(&self) -> impl Iterator<Item = &TemplateId> {
        self.slots.keys().filter_map(|slot| match &slot.part {
            Part::Template(id) => Some(id),
            _ => None,
        })
    }

    /// Returns the text of the topmost file in a slot.
    fn top_source(&self, distro: Option<&str>, part: Part) -> Result<Option<Arc<Source>>> {
        self.stack(distro, part).last().map(CatalogFile::source).transpose()
    }
}
