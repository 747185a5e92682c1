//! Words the summary that the text, Markdown and HTML views open with.

use indexmap::IndexMap;

use super::prose::{cause_label, clipped, count, finding_lines, is_majority, side_names};
use super::{Tone, forecast};
use crate::diff::report::{CauseKind, DiffReport, FindingKind};
use crate::diff::summary::{CauseSummary, ImageChange, WidenedAccess};
use crate::kube::image::repository_of;

/// The most items that a topic lists. The details, and the JSON summary, have them all.
const MAX_ITEMS: usize = 12;
const MAX_VALUE_WIDTH: usize = 120;
const MAX_GRANTS_WIDTH: usize = 240;

/// One statement of the summary. Only the title is free of users' text.
pub struct SummaryTopic {
    pub tone: Tone,
    pub title: String,
    pub body: TopicBody,
}

pub enum TopicBody {
    /// Short names, which share a line.
    Names(Vec<String>),
    Lines(Vec<String>),
    /// A message, and the notes on it.
    Message(String, Vec<String>),
}

impl SummaryTopic {
    pub fn names(tone: Tone, title: impl Into<String>, names: Vec<String>) -> Option<Self> {
        (!names.is_empty()).then(|| Self {
            tone,
            title: title.into(),
            body: TopicBody::Names(names),
        })
    }

    pub fn lines(tone: Tone, title: impl Into<String>, lines: Vec<String>) -> Option<Self> {
        (!lines.is_empty()).then(|| Self {
            tone,
            title: title.into(),
            body: TopicBody::Lines(lines),
        })
    }
}

/// One cause, or one kind of file, in the table of a matrix.
pub struct CauseRow {
    pub label: String,
    pub differences: usize,
    /// Each value or file, with the distros that have it.
    pub values: Vec<(String, Vec<String>)>,
}

/// Returns the sentences that come first: how much differs, and whether that is harmless.
pub fn verdict(report: &DiffReport) -> Vec<String> {
    let summary = &report.summary;
    let has_effects = !summary.restarts.is_empty() || !summary.rollouts.is_empty();
    let mut lines = Vec::from_iter(match summary.differences {
        0 if report.consequences.as_ref().is_some_and(|it| it.count_as_difference()) => None,
        0 if has_effects => Some("No differences in meaning.".into()),
        0 => Some("No differences.".into()),
        number => Some(count(number, "difference") + "."),
    });
    match report.findings.len() {
        0 => {}
        1 => lines.push("1 override needs a look.".into()),
        number => lines.push(format!("{number} findings in the overrides need a look.")),
    }
    if report.pods.as_ref().is_some_and(Vec::is_empty) {
        lines.push("No static pod would restart.".into());
    }
    lines
}

/// Returns the topics of the summary, the most urgent first.
pub fn topics(report: &DiffReport) -> Vec<SummaryTopic> {
    let summary = &report.summary;
    let of_rows = report.differences.iter().flat_map(|row| &row.checks);
    let checks: Vec<_> = report.checks.iter().chain(of_rows).cloned().collect();
    let grants = |it: &WidenedAccess| {
        format!("{}: {}", it.object, clipped(&it.grants.join("; "), MAX_GRANTS_WIDTH))
    };
    let causes = summary.causes.iter().filter(|_| report.is_pair());
    let equal = report.groups.iter().filter(|group| group.len() > 1 && !report.is_pair());
    let equal_title =
        if report.of_sources { "Distros with the same templates" } else { "Equal distros" };

    let mut topics = forecast::refusals(report);
    topics.extend(SummaryTopic::lines(Tone::Removed, "Checks", finding_lines(&checks, true)));
    topics.extend(SummaryTopic::lines(Tone::Changed, "Overrides", overrides(report)));
    topics.extend(forecast::effects(report));
    let rest = [
        SummaryTopic::names(
            Tone::Changed,
            "Workloads with a new pod template",
            few(summary.rollouts.clone()),
        ),
        SummaryTopic::lines(Tone::Plain, "Images", few(summary.images.iter().map(image).collect())),
        SummaryTopic::lines(
            Tone::Changed,
            "Widened RBAC",
            few(summary.rbac.iter().map(grants).collect()),
        ),
        SummaryTopic::names(Tone::Added, "Added", few(summary.added.clone())),
        SummaryTopic::names(Tone::Removed, "Removed", few(summary.removed.clone())),
        SummaryTopic::lines(
            Tone::Plain,
            "Causes",
            few(causes.map(|it| cause_of_pair(report, it)).collect()),
        ),
        SummaryTopic::lines(
            Tone::Plain,
            equal_title,
            equal.map(|group| group.join(", ")).collect(),
        ),
    ];
    topics.extend(rest.into_iter().flatten());
    topics
}

/// Returns the table of causes by distro: a row for each fact or setting, and one for each kind of
/// file. It is empty for two sides, whose causes are a topic.
pub fn cause_table(report: &DiffReport) -> Vec<CauseRow> {
    let mut rows = IndexMap::<String, CauseRow>::new();
    for cause in report.summary.causes.iter().filter(|_| !report.is_pair()) {
        let label = match cause.kind {
            CauseKind::Patch => "patches".into(),
            CauseKind::Replacement => "replacements".into(),
            CauseKind::Template => "templates".into(),
            kind => cause_label(kind, &cause.name),
        };
        let row = rows.entry(label.clone()).or_insert(CauseRow {
            label,
            differences: 0,
            values: Vec::new(),
        });
        row.differences += cause.differences;
        let mut values: Vec<_> = cause.values.iter().collect();
        values.sort_by_key(|it| is_majority(report, it.sides.len()));
        row.values.extend(values.iter().map(|it| match cause.kind.is_input() {
            true if values.len() == 1 => (value_text(it.value.as_deref()), it.sides.clone()),
            true => (value_text(it.value.as_deref()), side_names(report, it.sides.clone())),
            false => (cause.name.clone(), it.sides.clone()),
        }));
    }
    rows.into_values().collect()
}

fn cause_of_pair(report: &DiffReport, cause: &CauseSummary) -> String {
    // An input has several values on one side if they depend on the distro or the role.
    let on = |side: &String| {
        let values = cause.values.iter().filter(|it| it.sides.contains(side));
        values.map(|it| value_text(it.value.as_deref())).collect::<Vec<_>>().join(" or ")
    };
    let values = match cause.kind.is_input() {
        true => format!(": {} -> {}", on(&report.sides[0]), on(&report.sides[1])),
        false => String::new(),
    };
    let label = cause_label(cause.kind, &cause.name);
    format!("{label}{values} ({})", count(cause.differences, "difference"))
}

fn value_text(value: Option<&str>) -> String {
    match value.map(str::trim_end) {
        None => "(not set)".into(),
        Some("") => "(empty)".into(),
        Some(text) if text.contains('\n') => format!("({} lines)", text.lines().count()),
        Some(text) => clipped(text, MAX_VALUE_WIDTH),
    }
}

fn image(change: &ImageChange) -> String {
    match (&change.old, &change.new) {
        (Some(old), Some(new)) => {
            let same_name =
                new.strip_prefix(repository_of(old)).and_then(|it| it.strip_prefix(':'));
            format!("{old} -> {}", same_name.unwrap_or(new))
        }
        (Some(old), None) => format!("{old} (removed)"),
        (None, new) => format!("{} (added)", new.as_deref().unwrap_or_default()),
    }
}

fn overrides(report: &DiffReport) -> Vec<String> {
    let lines = report.findings.iter().map(|finding| {
        let kind = match finding.kind {
            FindingKind::NoEffect => "no effect",
            FindingKind::LostTarget => "lost target",
            FindingKind::Stale => "stale",
        };
        format!("{kind}: {}: {}", finding.place, finding.message)
    });
    lines.collect()
}

fn few(mut items: Vec<String>) -> Vec<String> {
    if items.len() > MAX_ITEMS {
        let more = items.drain(MAX_ITEMS - 1..).count();
        items.push(format!("and {more} more"));
    }
    items
}
