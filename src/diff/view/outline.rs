//! The layout that the pair and the matrix share.

use super::prose::explanation;
use super::{Tone, ViewLine};
use crate::diff::report::{DiffReport, Difference};

pub struct ReportOutline {
    pub indent: usize,
    /// How much further in than its rows an explanation stands.
    pub explanation_indent: usize,
    pub with_places: bool,
    pub row: fn(&DiffReport, &Difference, usize) -> Vec<ViewLine>,
}

impl ReportOutline {
    /// The rows of one object, under their parents' paths. Neighbours share an equal explanation.
    pub fn lines(&self, report: &DiffReport, rows: &[Difference]) -> Vec<ViewLine> {
        let mut lines = Vec::new();
        for siblings in rows.chunk_by(|a, b| a.split_path().0 == b.split_path().0) {
            let parent = siblings[0].split_path().0;
            lines.extend(
                (!parent.is_empty()).then(|| ViewLine::new(Tone::Plain, self.indent, parent)),
            );
            let indent = if parent.is_empty() { self.indent } else { self.indent + 2 };
            let explained: Vec<_> = siblings
                .iter()
                .map(|row| (row, explanation(report, row, self.with_places)))
                .collect();
            for alike in explained.chunk_by(|a, b| a.1 == b.1) {
                lines.extend(alike.iter().flat_map(|(row, _)| (self.row)(report, row, indent)));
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
