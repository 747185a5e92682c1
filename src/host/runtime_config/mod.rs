//! Adapts the container runtime's rendered configuration to the node's existing configuration, so
//! that none of the node's settings are lost. This runs while a `NodePlan` is built.

mod containerd;

use crate::catalog::RuntimePaths;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, rule};
use crate::format::unit;
use crate::render::RenderedFile;
use crate::sys::fs::Disk;

/// Adapts the runtime's files among `files` to what is on `disk`. Returns warnings about the node's
/// own configuration.
pub fn fit(
    disk: &dyn Disk,
    paths: &RuntimePaths,
    files: &mut Vec<RenderedFile>,
) -> Result<Diagnostics> {
    for file in files.iter_mut() {
        file.is_seed = file.yields && file.path == paths.containerd_config;
    }
    if let Some(file) = files.iter_mut().find(|file| file.path == paths.cri_dockerd_drop_in) {
        keep_command(disk, file)?;
    }
    let warnings = fit_containerd(disk, paths, files)?
        .into_iter()
        .chain(later_drop_in_warnings(disk, paths, files));
    Ok(warnings.map(|it| it.rule(rule::DOUBTFUL_HOST)).collect())
}

fn fit_containerd(
    disk: &dyn Disk,
    paths: &RuntimePaths,
    files: &mut Vec<RenderedFile>,
) -> Result<Option<Diagnostic>> {
    let config = paths.containerd_config.as_str();
    if files.iter().all(|file| file.path != paths.containerd_drop_in && !file.is_seed) {
        return Ok(None);
    }
    let on_disk = disk.text(config)?;
    if on_disk.as_ref().is_some_and(|text| !disk.is_own(config, text)) {
        files.retain(|file| !file.is_seed);
    }
    let (main, is_seeded) = match files.iter().find(|file| file.path == config) {
        Some(file) => (Some(file.contents.to_string()), file.is_seed),
        None => (on_disk.clone(), on_disk.is_some_and(|text| disk.is_own(config, &text))),
    };
    let drop_in = files.iter_mut().find(|file| file.path == paths.containerd_drop_in);
    let Some((main, drop_in)) = main.zip(drop_in) else { return Ok(None) };
    Ok(match main.parse() {
        Ok(main) => containerd::fit(disk, paths, &main, is_seeded, drop_in),
        Err(_) => Some(
            Diagnostic::warning(format!("/{config} is not valid TOML"))
                .hint("fix the file, or containerd will not start"),
        ),
    })
}

/// Warns about the node's own drop-ins that are read after kubekiln's and set the same options.
fn later_drop_in_warnings(
    disk: &dyn Disk,
    paths: &RuntimePaths,
    files: &[RenderedFile],
) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for file in files.iter().filter(|it| it.yields && it.path.contains("0-kubekiln.")) {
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
