//! Implements `bundle delta` and `bundle merge`: opens their inputs, and guards their output.

use std::path::Path;

use super::bundle::refuse_non_bundle;
use crate::bundle::{self, Bundle, BundleOrDelta, Delta, Index, Signature, Trust};
use crate::diagnostic::{Diagnostic, Result};
use crate::sys::fs;

/// Writes the delta. Returns how many files it carries, and how many the new bundle has.
pub fn write(new: &Path, base: &Path, out: &Path, trust: &Trust) -> Result<(usize, usize)> {
    // An older key may have signed the base. A merge checks its files against the new signature.
    let (bundle, old) = (Bundle::open(new, trust)?, Bundle::open(base, &Trust::default())?);
    let out = fs::output_file(out)?;
    refuse_non_bundle(&out)?;
    if Bundle::open(&out, &Trust::default()).is_ok() {
        return Diagnostic::error(format!("the delta would replace the bundle {}", out.display()))
            .hint("give `--out` another name, such as update.tar.gz")
            .into();
    }
    let all = bundle.index.files.len();
    Ok((Delta::write(bundle, &old, &out)?.files.len(), all))
}

/// Rebuilds the new bundle. Returns its index and signature.
pub fn merge(
    delta: &Path,
    base: &Path,
    out: &Path,
    trust: &Trust,
) -> Result<(Index, Option<Signature>)> {
    let BundleOrDelta::Delta(mut opened) =
        BundleOrDelta::of_file(Bundle::file(delta)?, delta, trust)?
    else {
        return Diagnostic::error(format!("{} is a bundle, not a delta", delta.display()))
            .hint("name the delta first, and the bundle that it was made from with `--base`")
            .into();
    };
    let out = fs::output_file(out)?;
    refuse_non_bundle(&out)?;
    let signature = opened.bundle.signature.take();
    Ok((bundle::merge(opened, base, &out)?, signature))
}
