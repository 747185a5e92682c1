//! Works out the bundles of `boot --again -b FILE`. A whole bundle replaces the last boot's whole
//! bundle. An addon bundle replaces one whose addons it covers, and is otherwise added.

use std::path::{Path, PathBuf};

use super::Invocation;
use crate::bundle::{BundleStack, Trust};
use crate::diagnostic::Result;
use crate::pipeline::trust;

/// Puts the `given` bundles into the last boot's invocation. Returns each bundle that was replaced,
/// with its replacement.
pub fn add_bundles(
    last: &mut Invocation,
    given: &[PathBuf],
    root: &Path,
) -> Result<Vec<(PathBuf, PathBuf)>> {
    if given.is_empty() {
        return Ok(Vec::new());
    }
    let keys = trust::effective_keys(root, Trust::default(), &last.allow)?;
    let new = BundleStack::open(given, &keys)?.bundles;
    let (mut bundles, mut replaced) = (Vec::new(), Vec::new());
    for (position, old) in last.bundles.iter().enumerate() {
        let built_for = || BundleStack::open(std::slice::from_ref(old), &keys).ok()?.bundles.pop();
        let addons = last.built_for.get(position).cloned();
        let addons = addons.or_else(|| built_for().map(|it| it.built_for));
        let is_same_file = |path: &Path| same_file(path, old);
        let replaces = |new: &[String]| addons.as_ref().is_some_and(|old| covers(new, old));
        match new.iter().find(|it| is_same_file(&it.path) || replaces(&it.built_for)) {
            // The order of the bundles decides whose files win, so the successor takes the place.
            Some(successor) => {
                let path = &successor.path;
                replaced.extend((!is_same_file(path)).then(|| (old.clone(), path.clone())));
                bundles.extend((!bundles.contains(path)).then(|| path.clone()));
            }
            None => bundles.push(old.clone()),
        }
    }
    for path in given {
        bundles.extend((!bundles.contains(path)).then(|| path.clone()));
    }
    last.bundles = bundles;
    Ok(replaced)
}

/// Compares the addons that two bundles were built for. A whole bundle has none.
fn covers(new: &[String], old: &[String]) -> bool {
    new.is_empty() == old.is_empty() && old.iter().all(|addon| new.contains(addon))
}

fn same_file(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}
