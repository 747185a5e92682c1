//! Formats a report for `--format html`, as one self-contained page with its styles and script
//! inline.

use std::fmt::Write;

use super::overview::{self, CauseRow, SummaryTopic, TopicBody};
use super::sections::{self, CauseSection, ObjectBlock};
use super::{Tone, ViewLine, prose};
use crate::diagnostic::printable;
use crate::diff::DiffReport;
use crate::diff::report::{Cell, Difference};

const MAX_VALUE_LINES: usize = 400;
const MAX_LINES_ABOVE_DIFF: usize = 4;
/// A line diff of two sides starts out open, unless it is longer than this.
const MAX_OPEN_LINES: usize = 16;
/// The number of colours that the style sheet has for variants.
const COLOURS: usize = 6;
/// The characters that the value columns of a table share.
const TABLE_WIDTH: usize = 170;

pub fn show(report: &DiffReport) -> String {
    let title = match &report.sides[..] {
        [old, new] if report.is_pair() => escape(&format!("{old} → {new}")),
        sides => prose::count(sides.len(), "distro"),
    };
    let sections: String = sections::of(report).iter().map(|it| section(report, it)).collect();
    format!(
        include_str!("page.html"),
        style = include_str!("page.css"),
        script = include_str!("page.js"),
        layout = if report.is_pair() { "pair" } else { "matrix" },
        title = title,
        verdict = overview::verdict(report).join(" "),
        scope = escape(&prose::scope(report).unwrap_or_default()),
        topics = overview::topics(report).into_iter().map(topic).collect::<String>(),
        causes = cause_table(&overview::cause_table(report)),
        hidden = if sections.is_empty() { " hidden" } else { "" },
        sections = sections,
    )
}

fn topic(SummaryTopic { tone, title, body }: SummaryTopic) -> String {
    let class = match tone {
        Tone::Removed => "removed",
        Tone::Added => "added",
        Tone::Changed => "changed",
        _ => "plain",
    };
    let body = match body {
        TopicBody::Names(names) => chips(&names),
        TopicBody::Lines(lines) => list(&lines),
        TopicBody::Message(message, notes) => {
            format!("<p>{}</p>{}", escape(&message), list(&notes))
        }
    };
    format!("<div class=\"{class}\"><dt>{title}</dt><dd>{body}</dd></div>\n")
}

fn cause_table(causes: &[CauseRow]) -> String {
    if causes.is_empty() {
        return String::new();
    }
    let mut out = String::from(
        "<table id=\"causes\">\n<thead><tr><th>Cause</th><th>Value</th><th>Distros</th></tr></thead>\n",
    );
    for CauseRow { label, differences, values } in causes {
        let (span, differences) = (values.len(), prose::count(*differences, "difference"));
        let mut head = format!(
            "<th scope=\"rowgroup\" rowspan=\"{span}\">{}<small>{differences}</small></th>",
            escape(label)
        );
        out += "<tbody>";
        for (value, distros) in values {
            let (head, value, distros) =
                (std::mem::take(&mut head), breakable(value), chips(distros));
            _ = writeln!(out, "<tr>{head}<td><code>{value}</code></td><td>{distros}</td></tr>");
        }
        out += "</tbody>\n";
    }
    out + "</table>"
}

fn section(report: &DiffReport, section: &CauseSection) -> String {
    let title = section.title().map(|it| format!("<h3>{}</h3>", escape(&it))).unwrap_or_default();
    let head = |names: &Vec<String>| format!("<th scope=\"col\">{}</th>", chips(names));
    let heads: String = section.column_names(report).iter().map(head).collect();
    let objects: String = section.blocks.iter().map(|it| object(report, section, it)).collect();
    let places = match list(&section.places()) {
        places if places.is_empty() || report.is_pair() => places,
        places => format!("<details><summary>Where this is set</summary>{places}</details>"),
    };
    format!(
        "<section>\n<header>{title}{places}</header>\n<table>\n<thead><tr><td></td>{heads}</tr></thead>\n{objects}</table>\n</section>\n"
    )
}

fn object(report: &DiffReport, section: &CauseSection, block: &ObjectBlock) -> String {
    let (columns, name) = (&section.columns, escape(block.object()));
    let twins = block.twins_note().map(|it| format!(" <small>{}</small>", escape(&it)));
    let (span, twins) = (columns.len() + 1, twins.unwrap_or_default());
    let mut out = format!(
        "<tbody>\n<tr class=\"object\"><th colspan=\"{span}\" scope=\"rowgroup\">{name}{twins}</th></tr>\n"
    );
    for row in &block.rows {
        let (parent, last) = row.path.split_at(row.last_step);
        let (parent, last) = (
            breakable(parent),
            breakable(if last.is_empty() { "(entire contents)" } else { last }),
        );
        let values = prose::short_values(row, columns, TABLE_WIDTH / columns.len());
        let cell = |(column, sides): (usize, &Vec<usize>)| {
            let cell = &row.values[sides[0]];
            match values.as_ref().and_then(|values| values[column].as_ref()) {
                Some(text) => format!(
                    "<td><code class=\"{}\">{}</code></td>",
                    colour(cell.variant),
                    breakable(text)
                ),
                None if report.is_pair() => format!("<td>{}</td>", preview(row, cell)),
                None => format!("<td>{}</td>", mark(row, cell.variant)),
            }
        };
        let cells: String = columns.iter().enumerate().map(cell).collect();
        let key = if values.is_some() || report.is_pair() { "key narrow" } else { "key" };
        let is_open = report.is_pair() && (1..=MAX_OPEN_LINES).contains(&row.values[1].lines.len());
        _ = writeln!(
            out,
            "<tr class=\"row\"><th scope=\"row\"><button aria-expanded=\"{is_open}\"><span class=\"parent\">{parent}</span>\
             <span class=\"last\">{last}</span></button><div class=\"{key}\">{}</div></th>{cells}</tr>\n\
             <tr class=\"details\"{}><td colspan=\"{span}\">{}</td></tr>",
            legend(report, row),
            if is_open { "" } else { " hidden" },
            details(report, row)
        );
    }
    out + "</tbody>\n"
}

/// Lists the values of a row. On a narrow screen, this list replaces the columns.
fn legend(report: &DiffReport, row: &Difference) -> String {
    let entry = |(variant, cell): (usize, &Cell)| {
        let (mark, sides) = if report.is_pair() {
            let is_old = row.values[0].variant == Some(variant);
            (String::from(if is_old { "<del>−</del>" } else { "<ins>+</ins>" }), String::new())
        } else {
            let sides: Vec<_> = prose::holders(row, Some(variant)).map(|it| &it.side).collect();
            (mark(row, Some(variant)), format!("<div class=\"narrow\">{}</div>", chips(&sides)))
        };
        format!("<div>{mark}<div>{}{sides}</div></div>", preview(row, cell))
    };
    row.variants().map(entry).collect()
}

/// Shows a value if it fits on a line, and otherwise its size.
fn preview(row: &Difference, cell: &Cell) -> String {
    let Some(value) = prose::brief(row, cell) else { return badge(None) };
    match prose::inline(&value) {
        Some(text) => format!("<code>{}</code>", breakable(&prose::clipped(&text, TABLE_WIDTH))),
        None => format!(
            "<small>{}</small>",
            prose::count(prose::block(&value, usize::MAX).len(), "line")
        ),
    }
}

fn chips(names: &[impl AsRef<str>]) -> String {
    let chip = |name: &str| format!("<span class=\"chip\">{}</span>", escape(name));
    names.iter().map(|name| chip(name.as_ref())).collect::<Vec<_>>().join(" ")
}

fn list(lines: &[String]) -> String {
    let items: String = lines.iter().map(|text| format!("<li>{}</li>", escape(text))).collect();
    if items.is_empty() { items } else { format!("<ul>{items}</ul>") }
}

/// Escapes a path or a value, and lets it wrap between its parts.
fn breakable(text: &str) -> String {
    escape(text).replace(',', ",<wbr>").replace('/', "<wbr>/")
}

fn colour(variant: Option<usize>) -> String {
    variant.map_or("absent".into(), |variant| format!("v{}", variant % COLOURS))
}

/// Returns the badge of a variant. If the row has only one value, a tick says more than a letter.
fn mark(row: &Difference, variant: Option<usize>) -> String {
    match (variant, row.variants().count()) {
        (Some(_), 1) => format!("<span class=\"badge {}\">✓</span>", colour(variant)),
        _ => badge(variant),
    }
}

fn badge(variant: Option<usize>) -> String {
    format!("<span class=\"badge {}\">{}</span>", colour(variant), prose::letter(variant))
}

fn details(report: &DiffReport, row: &Difference) -> String {
    let explanation = list(&prose::explanation(report, row));
    if report.is_pair() && !row.values[1].lines.is_empty() {
        let lines = row.values[1].lines.iter().map(|text| coloured(&ViewLine::of_diff(0, text)));
        return format!("<pre class=\"variant\">{}</pre>{explanation}", lines.collect::<String>());
    }
    let mut out = String::new();
    for variant in row.variants().map(|(variant, _)| Some(variant)).chain([None]) {
        let holders: Vec<_> = prose::holders(row, variant).collect();
        let Some(first) = holders.first() else { continue };
        let sides =
            escape(&holders.iter().map(|cell| cell.side.as_str()).collect::<Vec<_>>().join(", "));
        let max_lines = if row.values.iter().all(|cell| cell.lines.is_empty()) {
            MAX_VALUE_LINES
        } else {
            MAX_LINES_ABOVE_DIFF
        };
        let value = prose::brief(row, first)
            .into_iter()
            .filter(|value| first.lines.is_empty() || prose::inline(value).is_some());
        let value = value
            .flat_map(|value| prose::block(&value, max_lines))
            .map(|text| ViewLine::new(Tone::Plain, 0, text));
        let lines: String = value
            .chain(first.lines.iter().map(|text| ViewLine::of_diff(0, text)))
            .map(|line| coloured(&line))
            .collect();
        let body =
            if variant.is_some() { format!("<pre>{lines}</pre>") } else { "<p>absent</p>".into() };
        _ = write!(
            out,
            "<div class=\"variant\">{}<div><b>{sides}</b>{body}</div></div>",
            mark(row, variant)
        );
    }
    out + &explanation
}

fn coloured(line: &ViewLine) -> String {
    let text = escape(&line.text);
    match line.tone {
        Tone::Removed => format!("<del>{text}</del>\n"),
        Tone::Added => format!("<ins>{text}</ins>\n"),
        _ => text + "\n",
    }
}

fn escape(text: &str) -> String {
    let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
    entities
        .iter()
        .fold(printable(text), |text, (character, entity)| text.replace(*character, entity))
}
