//! Arranges one object's rows under their parent paths, with their explanations. The `pair` and
//! `matrix` layouts both use this outline.

use super::prose::explanation;
use super::{Tone, ViewLine};
use crate::diff::report::{DiffReport, Difference};

pub struct ReportOutline<'a> {
    pub indent: usize,
    /// The indent of an explanation, relative to the rows that it explains.
    pub explanation_indent: usize,
    /// Formats one row at the given indent.
    pub row: &'a dyn Fn(&Difference, usize) -> Vec<ViewLine>,
}

impl ReportOutline<'_> {
    /// Lays out the rows of one object under their parent paths. Adjacent rows with the same
    /// explanation show it only once.
    pub fn lines(&self, report: &DiffReport, rows: &[&Difference]) -> Vec<ViewLine> {
        let mut lines = Vec::new();
        for siblings in rows.chunk_by(|a, b| a.split_path().0 == b.split_path().0) {
            let parent = siblings[0].split_path().0;
            lines.extend(
                (!parent.is_empty()).then(|| ViewLine::new(Tone::Plain, self.indent, parent)),
            );
            let indent = if parent.is_empty() { self.indent } else { self.indent + 2 };
            let explained: Vec<_> =
                siblings.iter().map(|row| (row, explanation(report, row))).collect();
            for alike in explained.chunk_by(|a, b| a.1 == b.1) {
                lines.extend(alike.iter().flat_map(|(row, _)| (self.row)(row, indent)));
                let (first, explanation) = &alike[0];
                if !first.is_shared() {
                    let aside =
                        |text| ViewLine::new(Tone::Aside, indent + self.explanation_indent, text);
                    lines.extend(explanation.iter().map(aside));
                }
            }
        }
        lines
    }
}
