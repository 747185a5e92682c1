//! One layer of catalog files: the built-in ones, a folder's or a bundle's.

use std::borrow::Cow;
use std::sync::Arc;

use include_dir::{Dir, DirEntry, include_dir};

use super::folder::is_hidden;
use super::{Catalog, CatalogFile, Slot, strays};
use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::format::yaml::Field;
use crate::template::Syntax;

pub const CATALOG_FORMAT: u32 = 1;
/// `under/N/` holds a catalog's own lower layers: N counts down from the top.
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
    /// With the syntax of the files whose name tells none.
    Loose(Syntax),
}

#[derive(Clone)]
pub struct Layer {
    pub kind: LayerKind,
    /// What goes before a path to name the file in messages.
    pub prefix: String,
    pub files: Vec<(String, Cow<'static, [u8]>)>,
    pub turns_on: Vec<String>,
    /// The addons that a bundle's build has left out.
    pub left_out: Vec<String>,
    /// True for a bundle that was built when only the topmost `addon.yaml` of an addon counted.
    pub hides_lower_descriptions: bool,
}

impl Layer {
    pub fn new(kind: LayerKind, prefix: String, files: Vec<(String, Cow<'static, [u8]>)>) -> Self {
        let (turns_on, left_out, hides_lower_descriptions) = Default::default();
        Self { kind, prefix, files, turns_on, left_out, hides_lower_descriptions }
    }

    pub fn built_in() -> Self {
        fn collect(folder: &str, dir: &'static Dir, files: &mut Vec<(String, Cow<'static, [u8]>)>) {
            for entry in dir.entries().iter().filter(|entry| !is_hidden(entry.path())) {
                match entry {
                    DirEntry::Dir(dir) => collect(folder, dir, files),
                    DirEntry::File(file) => {
                        let path = [folder, "/", &file.path().to_string_lossy()].concat();
                        files.push((path, file.contents().into()));
                    }
                }
            }
        }
        let mut files = Vec::new();
        FOLDERS.iter().zip(&BUILT_IN).for_each(|(folder, dir)| collect(folder, dir, &mut files));
        Self::new(LayerKind::BuiltIn, "built-in:".into(), files)
    }

    /// The addons that this layer's own addons require.
    pub fn required_addons(&self) -> Result<Vec<String>> {
        let mut alone = Catalog::default();
        alone.push(self.clone())?;
        let required = alone.addons()?.iter().flat_map(|addon| &addon.requires);
        Ok(required.map(|(name, _)| name.clone()).collect())
    }

    /// Takes an addon out of an addon bundle's layer, with the declarations that were packed for it.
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

    /// The files that have a job, lowest first and from `first_level` up, and warnings of the rest.
    pub(super) fn into_slots(
        mut self,
        first_level: usize,
    ) -> Result<(Vec<(Slot, CatalogFile)>, Diagnostics)> {
        self.files.sort_by(|(left, _), (right, _)| left.cmp(right));
        let deepest = self.files.iter().map(|(path, _)| split_depth(path).0).max().unwrap_or(0);
        let top = Arc::new((self.kind, self.prefix.clone()));
        let (mut slots, mut unused) = (Vec::new(), Vec::new());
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
        Ok((slots, strays::without_job(&unused)))
    }
}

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
        Diagnostic::error(format!("this catalog is not of format {CATALOG_FORMAT}"))
            .at(field.place())
            .hint(format!("use a newer kubekiln, or write `format: {CATALOG_FORMAT}`"))
            .into()
    })
}
