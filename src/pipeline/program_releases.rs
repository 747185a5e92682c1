//! Checks that the programs which go into a bundle are of the bundle's release.

use std::io::Read;
use std::path::{Path, PathBuf};

use crate::diagnostic::{Diagnostic, Diagnostics, Result, rule};
use crate::host::machine;
use crate::kube::Version;
use crate::settings::NodeContext;
use crate::sys::fs::IoContext;
use crate::sys::stream::CHUNK;

/// Longer than any version with its suffix.
const LONGEST_STAMP: usize = 80;

/// Fails for each program of another minor release. A program that does not tell its version passes.
pub fn check(programs: &[(String, PathBuf)], context: &NodeContext) -> Result<()> {
    if programs.is_empty() || context.allowed.contains(rule::WRONG_PROGRAM.id) {
        return Ok(());
    }
    let (releases, mut errors) = (context.catalog.downloads()?.releases, Diagnostics::default());
    for (name, path) in programs.iter().filter(|(_, path)| path.is_file()) {
        let Some(key) = releases.get(name) else { continue };
        let Some(wanted) = context.setting(key).text()?.as_deref().and_then(Version::parse) else {
            continue;
        };
        let asked = || machine::version_of_program(path.canonicalize().ok()?.to_str()?);
        let Some(actual) = stamped_version(path)?.or_else(asked) else { continue };
        if actual.without_patch() != wanted.without_patch() {
            let (path, release) = (path.display(), wanted.minor_name());
            let wrong = format!("{name} is version {actual}, but the bundle's {key} is {wanted}");
            let hint = format!(
                "use a {name} of release {release}, or set {key}; if you mean it, pass `--allow {}`",
                rule::WRONG_PROGRAM.id
            );
            let error = Diagnostic::error(wrong).rule(rule::WRONG_PROGRAM);
            errors.push(error.notes([format!("the program is {path}")]).hint(hint));
        }
    }
    errors.checked().map(drop)
}

/// Reads the version that Kubernetes' build gives to Go's linker, which stores it between two zero
/// bytes. This works for a program of any architecture. Returns `None` unless exactly one version
/// is stored that way.
fn stamped_version(path: &Path) -> Result<Option<Version>> {
    let mut file = std::fs::File::open(path).cannot("read", path)?;
    let (mut window, mut found) = (Vec::new(), Vec::new());
    while (&mut file).take(CHUNK as u64).read_to_end(&mut window).cannot("read", path)? > 0 {
        for start in memchr::memmem::find_iter(&window, b"\0v1.") {
            let rest = &window[start + 1..window.len().min(start + LONGEST_STAMP)];
            let stamp = std::ffi::CStr::from_bytes_until_nul(rest).ok();
            found.extend(stamp.and_then(|it| Version::parse(it.to_str().ok()?)));
        }
        window.drain(..window.len().saturating_sub(LONGEST_STAMP));
    }
    found.dedup();
    Ok(found.first().copied().filter(|_| found.len() == 1))
}
