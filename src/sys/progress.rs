//! Progress bars on standard error, drawn only on a terminal.

use indicatif::{ProgressBar, ProgressStyle};

/// Clears its line when it is dropped.
pub fn bar(label: &'static str, bytes: u64) -> ProgressBar {
    let template = "{msg} [{wide_bar}] {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left";
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(bytes).with_style(style.progress_chars("=> ")).with_message(label)
}
