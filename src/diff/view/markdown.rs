//! Formats a report for `--format markdown`. Text from the user's files is always either inside a
//! fenced block or fully escaped.

use std::fmt::Write;

use super::{Tone, ViewLine, matrix, pair, prose};
use crate::diagnostic::printable;
use crate::diff::DiffReport;
use crate::diff::report::Difference;

pub fn show(report: &DiffReport) -> String {
    let mut out = match &report.sides[..] {
        [old, new] if report.is_pair() => format!("## From {} to {}\n\n", code(old), code(new)),
        sides => format!("## {} distros\n\n", sides.len()),
    };
    let summary = prose::scope(report).into_iter().chain(prose::summary(report));
    out += &fenced("text", summary.map(|text| printable(&text)));
    for rows in report.differences.chunk_by(|a, b| a.object == b.object) {
        _ = write!(out, "\n### {}\n\n", code(&rows[0].object));
        if report.is_pair() {
            out += &fenced("diff", pair::lines(report, rows).iter().map(as_diff));
        } else {
            out += &table(report, rows);
        }
    }
    out
}

fn table(report: &DiffReport, rows: &[Difference]) -> String {
    let heads = report
        .groups
        .iter()
        .map(|group| group.iter().map(|side| code(side)).collect::<Vec<_>>().join("<br>"));
    let mut out = format!(
        "| | {} |\n|---|{}\n",
        heads.collect::<Vec<_>>().join(" | "),
        ":-:|".repeat(report.groups.len())
    );
    let mut details = Vec::new();
    for row in rows {
        let letters: Vec<_> =
            report.columns().iter().map(|side| prose::letter(row.values[*side].variant)).collect();
        let path = if row.path.is_empty() { "(entire contents)" } else { &row.path };
        _ = writeln!(out, "| {} | {} |", code(path), letters.join(" | "));
        details.push(ViewLine::new(Tone::Plain, 0, path));
        details.extend(matrix::variants(row, 2));
        details.extend(
            prose::explanation(report, row, true)
                .into_iter()
                .map(|text| ViewLine::new(Tone::Aside, 2, text)),
        );
    }
    let details = fenced("diff", details.iter().map(as_diff));
    out + &format!("\n<details><summary>Values and causes</summary>\n\n{details}\n</details>\n")
}

/// Formats a line for a `diff` block. The sign goes in the first column, where syntax highlighters
/// expect it.
fn as_diff(line: &ViewLine) -> String {
    let text = printable(&line.text);
    let (sign, unsigned) = match line.tone {
        Tone::Removed => ("-", text.get(1..)),
        Tone::Added => ("+", text.get(1..)),
        Tone::Changed => ("!", text.get(1..)),
        Tone::Aside => ("#", None),
        Tone::Plain | Tone::Heading => (" ", None),
    };
    let padded = format!(" {text}");
    format!("{sign}{:indent$}{}", "", unsigned.unwrap_or(&padded), indent = line.indent)
}

/// Wraps lines in a code block whose fence is longer than any run of backticks in them.
fn fenced(language: &str, lines: impl Iterator<Item = String>) -> String {
    let body: String = lines.map(|line| line + "\n").collect();
    let longest = body.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{body}{fence}\n")
}

/// Wraps escaped text in a `<code>` element. Unlike a Markdown code span, this is safe in a table.
fn code(text: &str) -> String {
    let escape = |character: char| match character {
        '-' | '.' | '/' | ',' => character.to_string(),
        _ if character.is_ascii_punctuation() => format!("&#{};", u32::from(character)),
        _ => character.to_string(),
    };
    format!("<code>{}</code>", printable(text).chars().map(escape).collect::<String>())
}
