//! Opens the bundles that a command is given with `-b`, and turns them into catalog layers.

use std::path::PathBuf;

use super::{Bundle, BundleKind, Index, Trust};
use crate::catalog::Layer;
use crate::diagnostic::{Diagnostic, Result};

/// At most one whole bundle, which replaces the built-in catalog, and any number of addon bundles.
#[derive(Default)]
pub struct BundleStack {
    /// All the bundles, in command-line order.
    pub bundles: Vec<StackedBundle>,
    pub whole_layer: Option<Layer>,
    pub addon_layers: Vec<Layer>,
}

/// A bundle whose catalog has been read.
pub struct StackedBundle {
    pub path: PathBuf,
    pub index: Index,
    /// The addons that an addon bundle was built for. This excludes addons that are included only
    /// because another addon requires them.
    pub built_for: Vec<String>,
}

impl BundleStack {
    pub fn open(paths: &[PathBuf], trust: &Trust) -> Result<Self> {
        let mut stack = Self::default();
        for path in paths {
            let (index, layer) = Bundle::open(path, trust)?.layer()?;
            let mut built_for = Vec::new();
            if index.kind == BundleKind::Addon {
                let required = layer.required_addons()?;
                built_for
                    .extend(index.turns_on.iter().filter(|it| !required.contains(it)).cloned());
                built_for.extend(index.also_built_for.iter().cloned());
                stack.addon_layers.push(layer);
            } else if let Some(first) = stack.bundles.iter().find(|it| it.is_whole()) {
                let (first, second) = (first.path.display(), path.display());
                return Diagnostic::error(format!("{first} and {second} are both whole bundles"))
                    .hint("give one whole bundle, and any number of addon bundles")
                    .into();
            } else {
                stack.whole_layer = Some(layer);
            }
            stack.bundles.push(StackedBundle { path: path.clone(), index, built_for });
        }
        stack.drop_embedded_copies();
        Ok(stack)
    }

    /// Removes an addon from bundles that carry it only as a dependency, if another bundle was
    /// built for that addon. The order of the bundles does not matter.
    fn drop_embedded_copies(&mut self) {
        let addon_bundles = self.bundles.iter().filter(|it| !it.is_whole());
        for (bundle, layer) in addon_bundles.zip(&mut self.addon_layers) {
            let built = self.bundles.iter().flat_map(|other| &other.built_for);
            built.filter(|it| !bundle.built_for.contains(it)).for_each(|it| layer.remove_addon(it));
        }
    }
}

impl StackedBundle {
    pub fn is_whole(&self) -> bool {
        self.index.kind == BundleKind::Whole
    }

    /// Opens the file again, to read its programs or images from the start.
    pub fn reopen(&self, trust: &Trust) -> Result<Bundle> {
        let again = Bundle::open(&self.path, trust)?;
        if again.index.files != self.index.files {
            let changed = format!("{} changed while it was being read", self.path.display());
            return Diagnostic::error(changed).hint("run the command again").into();
        }
        Ok(again)
    }
}
