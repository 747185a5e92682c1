//! Formats a report for `--format html`, as one self-contained page with its styles and script
//! inline.

use std::fmt::Write;

use super::{Tone, ViewLine, prose};
use crate::diagnostic::printable;
use crate::diff::DiffReport;
use crate::diff::report::{CauseKind, Cell, Difference};

const MAX_VALUE_LINES: usize = 400;
const MAX_LINES_ABOVE_DIFF: usize = 4;
/// The number of colours that the style sheet has for variants.
const COLOURS: usize = 6;

pub fn show(report: &DiffReport) -> String {
    let title = match &report.sides[..] {
        [old, new] if report.is_pair() => escape(&format!("{old} → {new}")),
        sides => format!("{} distros", sides.len()),
    };
    let summary = prose::scope(report).into_iter().chain(prose::summary(report));
    let summary: String = summary.map(|text| format!("<li>{}</li>", escape(&text))).collect();
    let head = |group: &Vec<String>| {
        group.iter().map(|side| escape(side)).collect::<Vec<_>>().join(",<br>")
    };
    let heads: String = report
        .groups
        .iter()
        .map(|group| format!("<th scope=\"col\">{}</th>", head(group)))
        .collect();
    let objects: String = report
        .differences
        .chunk_by(|a, b| a.object == b.object)
        .map(|rows| object(report, rows))
        .collect();
    format!(
        include_str!("page.html"),
        style = include_str!("page.css"),
        script = include_str!("page.js"),
        layout = if report.is_pair() { "pair" } else { "matrix" },
        title = title,
        summary = summary,
        heads = heads,
        objects = objects,
    )
}

fn object(report: &DiffReport, rows: &[Difference]) -> String {
    let (columns, name) = (report.columns(), escape(&rows[0].object));
    let span = columns.len() + 2;
    let mut out = format!(
        "<tbody>\n<tr class=\"object\"><th colspan=\"{span}\" scope=\"rowgroup\">{name}</th></tr>\n"
    );
    for row in rows {
        let (parent, last) = row.path.split_at(row.last_step);
        let (parent, last) =
            (escape(parent), escape(if last.is_empty() { "(entire contents)" } else { last }));
        let cells: String =
            columns.iter().map(|side| cell(report, row, &row.values[*side])).collect();
        let causes = row.values.iter().flat_map(|cell| &cell.causes);
        let causes = prose::unique(causes.map(|cause| match cause.kind {
            CauseKind::Fact | CauseKind::Setting | CauseKind::Release => escape(&cause.name),
            CauseKind::Patch => "patch".into(),
            CauseKind::Replacement => "replacement".into(),
            CauseKind::Template => "template".into(),
            CauseKind::Drift => "drift".into(),
        }));
        let causes = causes.join(", ");
        _ = writeln!(
            out,
            "<tr class=\"row\"><th scope=\"row\"><button aria-expanded=\"false\"><span class=\"parent\">{parent}</span>\
             <span class=\"last\">{last}</span></button></th>{cells}<td class=\"why\">{causes}</td></tr>\n\
             <tr class=\"details\" hidden><td colspan=\"{span}\">{}</td></tr>",
            details(report, row)
        );
    }
    out + "</tbody>\n"
}

fn cell(report: &DiffReport, row: &Difference, cell: &Cell) -> String {
    let text = prose::brief(row, cell).as_ref().map_or("absent".into(), |value| {
        escape(&prose::inline(value).unwrap_or_else(|| "(several lines)".into()))
    });
    let shown = if report.is_pair() { format!("<code>{text}</code>") } else { String::new() };
    format!("<td title=\"{text}\">{}{shown}</td>", badge(cell.variant))
}

fn badge(variant: Option<usize>) -> String {
    let class = variant.map_or("absent".into(), |variant| format!("v{}", variant % COLOURS));
    format!("<span class=\"badge {class}\">{}</span>", prose::letter(variant))
}

fn details(report: &DiffReport, row: &Difference) -> String {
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
            badge(variant)
        );
    }
    let why: String = prose::explanation(report, row, true)
        .iter()
        .map(|text| format!("<li>{}</li>", escape(text)))
        .collect();
    out + &format!("<ul>{why}</ul>")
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
