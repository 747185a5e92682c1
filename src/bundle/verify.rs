//! Decides whether a `bundle.json` can be trusted, by checking its signature and the signer's key.
//! This runs whenever a bundle is opened, or is used as a source of images.

use std::path::Path;

use super::index::{INDEX, Index, SIGNATURE, Unreadable};
use super::signature::{Signature, Trust};
use crate::bundle::oci::{DOCKER_LIST, ImageFiles, LAYOUT_INDEX};
use crate::diagnostic::{Diagnostic, Diagnostics, Result, rule};
use crate::sys::fs;

/// Checks the signature of `json`, and parses `json` as an index. `signed` is the contents of
/// `bundle.json.sig`, if the bundle has one.
pub(super) fn index(
    json: &[u8],
    signed: Option<&[u8]>,
    trust: &Trust,
    path: &Path,
) -> Result<(Index, Option<Signature>)> {
    let check = |signed| {
        Signature::check(signed, json, trust)
            .ok_or_else(|| damaged(path, format!("its signature does not match its {INDEX}")))
    };
    let signature = signed.map(check).transpose();
    // Check the signer first, so that an untrusted index is never parsed.
    if !trust.is_empty() {
        require_trusted(signature.clone()?.as_ref(), trust, path)?;
    }
    let index = Index::parse(json).map_err(|unreadable| match unreadable {
        Unreadable::Damaged(cause) => damaged(path, cause),
        Unreadable::TooNew(what, format) => {
            let name = path.display();
            let too_new =
                format!("{name} uses {what} format {format}, which is too new for this kubekiln");
            Diagnostic::error(too_new).hint("upgrade kubekiln").into()
        }
    })?;
    Ok((index, signature?))
}

/// Verifies a source of images if that source is a bundle, either packed or extracted. The lists of
/// image names must match `bundle.json`. Blobs are checked against their digests later, when they
/// are packed.
pub fn check_source(files: &ImageFiles, path: &Path, trust: &Trust) -> Result<()> {
    let read = |name| files.get(name)?.map(|data| data.start(data.size)).transpose();
    let Some(json) = read(INDEX)? else { return Ok(()) };
    let (index, _) = index(&json, read(SIGNATURE)?.as_deref(), trust, path)?;
    for list in [LAYOUT_INDEX, DOCKER_LIST] {
        let listed = index.files.iter().find(|file| file.path == list);
        if read(list)?.map(|bytes| fs::sha256(&bytes)).as_ref() != listed.map(|file| &file.sha256) {
            return Err(damaged(path, format!("its {list} does not match {INDEX}")));
        }
    }
    Ok(())
}

fn require_trusted(signature: Option<&Signature>, trust: &Trust, path: &Path) -> Result<()> {
    let (state, hint) = match signature {
        Some(Signature { trusted: true, .. }) => return Ok(()),
        Some(Signature { fingerprint, .. }) => (
            format!("is signed by {fingerprint}, which is not a trusted key"),
            "before you use the bundle, compare the fingerprint with the builder's (`ssh-keygen -lf FILE`)",
        ),
        None => ("is not signed".into(), "build it with `--sign KEYFILE`"),
    };
    let refusal = Diagnostic::error(format!("the bundle {} {state}", path.display()));
    if !trust.is_remembered {
        return refusal.hint(hint).into();
    }
    let note = format!(
        "since an earlier boot with --trust, this node trusts only {}",
        trust.fingerprints()
    );
    let hint = format!(
        "{hint}. `--trust FILE` replaces the node's keys, and `--allow {}` makes it accept anyone's bundle",
        rule::DROP_TRUST.id
    );
    refusal.rule(rule::DROP_TRUST).notes([note]).hint(hint).into()
}

pub(super) fn damaged(path: &Path, cause: String) -> Diagnostics {
    Diagnostic::error(format!("{} is damaged or altered: {cause}", path.display()))
        .hint("copy it again from where it was built")
        .into()
}
