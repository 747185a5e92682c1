//! Computes the line diffs that a report shows for multi-line text, such as embedded files, systemd
//! units and templates.

use std::time::Duration;

use similar::TextDiff;

/// Returns the hunks of a unified diff, with one string per line.
pub fn unified(old: &str, new: &str) -> Vec<String> {
    // After the timeout the diff is still correct, but it may not be minimal.
    let diff = TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(old, new);
    let text = diff.unified_diff().context_radius(2).to_string();
    text.split_terminator('\n').map(str::to_owned).collect()
}
