//! Defines `DiffReport`, the result of a comparison, which `view` formats. Its serialised form is
//! the output of `--format json`.

use std::collections::BTreeSet;

use serde::{Serialize, Serializer};

use super::forecast::Consequences;
use super::summary::DiffSummary;
use crate::format::yaml::to_json;
use crate::model::Node;

#[derive(Default, Serialize)]
pub struct DiffReport {
    pub same: bool,
    pub summary: DiffSummary,
    pub sides: Vec<String>,
    /// The side names, grouped so that sides with no difference between them share a group.
    pub groups: Vec<Vec<String>>,
    /// The distro and role of each case that was compared.
    pub cases: Vec<Context>,
    pub differences: Vec<Difference>,
    /// With `--from` and `--to`: the static pods that would restart, start or stop.
    pub pods: Option<Vec<PodChange>>,
    /// With `--from` and `--to`: the services and credentials that a boot would change, and the
    /// steps that it would refuse.
    #[serde(flatten)]
    pub consequences: Option<Consequences>,
    /// With `--templates`: the problems found in patches, replacements and distro facts.
    pub findings: Vec<ReportedFinding>,
    /// Check findings that only some sides have, and that no single difference explains.
    pub checks: Vec<SideFinding>,
    /// True with `--templates`, which compares template files instead of rendered output.
    #[serde(skip)]
    pub of_sources: bool,
}

/// Identifies one case of a comparison: the distro and role that the sides were rendered for.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Context {
    /// `None` if the sides are themselves distros, or if there is no distro to choose.
    pub distro: Option<String>,
    /// `master`, `worker`, `addon NAME` or `rendered/`. `None` if the kube-env decides the role.
    pub role: Option<String>,
}

/// One row of the report: a path within an object or file, and each side's value at that path.
#[derive(Serialize)]
pub struct Difference {
    /// `KIND NAME`, or the path of a file.
    pub object: String,
    /// The path within the object. Empty if the row is about the entire object or file.
    pub path: String,
    /// The byte offset in `path` at which its last step starts.
    #[serde(skip)]
    pub last_step: usize,
    /// The cases that have this difference. Empty if every case that has the object has it.
    pub only_in: Vec<Context>,
    /// One cell per side.
    pub values: Vec<Cell>,
    /// The check findings that this difference causes.
    pub checks: Vec<SideFinding>,
}

/// A finding of `check` that not all sides have.
#[derive(Clone, PartialEq, Serialize)]
pub struct SideFinding {
    pub side: String,
    pub rule: String,
    pub severity: &'static str,
    pub message: String,
    /// `FILE:LINE`
    pub place: Option<String>,
}

/// One side's value in a row of the report.
#[derive(Clone, Default, Serialize)]
pub struct Cell {
    pub side: String,
    /// Sides with equal values have the same number. `None` if this side has no value here.
    pub variant: Option<usize>,
    #[serde(serialize_with = "as_json")]
    pub value: Option<Node>,
    /// For multi-line text, a unified diff against the first side that has a value.
    pub lines: Vec<String>,
    /// `FILE:LINE`
    pub place: Option<String>,
    pub causes: Vec<Cause>,
}

/// An input or a catalog file that differs between the sides and contributed to a value.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Cause {
    pub kind: CauseKind,
    pub name: String,
    /// `FILE:LINE`, or `FILE`.
    pub place: Option<String>,
    /// The value of a fact or a setting on this side, masked if it may be secret.
    #[serde(skip)]
    pub value: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CauseKind {
    Fact,
    Setting,
    Release,
    Patch,
    Replacement,
    /// A template that is new, or is not the same on all sides.
    Template,
    /// The state of a file on disk, such as an edit or a removal after kubekiln wrote it.
    Drift,
}

impl CauseKind {
    /// True for the causes that have a value on each side.
    pub fn is_input(self) -> bool {
        matches!(self, Self::Fact | Self::Setting | Self::Release)
    }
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

/// A problem with an override, found by `diff --templates`.
#[derive(PartialEq, Serialize)]
pub struct ReportedFinding {
    pub kind: FindingKind,
    /// The location of the override, as `FILE` or `FILE:LINE`.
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
    /// Creates a row that belongs to no case, because it is not about a rendered file.
    pub(super) fn without_case(object: String, path: String, values: Vec<Cell>) -> Self {
        Self { object, path, last_step: 0, only_in: Vec::new(), checks: Vec::new(), values }
    }

    /// True if all sides agree. Only `--templates` reports such rows.
    pub fn is_shared(&self) -> bool {
        self.values.iter().all(|cell| cell.variant == self.values[0].variant)
    }

    /// Returns the kind and name of each of the row's causes once, sorted.
    pub fn causes(&self) -> BTreeSet<(CauseKind, &str)> {
        self.values.iter().flat_map(|cell| &cell.causes).map(|it| (it.kind, &it.name[..])).collect()
    }

    /// Splits the path into the parent path and the name of the last step.
    pub fn split_path(&self) -> (&str, &str) {
        let (parent, last) = self.path.split_at(self.last_step);
        let bracketed = last.strip_prefix('[').and_then(|inner| inner.strip_suffix(']'));
        (parent, bracketed.unwrap_or(last.strip_prefix('.').unwrap_or(last)))
    }

    /// Returns each variant number with the first cell that has that variant.
    pub fn variants(&self) -> impl Iterator<Item = (usize, &Cell)> {
        let first = |variant| {
            Some((variant, self.values.iter().find(|cell| cell.variant == Some(variant))?))
        };
        (0..).map_while(first)
    }
}

impl DiffReport {
    /// Computes `same`, `groups` and `summary` from the rest of the report.
    pub(super) fn finished(mut self) -> Self {
        let has_consequences =
            self.consequences.as_ref().is_some_and(Consequences::count_as_difference);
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
        self.summary = std::mem::take(&mut self.summary).completed(&self);
        self
    }

    /// True if the report is shown as a change from one side to another, and not as a matrix.
    pub fn is_pair(&self) -> bool {
        self.sides.len() == 2 && !self.of_sources
    }
}

/// Gives equal keys the same number. Numbers are assigned in order of first appearance.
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
