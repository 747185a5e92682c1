//! Attaches check findings that only some sides have to the differences that most likely cause
//! them. `compare` calls this module for each object.

use std::path::Path;

use super::Side;
use super::report::{Difference, SideFinding};
use super::subjects::DiffSubject;
use crate::check::Finding;
use crate::kube::ObjectId;

/// `subject` is one object, matched across all sides. Adds each check finding about that object to
/// the diff row that most likely causes it, and skips findings that all sides have. Returns the
/// findings that no row explains, such as one caused only by a distro's facts.
pub fn assign(
    subject: &DiffSubject,
    sides: &[Side],
    names: &[String],
    mut rows: Vec<&mut Difference>,
) -> Vec<SideFinding> {
    let found_on = |side: usize| {
        let instance = subject.instances[side].as_ref();
        let instance = instance.filter(|it| !sides[side].findings.is_empty() && !it.is_opaque());
        let object = instance.map(|it| (it.file.path.clone(), ObjectId::of(&it.node)));
        sides[side].findings.iter().filter(move |it| object.is_some() && it.object == object)
    };
    let mut unexplained = Vec::new();
    for (side, name) in names.iter().enumerate() {
        for finding in found_on(side) {
            let message = &finding.diagnostic.message;
            if (0..sides.len())
                .all(|other| found_on(other).any(|it| it.diagnostic.message == *message))
            {
                continue;
            }
            let side_finding = SideFinding {
                side: name.clone(),
                rule: finding.diagnostic.rule_id().to_owned(),
                severity: finding.diagnostic.severity.name(),
                message: message.clone(),
                place: finding.diagnostic.place.as_ref().map(ToString::to_string),
            };
            let likeliest = rows.iter_mut().rev().max_by_key(|row| likelihood(row, side, finding));
            match likeliest.filter(|row| likelihood(row, side, finding) > 0) {
                Some(row) => row.checks.push(side_finding),
                None => unexplained.push(side_finding),
            }
        }
    }
    unexplained
}

/// Scores how likely it is that `row` causes `finding` on `side`. Zero means unrelated.
///
/// A row that contains the offending node scores highest. Next comes a row that mentions the
/// finding's clue. If the finding has no clue, a value that is missing on this side scores 1.
fn likelihood(row: &Difference, side: usize, finding: &Finding) -> usize {
    let offending_text = finding.offending_text.as_str();
    let is_named = |text: &str| {
        !offending_text.is_empty()
            && (text.contains(offending_text)
                || (text.len() > 1
                    && text.starts_with('/')
                    && Path::new(offending_text).starts_with(text)))
    };
    let mut names_clue = is_named(row.split_path().1);
    let mut holds_place = false;
    for (index, cell) in row.values.iter().enumerate() {
        cell.value.iter().for_each(|value| {
            value.walk(&mut |node| {
                names_clue |= node.as_str().is_some_and(is_named);
                holds_place |= index == side && node.origin.place == finding.written;
            })
        });
    }
    let is_absent_here = row.values[side].value.is_none();
    match (holds_place, names_clue) {
        (true, _) => 4,
        (_, true) => 2 + usize::from(is_absent_here),
        _ => usize::from(is_absent_here && offending_text.is_empty()),
    }
}
