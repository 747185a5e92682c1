//! Provides the printing helpers that all commands use. Data goes to standard output, and
//! everything else to standard error.

use std::io::{ErrorKind, Write};
use std::path::Path;

use crate::diagnostic::{Diagnostics, Result, printable};
use crate::host;
use crate::sys::fs::IoContext;

pub fn print(data: &str) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    match stdout.write_all(data.as_bytes()).and_then(|()| stdout.flush()) {
        // The reader closed the pipe early, as `head` does. That is not an error.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.cannot("write to", Path::new("standard output")),
    }
}

/// Prints coloured data. The colours are stripped if the output is a pipe or `NO_COLOR` is set.
pub fn print_coloured(data: &str) -> Result<()> {
    match anstream::AutoStream::choice(&std::io::stdout()) {
        anstream::ColorChoice::Never => print(&anstream::adapter::strip_str(data).to_string()),
        _ => print(data),
    }
}

pub fn report(diagnostics: &Diagnostics) {
    if !diagnostics.is_empty() {
        // `anstream` strips the colours if the output is a pipe or `NO_COLOR` is set.
        _ = writeln!(anstream::stderr(), "{}\n", diagnostics.report(true));
    }
}

/// Prints a status line to standard error.
pub fn note(line: &str) {
    _ = writeln!(std::io::stderr(), "{}", printable(line));
}

/// Prints the warnings of a write, and the numbers of files written, unchanged and removed.
pub fn written(root: &Path, report: &host::WriteReport) {
    let host::WriteReport { written, unchanged, removed, warnings } = report;
    self::report(warnings);
    let (root, written) = (root.display(), count(*written, "file"));
    note(&format!("{root}: {written} written, {unchanged} unchanged, {removed} removed"));
}

/// Formats a number with its noun, as in `1 file` or `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Formats a table with a header row.
pub fn titled<const N: usize>(
    titles: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    table(std::iter::once(titles.map(str::to_owned)).chain(rows))
}

/// Formats rows as aligned columns. An overlong cell shifts the rest of its own row, and does not
/// widen the column.
pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    const MAX_COLUMN_WIDTH: usize = 52;
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(|cell| printable(&cell))).collect();
    let width = |column: usize| {
        let widths = rows.iter().map(|row| row[column].chars().count());
        widths.filter(|width| *width <= MAX_COLUMN_WIDTH).max().unwrap_or(0)
    };
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
