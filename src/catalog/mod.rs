//! The catalog: layers of files, and the rules for which file serves what.

mod addon;
mod credential;
mod distro;
mod file;
mod header;
mod invariant;
mod layer;
mod lookup;
mod loose;
mod programs;
mod release;
mod slot;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, OnceLock};

use crate::diagnostic::{Diagnostic, Diagnostics, Place, Result, Source, did_you_mean};
use crate::kube::flags::FlagRules;
use crate::yaml::Field;
pub use addon::{ADDON_FIELDS, Addon};
pub use credential::{Credential, CredentialKind, Usage};
pub use distro::{Distro, GENERIC};
pub use file::File;
pub use header::{FileFormat, Header};
pub use invariant::{Invariant, ValueSource, ValueType};
pub use layer::{CATALOG_FORMAT, Layer, LayerKind, UNDER};
pub use lookup::Served;
pub use loose::Loose;
pub use programs::{Change, FlagRole, ProgramNotes};
pub use release::Release;
pub use slot::{Group, Part, Slot, TemplateId};

#[derive(Default)]
pub struct Catalog {
    /// The files that compete for each slot, or stack in it, lowest first.
    slots: BTreeMap<Slot, Vec<File>>,
    /// The addons that the layers themselves turn on.
    pub turned_on: Vec<String>,
    levels: usize,
    addons: OnceLock<Result<Vec<Addon>>>,
    program_notes: OnceLock<Result<ProgramNotes>>,
    /// By their program, as each is first needed.
    changes: Mutex<BTreeMap<String, Arc<[Change]>>>,
}

impl Catalog {
    /// Lays a layer on top, and returns its warnings.
    pub fn push(&mut self, layer: Layer) -> Result<Diagnostics> {
        let (kind, turns_on) = (layer.kind, layer.turns_on.clone());
        let (files, mut found) = layer.into_slots(self.levels)?;
        self.levels = files.iter().map(|(_, file)| file.level + 1).fold(self.levels, usize::max);
        if kind == LayerKind::AddonBundle {
            self.make_way_for_addons(&files);
        } else if !self.slots.is_empty() {
            self.yield_to_namesakes(&files)?;
        }
        for (slot, file) in files {
            let shares_slot =
                matches!(slot.part, Part::Settings | Part::Credentials | Part::Invariants);
            let stack = self.slots.entry(slot).or_default();
            if let Some(rival) =
                stack.last().filter(|rival| rival.level == file.level && !shares_slot)
            {
                let (one, other) = (rival.name(), file.name());
                let clash = Diagnostic::error(format!("{one} and {other} are the same template"));
                found.push(clash.hint("remove or rename one of them"));
            }
            stack.push(file);
        }
        self.turned_on.extend(turns_on);
        found.checked()
    }

    /// A new version of an addon may have fewer files, so it must not mix with the old one.
    fn make_way_for_addons(&mut self, files: &[(Slot, File)]) {
        let addons: BTreeSet<_> = files.iter().filter_map(|(slot, _)| slot.part.addon()).collect();
        self.slots.retain(|slot, _| match slot.part.addon() {
            Some(addon) if slot.distro.is_none() => !addons.contains(addon),
            Some(_) => files.iter().all(|(new, _)| new != slot),
            None => true,
        });
    }

    /// A user's addon must stay what it is when a later release brings one of the same name. It is
    /// told from an addition to that one by a workload of its own.
    fn yield_to_namesakes(&mut self, files: &[(Slot, File)]) -> Result<()> {
        for (slot, file) in files {
            if let Part::Template(id) = &slot.part
                && let Some(addon) = id.group.addon()
                && self.all_template_ids().all(|known| known != id)
                && memchr::memmem::find(&file.bytes, b"containers").is_some()
                && self.addon(addon)?.yields
            {
                self.slots.retain(|slot, _| slot.part.addon() != Some(addon));
            }
        }
        Ok(())
    }

    pub fn slots(&self) -> impl Iterator<Item = (&Slot, &[File])> {
        self.slots.iter().map(|(slot, files)| (slot, files.as_slice()))
    }

    /// The file that a place is in, and its job.
    pub fn file_at(&self, place: &Place) -> Option<(&Part, &File)> {
        self.slots().find_map(|(slot, files)| {
            Some((&slot.part, files.iter().find(|file| file.holds(place))?))
        })
    }

    /// The files of which `other` has no copy in the same slot.
    pub fn files_not_in<'a>(
        &'a self,
        other: &'a Self,
    ) -> impl Iterator<Item = (&'a Slot, &'a File)> {
        let files =
            self.slots().flat_map(|(slot, files)| files.iter().map(move |file| (slot, file)));
        files.filter(|(slot, file)| {
            other.slots.get(slot).into_iter().flatten().all(|theirs| theirs.bytes != file.bytes)
        })
    }

    pub fn without(&self, unwanted: &File) -> Self {
        let others = |files: &[File]| {
            files.iter().filter(|file| !std::ptr::eq(*file, unwanted)).cloned().collect()
        };
        let slots = self.slots().map(|(slot, files)| (slot.clone(), others(files))).collect();
        Self { slots, turned_on: self.turned_on.clone(), levels: self.levels, ..Self::default() }
    }

    fn stack(&self, distro: Option<&str>, part: Part) -> &[File] {
        let slot = Slot { distro: distro.map(str::to_owned), part };
        self.slots.get(&slot).map_or(&[], Vec::as_slice)
    }

    /// The files of `manifests/settings/`, lowest first.
    pub fn settings_files(&self) -> &[File] {
        self.stack(None, Part::Settings)
    }

    pub fn flag_rules(&self) -> Result<FlagRules> {
        let mut rules = FlagRules::default();
        for file in self.stack(None, Part::FlagRules) {
            Field::read(&file.source()?, |field| rules.read(field))?;
        }
        Ok(rules)
    }

    /// Today's way, by the key that asks for something gone.
    pub fn retired_keys(&self) -> Result<BTreeMap<String, String>> {
        let mut all = BTreeMap::new();
        for file in self.stack(None, Part::RetiredKeys) {
            all.extend(Field::read(&file.source()?, |field| field.text_pairs())?);
        }
        Ok(all)
    }

    /// Warns of users' files that can never take effect, most likely through a typo.
    pub fn strays(&self) -> Diagnostics {
        let mut found = Diagnostics::default();
        for (slot, files) in &self.slots {
            let Some(file) = files.iter().find(|file| file.layer_kind() == LayerKind::Folder)
            else {
                continue;
            };
            let name = file.name();
            if let Some(distro) = &slot.distro
                && self.stack(Some(distro), Part::Distro).is_empty()
            {
                let hint = did_you_mean(distro, self.distro_names())
                    .unwrap_or_else(|| format!("add distros/{distro}/distro.yaml"));
                let message = format!("{name} is for the distro `{distro}`, which does not exist");
                found.push(Diagnostic::warning(message).hint(hint));
            }
            if let Part::Patch(id) = &slot.part
                && !self.all_template_ids().any(|known| known == id)
            {
                let siblings = self.all_template_ids().filter(|known| known.group == id.group);
                let hint = did_you_mean(&id.stem, siblings.map(|known| known.stem.as_str()))
                    .unwrap_or_else(|| "`kubekiln list templates` shows what there is".into());
                let message = format!("{name} patches {id}, which does not exist");
                found.push(Diagnostic::warning(message).hint(hint));
            }
        }
        found
    }

    fn all_template_ids(&self) -> impl Iterator<Item = &TemplateId> {
        self.slots.keys().filter_map(|slot| match &slot.part {
            Part::Template(id) => Some(id),
            _ => None,
        })
    }

    fn top_source(&self, distro: Option<&str>, part: Part) -> Result<Option<Arc<Source>>> {
        self.stack(distro, part).last().map(File::source).transpose()
    }
}
