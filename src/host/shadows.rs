//! Other people's files that would run in place of rendered ones: stray pods, drop-ins and units.

use super::{Root, installed, services};
use crate::catalog::Group;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, rule};
use crate::format::unit;
use crate::kube::command_line::base_name;
use crate::kube::{ObjectId, Schema};
use crate::render::{RenderOutput, RenderedFile};
use crate::sys::fs::Disk;

/// The kubelet takes the last of two files for one pod, so `etcd.yaml.bak` silently beats `etcd.yaml`.
pub fn stray_pods(root: &Root, rendering: &RenderOutput, schema: &Schema) -> Result<Diagnostics> {
    let rendered = || rendering.files.iter().filter(|file| file.template.group == Group::Pod);
    let mut found = Diagnostics::default();
    for stray in installed::static_pods(root, &rendering.files, schema)? {
        let is_same =
            |file: &&RenderedFile| file.objects.iter().any(|it| ObjectId::of(it) == stray.id);
        if let Some(pod) =
            rendered().find(is_same).filter(|_| rendered().all(|it| it.path != stray.path))
        {
            let stray = root.path.join(&stray.path);
            found.push(
                Diagnostic::warning(format!(
                    "{} names the same pod as {}",
                    stray.display(),
                    pod.path
                ))
                .hint("move it out of that folder, or the kubelet may run it instead"),
            );
        }
    }
    Ok(found)
}

/// Someone else's drop-ins that replace the command of a rendered unit, as kubeadm's package has one.
pub fn overriding_drop_ins(disk: &dyn Disk, rendering: &RenderOutput) -> Diagnostics {
    let mut found = Diagnostics::default();
    for unit in rendering.files.iter().filter(|file| file.command.is_some()) {
        let name = base_name(&unit.path);
        for path in services::drop_ins(disk, name) {
            let text = disk.text(&path).ok().flatten().unwrap_or_default();
            if unit::start_command(&text).is_some()
                && rendering.files.iter().all(|own| own.path != path)
            {
                let warning =
                    Diagnostic::warning(format!("/{path} replaces the command of {name}"));
                let hint = format!(
                    "remove it, or hide it behind an empty /{}.d/{}",
                    unit.path,
                    base_name(&path)
                );
                found.push(warning.rule(rule::DOUBTFUL_HOST).hint(hint));
            }
        }
    }
    found
}

/// Leaves out each file that yields to someone else's, and returns a warning for each.
pub fn yield_to_own_files(disk: &dyn Disk, files: &mut Vec<RenderedFile>) -> Diagnostics {
    let mut warnings = Diagnostics::default();
    files.retain(|file| {
        let rival = rival_of(disk, file);
        warnings.extend(rival.iter().map(|rival| {
            Diagnostic::warning(format!(
                "{} is left out, as the node has its own /{rival}",
                file.path
            ))
            .hint("`kubekiln boot` replaces it, and keeps a backup")
        }));
        rival.is_none()
    });
    warnings
}

/// Someone else's file that this one yields to: at its path, or the same unit in another folder.
fn rival_of(disk: &dyn Disk, file: &RenderedFile) -> Option<String> {
    if !file.yields || disk.owns(&file.path) {
        return None;
    }
    let name = unit::FOLDERS.iter().find_map(|folder| file.path.strip_prefix(folder));
    let namesakes =
        name.into_iter().flat_map(|name| unit::FOLDERS.map(|folder| [folder, name].concat()));
    let is_there =
        |path: &String| disk.paths_in(path.rsplit_once('/').unwrap_or_default().0).contains(path);
    std::iter::once(file.path.clone()).chain(namesakes).find(is_there)
}
