//! Runs the user's `helm` or `kubectl`. Unlike `sys::client`, it keeps the indented lines of an error,
//! because both programs put the cause there.

use std::process::Command;

use crate::diagnostic::{Diagnostic, Result};
use crate::secret::Mask;
use crate::sys::client::log_run;

const MOST_LINES: usize = 20;

/// Runs the command and returns its standard output. `hint` is the next step after a failure.
pub fn output(command: &mut Command, mask: &Mask, hint: &str) -> Result<Vec<u8>> {
    log_run(command);
    let program = command.get_program().to_string_lossy().into_owned();
    let action = command.get_args().next().unwrap_or_default().to_string_lossy().into_owned();
    let output = command.output().map_err(|error| {
        Diagnostic::error(format!("cannot run {program}: {error}"))
            .hint(format!("install {program} on this machine, and put it on the PATH; the nodes do not need it for this"))
    })?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let said = mask.text(&String::from_utf8_lossy(&output.stderr));
    let is_useful = |line: &&str| !line.is_empty() && !line.starts_with("Use --debug");
    let lines = Vec::from_iter(said.lines().map(str::trim).filter(is_useful));
    let last = lines[lines.len().saturating_sub(MOST_LINES)..].iter().map(|it| (*it).to_owned());
    let message = format!("`{program} {action}` failed ({})", output.status);
    Diagnostic::error(message).notes(last).hint(hint).into()
}
