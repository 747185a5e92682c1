//! Formats a report as coloured text for a terminal. This is the default view.

use anstyle::{AnsiColor, Style};

use super::overview::{self, CauseRow, SummaryTopic, TopicBody};
use super::sections::{self, CauseSection};
use super::{Tone, ViewLine, matrix, pair, prose};
use crate::diagnostic::printable;
use crate::diff::DiffReport;

/// The width of the column of values in the table of causes.
const VALUE_WIDTH: usize = 58;
const HANGING_INDENT: usize = 4;

pub fn show(report: &DiffReport) -> String {
    let mut lines = match &report.sides[..] {
        [old, new] if report.is_pair() => vec![
            ViewLine::new(Tone::Removed, 0, format!("--- {old}")),
            ViewLine::new(Tone::Added, 0, format!("+++ {new}")),
        ],
        sides => vec![ViewLine::new(Tone::Heading, 0, prose::count(sides.len(), "distro"))],
    };
    lines.extend(prose::scope(report).map(|scope| ViewLine::new(Tone::Aside, 0, scope)));
    lines.push(blank());
    lines.extend(overview::verdict(report).iter().map(|it| ViewLine::new(Tone::Heading, 0, it)));
    lines.extend(overview::topics(report).into_iter().flat_map(topic));
    let causes = overview::cause_table(report);
    lines.extend((!causes.is_empty()).then(blank));
    lines.extend(causes.iter().flat_map(cause));
    lines.extend(sections::of(report).iter().flat_map(|it| section(report, it)));
    // The summary may have scrolled off the screen by now.
    if !report.summary.refusals.is_empty() && !report.differences.is_empty() {
        let reminder = "A boot would be refused. The summary at the top says why.";
        lines.extend([blank(), ViewLine::new(Tone::Removed, 0, reminder)]);
    }
    // A two-sided diff is never wrapped, so that grep finds each change on one line.
    let width = if report.is_pair() { usize::MAX } else { matrix::WIDTH };
    lines.iter().flat_map(|line| painted(line, width)).collect()
}

fn blank() -> ViewLine {
    ViewLine::new(Tone::Plain, 0, "")
}

fn topic(SummaryTopic { tone, title, body }: SummaryTopic) -> Vec<ViewLine> {
    let (first, rest) = match body {
        TopicBody::Names(names) => (format!("{title}: {}.", names.join(", ")), Vec::new()),
        TopicBody::Lines(lines) => (format!("{title}:"), lines),
        TopicBody::Message(message, notes) => (format!("{title}: {message}"), notes),
    };
    let rest = rest.into_iter().map(|text| ViewLine::new(Tone::Plain, 2, text));
    [ViewLine::new(tone, 0, first)].into_iter().chain(rest).collect()
}

/// Lays out one cause, with each value beside its distros. A long value gets a line of its own.
fn cause(row: &CauseRow) -> Vec<ViewLine> {
    let title = format!("{} ({})", row.label, prose::count(row.differences, "difference"));
    let mut lines = vec![ViewLine::new(Tone::Changed, 0, title)];
    for (value, distros) in &row.values {
        let mut value = printable(value);
        if value.chars().count() > VALUE_WIDTH {
            lines.push(ViewLine::new(Tone::Plain, 2, std::mem::take(&mut value)));
        }
        for part in wrapped(&printable(&distros.join(", ")), matrix::WIDTH - VALUE_WIDTH - 4, 0) {
            let value = std::mem::take(&mut value);
            lines.push(ViewLine::new(Tone::Plain, 2, format!("{value:VALUE_WIDTH$}  {part}")));
        }
    }
    lines
}

fn section(report: &DiffReport, section: &CauseSection) -> Vec<ViewLine> {
    let mut lines = vec![blank()];
    lines.extend(section.title().map(|it| ViewLine::new(Tone::Heading, 0, format!("=== {it}"))));
    if report.is_pair() {
        lines.extend(section.places().into_iter().map(|it| ViewLine::new(Tone::Aside, 0, it)));
    } else {
        lines.extend(matrix::legend(report, section));
    }
    for block in &section.blocks {
        if report.is_pair() {
            lines.extend((lines.len() > 1).then(blank));
            lines.push(ViewLine::new(Tone::Heading, 0, block.object()));
            let rows = pair::lines(report, &block.rows).into_iter();
            lines.extend(rows.map(|line| ViewLine { indent: line.indent + 2, ..line }));
        } else {
            lines.extend(matrix::lines(report, &section.columns, &block.rows));
        }
        lines.extend(block.twins_note().map(|note| ViewLine::new(Tone::Changed, 2, note)));
    }
    lines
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
    let paint = |(index, part): (usize, &str)| {
        let indent = line.indent + if index == 0 { 0 } else { HANGING_INDENT };
        format!("{:indent$}{style}{part}{style:#}\n", "")
    };
    wrapped(&text, width - line.indent, HANGING_INDENT).into_iter().enumerate().map(paint).collect()
}

/// Splits a text into lines, at spaces where possible. Every line after the first is narrower by
/// `hanging`.
fn wrapped(mut text: &str, width: usize, hanging: usize) -> Vec<&str> {
    let mut parts = Vec::new();
    while let Some((limit, _)) =
        text.char_indices().nth(if parts.is_empty() { width } else { width - hanging })
    {
        let space = text[..limit].rfind(' ').filter(|space| *space > limit / 3);
        let (part, rest) = text.split_at(space.map_or(limit, |space| space + 1));
        parts.push(part.trim_end());
        text = rest;
    }
    parts.push(text);
    parts
}
