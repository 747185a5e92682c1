//! The `--trust` keys that a node remembers until its user replaces or drops them.

use std::path::Path;

use crate::bundle::Trust;
use crate::diagnostic::{Result, Source, rule};
use crate::pipeline::boot::Invocation;
use crate::sys::fs;

pub const PATH: &str = "var/lib/kubekiln/trusted-keys";
const FIRST_LINE: &str = "# kubekiln-trusted-keys 1\n";

/// The `given` keys if there are any, and otherwise the node's, unless the command drops those.
pub fn in_force(root: &Path, given: Trust, allow: &[String]) -> Result<Trust> {
    if !given.is_empty() || is_dropped(allow) {
        return Ok(given);
    }
    let place = fs::resolve_under(root, Path::new(PATH))?;
    let remembered = if place.exists() {
        let source = Source::decode(&place.display().to_string(), &fs::read(&place)?)?;
        if source.text() == FIRST_LINE { Trust::default() } else { Trust::read(&[source])? }
    } else {
        // Before a node has this file, its last boot's flags are all that it remembers.
        let last = Invocation::last(root).ok();
        last.map_or(Ok(Trust::default()), |last| last.given_trust()).map_err(|failure| {
            let hint = "the last boot trusted the keys of this file; name them again with `--trust`, or forget them with `--allow drop-trust`";
            failure.map(|error| error.rule(rule::DROP_TRUST).hint(hint))
        })?
    };
    Ok(remembered.remembered())
}

/// For a boot that is repeated: the node's own copy stands in for a key file that is gone.
pub fn forget_missing_files(root: &Path, invocation: &mut Invocation) -> Result<()> {
    let has_copy = fs::resolve_under(root, Path::new(PATH))?.exists();
    if is_dropped(&invocation.allow) || (has_copy && invocation.trust.iter().any(|it| it.is_gone()))
    {
        invocation.trust.clear();
    }
    Ok(())
}

/// The contents of the node's file.
pub fn text(trust: &Trust) -> String {
    format!("{FIRST_LINE}{}", trust.to_lines())
}

fn is_dropped(allow: &[String]) -> bool {
    allow.iter().any(|id| id == rule::DROP_TRUST.id)
}
