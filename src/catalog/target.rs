//! Reads the `target` in a patch's header, and finds the patches that have one. Such a patch
//! belongs to its whole addon, and not to the template of its name.

use super::{Catalog, CatalogFile, Distro, Group, Part, Slot, TemplateId};
use crate::diagnostic::{Place, Result};
use crate::format::yaml::Field;
use crate::kube::object;
use crate::model::Node;
use crate::sys::bytes;

/// Selects objects. An object must meet every condition that is given.
#[derive(Clone)]
pub struct ObjectSelector {
    kinds: Vec<String>,
    name: Option<String>,
    labels: Vec<(String, String)>,
    pub place: Place,
}

impl ObjectSelector {
    pub(super) fn read(target: Field) -> Result<Self> {
        // A forgotten value must not select everything.
        if target.raw.is_blank() {
            return target.expected("a `kind`, a `name` or `labels`, or `{}` for every object");
        }
        let fields = target.fields(&["kind", "name", "labels"])?;
        if let Some((_, empty)) = fields.iter().find(|(_, field)| field.items().is_empty()) {
            return empty.expected("a value");
        }
        Ok(Self {
            kinds: fields.get("kind").map_or(Ok(Vec::new()), |it| it.texts())?,
            name: fields.text("name")?,
            labels: fields.get("labels").map_or(Ok(Vec::new()), |it| it.text_pairs())?,
            place: target.place(),
        })
    }

    pub fn allows_kind(&self, kind: &str) -> bool {
        self.kinds.is_empty() || self.kinds.iter().any(|it| it == kind)
    }

    pub fn matches(&self, object: &Node) -> bool {
        let has_label = |(key, value): &(String, String)| {
            object.text_at(&["metadata", "labels", key]) == Some(value)
        };
        self.allows_kind(object::kind(object))
            && self.name.as_ref().is_none_or(|name| bytes::has_pattern(object::name(object), name))
            && self.labels.iter().all(has_label)
    }
}

impl CatalogFile {
    /// The `target` in the file's header. A broken header is reported where the file is used.
    pub fn target(&self) -> Option<&ObjectSelector> {
        self.header().ok()?.target.as_ref()
    }
}

impl Catalog {
    /// Returns an addon's patches that have a `target`, each with the distro that supplies it.
    /// Shared patches come first, then each ancestor's, then the distro's own, each sorted by name.
    pub fn targeted_patches<'a>(
        &'a self,
        addon: &str,
        distro: &'a Distro,
    ) -> Vec<(Option<&'a str>, &'a CatalogFile)> {
        let mut patches = Vec::new();
        for owner in [None].into_iter().chain(distro.lineage.iter().map(|it| Some(it.as_str()))) {
            let first = TemplateId { group: Group::Addon(addon.to_owned()), stem: String::new() };
            let first = Slot { distro: owner.map(str::to_owned), part: Part::Patch(first) };
            let slots = self.slots.range(first..).take_while(|(slot, _)| {
                slot.distro.as_deref() == owner
                    && matches!(&slot.part, Part::Patch(id) if id.group.addon() == Some(addon))
            });
            let files = slots.flat_map(|(_, files)| files).filter(|file| file.target().is_some());
            patches.extend(files.map(|file| (owner, file)));
        }
        patches
    }
}
