//! An addon's description of itself.

use std::collections::BTreeSet;

use super::{Catalog, File, LayerKind, Part, Slot};
use crate::diagnostic::{Place, Result};
use crate::template::Snippet;
use crate::yaml::Field;

pub const ADDON_FIELDS: [&str; 8] =
    ["summary", "when", "requires", "excludes", "namespace", "yields", "images", "settings"];

#[derive(Default)]
pub struct Addon {
    pub name: String,
    pub summary: String,
    /// With no condition, an addon is off until it is named.
    pub when: Option<Snippet>,
    pub requires: Vec<(String, Place)>,
    pub excludes: Vec<String>,
    /// For the objects that name none.
    pub namespace: Option<(String, Place)>,
    /// Whether it gives way to a higher catalog's own addon of this name.
    pub yields: bool,
    /// Images that it needs although no container names them.
    pub images: Vec<Snippet>,
}

impl Addon {
    pub fn is_rival_of(&self, other: &Self) -> bool {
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

    /// One that is not there to take another's place.
    pub fn empty_manifest(&self, addon: &str) -> Option<&File> {
        self.slots().find_map(|(slot, files)| match (slot, files) {
            (Slot { distro: None, part: Part::Template(id) }, [file]) => {
                (id.group.addon() == Some(addon) && file.bytes.trim_ascii().is_empty())
                    .then_some(file)
            }
            _ => None,
        })
    }

    pub fn addon(&self, name: &str) -> Result<Addon> {
        let undescribed = Addon { name: name.to_owned(), ..Addon::default() };
        let Some(source) = self.addon_source(name)? else { return Ok(undescribed) };
        Field::read(&source, |file| {
            let fields = file.fields(&ADDON_FIELDS)?;
            let placed = |item: Field| Ok((item.text()?.to_owned(), item.place()));
            Ok(Addon {
                summary: fields.text("summary")?.unwrap_or_default(),
                when: fields.get("when").map(Snippet::condition).transpose()?,
                requires: fields
                    .items("requires")
                    .into_iter()
                    .map(placed)
                    .collect::<Result<_>>()?,
                excludes: fields.get("excludes").map_or(Ok(Vec::new()), |names| names.texts())?,
                namespace: fields.get("namespace").map(placed).transpose()?,
                yields: fields.get("yields").map_or(Ok(false), |it| it.boolean())?,
                images: fields
                    .items("images")
                    .into_iter()
                    .map(Snippet::text)
                    .collect::<Result<_>>()?,
                ..undescribed
            })
        })
    }
}
