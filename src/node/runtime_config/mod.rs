//! Fits the runtime's rendered configuration to what a node has already, so that none of that is lost.

mod containerd;

use crate::diagnostic::{Diagnostic, Diagnostics, Result, rule};
use crate::fs::Disk;
use crate::render::RenderedFile;
use crate::unit;

const CONTAINERD: &str = "etc/containerd/config.toml";
const CONTAINERD_DROP_IN: &str = "etc/containerd/conf.d/50-kubekiln.toml";
const CRI_DOCKERD: &str = "cri-docker.service";

/// Whether a runtime has to restart for a change to this file.
pub fn is_path(path: &str) -> bool {
    ["etc/containerd/", "etc/crio/"].iter().any(|folder| path.starts_with(folder))
}

/// It is only a start for the node's own, which is never replaced or removed.
pub(super) fn is_seed(file: &RenderedFile) -> bool {
    file.yields && file.path == CONTAINERD
}

/// Returns the warnings.
pub fn fit(disk: &dyn Disk, files: &mut Vec<RenderedFile>) -> Result<Diagnostics> {
    let drop_in = format!("{}/{CRI_DOCKERD}.d/00-kubekiln.conf", unit::FOLDERS[0]);
    if let Some(file) = files.iter_mut().find(|file| file.path == drop_in) {
        keep_command(disk, file)?;
    }
    let doubts = fit_containerd(disk, files)?.into_iter().chain(overruling(disk, files));
    Ok(doubts.map(|it| it.rule(rule::DOUBTFUL_HOST)).collect())
}

fn fit_containerd(disk: &dyn Disk, files: &mut Vec<RenderedFile>) -> Result<Option<Diagnostic>> {
    if files.iter().all(|file| file.path != CONTAINERD_DROP_IN && !is_seed(file)) {
        return Ok(None);
    }
    let on_disk = disk.text(CONTAINERD)?;
    if on_disk.as_ref().is_some_and(|text| !disk.is_own(CONTAINERD, text)) {
        files.retain(|file| !is_seed(file));
    }
    let (main, is_seeded) = match files.iter().find(|file| file.path == CONTAINERD) {
        Some(file) => (Some(file.contents.clone()), is_seed(file)),
        None => (on_disk.clone(), on_disk.is_some_and(|text| disk.is_own(CONTAINERD, &text))),
    };
    let drop_in = files.iter_mut().find(|file| file.path == CONTAINERD_DROP_IN);
    let Some((main, drop_in)) = main.zip(drop_in) else { return Ok(None) };
    Ok(match main.parse() {
        Ok(main) => containerd::fit(disk, &main, is_seeded, drop_in),
        Err(_) => Some(
            Diagnostic::warning(format!("/{CONTAINERD} is not valid TOML"))
                .hint("mend it; containerd will not start"),
        ),
    })
}

/// The node's own drop-ins that are read after kubekiln's, and set what that does.
fn overruling(disk: &dyn Disk, files: &[RenderedFile]) -> Vec<Diagnostic> {
    const SIGNS: [&str; 6] = [
        "io.containerd.grpc.v1.cri",
        "pinned_images]",
        "SystemdCgroup",
        "pause_image",
        "cgroup_manager",
        "ExecStart=",
    ];
    let mut found = Vec::new();
    for file in files.iter().filter(|it| it.yields && it.path.contains("0-kubekiln.")) {
        let (folder, _) = file.path.rsplit_once('/').unwrap_or_default();
        for path in disk.paths_in(folder).into_iter().filter(|path| *path > file.path) {
            let is_read = folder.starts_with("etc/crio")
                || path.rsplit('.').next() == file.path.rsplit('.').next();
            let text = disk.text(&path).ok().flatten().unwrap_or_default();
            let mut lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
            if is_read && lines.any(|line| SIGNS.iter().any(|sign| line.contains(sign))) {
                let warning = format!(
                    "/{path} may undo the pause image or the cgroup driver of /{}",
                    file.path
                );
                found.push(
                    Diagnostic::warning(warning).hint(
                        "take those settings out of it, or give it a name that sorts earlier",
                    ),
                );
            }
        }
    }
    found
}

/// Puts the command of the node's own unit in the place of the first line of the drop-in's.
fn keep_command(disk: &dyn Disk, drop_in: &mut RenderedFile) -> Result<()> {
    for folder in unit::FOLDERS {
        let Some(theirs) = disk.text(&format!("{folder}/{CRI_DOCKERD}"))? else { continue };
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
