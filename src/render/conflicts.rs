//! Checks the rendered files as a set, after each template has rendered. It finds path conflicts
//! and duplicate static pods, and collects the warnings of all files.

use std::collections::HashSet;

use super::RenderedFile;
use crate::catalog::Group;
use crate::diagnostic::{Diagnostic, Diagnostics, rule};
use crate::kube::{ObjectId, duplicates};
use crate::model::Node;

pub fn check(files: &[RenderedFile]) -> Diagnostics {
    let mut found = clashes(files);
    found.append(duplicate_pods(files));
    found.append(warnings(files));
    found
}

/// Drops each file that sets `yields` if a file that does not set it has the same path.
pub fn drop_overridden(files: &mut Vec<RenderedFile>) {
    let non_yielding = files.iter().filter(|file| !file.yields);
    let taken: HashSet<_> = non_yielding.map(|file| file.path.clone()).collect();
    files.retain(|file| !file.yields || !taken.contains(&file.path));
}

/// Collects the files' own warnings, and adds one for each patch that harmfully missed its target.
pub fn warnings(files: &[RenderedFile]) -> Diagnostics {
    let mut found: Diagnostics =
        files.iter().flat_map(|file| file.warnings.iter()).cloned().collect();
    for miss in files.iter().flat_map(|file| &file.misses).filter(|miss| miss.harmful) {
        let misfire =
            Diagnostic::warning(format!("this patch does not match its target: {}", miss.cause));
        found.push(
            misfire
                .rule(rule::LOST_PATCH)
                .at(miss.place.clone())
                .hint("check that the name matches the one in the template"),
        );
    }
    found
}

/// Reports static pods that have the same name. The kubelet would silently run only one of them.
fn duplicate_pods(files: &[RenderedFile]) -> Diagnostics {
    let pods = files.iter().filter(|file| file.template.group == Group::Pod);
    let pairs = duplicates(pods.flat_map(|file| &file.objects), |pod| ((), ObjectId::of(pod)));
    let error = |(first, pod): (&Node, &Node)| {
        Diagnostic::error("two static pods have the same name")
            .rule(rule::DUPLICATE_POD)
            .at(pod.origin.place.clone())
            .related(first.origin.place.clone(), "the other")
            .hint("rename this pod; or, to replace the other pod, give this file the same name as the other file")
    };
    pairs.into_iter().map(error).collect()
}

/// Reports two files at the same path, or a file at a path where another file needs a folder.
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
                        "change the `path` of one of them"
                    }),
            );
        }
    }
    found
}
