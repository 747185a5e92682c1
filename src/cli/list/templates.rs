//! Implements `kubekiln list templates`, which shows the file, patches and facts that each template
//! uses on one distro.

use serde::Serialize;

use crate::catalog::{CatalogFile, GENERIC, ResolvedTemplate};
use crate::diagnostic::Result;
use crate::model::{Input, Reads};
use crate::pipeline::inputs::Inputs;

#[derive(Serialize)]
pub struct TemplateRow {
    name: String,
    summary: Option<String>,
    /// The path that the template is rendered to. `None` for an addon's template, whose file name
    /// depends on its contents.
    path: Option<String>,
    #[serde(flatten)]
    served_by: LayerFile,
    patches: Vec<LayerFile>,
    /// The facts that the template reads and that this distro, or a parent other than `generic`,
    /// sets.
    facts: Vec<ChangedFact>,
}

#[derive(Serialize)]
struct LayerFile {
    /// `shared`, or the distro that the file belongs to.
    layer: String,
    file: String,
}

#[derive(Serialize)]
struct ChangedFact {
    name: String,
    layer: String,
}

pub fn list(inputs: &Inputs) -> Result<Vec<TemplateRow>> {
    let layered = |owner: Option<&str>, file: &CatalogFile| LayerFile {
        layer: owner.unwrap_or("shared").to_owned(),
        file: file.name(),
    };
    let row = |id| {
        let resolved = inputs.catalog.resolve(id, &inputs.distro)?;
        Ok(TemplateRow {
            name: resolved.id.to_string(),
            summary: resolved.header.summary.clone(),
            path: resolved.id.group.addon().is_none().then(|| resolved.destination()),
            served_by: layered(resolved.replaced_by, resolved.file),
            patches: resolved.patches.iter().map(|(owner, file)| layered(*owner, file)).collect(),
            facts: changed_facts(inputs, &resolved)?,
        })
    };
    inputs.catalog.templates(&inputs.distro).into_iter().map(row).collect()
}

fn changed_facts(inputs: &Inputs, resolved: &ResolvedTemplate) -> Result<Vec<ChangedFact>> {
    let template = inputs.catalog.compile(resolved.file, resolved, &inputs.distro)?;
    let (context, direct) = (inputs.context(), template.inputs());
    let derived = direct.settings().map(|key| context.setting(key).binding.via);
    let reads: Reads = derived.fold(direct.clone(), |all, via| all.union(&via));
    let changed = reads.iter().filter_map(|input| {
        let Input::Fact(name) = input else { return None };
        let fact = inputs.distro.facts.get(&**name).filter(|fact| fact.owner != GENERIC)?;
        Some(ChangedFact { name: name.to_string(), layer: fact.owner.clone() })
    });
    Ok(changed.collect())
}

pub fn text(rows: &[TemplateRow]) -> String {
    let lines = rows.iter().flat_map(|row| {
        let own = [row.name.clone(), row.served_by.layer.clone(), row.served_by.file.clone()];
        let facts = row.facts.chunk_by(|a, b| a.layer == b.layer).map(|facts| {
            let names: Vec<_> = facts.iter().map(|fact| fact.name.as_str()).collect();
            ["  with the facts".to_owned(), facts[0].layer.clone(), names.join(", ")]
        });
        let patch = |patch: &LayerFile| {
            ["  with the patch".to_owned(), patch.layer.clone(), patch.file.clone()]
        };
        std::iter::once(own).chain(facts).chain(row.patches.iter().map(patch))
    });
    super::titled(["TEMPLATE", "LAYER", "FROM"], lines)
}
