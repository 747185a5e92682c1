//! Checks a boot with `--platform`, which prepares the files of a machine of another architecture.

use super::Invocation;
use crate::bundle::oci::Platform;
use crate::diagnostic::{Diagnostic, Result};
use crate::host::{Images, Root};
use crate::pipeline::inputs::Inputs;

/// Returns the platform that `invocation` names, unless this machine has that architecture. Fails if
/// the node is this machine, or if a bundle lacks the images that the node will import.
pub fn foreign(invocation: &Invocation, inputs: &Inputs, root: &Root) -> Result<Option<Platform>> {
    let host = Platform::of_host();
    let named = invocation.platform.clone().filter(|it| it.architecture != host.architecture);
    let Some(platform) = named else { return Ok(None) };
    if root.is_live() {
        return Diagnostic::error(format!(
            "this machine is {host}, and cannot run the programs of {platform}"
        ))
        .hint("name the other machine's files with `--root`, or boot without `--platform`")
        .into();
    }
    for bundle in inputs.bundles.iter().filter(|_| !invocation.no_import) {
        Images::require_platform(&bundle.index.images, &bundle.path, &platform)?;
    }
    Ok(Some(platform))
}
