//! Implements `kubekiln list distros`, which shows each distro with its parent and its facts.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::catalog::Fact;
use crate::diagnostic::Result;
use crate::pipeline::inputs::Inputs;
use crate::secret::MASK;

#[derive(Serialize)]
pub struct DistroRow {
    name: String,
    parent: Option<String>,
    file: String,
    summary: String,
    os_release: Vec<String>,
    /// All of the distro's facts, including inherited ones.
    facts: BTreeMap<String, Option<tera::Value>>,
}

pub fn list(inputs: &Inputs, show_secrets: bool) -> Result<Vec<DistroRow>> {
    let row = |name| {
        let distro = inputs.catalog.distro(name)?;
        let shown =
            |fact: Fact| if fact.secret && !show_secrets { Some(MASK.into()) } else { fact.value };
        Ok(DistroRow {
            parent: distro.parent().map(str::to_owned),
            name: distro.name,
            file: distro.file,
            summary: distro.summary,
            os_release: distro.os_release,
            facts: distro.facts.into_iter().map(|(name, fact)| (name, shown(fact))).collect(),
        })
    };
    inputs.catalog.distro_names().map(row).collect()
}

pub fn text(rows: &[DistroRow]) -> String {
    let line = |row: &DistroRow| {
        [
            row.name.clone(),
            row.parent.clone().unwrap_or("-".into()),
            row.file.clone(),
            row.summary.clone(),
        ]
    };
    super::titled(["DISTRO", "PARENT", "FROM", "SUMMARY"], rows.iter().map(line))
}
