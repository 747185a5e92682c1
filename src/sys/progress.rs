//! Progress bars for long transfers. They go to standard error, and are drawn only on a terminal.

use indicatif::{ProgressBar, ProgressStyle};

/// Creates a progress bar that counts up to `bytes`. The bar clears its line when it is dropped.
pub fn bar(label: &'static str, bytes: u64) -> ProgressBar {
    let template = "{msg} [{wide_bar}] {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left";
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(bytes).with_style(style.progress_chars("=> ")).with_message(label)
}

/// Wraps `take`, so that each chunk that it gets also advances the bar.
pub fn counting<T>(bar: &ProgressBar, mut take: impl FnMut(&[u8]) -> T) -> impl FnMut(&[u8]) -> T {
    move |chunk| {
        bar.inc(chunk.len() as u64);
        take(chunk)
    }
}
