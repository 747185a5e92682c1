//! One layer of catalog files: the built-in ones, a folder's or a bundle's.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use include_dir::{Dir, DirEntry, include_dir};
use walkdir::WalkDir;

use super::{Catalog, File, Slot};
use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::fs::{self, IoContext};
use crate::template::Syntax;
use crate::yaml::Field;

pub const CATALOG_FORMAT: u32 = 1;
/// `under/N/` holds a catalog's own lower layers: N counts down from the top.
pub const UNDER: &str = "under";
const FORMAT_FILE: &str = "catalog.yaml";
const FOLDERS: [&str; 3] = ["manifests", "addons", "distros"];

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
}

impl Layer {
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
        Self { kind: LayerKind::BuiltIn, prefix: "built-in:".into(), files, turns_on: Vec::new() }
    }

    pub fn folder(root: &Path) -> Result<Self> {
        if root.is_file() {
            return Diagnostic::error(format!(
                "{} is a file, and a catalog is a folder",
                root.display()
            ))
            .hint("a bundle goes after `-b`, and a loose file after `-f`")
            .into();
        }
        std::fs::read_dir(root).cannot("read the catalog", root)?;
        let tops = FOLDERS.iter().chain(&[UNDER, FORMAT_FILE]).map(|top| root.join(top));
        let tops: Vec<_> = tops.filter(|top| top.exists()).collect();
        if tops.is_empty() {
            return Diagnostic::error(format!("{} is not a catalog", root.display()))
                .hint("name the folder that holds `manifests/`, `addons/` or `distros/`")
                .into();
        }
        let mut files = Vec::new();
        for top in tops {
            for path in walk(&top, |_| false)? {
                files.push(read_file(root, &path)?);
            }
        }
        let prefix = root.join("").display().to_string();
        Ok(Self { kind: LayerKind::Folder, prefix, files, turns_on: Vec::new() })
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
    ) -> Result<(Vec<(Slot, File)>, Diagnostics)> {
        self.files.sort_by(|(left, _), (right, _)| left.cmp(right));
        let deepest = self.files.iter().map(|(path, _)| split_depth(path).0).max().unwrap_or(0);
        let top = Arc::new((self.kind, self.prefix.clone()));
        let (mut slots, mut warnings) = (Vec::new(), Diagnostics::default());
        for (full_path, bytes) in self.files {
            let (depth, path) = split_depth(&full_path);
            let layer = match depth {
                0 => Arc::clone(&top),
                _ => Arc::new((self.kind, format!("{}{UNDER}/{depth}/", self.prefix))),
            };
            let level = first_level + usize::from(deepest - depth);
            let file = File::new(layer, level, path.to_owned(), bytes);
            match Slot::of(path) {
                Some(slot) => slots.push((slot, file)),
                None if path == FORMAT_FILE => check_format(&file)?,
                None if self.kind != LayerKind::Folder || is_documentation(path) => {}
                None => warnings.push(
                    Diagnostic::warning(format!(
                        "{} has no job in a catalog, and is ignored",
                        file.name()
                    ))
                    .hint(
                        "a pod is manifests/NAME.yaml, an addon addons/NAME/*.yaml, and a distro distros/NAME/distro.yaml",
                    ),
                ),
            }
        }
        slots.sort_by_key(|(_, file)| file.level);
        Ok((slots, warnings))
    }
}

/// The files at or under `top` by name, less the hidden ones.
pub(super) fn walk(top: &Path, is_skipped: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
    let walk = WalkDir::new(top).follow_links(true).sort_by_file_name().into_iter();
    let is_wanted = |path: &Path| path == top || !(is_hidden(path) || is_skipped(path));
    let mut files = Vec::new();
    for entry in walk.filter_entry(|entry| is_wanted(entry.path())) {
        match entry {
            Ok(entry) => files.extend(entry.file_type().is_file().then(|| entry.into_path())),
            Err(error) if error.path().is_some_and(is_hidden) => {}
            Err(error) => {
                let path = error.path().unwrap_or(top).to_owned();
                return Err(std::io::Error::from(error)).cannot("read", &path);
            }
        }
    }
    Ok(files)
}

/// A file's path in the catalog, and its contents if it has a job.
fn read_file(root: &Path, file: &Path) -> Result<(String, Cow<'static, [u8]>)> {
    let path = fs::relative_name(root, file)?;
    let has_job = path == FORMAT_FILE || Slot::of(split_depth(&path).1).is_some();
    Ok((path, if has_job { fs::read(file)? } else { Vec::new() }.into()))
}

fn split_depth(path: &str) -> (u16, &str) {
    let under = path.strip_prefix(UNDER).and_then(|rest| rest.strip_prefix('/')?.split_once('/'));
    under.and_then(|(depth, rest)| Some((depth.parse().ok()?, rest))).unwrap_or((0, path))
}

fn check_format(file: &File) -> Result<()> {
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

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

pub(super) fn is_documentation(path: &str) -> bool {
    [".md", ".txt", "/LICENSE", "/NOTICE", "/README"].iter().any(|suffix| path.ends_with(suffix))
}
