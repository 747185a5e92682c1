//! Remembers a node's `--trust` keys, so that later commands on the node keep verifying bundle
//! signatures. The keys stay until the user replaces or drops them.

use std::path::Path;

use crate::bundle::Trust;
use crate::diagnostic::{Result, Source, rule};
use crate::pipeline::boot::Invocation;
use crate::sys::fs;

pub const PATH: &str = "var/lib/kubekiln/trusted-keys";
const FIRST_LINE: &str = "# kubekiln-trusted-keys 1\n";

/// Returns the keys to trust: the `given` keys if there are any, and otherwise the node's stored
/// keys. A node without stored keys uses the `--trust` files of its last boot.
/// `--allow drop-trust` ignores both.
pub fn effective_keys(root: &Path, given: Trust, allow: &[String]) -> Result<Trust> {
    if !given.is_empty() || is_dropped(allow) {
        return Ok(given);
    }
    let place = fs::resolve_under(root, Path::new(PATH))?;
    let remembered = if place.exists() {
        let source = Source::decode(&place.display().to_string(), &fs::read(&place)?)?;
        if source.text() == FIRST_LINE { Trust::default() } else { Trust::read(&[source])? }
    } else {
        // The node has no stored keys, so fall back to the `--trust` flags of its last boot.
        let last = Invocation::last(root).ok();
        last.map_or(Ok(Trust::default()), |last| last.given_trust()).map_err(|failure| {
            let hint = "the last boot trusted the keys in this file; pass them again with `--trust`, or forget them with `--allow drop-trust`";
            failure.map(|error| error.rule(rule::DROP_TRUST).hint(hint))
        })?
    };
    Ok(remembered.remembered())
}

/// Removes the `--trust` files from a repeated invocation if one is missing and the node has a
/// stored copy of the keys. Also removes them under `--allow drop-trust`.
pub fn forget_missing_files(root: &Path, invocation: &mut Invocation) -> Result<()> {
    let has_copy = fs::resolve_under(root, Path::new(PATH))?.exists();
    if is_dropped(&invocation.allow) || (has_copy && invocation.trust.iter().any(|it| it.is_gone()))
    {
        invocation.trust.clear();
    }
    Ok(())
}

/// Returns the contents of the node's trusted-keys file.
pub fn text(trust: &Trust) -> String {
    format!("{FIRST_LINE}{}", trust.to_lines())
}

fn is_dropped(allow: &[String]) -> bool {
    allow.iter().any(|id| id == rule::DROP_TRUST.id)
}
