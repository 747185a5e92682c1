//! Groups a report's rows by their causes, and then by object, so that every view tells each cause
//! once.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};

use super::prose::{cause_label, explanation, is_majority, side_names};
use crate::diff::report::{CauseKind, DiffReport, Difference};
use crate::format::yaml::flow;
use crate::secret::MASK;

/// The rows that have the same causes.
pub struct CauseSection<'r> {
    causes: BTreeSet<(CauseKind, &'r str)>,
    /// The sides that each column of a matrix stands for. They agree in every row of the section.
    pub columns: Vec<Vec<usize>>,
    pub blocks: Vec<ObjectBlock<'r>>,
    /// Whether the report has no other section.
    is_alone: bool,
}

/// The rows of one object within a section.
pub struct ObjectBlock<'r> {
    pub rows: Vec<&'r Difference>,
    /// Other objects that have the same rows, apart from the names of their containers.
    pub twins: Vec<&'r str>,
    pub importance: Importance,
}

/// How much a reviewer needs a block. The most important comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Importance {
    /// Static pods, workloads, permissions, webhooks, and anything that a check reports.
    High,
    Normal,
    /// CustomResourceDefinitions.
    Low,
    /// The descriptions in CustomResourceDefinitions.
    Lowest,
}

pub fn of(report: &DiffReport) -> Vec<CauseSection<'_>> {
    let mut grouped = IndexMap::<_, IndexMap<_, Vec<_>>>::new();
    for row in &report.differences {
        let objects = grouped.entry(row.causes()).or_default();
        objects.entry((&row.object, is_description(row))).or_default().push(row);
    }
    let is_alone = grouped.len() == 1;
    let mut sections = Vec::new();
    for (causes, objects) in grouped {
        let columns = columns(report, &objects.values().flatten().copied().collect::<Vec<_>>());
        let mut blocks = IndexMap::<_, ObjectBlock>::new();
        let has_several = objects.len() > 1;
        for (index, rows) in objects.into_values().enumerate() {
            let block = ObjectBlock { importance: importance(&rows), twins: Vec::new(), rows };
            let object = &block.rows[0].object[..];
            let key = has_several.then(|| signature(report, &block.rows)).flatten().ok_or(index);
            blocks.entry(key).and_modify(|first| first.twins.push(object)).or_insert(block);
        }
        let mut blocks: Vec<_> = blocks.into_values().collect();
        blocks.sort_by_key(|block| block.importance.max(Importance::Normal));
        sections.push(CauseSection { causes, columns, blocks, is_alone });
    }
    // Follow the order of the summary, which also keeps sections that share a cause together.
    let ranks: IndexSet<_> =
        report.summary.causes.iter().map(|it| (it.kind, &it.name[..])).collect();
    sections.sort_by_cached_key(|section| {
        let own: BTreeSet<_> = section.causes.iter().map(|it| ranks.get_index_of(it)).collect();
        (section.blocks[0].importance.max(Importance::Normal), own.is_empty(), own)
    });
    sections
}

impl CauseSection<'_> {
    /// Names the causes. `None` if the report has no causes at all.
    pub fn title(&self) -> Option<String> {
        if self.causes.is_empty() {
            return (!self.is_alone).then(|| "other differences".into());
        }
        let labels = self.causes.iter().map(|(kind, name)| cause_label(*kind, name));
        Some(labels.collect::<Vec<_>>().join(" and "))
    }

    /// Says where each cause is written, unless a row already names that place.
    pub fn places(&self) -> Vec<String> {
        let cells = || self.blocks.iter().flat_map(|it| &it.rows).flat_map(|row| &row.values);
        let shown: BTreeSet<_> = cells().filter_map(|cell| cell.place.as_deref()).collect();
        let files: BTreeSet<_> =
            shown.iter().filter_map(|it| Some(it.rsplit_once(':')?.0)).collect();
        let line = |(kind, name): &(CauseKind, &str)| {
            let causes = cells().flat_map(|cell| &cell.causes);
            let places = causes.filter(|it| it.kind == *kind && it.name == *name);
            let places = places.filter_map(|it| it.place.as_deref());
            let places = places.filter(|it| !shown.contains(it) && !files.contains(it));
            let places = Vec::from_iter(IndexSet::<_>::from_iter(places)).join(", ");
            (!places.is_empty()).then(|| match kind.is_input() {
                true => format!("{name} is set at {places}"),
                false => format!("see {places}"),
            })
        };
        self.causes.iter().filter_map(line).collect()
    }

    /// The names of each column's sides.
    pub fn column_names(&self, report: &DiffReport) -> Vec<Vec<String>> {
        let names =
            |sides: &Vec<usize>| sides.iter().map(|side| report.sides[*side].clone()).collect();
        self.columns.iter().map(|sides| side_names(report, names(sides))).collect()
    }
}

impl ObjectBlock<'_> {
    pub fn object(&self) -> &str {
        &self.rows[0].object
    }

    /// The number of differences, including those of the twins.
    pub fn differences(&self) -> usize {
        self.rows.len() * (1 + self.twins.len())
    }

    pub fn twins_note(&self) -> Option<String> {
        (!self.twins.is_empty()).then(|| format!("the same in {}", self.twins.join(", ")))
    }
}

fn columns(report: &DiffReport, rows: &[&Difference]) -> Vec<Vec<usize>> {
    let mut columns = IndexMap::<Vec<_>, Vec<usize>>::new();
    for side in 0..report.sides.len() {
        let variants = rows.iter().map(|row| row.values[side].variant).collect();
        columns.entry(variants).or_default().push(side);
    }
    columns.sort_by_key(|_, sides| is_majority(report, sides.len()));
    columns.into_values().collect()
}

/// Returns everything that a view shows of the rows, with the name of the object's own container
/// left out. `None` if a value is masked, since masked values only look the same.
fn signature(report: &DiffReport, rows: &[&Difference]) -> Option<Vec<String>> {
    let (kind, name) = rows[0].object.split_once(' ')?;
    let mut parts = vec![kind.to_owned()];
    for row in rows {
        parts.push(row.path.replacen(&format!("containers[{name}]"), "containers[]", 1));
        parts.push(format!("{:?}", Vec::from_iter(row.values.iter().map(|it| it.variant))));
        parts.extend(row.variants().filter_map(|(_, cell)| cell.value.as_ref().map(flow)));
        parts.extend(explanation(report, row));
    }
    (!parts.iter().any(|it| it.contains(MASK))).then_some(parts)
}

fn is_definition(row: &Difference) -> bool {
    row.object.starts_with("CustomResourceDefinition ")
}

fn is_description(row: &Difference) -> bool {
    let is_text = row.values.iter().flat_map(|cell| &cell.value).all(|it| it.as_str().is_some());
    is_definition(row) && row.path.ends_with(".description") && is_text
}

fn importance(rows: &[&Difference]) -> Importance {
    const IMPORTANT_KINDS: [&str; 9] = [
        "Pod",
        "Deployment",
        "DaemonSet",
        "StatefulSet",
        "Job",
        "Role",
        "RoleBinding",
        "WebhookConfiguration",
        "Secret",
    ];
    let kind = rows[0].object.split(' ').next().unwrap_or_default();
    if IMPORTANT_KINDS.iter().any(|it| kind.ends_with(it))
        || rows.iter().any(|it| !it.checks.is_empty())
    {
        Importance::High
    } else if is_description(rows[0]) {
        Importance::Lowest
    } else if is_definition(rows[0]) {
        Importance::Low
    } else {
        Importance::Normal
    }
}
