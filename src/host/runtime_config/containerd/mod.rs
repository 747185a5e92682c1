//! Makes containerd use the settings that the kubelet needs, whatever configuration the node came
//! with. `config.toml` is edited to import the drop-ins. kubekiln's drop-in is then the last file
//! that sets CRI options, and it has the config version of the node's files.

mod cni;
mod conflicts;
mod cri;
mod drop_in;
mod edit;
mod files;
mod images;
mod main_file;
mod mirror;
mod original;

use super::RuntimeFit;
use crate::catalog::{Group, RuntimePaths};
use crate::diagnostic::{Diagnostics, Result};
use crate::host::{Overlay, WriteItem};
use crate::render::{RenderOutput, RenderedFile};
use crate::sys::fs::Disk;
pub use cni::{CniFolders, CniSearch, pod_network, searched_cni_folders};
use cri::{CRI, CriSettings};
use files::ConfigFile;
pub use images::ImageSettings;
use main_file::MainFile;
pub use original::{ConfigEdit, is_edit, original_files};

/// See [`super::fit`].
pub fn fit(
    disk: &dyn Disk,
    paths: &RuntimePaths,
    rendering: &mut RenderOutput,
    boot: Option<&CniFolders>,
    mirror_exceptions: &[String],
    problems: &mut Diagnostics,
) -> Result<RuntimeFit> {
    let files = &mut rendering.files;
    let is_seeded = keep_seed(disk, paths, files)?;
    // Add the last drop-in for now, so that the imports show where containerd would read it.
    let drop_in = files.iter().position(|file| file.path == paths.containerd_drop_in);
    let mut node_files =
        Vec::from_iter(files.iter().filter(|it| it.template.group == Group::File).cloned());
    let rendered_count = node_files.len();
    node_files.extend(drop_in.map(|at| last_drop_in(&files[at], paths)));
    let items = Vec::from_iter(node_files.iter().map(WriteItem::rendered));
    let planned = Overlay::new(disk, &items, rendering.whole);

    let main = drop_in.and_then(|_| {
        problems.keep(MainFile::new(&planned, paths, &node_files[..rendered_count], boot))?
    });
    let (Some(drop_in), Some(main)) = (drop_in, main) else {
        return Ok(RuntimeFit { edit: None, images: ImageSettings::read(&planned, paths) });
    };
    let edit = main.add_to(files, disk, paths, boot.is_some(), problems);
    let configs = main.config.with_imports(&planned, problems);
    let own = configs.iter().skip(usize::from(is_seeded));
    let own = Vec::from_iter(own.filter(|file| !paths.is_own_drop_in(&file.path)));
    let version = if own.iter().any(|file| file.version() >= 3) { 3 } else { 2 };
    problems.extend(conflicts::find(&configs, paths, version));

    let node = CriSettings::of(own.iter().copied());
    if let Some(at) = configs.iter().position(|file| file.path == paths.containerd_drop_in) {
        let rendered = &configs[at].values;
        let cni =
            cni::settings(&planned, paths, boot, &rendered["plugins"][CRI]["cni"], &node, version);
        drop_in::adapt(&mut files[drop_in], rendered, &node, &cni, version);
        if needs_last_drop_in(&configs[at + 1..], paths, version) {
            files.insert(drop_in + 1, last_drop_in(&files[drop_in], paths));
        }
    }
    if mirror::is_among(files, paths) {
        problems.extend(mirror::conflicts(&configs));
        mirror::keep_own_registries(disk, paths, &node, mirror_exceptions, files, problems);
    }
    Ok(RuntimeFit { edit, images: ImageSettings::of(&CriSettings::of(&configs)) })
}

/// Drops kubekiln's own `config.toml` from `files` if the node has a file of its own. Returns true
/// if kubekiln's file is still among them.
fn keep_seed(disk: &dyn Disk, paths: &RuntimePaths, files: &mut Vec<RenderedFile>) -> Result<bool> {
    let config = &paths.containerd_config;
    let Some(at) = files.iter().position(|file| file.yields && file.path == *config) else {
        return Ok(false);
    };
    // A file that a catalog once rendered, and no longer does, is about to be removed.
    let stays = !disk.rendered_paths().contains(&config.as_str());
    if stays && disk.text(config)?.is_some_and(|text| !original::is_seed(disk, config, &text)) {
        files.remove(at);
        return Ok(false);
    }
    files[at].is_seed = true;
    Ok(true)
}

/// True if a file among `later`, which follow kubekiln's first drop-in, can undo its settings.
fn needs_last_drop_in(later: &[ConfigFile], paths: &RuntimePaths, version: i64) -> bool {
    conflicts::overriding(later, version).any(|file| !paths.is_own_drop_in(&file.path))
}

fn last_drop_in(first: &RenderedFile, paths: &RuntimePaths) -> RenderedFile {
    RenderedFile { path: paths.containerd_last_drop_in.clone(), ..first.clone() }
}
