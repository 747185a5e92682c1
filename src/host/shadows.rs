//! Finds files that kubekiln did not write and that compete with rendered ones: stray pod
//! manifests, drop-ins and units. `boot` and `render --out` report them as warnings.

use super::{Root, installed, services};
use crate::catalog::Group;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, rule};
use crate::format::unit;
use crate::kube::command_line::base_name;
use crate::kube::{ObjectId, Schema};
use crate::render::{RenderOutput, RenderedFile};
use crate::sys::fs::Disk;

/// Warns about other manifests that define a rendered pod. The kubelet uses the last file for a
/// pod, so `etcd.yaml.bak` silently overrides `etcd.yaml`.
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
                .hint("move the first file out of that folder, or the kubelet may run it instead"),
            );
        }
    }
    Ok(found)
}

/// Warns about other drop-ins that replace the command of a rendered unit. The kubeadm package
/// installs such a drop-in.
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
                    "remove it, or mask it with an empty /{}.d/{}",
                    unit.path,
                    base_name(&path)
                );
                found.push(warning.rule(rule::DOUBTFUL_HOST).hint(hint));
            }
        }
    }
    found
}

/// Drops each file that is marked `yields` if the node has its own version of it. Returns a warning
/// for each dropped file.
pub fn yield_to_node_files(disk: &dyn Disk, files: &mut Vec<RenderedFile>) -> Diagnostics {
    let mut warnings = Diagnostics::default();
    files.retain(|file| {
        let existing = existing_alternative(disk, file);
        warnings.extend(existing.iter().map(|existing| {
            Diagnostic::warning(format!(
                "{} is left out, as the node has its own /{existing}",
                file.path
            ))
            .hint("`kubekiln boot` replaces the node's file, and keeps a backup")
        }));
        existing.is_none()
    });
    warnings
}

/// The path of the node's own file that `file` yields to. It is either at the same path, or a unit
/// of the same name in another systemd folder.
fn existing_alternative(disk: &dyn Disk, file: &RenderedFile) -> Option<String> {
    if !file.yields || disk.owns(&file.path) {
        return None;
    }
    let name = unit::FOLDERS.iter().find_map(|folder| file.path.strip_prefix(folder));
    let same_name =
        name.into_iter().flat_map(|name| unit::FOLDERS.map(|folder| [folder, name].concat()));
    let is_there =
        |path: &String| disk.paths_in(path.rsplit_once('/').unwrap_or_default().0).contains(path);
    std::iter::once(file.path.clone()).chain(same_name).find(is_there)
}
