//! Condenses a report into the summary that every view opens with. Values are taken from the
//! report's rows, which are already masked.

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::payloads::IMAGE_PREFIX;
use super::report::{CauseKind, DiffReport, Difference, PodEffect};
use super::rows::Rows;
use super::{Side, rbac};
use crate::kube::image::repository_of;
use crate::kube::object;
use crate::model::Node;
use crate::secret::{MASK, Mask};

#[derive(Default, Serialize)]
pub struct DiffSummary {
    pub differences: usize,
    /// The causes with the most differences come first.
    pub causes: Vec<CauseSummary>,
    /// The message of each step that a boot would refuse.
    pub refusals: Vec<String>,
    /// The static pods and services that would restart.
    pub restarts: Vec<String>,
    /// The workloads whose pod template changes.
    pub rollouts: Vec<String>,
    pub images: Vec<ImageChange>,
    pub rbac: Vec<WidenedAccess>,
    pub added: Vec<String>,
    pub removed: Vec<String>,
    /// The changes of images that no container names, and that therefore have no row.
    #[serde(skip)]
    declared_images: IndexSet<ImageChange>,
}

#[derive(Serialize)]
pub struct CauseSummary {
    pub kind: CauseKind,
    pub name: String,
    pub differences: usize,
    pub values: Vec<CauseValue>,
}

/// One value of a cause, and the sides that have it.
#[derive(Serialize)]
pub struct CauseValue {
    /// `None` for an input that is not set, and for a cause that is a file.
    pub value: Option<String>,
    pub sides: Vec<String>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct ImageChange {
    pub old: Option<String>,
    pub new: Option<String>,
}

#[derive(PartialEq, Serialize)]
pub struct WidenedAccess {
    pub object: String,
    pub grants: Vec<String>,
}

impl DiffSummary {
    /// Records what only an entire object shows, if there are two sides: new permissions, and a new
    /// pod template. `differences` are the object's rows.
    pub fn note_object<'r>(
        &mut self,
        rows: &Rows,
        mut differences: impl Iterator<Item = &'r Difference>,
    ) {
        let [old, Some(new)] = &rows.subject.instances[..] else { return };
        let (old, new, title) = (old.as_ref().map(|it| &*it.node), &*new.node, rows.title());
        let mut grants = rbac::widened(old, new);
        if !grants.is_empty() && rows.hides_a_value() {
            grants = vec![MASK.into()];
        }
        let access = WidenedAccess { object: title.into(), grants };
        if !access.grants.is_empty() && !self.rbac.contains(&access) {
            self.rbac.push(access);
        }
        // A command line that is only spelled differently has no row, but it replaces the pods too.
        let rolls_out = matches!(object::kind(new), "DaemonSet" | "Deployment" | "StatefulSet")
            && old.is_some_and(|old| {
                differences.any(|row| row.path.starts_with("spec.template"))
                    || !command_lines(old).eq(command_lines(new))
            });
        if rolls_out && !self.rollouts.iter().any(|it| it == title) {
            self.rollouts.push(title.into());
        }
    }

    /// Records the declared images that differ, if there are two sides and both were rendered.
    pub fn note_declared_images(&mut self, sides: &[Side], mask: &Mask) {
        let [old @ Side { context: Some(_), .. }, new @ Side { context: Some(_), .. }] = sides
        else {
            return;
        };
        let only_on = |side: &Side, other: &Side| -> Vec<_> {
            let is_shared = |name: &String| other.declared_images.iter().any(|it| it.name == *name);
            let own = side.declared_images.iter().filter(|it| !is_shared(&it.name));
            own.map(|it| if it.origin.secret { MASK.into() } else { mask.text(&it.name) }).collect()
        };
        let mut removed = only_on(old, new);
        for new in only_on(new, old) {
            let old = removed.iter().position(|old| repository_of(old) == repository_of(&new));
            self.declared_images
                .insert(ImageChange { old: old.map(|it| removed.remove(it)), new: Some(new) });
        }
        self.declared_images
            .extend(removed.into_iter().map(|old| ImageChange { old: Some(old), new: None }));
    }

    /// Fills in everything that follows from the report's rows and forecast.
    pub fn completed(self, report: &DiffReport) -> Self {
        let rows: Vec<_> = report.differences.iter().filter(|row| !row.is_shared()).collect();
        let of_pair = if report.is_pair() { &rows[..] } else { &[] };
        let only_on = |side: usize| {
            let entire = of_pair.iter().filter(|row| row.path.is_empty());
            let lone = entire.filter(|row| row.values[1 - side].variant.is_none());
            Vec::from_iter(IndexSet::<_>::from_iter(lone.map(|row| row.object.clone())))
        };
        let consequences = report.consequences.as_ref();
        let pods = report.pods.iter().flatten().map(|it| (&it.name, it.effect));
        let services = consequences.iter().flat_map(|it| &it.services);
        let restarts = pods.chain(services.map(|it| (&it.item.name, it.item.effect)));
        let restarts = restarts.filter(|(_, effect)| *effect == PodEffect::Restart);
        let refusals = consequences.iter().flat_map(|it| &it.refusals);
        Self {
            differences: rows.len() + consequences.map_or(0, |it| it.credentials.len()),
            causes: causes(&rows),
            refusals: refusals.map(|it| it.item.message.clone()).collect(),
            restarts: restarts.map(|(name, _)| name.clone()).collect(),
            images: images(of_pair, self.declared_images.clone()),
            added: only_on(1),
            removed: only_on(0),
            ..self
        }
    }
}

fn command_lines(workload: &Node) -> impl Iterator<Item = &Node> {
    let mut containers =
        Vec::from_iter(object::pod_spec(workload).into_iter().flat_map(object::containers));
    containers.sort_by_key(|it| it.text_at(&["name"]));
    containers.into_iter().flat_map(object::command_line)
}

fn causes(rows: &[&Difference]) -> Vec<CauseSummary> {
    let mut found = IndexMap::<_, (usize, IndexMap<Option<&str>, IndexSet<&str>>)>::new();
    for row in rows {
        row.causes().into_iter().for_each(|cause| found.entry(cause).or_default().0 += 1);
        for cell in &row.values {
            for cause in &cell.causes {
                let values = &mut found.entry((cause.kind, &cause.name[..])).or_default().1;
                values.entry(cause.value.as_deref()).or_default().insert(&cell.side);
            }
        }
    }
    found.sort_by(|_, a, _, b| b.0.cmp(&a.0));
    let value = |(value, sides): (Option<&str>, IndexSet<&str>)| CauseValue {
        value: value.map(Into::into),
        sides: sides.into_iter().map(Into::into).collect(),
    };
    let summaries = found.into_iter().map(|((kind, name), (differences, values))| CauseSummary {
        kind,
        name: name.into(),
        differences,
        values: values.into_iter().map(value).collect(),
    });
    summaries.collect()
}

/// Lists the images that are replaced, and then those that only appear or only disappear.
fn images(rows: &[&Difference], declared: IndexSet<ImageChange>) -> Vec<ImageChange> {
    let (mut changes, mut lone) = (IndexSet::new(), [IndexSet::new(), IndexSet::new()]);
    for row in rows.iter().filter(|row| !row.object.starts_with("CustomResourceDefinition ")) {
        match [0, 1].map(|side| images_in(row, side)).each_ref().map(Vec::as_slice) {
            [[old], [new]] if old != new || old == MASK => {
                changes.insert(ImageChange { old: Some(old.clone()), new: Some(new.clone()) });
            }
            found => (0..2).for_each(|side| lone[side].extend(found[side].to_vec())),
        }
    }
    changes.extend(declared);
    let is_told = |image: &&String| {
        changes.iter().any(|it| [&it.old, &it.new].iter().any(|it| it.as_ref() == Some(*image)))
    };
    let only_on = |side: usize| lone[side].difference(&lone[1 - side]).filter(|it| !is_told(it));
    let added = only_on(1).map(|it| ImageChange { old: None, new: Some(it.clone()) });
    let removed = only_on(0).map(|it| ImageChange { old: Some(it.clone()), new: None });
    let others: Vec<_> = added.chain(removed).collect();
    changes.into_iter().chain(others).collect()
}

fn images_in(row: &Difference, side: usize) -> Vec<String> {
    let Some(value) = &row.values[side].value else { return Vec::new() };
    let mut images = Vec::from_iter(row.object.strip_prefix(IMAGE_PREFIX).map(str::to_owned));
    if row.path.ends_with(".image") {
        images.extend(value.as_str().filter(|it| !it.contains('\n')).map(str::to_owned));
    }
    value.walk(&mut |node| images.extend(node.text_at(&["image"]).map(str::to_owned)));
    images
}
