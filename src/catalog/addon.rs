//! Reads `addon.yaml`, which says when an addon is on and which addons it requires or excludes.
//! `settings` uses these descriptions to choose the addons to render.

use std::collections::BTreeSet;

use super::{Catalog, CatalogFile, LayerKind, Part, Slot};
use crate::diagnostic::{Diagnostic, Place, Result};
use crate::format::yaml::Field;
use crate::template::Snippet;

/// The fields of an `addon.yaml`. `yields` has no effect, but is accepted because existing bundles
/// and catalogs contain it.
pub const ADDON_FIELDS: [&str; 12] = [
    "summary",
    "when",
    "requires",
    "excludes",
    "namespace",
    "replaces",
    "images",
    "not_images",
    "not_secrets",
    "settings",
    "source",
    "yields",
];

#[derive(Default)]
pub struct Addon {
    pub name: String,
    pub summary: String,
    /// The condition that turns the addon on. Without one, the addon is off unless it is asked for
    /// by name.
    pub when: Option<Snippet>,
    pub requires: Vec<(String, Place)>,
    pub excludes: Vec<String>,
    /// The namespace for objects that do not set their own.
    pub namespace: Option<(String, Place)>,
    /// The objects whose data is ordinary configuration and not secret, each as `NAME` or
    /// `NAMESPACE/NAME`.
    pub not_secrets: Vec<(String, Place)>,
    /// Images that the addon needs although no container names them.
    pub images: Vec<Snippet>,
    /// Patterns for texts that look like images and are not needed.
    pub not_images: Vec<String>,
}

impl Addon {
    fn read(&mut self, description: Field) -> Result<()> {
        let placed = |item: Field| Ok((item.text()?.to_owned(), item.place()));
        for (key, field) in description.fields(&ADDON_FIELDS)?.iter() {
            let items = field.items().into_iter();
            match key {
                "summary" => self.summary = field.text()?.to_owned(),
                "when" => self.when = Some(Snippet::condition(field)?),
                "requires" => self.requires = items.map(placed).collect::<Result<_>>()?,
                "excludes" => self.excludes = field.texts()?,
                "namespace" => self.namespace = Some(placed(field)?),
                "images" => self.images = items.map(Snippet::text).collect::<Result<_>>()?,
                "not_images" => self.not_images = field.texts()?,
                "not_secrets" => self.not_secrets = items.map(placed).collect::<Result<_>>()?,
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether either addon excludes the other.
    pub fn is_exclusive_with(&self, other: &Self) -> bool {
        self.excludes.contains(&other.name) || other.excludes.contains(&self.name)
    }
}

impl Catalog {
    pub fn addon_names(&self) -> BTreeSet<&str> {
        let shared = self.slots.keys().filter(|slot| slot.distro.is_none());
        let declared = shared.filter(|slot| !matches!(slot.part, Part::Patch(_)));
        let of_distros = self.all_template_ids().filter_map(|id| id.group.addon());
        declared.filter_map(|slot| slot.part.addon()).chain(of_distros).collect()
    }

    pub fn addons(&self) -> Result<&[Addon]> {
        let load = || self.addon_names().into_iter().map(|name| self.addon(name)).collect();
        self.addons.get_or_init(load).as_deref().map_err(Clone::clone)
    }

    pub fn is_from_addon_bundle(&self, addon: &str) -> bool {
        let own = self.slots().filter(|(slot, _)| slot.part.addon() == Some(addon));
        own.flat_map(|(_, files)| files).any(|file| file.layer_kind() == LayerKind::AddonBundle)
    }

    /// Returns an empty manifest of the addon, if there is one. An empty file that overrides a
    /// lower layer's manifest does not count.
    pub fn empty_manifest(&self, addon: &str) -> Option<&CatalogFile> {
        self.slots().find_map(|(slot, files)| match (slot, files) {
            (Slot { distro: None, part: Part::Template(id) }, [file]) => {
                (id.group.addon() == Some(addon) && file.bytes.trim_ascii().is_empty())
                    .then_some(file)
            }
            _ => None,
        })
    }

    /// Merges an addon's `addon.yaml` files. A higher layer overrides only the fields that it sets.
    pub fn addon(&self, name: &str) -> Result<Addon> {
        let mut addon = Addon { name: name.to_owned(), ..Addon::default() };
        for file in self.addon_files(name) {
            Field::read(&file.source()?, |description| addon.read(description))?;
        }
        Ok(addon)
    }
}

/// Whether an `addon.yaml` says `replaces: true`.
pub(super) fn replaces(description: &CatalogFile) -> Result<bool> {
    Field::read(&description.source()?, |file| {
        file.fields(&ADDON_FIELDS)?.get("replaces").map_or(Ok(false), |it| it.boolean())
    })
}

/// Returns a warning if an `addon.yaml` sets `yields`.
pub(super) fn retired_field(description: &CatalogFile) -> Option<Diagnostic> {
    let find = |file: Field| Ok(file.fields(&ADDON_FIELDS)?.get("yields").map(|it| it.place()));
    let place = Field::read(&description.source().ok()?, find).ok()??;
    let hint =
        "remove it; to replace this addon, put `replaces: true` in the replacement's addon.yaml";
    Some(Diagnostic::warning("`yields` has no effect in an addon.yaml").at(place).hint(hint))
}
