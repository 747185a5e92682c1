//! The result of a comparison. Its JSON form is the `--format json` output.

use serde::{Serialize, Serializer};

use super::forecast::Consequences;
use crate::format::yaml::to_json;
use crate::model::Node;

#[derive(Default, Serialize)]
pub struct DiffReport {
    pub same: bool,
    pub sides: Vec<String>,
    /// The sides, with those that mean the same together.
    pub groups: Vec<Vec<String>>,
    /// What each side was rendered as.
    pub cases: Vec<Context>,
    pub differences: Vec<Difference>,
    /// With `--from` and `--to`, what a change from one to the other does to the static pods.
    pub pods: Option<Vec<PodChange>>,
    /// With `--from` and `--to`, what else a boot would do or refuse.
    #[serde(flatten)]
    pub consequences: Option<Consequences>,
    /// With `--templates`, the overrides that need a look.
    pub findings: Vec<ReportedFinding>,
    /// What the checks find on only some sides, and no one difference explains.
    pub checks: Vec<Harm>,
    #[serde(skip)]
    pub of_sources: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Context {
    /// None where the distros are the sides themselves, or where there is no choice of one.
    pub distro: Option<String>,
    /// `master`, `worker`, `addon NAME` or `rendered/`; none where the kube-env decides.
    pub role: Option<String>,
}

#[derive(Serialize)]
pub struct Difference {
    /// `KIND NAME`, or the path of a file.
    pub object: String,
    /// Empty where a whole object is missing.
    pub path: String,
    /// Where the last step starts in `path`.
    #[serde(skip)]
    pub last_step: usize,
    /// Empty if it is there in every case that has the object.
    pub only_in: Vec<Context>,
    /// One for each side.
    pub values: Vec<Cell>,
    /// What the checks find because of it.
    pub checks: Vec<Harm>,
}

/// A finding of `check` that not all sides have.
#[derive(Clone, PartialEq, Serialize)]
pub struct Harm {
    pub side: String,
    pub rule: String,
    pub severity: &'static str,
    pub message: String,
    /// `FILE:LINE`
    pub place: Option<String>,
}

#[derive(Clone, Default, Serialize)]
pub struct Cell {
    pub side: String,
    /// Sides that agree have the same number. None where the side lacks the thing.
    pub variant: Option<usize>,
    #[serde(serialize_with = "as_json")]
    pub value: Option<Node>,
    /// For text of several lines, a unified diff from the first side that has it.
    pub lines: Vec<String>,
    /// `FILE:LINE`
    pub place: Option<String>,
    pub causes: Vec<Cause>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Cause {
    pub kind: CauseKind,
    pub name: String,
    /// `FILE:LINE`, or `FILE`.
    pub place: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CauseKind {
    Fact,
    Setting,
    Release,
    Patch,
    Replacement,
    /// A template that is new, or is not the same on all sides.
    Template,
    /// Something that happened to a written file.
    Drift,
}

#[derive(Serialize)]
pub struct PodChange {
    pub name: String,
    pub effect: PodEffect,
    pub only_in: Vec<Context>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PodEffect {
    Restart,
    Start,
    Stop,
}

#[derive(PartialEq, Serialize)]
pub struct ReportedFinding {
    pub kind: FindingKind,
    /// The override, as `FILE` or `FILE:LINE`.
    pub place: String,
    pub message: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    NoEffect,
    LostTarget,
    Stale,
}

fn as_json<S: Serializer>(value: &Option<Node>, serializer: S) -> Result<S::Ok, S::Error> {
    value.as_ref().map(to_json).serialize(serializer)
}

impl Difference {
    /// One that belongs to no case.
    pub(super) fn beside_renderings(object: String, path: String, values: Vec<Cell>) -> Self {
        Self { object, path, last_step: 0, only_in: Vec::new(), checks: Vec::new(), values }
    }

    /// With `--templates`, there are rows on which all sides agree.
    pub fn is_shared(&self) -> bool {
        self.values.iter().all(|cell| cell.variant == self.values[0].variant)
    }

    /// The path up to the last step, and the last step.
    pub fn split_path(&self) -> (&str, &str) {
        let (parent, last) = self.path.split_at(self.last_step);
        let bracketed = last.strip_prefix('[').and_then(|inner| inner.strip_suffix(']'));
        (parent, bracketed.unwrap_or(last.strip_prefix('.').unwrap_or(last)))
    }

    /// The first cell of each variant.
    pub fn variants(&self) -> impl Iterator<Item = (usize, &Cell)> {
        let first = |variant| {
            Some((variant, self.values.iter().find(|cell| cell.variant == Some(variant))?))
        };
        (0..).map_while(first)
    }
}

impl DiffReport {
    /// Works out `same` and `groups`.
    pub(super) fn finished(mut self) -> Self {
        let has_consequences =
            self.consequences.as_ref().is_some_and(Consequences::are_differences);
        self.same = self.findings.is_empty()
            && !has_consequences
            && self.differences.iter().all(Difference::is_shared);
        let agree = |a: usize, b: usize| {
            !has_consequences
                && self.differences.iter().all(|row| row.values[a].variant == row.values[b].variant)
        };
        let mut groups: Vec<Vec<usize>> = Vec::new();
        for side in 0..self.sides.len() {
            match groups.iter_mut().find(|group| agree(group[0], side)) {
                Some(group) => group.push(side),
                None => groups.push(vec![side]),
            }
        }
        let names =
            |group: Vec<usize>| group.into_iter().map(|side| self.sides[side].clone()).collect();
        self.groups = groups.into_iter().map(names).collect();
        self
    }

    /// Whether it reads as a change from one side to another, rather than as a matrix.
    pub fn is_pair(&self) -> bool {
        self.sides.len() == 2 && !self.of_sources
    }

    /// The side that stands for each group.
    pub fn columns(&self) -> Vec<usize> {
        let position = |group: &Vec<String>| self.sides.iter().position(|side| *side == group[0]);
        self.groups.iter().filter_map(position).collect()
    }
}

/// Numbers equal keys alike, in the order in which they first appear.
pub(super) fn number_variants<K: PartialEq>(keys: &[Option<K>]) -> Vec<Option<usize>> {
    let mut seen: Vec<&K> = Vec::new();
    let mut number = |key| {
        seen.iter().position(|known| *known == key).unwrap_or_else(|| {
            seen.push(key);
            seen.len() - 1
        })
    };
    keys.iter().map(|key| key.as_ref().map(&mut number)).collect()
}
