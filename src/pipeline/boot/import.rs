//! Decides which of the bundles' images a boot imports, and which earlier images it unpins.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::runtime;
use crate::bundle::oci::ImageName;
use crate::diagnostic::Result;
use crate::host::{Imported, Root, StoredJson};
use crate::pipeline::inputs::{Inputs, Role};
use crate::pipeline::{NodePlan, catalog_images};
use crate::sys::fs::{self, IoContext};

const HINT: &str = "remove it; the images of earlier boots then stay pinned";
/// Holds a [`NeededImages`]. It is written with the boot's other files, and a rollback restores it.
pub const NEEDED: StoredJson =
    StoredJson { path: "var/lib/kubekiln/images.json", format: 1, hint: HINT };
/// Holds a [`PinnedImages`]. It describes the runtime, so a rollback leaves it alone.
const PINNED: StoredJson = StoredJson { path: "var/lib/kubekiln/pins.json", format: 1, hint: HINT };

/// The images that have to stay, by the names that the runtime uses.
#[derive(Default, Serialize, Deserialize)]
struct NeededImages {
    current: BTreeSet<String>,
    /// Those of the last boot that needed other images. A reboot therefore does not change them.
    previous: BTreeSet<String>,
}

/// The images that boots have imported, and not unpinned since.
#[derive(Default, Serialize, Deserialize)]
struct PinnedImages {
    names: BTreeSet<String>,
}

/// What a boot does to the runtime's images.
pub struct ImageImport {
    /// The bundled images that this node cannot run.
    left_out: BTreeSet<ImageName>,
    imported: BTreeSet<String>,
    needed: NeededImages,
    pinned: PinnedImages,
}

impl ImageImport {
    /// Returns `None` if neither this boot nor an earlier one has had images.
    pub fn plan(inputs: &Inputs, plan: &NodePlan, root: &Root) -> Result<Option<Self>> {
        let bundled = inputs.bundles.iter().flat_map(|bundle| &bundle.index.images);
        let bundled = Vec::from_iter(bundled.map(|image| &image.name));
        let pinned: PinnedImages = PINNED.read(root)?.unwrap_or_default();
        if bundled.is_empty() && pinned.names.is_empty() {
            return Ok(None);
        }
        let left_out = match Role::of(&plan.context) {
            Role::Master => BTreeSet::new(),
            Role::Worker => catalog_images::only_for_masters(inputs, &plan.context)?,
        };
        let imported = bundled.into_iter().filter(|name| !left_out.contains(name));
        let imported = BTreeSet::from_iter(imported.map(ImageName::for_runtime));

        // The node may rely on an earlier import for an image that its bundles do not have.
        let has_all = inputs.bundles.iter().any(|it| it.is_whole() && !it.index.images.is_empty());
        let found = plan.rendering.found_images(inputs.catalog.addons()?);
        let own = plan.rendering.images().into_iter().chain(found);
        let mut named = BTreeSet::from_iter(own.filter_map(|image| ImageName::parse(&image.name)));
        if !has_all {
            named.extend(catalog_images::for_node(&plan.context));
        }
        let named = named.iter().map(ImageName::for_runtime).filter(|it| pinned.names.contains(it));
        let current = BTreeSet::from_iter(named.chain(imported.iter().cloned()));

        let last: NeededImages = NEEDED.read(root)?.unwrap_or_default();
        let previous = if last.current == current { last.previous } else { last.current };
        Ok(Some(Self { left_out, imported, needed: NeededImages { current, previous }, pinned }))
    }

    /// The text of [`NEEDED`].
    pub fn record(&self) -> String {
        NEEDED.text(&self.needed)
    }

    pub fn import(&self, inputs: &Inputs, plan: &NodePlan, root: &Root) -> Result<Vec<Imported>> {
        let with_images = inputs.bundles.iter().filter(|bundle| !bundle.index.images.is_empty());
        let imported = with_images
            .map(|bundle| runtime(plan)?.import(bundle.reopen(&inputs.trust)?, &self.left_out));
        let imported = imported.collect::<Result<_>>()?;
        if !self.imported.is_subset(&self.pinned.names) {
            save_pins(root, &self.pinned.names | &self.imported)?;
        }
        Ok(imported)
    }

    /// Unpins the images that neither this boot nor the previous one needs, and returns their names.
    /// Call this after the write: until then, a rollback would go back one boot further.
    pub fn unpin(&self, plan: &NodePlan, root: &Root) -> Result<Vec<String>> {
        let unneeded = &(&self.pinned.names - &self.needed.current) - &self.needed.previous;
        if unneeded.is_empty() {
            return Ok(Vec::new());
        }
        let unpinned = runtime(plan)?.unpin(&unneeded)?;
        save_pins(root, &(&self.pinned.names | &self.imported) - &unneeded)?;
        Ok(unpinned)
    }
}

fn save_pins(root: &Root, names: BTreeSet<String>) -> Result<()> {
    let place = root.place(PINNED.path)?;
    let folder = fs::folder_of(&place);
    std::fs::create_dir_all(folder).cannot("create the folder", folder)?;
    fs::replace(&place, PINNED.text(&PinnedImages { names }).as_bytes(), fs::PRIVATE)
}
