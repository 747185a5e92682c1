//! Formats a report as coloured text for a terminal. This is the default view.

use anstyle::{AnsiColor, Style};

use super::{Tone, ViewLine, matrix, pair, prose};
use crate::diagnostic::printable;
use crate::diff::DiffReport;

pub fn show(report: &DiffReport) -> String {
    let is_pair = report.is_pair();
    let mut lines = match &report.sides[..] {
        [old, new] if is_pair => {
            vec![
                ViewLine::new(Tone::Removed, 0, format!("--- {old}")),
                ViewLine::new(Tone::Added, 0, format!("+++ {new}")),
            ]
        }
        _ => matrix::legend(report),
    };
    lines.extend(prose::scope(report).map(|scope| ViewLine::new(Tone::Aside, 0, scope)));
    let blank = || ViewLine::new(Tone::Plain, 0, "");
    for rows in report.differences.chunk_by(|a, b| a.object == b.object) {
        lines.push(blank());
        if is_pair {
            lines.push(ViewLine::new(Tone::Heading, 0, &rows[0].object));
            lines.extend(
                pair::lines(report, rows)
                    .into_iter()
                    .map(|line| ViewLine { indent: line.indent + 2, ..line }),
            );
        } else {
            lines.extend(matrix::lines(report, rows));
        }
    }
    lines.push(blank());
    lines
        .extend(prose::summary(report).into_iter().map(|text| ViewLine::new(Tone::Plain, 0, text)));
    // A two-sided diff is never wrapped, so that grep finds each change on one line.
    let width = if is_pair { usize::MAX } else { matrix::WIDTH };
    lines.iter().flat_map(|line| painted(line, width)).collect()
}

/// Colours a line and wraps it at `width`.
fn painted(line: &ViewLine, width: usize) -> Vec<String> {
    let style = match line.tone {
        Tone::Plain => Style::new(),
        Tone::Heading => Style::new().bold(),
        Tone::Removed => AnsiColor::Red.on_default(),
        Tone::Added => AnsiColor::Green.on_default(),
        Tone::Changed => AnsiColor::Yellow.on_default(),
        Tone::Aside => Style::new().dimmed(),
    };
    let text = printable(&line.text);
    let (mut rest, mut indent, mut painted) = (text.as_str(), line.indent, Vec::new());
    loop {
        let limit = rest.char_indices().nth(width - indent).map(|(limit, _)| limit);
        let cut = limit.map(|limit| {
            rest[..limit]
                .rfind(' ')
                .filter(|space| *space > limit / 3)
                .map_or(limit, |space| space + 1)
        });
        let (shown, more) = rest.split_at(cut.unwrap_or(rest.len()));
        let shown = if more.is_empty() { shown } else { shown.trim_end() };
        painted.push(format!("{:indent$}{style}{shown}{style:#}\n", ""));
        if more.is_empty() {
            return painted;
        }
        (rest, indent) = (more, line.indent + 4);
    }
}
