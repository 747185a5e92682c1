//! Implements `kubekiln list addons`, which shows each addon and why it is enabled.

use serde::Serialize;

use crate::catalog::Addon;
use crate::diagnostic::Result;
use crate::pipeline::inputs::Inputs;
use crate::settings::enabled_addons;

#[derive(Serialize)]
pub struct AddonRow {
    name: String,
    enabled: bool,
    reason: Option<String>,
    /// The addon's `addon.yaml`, or one of its templates if it has no such file.
    file: Option<String>,
    requires: Vec<String>,
    excludes: Vec<String>,
    summary: String,
}

pub fn list(inputs: &Inputs) -> Result<Vec<AddonRow>> {
    let enabled = enabled_addons(&inputs.context().settings, &[])?;
    let row = |addon: &Addon| {
        let Addon { name, summary, requires, excludes, .. } = addon;
        let (name, summary, excludes) = (name.clone(), summary.clone(), excludes.clone());
        let reason = enabled.iter().find(|(on, _)| on.name == name).map(|(_, why)| why.to_string());
        let shared = inputs.catalog.slots().filter(|(slot, _)| slot.distro.is_none());
        let own = shared.filter(|(slot, _)| slot.part.addon() == Some(&name)).last();
        let file = own.and_then(|(_, stack)| Some(stack.last()?.name()));
        let requires = requires.iter().map(|(required, _)| required.clone()).collect();
        AddonRow { name, enabled: reason.is_some(), reason, file, requires, excludes, summary }
    };
    Ok(inputs.catalog.addons()?.iter().map(row).collect())
}

pub fn text(rows: &[AddonRow]) -> String {
    let line = |row: &AddonRow| {
        let state = row.reason.as_ref().map_or("off".into(), |reason| format!("on: {reason}"));
        [row.name.clone(), state, row.file.clone().unwrap_or_default(), row.summary.clone()]
    };
    super::titled(["ADDON", "STATE", "FROM", "SUMMARY"], rows.iter().map(line))
}
