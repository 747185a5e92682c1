//! What can be wrong with a rendering although each of its templates has rendered.

use std::collections::HashSet;

use super::RenderedFile;
use crate::catalog::Group;
use crate::diagnostic::{Diagnostic, Diagnostics, rule};
use crate::kube::{ObjectId, duplicates};
use crate::model::Node;

pub fn check(files: &[RenderedFile]) -> Diagnostics {
    let mut found = clashes(files);
    found.append(twin_pods(files));
    found.append(warnings(files));
    found
}

/// Drops each file that yields to another template's at its path.
pub fn give_way(files: &mut Vec<RenderedFile>) {
    let firm = files.iter().filter(|file| !file.yields);
    let taken: HashSet<_> = firm.map(|file| file.path.clone()).collect();
    files.retain(|file| !file.yields || !taken.contains(&file.path));
}

pub fn warnings(files: &[RenderedFile]) -> Diagnostics {
    let mut found: Diagnostics =
        files.iter().flat_map(|file| file.warnings.iter()).cloned().collect();
    for miss in files.iter().flat_map(|file| &file.misses).filter(|miss| miss.harmful) {
        let misfire =
            Diagnostic::warning(format!("this patch has lost its target: {}", miss.cause));
        found.push(
            misfire
                .rule(rule::LOST_PATCH)
                .at(miss.place.clone())
                .hint("check the name against the template's"),
        );
    }
    found
}

/// The kubelet would silently run only one of them.
fn twin_pods(files: &[RenderedFile]) -> Diagnostics {
    let pods = files.iter().filter(|file| file.template.group == Group::Pod);
    let twins = duplicates(pods.flat_map(|file| &file.objects), |pod| ((), ObjectId::of(pod)));
    let error = |(first, pod): (&Node, &Node)| {
        Diagnostic::error("two static pods have the same name")
            .rule(rule::DUPLICATE_POD)
            .at(pod.origin.place.clone())
            .related(first.origin.place.clone(), "the other")
            .hint("rename this one; or, to replace the other, give this file the other's name")
    };
    twins.into_iter().map(error).collect()
}

/// Two files at one path, or a file where another needs a folder.
pub fn clashes(files: &[RenderedFile]) -> Diagnostics {
    let mut sorted: Vec<_> =
        files.iter().map(|file| (std::path::Path::new(&file.path), file)).collect();
    sorted.sort_by_key(|(path, _)| *path);
    let mut found = Diagnostics::default();
    for [(path, first), (other_path, second)] in sorted.array_windows() {
        if other_path.starts_with(path) {
            let (one, other) = (&first.template, &second.template);
            let has_no_path = matches!(one.group, Group::Addon(_) | Group::Loose);
            found.push(
                Diagnostic::error(format!("{one} and {other} both need the path {}", first.path))
                    .hint(if has_no_path {
                        "rename one of them"
                    } else {
                        "change the `path` of one"
                    }),
            );
        }
    }
    found
}
