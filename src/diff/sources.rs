//! Builds the report of `diff --templates`, which shows the file and the patches that each distro
//! uses for each template.

use std::collections::BTreeSet;

use super::report::{Cell, DiffReport, Difference, number_variants};
use super::{lines, overrides};
use crate::catalog::{CatalogFile, Part};
use crate::diagnostic::Result;
use crate::model::{Node, Value};
use crate::settings::RenderTarget;

/// Compares the distros' template files and audits their overrides. `render_targets` has one list
/// per distro, with one target per role.
pub fn compare_sources(
    render_targets: &[Vec<RenderTarget>],
    show_secrets: bool,
) -> Result<DiffReport> {
    let distros: Vec<_> = render_targets.iter().filter_map(|roles| roles.first()).collect();
    let slots = distros.iter().flat_map(|render_target| {
        render_target
            .catalog
            .slots()
            .filter(|(slot, _)| render_target.distro.inherits(slot.distro.as_deref()))
    });
    let parts: BTreeSet<_> = slots.map(|(slot, _)| &slot.part).collect();
    let mut differences = Vec::new();
    for &part in &parts {
        let stacks: Vec<Vec<_>> = distros
            .iter()
            .map(|render_target| {
                render_target.catalog.candidates(&render_target.distro, part.clone()).collect()
            })
            .collect();
        let rows = SourceRows { distros: &distros, stacks: &stacks, show_secrets };
        match part {
            Part::Template(id) => {
                differences.push(rows.resolved(&id.to_string())?);
                let patches = distros.iter().map(|render_target| {
                    render_target.catalog.candidates(&render_target.distro, Part::Patch(id.clone()))
                });
                let stacks: Vec<Vec<_>> = patches.map(Iterator::collect).collect();
                differences
                    .extend(SourceRows { stacks: &stacks, ..rows }.patches(&id.to_string())?);
            }
            // A patch with a `target` needs no template of its name.
            Part::Patch(id)
                if !parts.contains(&Part::Template(id.clone()))
                    && stacks.iter().flatten().any(|(_, file)| file.target().is_some()) =>
            {
                differences.extend(rows.patches(&id.to_string())?);
            }
            Part::Partial { addon, name } if stacks.iter().any(|stack| stack.len() > 1) => {
                let folder =
                    addon.as_ref().map_or("manifests".into(), |addon| format!("addons/{addon}"));
                differences.push(rows.resolved(&format!("{folder}/partials/{name}"))?);
            }
            _ => {}
        }
    }
    let sides = distros.iter().map(|render_target| render_target.distro.name.clone()).collect();
    let findings = overrides::audit(&render_targets.iter().flatten().collect::<Vec<_>>())?;
    Ok(DiffReport { sides, differences, findings, of_sources: true, ..DiffReport::default() }
        .finished())
}

/// Builds the rows for one template, patch or partial. `stacks` has each distro's candidate files,
/// lowest priority first. Each file comes with the distro that owns it, or `None` if it is shared.
struct SourceRows<'a> {
    distros: &'a [&'a RenderTarget<'a>],
    stacks: &'a [Vec<(Option<&'a str>, &'a CatalogFile)>],
    show_secrets: bool,
}

impl SourceRows<'_> {
    /// Returns the row that shows which file each distro uses. A replacement also gets a line diff
    /// against the file that it replaces.
    fn resolved(&self, name: &str) -> Result<Difference> {
        let mut row =
            self.row(name, "", self.stacks.iter().map(|stack| stack.last().copied()).collect())?;
        for (cell, stack) in row.values.iter_mut().zip(self.stacks) {
            if let [.., (_, beneath), (_, top)] = stack[..] {
                let (old, new) = (beneath.source()?, top.source()?);
                cell.lines = vec![format!("--- {}", old.name()), format!("+++ {}", new.name())];
                if self.show_secrets || !(old.is_confidential() || new.is_confidential()) {
                    cell.lines.extend(lines::unified(old.text(), new.text()));
                } else if old.text() != new.text() {
                    cell.lines.push(
                        "@@ these files may hold secrets; --show-secrets shows the lines @@".into(),
                    );
                }
            }
        }
        Ok(row)
    }

    fn patches(&self, name: &str) -> Result<Vec<Difference>> {
        let names: indexmap::IndexSet<_> =
            self.stacks.iter().flatten().map(|(_, file)| file.name()).collect();
        let row = |patch: String| {
            let find = |stack: &Vec<_>| {
                stack.iter().copied().find(|(_, file): &(_, &CatalogFile)| file.name() == patch)
            };
            self.row(name, ", patch", self.stacks.iter().map(find).collect())
        };
        names.into_iter().map(row).collect()
    }

    fn row(
        &self,
        name: &str,
        suffix: &str,
        files: Vec<Option<(Option<&str>, &CatalogFile)>>,
    ) -> Result<Difference> {
        let variants = number_variants(
            &files.iter().map(|file| file.map(|(_, file)| file.name())).collect::<Vec<_>>(),
        );
        let mut values = Vec::new();
        for ((render_target, file), variant) in self.distros.iter().zip(files).zip(variants) {
            let mut cell =
                Cell { side: render_target.distro.name.clone(), variant, ..Cell::default() };
            if let Some((owner, file)) = file {
                let origin = file.source()?.start().into();
                cell.value =
                    Some(Node { value: Value::String(owner.unwrap_or("shared").into()), origin });
                cell.place = Some(file.name());
            }
            values.push(cell);
        }
        let (folder, stem) = name.rsplit_once('/').unwrap_or(("", name));
        Ok(Difference {
            object: format!("{folder}/"),
            path: format!("{stem}{suffix}"),
            last_step: 0,
            only_in: Vec::new(),
            checks: Vec::new(),
            values,
        })
    }
}
