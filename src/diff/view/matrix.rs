//! Lays out the differences among many sides as a matrix, for the text and Markdown views. In
//! each section, sides that agree share a column, and each distinct value gets a letter.

use super::outline::ReportOutline;
use super::prose::{block, brief, inline, letter};
use super::sections::CauseSection;
use super::{Tone, ViewLine};
use crate::diagnostic::printable;
use crate::diff::report::{DiffReport, Difference};

pub const WIDTH: usize = 100;
const MAX_VALUE_LINES: usize = 6;

/// Lists the sides that each column number represents.
pub fn legend(report: &DiffReport, section: &CauseSection) -> Vec<ViewLine> {
    let line = |(index, names): (usize, &Vec<String>)| {
        ViewLine::new(Tone::Plain, 0, format!("{:>2}  {}", index + 1, names.join(", ")))
    };
    section.column_names(report).iter().enumerate().map(line).collect()
}

/// Lays out the rows of one object, under a heading that numbers the columns.
pub fn lines(report: &DiffReport, columns: &[Vec<usize>], rows: &[&Difference]) -> Vec<ViewLine> {
    let numbers = (1..=columns.len()).map(|number| number.to_string());
    let mut lines = aligned_row(Tone::Heading, 0, &rows[0].object, numbers);
    let row = &|row: &Difference, indent| of_row(columns, row, indent);
    lines.extend(ReportOutline { indent: 2, explanation_indent: 2, row }.lines(report, rows));
    lines
}

fn of_row(columns: &[Vec<usize>], row: &Difference, indent: usize) -> Vec<ViewLine> {
    let name =
        Some(row.split_path().1).filter(|name| !name.is_empty()).unwrap_or("(entire contents)");
    if row.is_shared() {
        let cell = &row.values[0];
        let value = cell.value.as_ref().and_then(inline).unwrap_or_default();
        let place = cell.place.as_deref().unwrap_or_default();
        let mut lines =
            vec![ViewLine::new(Tone::Plain, indent, format!("{name:26} {value}, {place}"))];
        lines.extend(cell.lines.iter().map(|text| ViewLine::of_diff(indent + 4, text)));
        return lines;
    }
    let letters = columns.iter().map(|sides| letter(row.values[sides[0]].variant));
    let mut lines = aligned_row(Tone::Changed, indent, name, letters);
    lines.extend(variants(row, indent + 2));
    lines
}

/// Lists the value that each letter in a row represents.
pub fn variants(row: &Difference, indent: usize) -> Vec<ViewLine> {
    let mut lines = Vec::new();
    for (variant, cell) in row.variants() {
        let Some(value) = &brief(row, cell) else { continue };
        let is_diffed = !cell.lines.is_empty() && inline(value).is_none();
        let body = if is_diffed {
            vec!["same as a, except:".to_owned()]
        } else {
            block(value, MAX_VALUE_LINES)
        };
        for (index, text) in body.into_iter().enumerate() {
            let mark = if index == 0 { format!("{}:", letter(Some(variant))) } else { "  ".into() };
            lines.push(ViewLine::new(Tone::Plain, indent, format!("{mark} {text}")));
        }
        lines.extend(cell.lines.iter().map(|text| ViewLine::of_diff(indent + 3, text)));
    }
    lines
}

/// Lays out a label with its cells aligned on the right. A label that is too long gets its own
/// line.
fn aligned_row(
    tone: Tone,
    indent: usize,
    label: &str,
    cells: impl Iterator<Item = String>,
) -> Vec<ViewLine> {
    const LABEL_WIDTH: usize = 62;
    let cells: String = cells.map(|cell| format!("{cell:>3}")).collect();
    let room = WIDTH.saturating_sub(cells.len()).min(LABEL_WIDTH).saturating_sub(indent);
    let label = printable(label);
    let fill = |used: usize| {
        if tone == Tone::Heading { " " } else { "." }.repeat(room.saturating_sub(used))
    };
    match label.chars().count() {
        width if width < room => {
            vec![ViewLine::new(tone, indent, format!("{label} {}{cells}", fill(width + 1)))]
        }
        _ => vec![
            ViewLine::new(tone, indent, label),
            ViewLine::new(tone, indent, format!("{}{cells}", fill(0))),
        ],
    }
}
