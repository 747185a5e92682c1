//! Provides the wording that the text, Markdown and HTML views share: values, causes and
//! explanations.

use crate::diff::report::{CauseKind, Cell, Context, DiffReport, Difference, SideFinding};
use crate::format::yaml::{emit, flow, resolve};
use crate::model::Node;

/// The maximum width of a map or a list that is shown on the same line as its name.
const WIDEST_INLINE: usize = 88;

/// Returns the label of a variant: `a`, `b` and so on, or `-` for a side that has no value.
pub fn letter(variant: Option<usize>) -> String {
    match variant.map(u8::try_from) {
        None => "-".into(),
        Some(Ok(number @ 0..26)) => char::from(b'a' + number).into(),
        Some(_) => variant.unwrap_or_default().to_string(),
    }
}

/// Returns a cell's value for display, without the key field that already names the row.
pub fn brief(row: &Difference, cell: &Cell) -> Option<Node> {
    let mut value = cell.value.clone()?;
    // A flag's value is always text, so `"2"` needs no quotes.
    let is_flag = row.path.ends_with(']') && row.split_path().1.starts_with('-');
    if let Some(typed) = value.as_str().filter(|_| is_flag).and_then(resolve) {
        let typed = Node { value: typed, ..value.clone() };
        return Some(if value.as_str() == Some(&flow(&typed)) { typed } else { value });
    }
    let is_name = |(_, field): &&(String, Node)| field.as_str() == Some(row.split_path().1);
    let key = value.entries().iter().find(is_name).map(|(key, _)| key.clone());
    if let Some(key) = key.filter(|_| row.path.ends_with(']') && value.entries().len() > 1) {
        value.remove(&key);
    }
    Some(value)
}

/// Formats a value on one line. Returns `None` for multi-line text, and for a long map or list.
pub fn inline(value: &Node) -> Option<String> {
    let text = flow(value);
    let is_scalar = value.items().is_empty() && value.entries().is_empty();
    let is_multiline = value.as_str().is_some_and(|text| text.contains('\n'));
    (!is_multiline && (is_scalar || text.len() <= WIDEST_INLINE)).then_some(text)
}

/// Formats a value as at most `max_lines` lines.
pub fn block(value: &Node, max_lines: usize) -> Vec<String> {
    let text = match value.as_str() {
        _ if inline(value).is_some() => flow(value),
        Some(text) => text.to_owned(),
        None => emit(std::slice::from_ref(value)),
    };
    let mut lines: Vec<_> = text.split_terminator('\n').map(str::to_owned).collect();
    if lines.len() > max_lines {
        let more = lines.drain(max_lines - 1..).count();
        lines.push(format!("... and {more} more lines"));
    }
    lines
}

/// Returns the text of each column's cell in a matrix, if the row's values are at most `width`
/// characters long. An absent value is `None`.
pub fn short_values(
    row: &Difference,
    columns: &[Vec<usize>],
    width: usize,
) -> Option<Vec<Option<String>>> {
    let text = |sides: &Vec<usize>| match brief(row, &row.values[sides[0]]) {
        Some(value) => inline(&value).filter(|it| it.chars().count() <= width).map(Some),
        None => Some(None),
    };
    let texts: Vec<_> = columns.iter().map(text).collect::<Option<_>>()?;
    // Masked values look alike, so only letters can show which of them are equal.
    (unique(texts.iter().flatten()).len() == row.variants().count()).then_some(texts)
}

/// Whether a group has so many of the sides that a list of its names would hide the exceptions.
pub fn is_majority(report: &DiffReport, sides: usize) -> bool {
    sides > 4 && sides * 2 > report.sides.len() && sides < report.sides.len()
}

/// Names one of several groups that together hold every side.
pub fn side_names(report: &DiffReport, names: Vec<String>) -> Vec<String> {
    if is_majority(report, names.len()) {
        vec![format!("the other {}", names.len())]
    } else {
        names
    }
}

pub fn cause_label(kind: CauseKind, name: &str) -> String {
    match kind {
        CauseKind::Fact => format!("the fact {name}"),
        CauseKind::Setting => format!("the setting {name}"),
        CauseKind::Release => format!("the release's version of {name}"),
        CauseKind::Patch => format!("the patch {name}"),
        CauseKind::Replacement => format!("the replacement {name}"),
        CauseKind::Template => format!("the template {name}"),
        CauseKind::Drift => format!("a file that {name}"),
    }
}

/// Returns the lines that explain a difference, beyond its causes: where it was written, the cases
/// that have it, and the check findings that it causes.
pub fn explanation(report: &DiffReport, row: &Difference) -> Vec<String> {
    let places = unique(row.values.iter().filter_map(|cell| cell.place.as_ref()));
    let mut lines: Vec<_> = places.into_iter().map(|place| format!("at {place}")).collect();
    lines.extend(only_in(report, &row.only_in).map(|cases| format!("only for {cases}")));
    lines.extend(finding_lines(&row.checks, false));
    lines
}

/// Formats check findings, as in `error on flatcar, cos: ... [RULE]`.
pub fn finding_lines(all: &[SideFinding], with_places: bool) -> Vec<String> {
    let line = |(severity, rule, message, place): (_, _, &String, &Option<String>)| {
        let sides = all.iter().filter(|it| it.message == *message).map(|it| it.side.as_str());
        let at = place
            .as_ref()
            .filter(|_| with_places)
            .map(|place| format!(" at {place}"))
            .unwrap_or_default();
        format!("{severity} on {}: {message} [{rule}]{at}", unique(sides).join(", "))
    };
    unique(all.iter().map(|it| line((it.severity, &it.rule, &it.message, &it.place))))
}

/// Returns the cells of a row that have the given variant. `None` selects the sides without a
/// value.
pub fn holders(row: &Difference, variant: Option<usize>) -> impl Iterator<Item = &Cell> {
    row.values.iter().filter(move |cell| cell.variant == variant)
}

/// Describes `cases` as briefly as possible, as in `flatcar, coreos`, `master` or `worker on rhel`.
/// Returns `None` if there are no cases.
pub fn only_in(report: &DiffReport, cases: &[Context]) -> Option<String> {
    let distros = |cases: &[Context], role: &Option<String>| {
        let of_role = cases.iter().filter(|case| case.role == *role);
        unique(of_role.filter_map(|case| case.distro.as_deref())).join(", ")
    };
    let roles = unique(cases.iter().map(|case| &case.role));
    let describe = |role: &&Option<String>| match (role.as_deref(), distros(cases, role)) {
        (None, on) => on,
        (Some(role_name), on) if on == distros(&report.cases, role) => role_name.to_owned(),
        (Some(role_name), on) => format!("{role_name} on {on}"),
    };
    let on = unique(roles.iter().map(|role| distros(cases, role)));
    match &on[..] {
        [] => None,
        [same] if roles.len() > 1 && !same.is_empty() => Some(same.clone()),
        _ => Some(roles.iter().map(describe).collect::<Vec<_>>().join("; ")),
    }
}

/// Returns a sentence that names the roles and distros that were compared, if the cases have any.
pub fn scope(report: &DiffReport) -> Option<String> {
    let distros = unique(report.cases.iter().filter_map(|case| case.distro.as_deref()));
    let roles = unique(report.cases.iter().filter_map(|case| case.role.as_deref()));
    let on = match distros.len() {
        0 => String::new(),
        1..=3 => format!(" on {}", distros.join(", ")),
        count => format!(" on {count} distros"),
    };
    let of =
        if roles.is_empty() { String::new() } else { format!(" as {}", roles.join(" and as ")) };
    (!on.is_empty() || !of.is_empty()).then(|| format!("Compared{of}{on}."))
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Cuts a text after `width` characters.
pub fn clipped(text: &str, width: usize) -> String {
    match text.char_indices().nth(width) {
        Some((cut, _)) => format!("{}...", &text[..cut]),
        None => text.to_owned(),
    }
}

pub fn unique<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.fold(Vec::new(), |mut seen, item| {
        if !seen.contains(&item) {
            seen.push(item);
        }
        seen
    })
}
