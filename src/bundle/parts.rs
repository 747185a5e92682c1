//! Reads a bundle's `catalog/` and `rendered/` folders into memory. They come early in the archive,
//! so the large programs and images after them are never read.

use std::io::Write;

use indicatif::ProgressBar;

use super::index::{BundleKind, CATALOG, Index, RENDERED};
use super::reader::{Bundle, Sink};
use super::verify::damaged;
use crate::catalog::{Layer, LayerKind};
use crate::diagnostic::Result;
use crate::render::Stored;
use crate::sys::fs;

/// The limit on `catalog/` and `rendered/` together, because a reader holds both in memory.
pub(super) const MAX_CATALOG_SIZE: u64 = 512 << 20;

/// The path and the contents of each file.
type PartFiles = Vec<(String, Vec<u8>)>;

impl Sink for PartFiles {
    fn create(&mut self, path: &str, _: u64) -> Result<Box<dyn Write + '_>> {
        Ok(Box::new(&mut self.push_mut((path.to_owned(), Vec::new())).1))
    }
}

impl Bundle {
    /// Reads `catalog/` as a catalog layer.
    pub fn layer(mut self) -> Result<(Index, Layer)> {
        let files = self.folder(CATALOG)?;
        let layer = Layer {
            kind: match self.index.kind {
                BundleKind::Whole => LayerKind::WholeBundle,
                BundleKind::Addon => LayerKind::AddonBundle,
            },
            prefix: format!("{}:{CATALOG}", self.path().display()),
            files: files.into_iter().map(|(path, bytes)| (path, bytes.into())).collect(),
            turns_on: self.index.turns_on.clone(),
            left_out: self.index.addons_left_out.iter().map(|it| it.addon.clone()).collect(),
            replaces_lower_addon_yaml: !self.index.merges_addon_yaml,
        };
        Ok((self.index, layer))
    }

    /// Reads the files of `rendered/`, each with the path that it would have on a node.
    pub fn rendered(mut self) -> Result<Vec<Stored>> {
        let files = self.folder(RENDERED)?;
        let stored = |(path, bytes): (String, Vec<u8>)| Stored {
            name: format!("{}:{RENDERED}{path}", self.path().display()),
            path: format!("etc/kubernetes/{path}"),
            bytes,
            mode: fs::PUBLIC,
            may_hold_secrets: false,
        };
        Ok(files.into_iter().map(stored).collect())
    }

    /// Reads the files in `folder`. The returned paths are relative to that folder.
    fn folder(&mut self, folder: &str) -> Result<PartFiles> {
        let listed = &self.index.files;
        let count = listed
            .iter()
            .rposition(|file| file.path.starts_with(folder))
            .map_or(0, |last| last + 1);
        if listed[..count].iter().map(|file| file.size).fold(0, u64::saturating_add)
            > MAX_CATALOG_SIZE
        {
            let limit = MAX_CATALOG_SIZE >> 20;
            return Err(damaged(self.path(), format!("its catalog is larger than {limit} MiB")));
        }
        let mut files = PartFiles::new();
        self.read_files(count, &mut files, &ProgressBar::hidden())?;
        let within = |(path, bytes): (String, _)| Some((path.strip_prefix(folder)?.into(), bytes));
        Ok(files.into_iter().filter_map(within).collect())
    }
}
