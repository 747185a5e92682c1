//! `kubekiln list templates`

use serde::Serialize;

use crate::catalog::{File, GENERIC, Served};
use crate::diagnostic::Result;
use crate::model::{Input, Reads};
use crate::pipeline::inputs::Inputs;

#[derive(Serialize)]
pub struct Row {
    name: String,
    summary: Option<String>,
    /// Where it is written; none for an addon's file, whose name depends on what it holds.
    path: Option<String>,
    #[serde(flatten)]
    served_by: Layered,
    patches: Vec<Layered>,
    /// The facts that it reads and that this distro changes.
    facts: Vec<ChangedFact>,
}

#[derive(Serialize)]
struct Layered {
    /// `shared`, or the distro that the file belongs to.
    layer: String,
    file: String,
}

#[derive(Serialize)]
struct ChangedFact {
    name: String,
    layer: String,
}

pub fn list(inputs: &Inputs) -> Result<Vec<Row>> {
    let layered = |owner: Option<&str>, file: &File| Layered {
        layer: owner.unwrap_or("shared").to_owned(),
        file: file.name(),
    };
    let row = |id| {
        let served = inputs.catalog.serve(id, &inputs.distro)?;
        Ok(Row {
            name: served.id.to_string(),
            summary: served.header.summary.clone(),
            path: served.id.group.addon().is_none().then(|| served.destination()),
            served_by: layered(served.replaced_by, served.file),
            patches: served.patches.iter().map(|(owner, file)| layered(*owner, file)).collect(),
            facts: changed_facts(inputs, &served)?,
        })
    };
    inputs.catalog.templates(&inputs.distro).into_iter().map(row).collect()
}

fn changed_facts(inputs: &Inputs, served: &Served) -> Result<Vec<ChangedFact>> {
    let template = inputs.catalog.compile(served.file, served, &inputs.distro)?;
    let (settings, direct) = (inputs.settings(), template.inputs());
    let derived = direct.settings().map(|key| settings.get(key).binding.via);
    let reads: Reads = derived.fold(direct.clone(), |all, via| all.union(&via));
    let changed = reads.iter().filter_map(|input| {
        let Input::Fact(name) = input else { return None };
        let fact = inputs.distro.facts.get(name).filter(|fact| fact.owner != GENERIC)?;
        Some(ChangedFact { name: name.clone(), layer: fact.owner.clone() })
    });
    Ok(changed.collect())
}

pub fn text(rows: &[Row]) -> String {
    let lines = rows.iter().flat_map(|row| {
        let own = [row.name.clone(), row.served_by.layer.clone(), row.served_by.file.clone()];
        let facts = row.facts.chunk_by(|a, b| a.layer == b.layer).map(|facts| {
            let names: Vec<_> = facts.iter().map(|fact| fact.name.as_str()).collect();
            ["  with the facts".to_owned(), facts[0].layer.clone(), names.join(", ")]
        });
        let patch = |patch: &Layered| {
            ["  with the patch".to_owned(), patch.layer.clone(), patch.file.clone()]
        };
        std::iter::once(own).chain(facts).chain(row.patches.iter().map(patch))
    });
    super::titled(["TEMPLATE", "LAYER", "FROM"], lines)
}
