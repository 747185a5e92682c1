//! Formats a report for `--format markdown`, within the size of a pull request comment. Text from
//! the user's files is always inside a fenced block or a code span, or else fully escaped.

use std::fmt::Write;

use indexmap::IndexMap;

use super::overview::{self, SummaryTopic, TopicBody};
use super::prose::{clipped, count};
use super::sections::{self, CauseSection, ObjectBlock};
use super::size_limit::{self, Extent, SizedBlock};
use super::{Tone, ViewLine, matrix, pair, prose};
use crate::diagnostic::printable;
use crate::diff::DiffReport;

/// GitHub allows 65,536 characters in a comment. The rest is left for a workflow's own heading.
const MAX_BYTES: usize = 65_000;
const MAX_SUMMARY_BYTES: usize = 24_000;
/// The most characters of a user's text in one code span.
const MAX_SPAN_WIDTH: usize = 600;
/// The room for the note that says what was left out.
const NOTE_BYTES: usize = 3_000;
/// With more differences than this, each section starts out collapsed.
const MAX_OPEN_DIFFERENCES: usize = 12;
/// The characters that the value columns of a table share.
const TABLE_WIDTH: usize = 100;

pub fn show(report: &DiffReport) -> String {
    let mut out = summary(report);
    let sections = sections::of(report);
    let frames: Vec<_> = sections.iter().map(|section| frame(report, section)).collect();
    let (mut blocks, mut sized) = (Vec::new(), Vec::new());
    for (index, section) in sections.iter().enumerate() {
        for block in &section.blocks {
            let (name, differences) =
                (code(block.object()), count(block.differences(), "difference"));
            blocks.push(block);
            sized.push(SizedBlock {
                section: index,
                importance: block.importance,
                folded: format!("\n{name}: {differences}, not shown.\n"),
                full: format!("\n#### {name}\n\n{}", details(report, section, block)),
            });
        }
    }
    let sizes = frames.iter().map(|(start, end)| start.len() + end.len()).collect();
    let extents = size_limit::fit(&sized, sizes, MAX_BYTES - NOTE_BYTES - out.len());
    out += &omissions(&blocks, &extents);
    let shown: Vec<_> = sized.iter().zip(extents).filter(|(_, it)| *it != Extent::Cut).collect();
    for of_section in shown.chunk_by(|a, b| a.0.section == b.0.section) {
        let (start, end) = &frames[of_section[0].0.section];
        out += start;
        out.extend(of_section.iter().map(|(block, extent)| block.text(*extent)));
        out += end;
    }
    out
}

fn summary(report: &DiffReport) -> String {
    let mut lines = vec![match &report.sides[..] {
        [old, new] if report.is_pair() => format!("## From {} to {}", code(old), code(new)),
        sides => format!("## {}", count(sides.len(), "distro")),
    }];
    let verdict = overview::verdict(report).join(" ");
    lines.extend((!verdict.is_empty()).then(|| format!("\n**{verdict}**")));
    lines.extend(prose::scope(report).map(|scope| format!("\n{}", code(&scope))));
    let topics = overview::topics(report);
    lines.extend((!topics.is_empty()).then(String::new));
    lines.extend(topics.into_iter().flat_map(topic));
    let causes = overview::cause_table(report);
    let head = "\n| cause | differences | value | distros |\n|---|--:|---|---|";
    lines.extend((!causes.is_empty()).then(|| head.into()));
    for cause in causes {
        let mut start = format!("{} | {}", code(&cause.label), cause.differences);
        for (value, distros) in &cause.values {
            let start = std::mem::replace(&mut start, "|".into());
            lines.push(format!("| {start} | {} | {} |", code(value), codes(distros, ", ")));
        }
    }
    let mut out = String::new();
    for (index, line) in lines.iter().enumerate() {
        if out.len() + line.len() > MAX_SUMMARY_BYTES {
            let rest = count(lines.len() - index, "more line");
            return out
                + &format!("\n> The summary was cut here to fit in a comment. It has {rest}.\n");
        }
        _ = writeln!(out, "{line}");
    }
    out
}

fn topic(SummaryTopic { title, body, .. }: SummaryTopic) -> Vec<String> {
    let (first, rest) = match body {
        TopicBody::Names(names) => (format!(" {}", codes(&names, ", ")), Vec::new()),
        TopicBody::Lines(lines) => (String::new(), lines),
        TopicBody::Message(message, notes) => (format!(" {}", code(&message)), notes),
    };
    let rest = rest.into_iter().map(|text| format!("  - {}", code(&text)));
    [format!("- **{title}:**{first}")].into_iter().chain(rest).collect()
}

/// Returns the text before and after the blocks of a section.
fn frame(report: &DiffReport, section: &CauseSection) -> (String, &'static str) {
    let mut start = section.title().map(|it| format!("\n### {}\n", code(&it))).unwrap_or_default();
    let is_collapsed = report.differences.len() > MAX_OPEN_DIFFERENCES;
    if is_collapsed {
        let differences =
            count(section.blocks.iter().map(ObjectBlock::differences).sum(), "difference");
        let objects = count(section.blocks.iter().map(|it| 1 + it.twins.len()).sum(), "object");
        _ = write!(start, "\n<details><summary>{differences} in {objects}</summary>\n");
    }
    start.extend(section.places().iter().map(|it| format!("\n{}\n", code(it))));
    (start, if is_collapsed { "\n</details>\n" } else { "" })
}

/// Says what was folded and what was cut, by the kind of object.
fn omissions(blocks: &[&ObjectBlock], extents: &[Extent]) -> String {
    const MAX_KINDS: usize = 5;
    let mut out = String::new();
    for (extent, title) in [(Extent::Folded, "Folded to one line"), (Extent::Cut, "Cut")] {
        let mut kinds = IndexMap::<&str, usize>::new();
        for (block, _) in blocks.iter().zip(extents).filter(|(_, it)| **it == extent) {
            let kind = block.object().split_once(' ').map_or("files", |(kind, _)| kind);
            *kinds.entry(kind).or_default() += block.differences();
        }
        kinds.sort_by(|_, a, _, b| b.cmp(a));
        let of_kind = |(kind, number): (&&str, &usize)| {
            format!("{number} in {}", code(&clipped(&printable(kind), 32)))
        };
        let mut parts: Vec<_> = kinds.iter().take(MAX_KINDS).map(of_kind).collect();
        let others: usize = kinds.values().skip(MAX_KINDS).sum();
        parts.extend((others > 0).then(|| format!("{others} in other kinds")));
        if !parts.is_empty() {
            let total = count(kinds.values().sum(), "difference");
            _ = writeln!(out, "> - {title}: {total} ({}).", parts.join(", "));
        }
    }
    match out.is_empty() {
        true => out,
        false => format!(
            "\n> This report was shortened to fit in a comment. `--format html` shows all of it.\n{out}"
        ),
    }
}

fn details(report: &DiffReport, section: &CauseSection, block: &ObjectBlock) -> String {
    let twins = block.twins_note().map(|note| ViewLine::new(Tone::Aside, 0, note));
    if report.is_pair() {
        return fenced("diff", pair::lines(report, &block.rows).iter().chain(&twins).map(as_diff));
    }
    let heads: Vec<_> = section.column_names(report).iter().map(|it| codes(it, "<br>")).collect();
    let mut out = format!("| | {} |\n|---|{}\n", heads.join(" | "), ":-:|".repeat(heads.len()));
    let mut notes = Vec::new();
    for row in &block.rows {
        let path = if row.path.is_empty() { "(entire contents)" } else { &row.path };
        notes.push(ViewLine::new(Tone::Plain, 0, path));
        let values = prose::short_values(row, &section.columns, TABLE_WIDTH / heads.len());
        let cells: Vec<_> = match values.filter(|_| row.values.iter().all(|it| it.lines.is_empty()))
        {
            Some(values) => {
                values.iter().map(|it| it.as_deref().map_or("-".into(), code)).collect()
            }
            None => {
                notes.extend(matrix::variants(row, 2));
                section.columns.iter().map(|it| prose::letter(row.values[it[0]].variant)).collect()
            }
        };
        _ = writeln!(out, "| {} | {} |", code(path), cells.join(" | "));
        let explanation = prose::explanation(report, row).into_iter();
        notes.extend(explanation.map(|text| ViewLine::new(Tone::Aside, 2, text)));
    }
    out + "\n" + &fenced("diff", notes.iter().chain(&twins).map(as_diff))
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
    let fence = "`".repeat(longest_backticks(&body).max(2) + 1);
    format!("{fence}{language}\n{body}{fence}\n")
}

fn longest_backticks(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}

fn codes(texts: &[impl AsRef<str>], separator: &str) -> String {
    texts.iter().map(|text| code(text.as_ref())).collect::<Vec<_>>().join(separator)
}

/// Shows a user's text as code, on one line.
fn code(text: &str) -> String {
    let text = clipped(&printable(text), MAX_SPAN_WIDTH);
    // A `|` would end a table's cell even inside a code span. The empty elements keep the
    // renderer from turning an address into a link.
    if text.contains('|') || text.trim().is_empty() {
        let escape = |character: char| match character {
            '.' | '@' => format!("<wbr>{character}"),
            _ if character.is_ascii_punctuation() => format!("&#{};", u32::from(character)),
            _ => character.to_string(),
        };
        return format!("<code>{}</code>", text.chars().map(escape).collect::<String>());
    }
    match "`".repeat(longest_backticks(&text) + 1) {
        ticks if ticks.len() > 1 => format!("{ticks} {text} {ticks}"),
        _ => format!("`{text}`"),
    }
}
