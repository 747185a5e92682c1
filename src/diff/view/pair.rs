//! Lays out the differences between two sides as removed, added and changed lines, for the text and
//! Markdown views.

use super::outline::ReportOutline;
use super::prose::{block, brief, inline};
use super::{Tone, ViewLine};
use crate::diff::report::{DiffReport, Difference};

const MAX_VALUE_LINES: usize = 20;

pub fn lines(report: &DiffReport, rows: &[&Difference]) -> Vec<ViewLine> {
    ReportOutline { indent: 0, explanation_indent: 4, row: &change }.lines(report, rows)
}

fn change(row: &Difference, indent: usize) -> Vec<ViewLine> {
    let name = row.split_path().1;
    let label = if name.is_empty() { String::new() } else { format!(" {name}:") };
    let [old, new] = [0, 1].map(|side| brief(row, &row.values[side]));
    let (old, new) = (old.as_ref(), new.as_ref());
    let diff = &row.values[1].lines;
    if !diff.is_empty() {
        let title =
            (!label.is_empty()).then(|| ViewLine::new(Tone::Changed, indent, format!("~{label}")));
        return title
            .into_iter()
            .chain(diff.iter().map(|text| ViewLine::of_diff(indent + 2, text)))
            .collect();
    }
    if let (Some(old), Some(new)) = (old.and_then(inline), new.and_then(inline)) {
        return vec![ViewLine::new(Tone::Changed, indent, format!("~{label} {old} -> {new}"))];
    }
    let mut lines = Vec::new();
    for (value, tone, sign) in [(old, Tone::Removed, '-'), (new, Tone::Added, '+')] {
        let Some(value) = value else { continue };
        match inline(value) {
            Some(text) if text == name => {
                lines.push(ViewLine::new(tone, indent, format!("{sign} {name}")))
            }
            Some(text) => lines.push(ViewLine::new(tone, indent, format!("{sign}{label} {text}"))),
            None => {
                lines.extend(
                    (!label.is_empty())
                        .then(|| ViewLine::new(tone, indent, format!("{sign}{label}"))),
                );
                let body = block(value, MAX_VALUE_LINES).into_iter();
                lines.extend(
                    body.map(|text| ViewLine::new(tone, indent, format!("{sign}   {text}"))),
                );
            }
        }
    }
    lines
}
