//! One layer of catalog files: the built-in files, a folder or a bundle. [`Catalog::push`] sorts a
//! layer's files into slots.

use std::borrow::Cow;
use std::sync::Arc;

use include_dir::{Dir, DirEntry, include_dir};

use super::folder::is_hidden;
use super::{Catalog, CatalogFile, Slot, strays};
use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::format::yaml::Field;
use crate::template::Syntax;

pub const CATALOG_FORMAT: u32 = 1;
/// The folder for a catalog's own lower layers. `under/N/` is the layer N levels below the top.
pub const UNDER: &str = "under";
pub(super) const FORMAT_FILE: &str = "catalog.yaml";
pub(super) const FOLDERS: [&str; 3] = ["manifests", "addons", "distros"];

static BUILT_IN: [Dir; 3] = [
    include_dir!("$CARGO_MANIFEST_DIR/manifests"),
    include_dir!("$CARGO_MANIFEST_DIR/addons"),
    include_dir!("$CARGO_MANIFEST_DIR/distros"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LayerKind {
    BuiltIn,
    WholeBundle,
    AddonBundle,
    Folder,
    /// Loose files, with the syntax to use when a file's name does not indicate one.
    Loose(Syntax),
}

#[derive(Clone)]
pub struct Layer {
    pub kind: LayerKind,
    /// The prefix that messages put before a file's path, such as `built-in:`.
    pub prefix: String,
    pub files: Vec<(String, Cow<'static, [u8]>)>,
    /// The addons that a bundle turns on.
    pub turns_on: Vec<String>,
    /// The addons that were left out when the bundle was built.
    pub left_out: Vec<String>,
    /// Whether this layer's `addon.yaml` files replace those of lower layers instead of merging
    /// with them. True for older bundles, which were built with that rule.
    pub replaces_lower_addon_yaml: bool,
}

impl Layer {
    pub fn new(kind: LayerKind, prefix: String, files: Vec<(String, Cow<'static, [u8]>)>) -> Self {
        let (turns_on, left_out, replaces_lower_addon_yaml) = Default::default();
        Self { kind, prefix, files, turns_on, left_out, replaces_lower_addon_yaml }
    }

    pub fn built_in() -> Self {
        fn collect(folder: &str, dir: &'static Dir, files: &mut Vec<(String, Cow<'static, [u8]>)>) {
            for entry in dir.entries().iter().filter(|entry| !is_hidden(entry.path())) {
                match entry {
                    DirEntry::Dir(dir) => collect(folder, dir, files),
                    DirEntry::File(file) => {
                        let path = [folder, "/", file.path().to_str().unwrap_or_default()].concat();
                        files.push((path, file.contents().into()));
                    }
                }
            }
        }
        let mut files = Vec::with_capacity(256);
        FOLDERS.iter().zip(&BUILT_IN).for_each(|(folder, dir)| collect(folder, dir, &mut files));
        Self::new(LayerKind::BuiltIn, "built-in:".into(), files)
    }

    /// Returns the names of the addons that this layer's addons require.
    pub fn required_addons(&self) -> Result<Vec<String>> {
        let mut alone = Catalog::default();
        alone.push(self.clone())?;
        let required = alone.addons()?.iter().flat_map(|addon| &addon.requires);
        Ok(required.map(|(name, _)| name.clone()).collect())
    }

    /// Removes an addon from an addon bundle's layer, along with the setting declarations that were
    /// packed for it.
    pub fn remove_addon(&mut self, addon: &str) {
        let is_its_settings = |path: &str| {
            let stem = path.strip_prefix("manifests/settings/").and_then(|it| it.rsplit_once('-'));
            stem.is_some_and(|(owner, _)| owner == addon)
        };
        self.files.retain(|(path, _)| {
            let slot = Slot::of(split_depth(path).1);
            !is_its_settings(path) && slot.is_none_or(|slot| slot.part.addon() != Some(addon))
        });
    }

    /// Assigns each file to its slot, lowest level first, and numbers the levels from
    /// `first_level`. Also returns warnings about a folder's files that fit no slot.
    pub(super) fn into_slots(
        mut self,
        first_level: usize,
    ) -> Result<(Vec<(Slot, CatalogFile)>, Diagnostics)> {
        self.files.sort_by(|(left, _), (right, _)| left.cmp(right));
        let deepest = self.files.iter().map(|(path, _)| split_depth(path).0).max().unwrap_or(0);
        let top = Arc::new((self.kind, self.prefix.clone()));
        let (mut slots, mut unused) = (Vec::with_capacity(self.files.len()), Vec::new());
        for (full_path, bytes) in self.files {
            let (depth, path) = split_depth(&full_path);
            let layer = match depth {
                0 => Arc::clone(&top),
                _ => Arc::new((self.kind, format!("{}{UNDER}/{depth}/", self.prefix))),
            };
            let level = first_level + usize::from(deepest - depth);
            let file = CatalogFile::new(layer, level, path.to_owned(), bytes);
            match Slot::of(path) {
                Some(slot) => slots.push((slot, file)),
                None if path == FORMAT_FILE => check_format(&file)?,
                None => unused.extend((self.kind == LayerKind::Folder).then_some(file)),
            }
        }
        slots.sort_by_key(|(_, file)| file.level);
        Ok((slots, strays::warn_of_unused_files(&unused)))
    }
}

/// Splits `under/N/PATH` into `N` and `PATH`. Any other path has depth 0.
pub(super) fn split_depth(path: &str) -> (u16, &str) {
    let under = path.strip_prefix(UNDER).and_then(|rest| rest.strip_prefix('/')?.split_once('/'));
    under.and_then(|(depth, rest)| Some((depth.parse().ok()?, rest))).unwrap_or((0, path))
}

fn check_format(file: &CatalogFile) -> Result<()> {
    Field::read(&file.source()?, |field| {
        let format = field.raw.get("format").and_then(|format| format.scalar());
        if format == Some(&CATALOG_FORMAT.to_string()) {
            return Ok(());
        }
        Diagnostic::error(format!("this catalog does not use format {CATALOG_FORMAT}"))
            .at(field.place())
            .hint(format!("use a newer kubekiln, or write `format: {CATALOG_FORMAT}`"))
            .into()
    })
}
