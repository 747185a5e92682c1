//! Adapts the container runtime's rendered configuration to the node's existing configuration, so
//! that none of the node's settings are lost. This runs while a `NodePlan` is built.

mod containerd;

use crate::catalog::RuntimePaths;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, rule};
use crate::format::unit;
use crate::render::{RenderOutput, RenderedFile};
use crate::sys::fs::Disk;
pub use containerd::{CniFolders, CniSearch, ConfigEdit, ImageSettings, is_edit};
pub use containerd::{original_files, pod_network, searched_cni_folders};

/// What [`fit`] did and found, besides changing the files.
#[derive(Default)]
pub struct RuntimeFit {
    /// The edit of containerd's `config.toml`, if the node's file needs one.
    pub edit: Option<ConfigEdit>,
    /// How containerd stores images once the files are written.
    pub images: ImageSettings,
}

/// Adapts the runtime's files in `rendering` to what is on `disk`, and adds the problems of the
/// node's own configuration to `problems`. `boot` holds the CNI folders of a boot. Without it, the
/// node's own `config.toml` is not edited, and its CNI folders stay.
pub fn fit(
    disk: &dyn Disk,
    paths: &RuntimePaths,
    rendering: &mut RenderOutput,
    boot: Option<&CniFolders>,
    mirror_exceptions: &[String],
    problems: &mut Diagnostics,
) -> Result<RuntimeFit> {
    let files = &mut rendering.files;
    if let Some(file) = files.iter_mut().find(|file| file.path == paths.cri_dockerd_drop_in) {
        keep_command(disk, file)?;
    }
    let warnings = later_drop_in_warnings(disk, paths, files);
    problems.extend(warnings.into_iter().map(|it| it.rule(rule::DOUBTFUL_HOST)));
    containerd::fit(disk, paths, rendering, boot, mirror_exceptions, problems)
}

/// Warns about the node's own drop-ins for CRI-O or cri-dockerd that are read after kubekiln's and
/// set the same options.
fn later_drop_in_warnings(
    disk: &dyn Disk,
    paths: &RuntimePaths,
    files: &[RenderedFile],
) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    let drop_ins = files.iter().filter(|it| it.yields && it.path.contains("0-kubekiln."));
    for file in drop_ins.filter(|it| it.path != paths.containerd_drop_in) {
        let (folder, _) = file.path.rsplit_once('/').unwrap_or_default();
        for path in disk.paths_in(folder).into_iter().filter(|path| *path > file.path) {
            let is_read = folder == paths.cri_o_drop_ins
                || path.rsplit('.').next() == file.path.rsplit('.').next();
            let text = disk.text(&path).ok().flatten().unwrap_or_default();
            let mut lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
            if is_read
                && lines.any(|line| paths.overruling_texts.iter().any(|sign| line.contains(sign)))
            {
                let warning = format!(
                    "/{path} may override the pause image or the cgroup driver set in /{}",
                    file.path
                );
                found.push(
                    Diagnostic::warning(warning).hint(
                        "remove those settings from the first file, or rename it so that it sorts earlier",
                    ),
                );
            }
        }
    }
    found
}

/// Keeps the `ExecStart` command of the node's own unit. It replaces the first line of the
/// drop-in's command, so the drop-in's other flags are appended to it.
fn keep_command(disk: &dyn Disk, drop_in: &mut RenderedFile) -> Result<()> {
    let unit_name =
        drop_in.path.rsplit('/').nth(1).unwrap_or_default().trim_end_matches(".d").to_owned();
    for folder in unit::FOLDERS {
        let Some(theirs) = disk.text(&format!("{folder}/{unit_name}"))? else { continue };
        if let Some((own, ours)) =
            unit::start_command(&theirs).zip(unit::start_command(&drop_in.contents))
            && let Some(length) = drop_in.contents[ours.clone()].find(" \\\n")
        {
            drop_in.contents.replace_range(ours.start..ours.start + length, &theirs[own]);
        }
        break;
    }
    Ok(())
}
