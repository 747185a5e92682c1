//! Finds overrides that have no effect, have lost their target or are stale, for
//! `diff --templates`. Each affected template is rendered with and without the override, and the
//! results are compared.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use super::report::{Context, FindingKind, ReportedFinding};
use super::{Case, Side, compare};
use crate::catalog::{Catalog, CatalogFile, Part, Slot, TemplateId};
use crate::diagnostic::{Diagnostics, Result};
use crate::render::{RenderedFile, render_ignoring_condition};
use crate::settings::RenderTarget;

pub fn audit(render_targets: &[&RenderTarget]) -> Result<Vec<ReportedFinding>> {
    let Some(catalog) = render_targets.first().map(|render_target| render_target.catalog) else {
        return Ok(Vec::new());
    };
    let mut findings = Findings(IndexMap::new());
    for (slot, stack) in catalog.slots() {
        let affected = || {
            render_targets
                .iter()
                .copied()
                .filter(|render_target| render_target.distro.inherits(slot.distro.as_deref()))
        };
        for file in stack {
            let audit =
                Audit { slot, file, render_targets: affected().collect(), findings: &mut findings };
            audit.run(catalog)?;
        }
    }
    Ok(findings.0.into_values().collect())
}

/// The findings so far, deduplicated by place and message.
struct Findings(IndexMap<(String, String), ReportedFinding>);

impl Findings {
    fn add(&mut self, kind: FindingKind, place: impl ToString, message: impl Into<String>) {
        let finding = ReportedFinding { kind, place: place.to_string(), message: message.into() };
        self.0.entry((finding.place.clone(), finding.message.clone())).or_insert(finding);
    }
}

/// The audit of one catalog file, on the render targets whose distro the file applies to.
struct Audit<'a> {
    slot: &'a Slot,
    file: &'a CatalogFile,
    render_targets: Vec<&'a RenderTarget<'a>>,
    findings: &'a mut Findings,
}

impl Audit<'_> {
    fn run(mut self, catalog: &Catalog) -> Result<()> {
        match &self.slot.part {
            Part::Patch(id) if self.file.target().is_some() => {
                let all = self.render_targets.iter().flat_map(|it| catalog.templates(&it.distro));
                let ids: BTreeSet<_> = all.filter(|it| it.group == id.group).collect();
                self.compare_without(catalog, &Vec::from_iter(ids))
            }
            Part::Patch(id) => {
                let has_distro = self
                    .slot
                    .distro
                    .as_ref()
                    .is_none_or(|name| catalog.distro_names().any(|known| known == name));
                let reached = self.render_targets.len();
                self.render_targets
                    .retain(|render_target| catalog.has_template(&render_target.distro, id));
                if !has_distro || (reached > 0 && self.render_targets.is_empty()) {
                    let lost = if has_distro {
                        format!("there is no template {id}")
                    } else {
                        "its distro does not exist".into()
                    };
                    self.findings.add(FindingKind::LostTarget, self.file.name(), lost);
                }
                self.compare_without(catalog, &[id])
            }
            Part::Template(id) => {
                self.retain_overridden_targets(catalog);
                self.compare_without(catalog, &[id])
            }
            Part::Partial { .. } => {
                self.retain_overridden_targets(catalog);
                let ids: BTreeSet<_> = self
                    .render_targets
                    .iter()
                    .flat_map(|render_target| catalog.templates(&render_target.distro))
                    .collect();
                self.compare_without(catalog, &Vec::from_iter(ids))
            }
            Part::Distro => self.audit_facts(catalog),
            _ => Ok(()),
        }
    }

    /// Keeps the targets on which this file is the one in use and replaces another file.
    fn retain_overridden_targets(&mut self, catalog: &Catalog) {
        self.render_targets.retain(|render_target| {
            let stack: Vec<_> =
                catalog.candidates(&render_target.distro, self.slot.part.clone()).collect();
            matches!(stack[..], [.., _, (_, top)] if std::ptr::eq(top, self.file))
        });
    }

    /// Reports each fact that a distro sets to the same value as its parent.
    fn audit_facts(&mut self, catalog: &Catalog) -> Result<()> {
        let Some(name) = self.slot.distro.as_ref().filter(|_| !self.render_targets.is_empty())
        else {
            return Ok(());
        };
        let distro = catalog.distro(name)?;
        let Some(parent) = distro.parent().filter(|_| distro.file == self.file.name()) else {
            return Ok(());
        };
        let inherited = catalog.distro(parent)?.facts;
        for (fact_name, fact) in distro.facts.iter().filter(|(_, fact)| fact.owner == *name) {
            if inherited.get(fact_name).is_some_and(|old| old.value == fact.value) {
                self.findings.add(
                    FindingKind::NoEffect,
                    &fact.place,
                    format!("{parent} has the same value for {fact_name}"),
                );
            }
        }
        Ok(())
    }

    /// Renders the templates `ids` with and without this file. Reports the file if it changes
    /// nothing, has lost its target, or lacks something that the replaced file renders.
    fn compare_without(&mut self, catalog: &Catalog, ids: &[&TemplateId]) -> Result<()> {
        if self.render_targets.is_empty() {
            return Ok(());
        }
        let (mut cases, mut is_lost) = (Vec::new(), false);
        let render_targets = self.render_targets.clone();
        for (render_target, id) in render_targets
            .into_iter()
            .flat_map(|render_target| ids.iter().map(move |id| (render_target, *id)))
        {
            if !catalog.has_template(&render_target.distro, id) {
                continue;
            }
            let context = render_target.context();
            let with = match render_ignoring_condition(&context, id, None) {
                Ok(files) => files,
                Err(failure) => {
                    is_lost |= self.report_lost_patch(failure)?;
                    continue;
                }
            };
            is_lost |= self.report_misses(&with);
            // The overridden file may be broken, which may be the reason for the override.
            let Ok(without) = render_ignoring_condition(&context, id, Some(self.file)) else {
                return Ok(());
            };
            if !(with.is_empty() && without.is_empty()) {
                let sides = [without, with].map(|files| Side { files, ..Side::default() });
                cases.push(Case {
                    context: Context::default(),
                    sides: sides.into(),
                    forecast: None,
                });
            }
        }
        let report = compare(
            &["beneath".into(), "override".into()],
            &cases,
            &self.render_targets[0].context(),
            false,
        )?;
        if report.same && !cases.is_empty() && !is_lost && !self.has_own_condition()? {
            self.findings.add(
                FindingKind::NoEffect,
                self.file.name(),
                "it changes nothing with this kube-env",
            );
        }
        if !matches!(self.slot.part, Part::Patch(_)) {
            let mut lacking = BTreeMap::new();
            for row in &report.differences {
                let count =
                    |sign| row.values[1].lines.iter().filter(|line| line.starts_with(sign)).count();
                let part = match row.values[1].variant {
                    None => "",
                    Some(_) if count('-') > count('+') => "lines of ",
                    Some(_) => continue,
                };
                let what = format!("{part}{} {}", row.object, row.path);
                lacking.insert(what, row.values[0].place.clone().unwrap_or_default());
            }
            for (what, place) in lacking {
                let message = format!("it lacks {}, which {place} renders", what.trim_end());
                self.findings.add(FindingKind::Stale, self.file.name(), message);
            }
        }
        Ok(())
    }

    /// Adds a finding and returns true if rendering failed because this patch matches no object.
    /// Missing settings are ignored, and so are other lost patches, which their own audits report.
    /// Any other failure is returned as an error.
    fn report_lost_patch(&mut self, failure: Diagnostics) -> Result<bool> {
        let mut is_lost = false;
        for diagnostic in failure.iter() {
            match &diagnostic.place {
                Some(place) if diagnostic.lost_patch && place.file() == self.file.name() => {
                    self.findings.add(FindingKind::LostTarget, place, &diagnostic.message);
                    is_lost = true;
                }
                _ if diagnostic.lost_patch || diagnostic.missing_setting.is_some() => {}
                _ => return Err(failure.clone()),
            }
        }
        Ok(is_lost)
    }

    /// Adds a finding for each part of this patch whose target is missing. Returns true if there is
    /// any.
    fn report_misses(&mut self, files: &[RenderedFile]) -> bool {
        let misses = files.iter().flat_map(|file| &file.misses);
        let own: Vec<_> = misses.filter(|miss| miss.place.file() == self.file.name()).collect();
        own.iter()
            .for_each(|miss| self.findings.add(FindingKind::LostTarget, &miss.place, miss.cause));
        !own.is_empty()
    }

    /// True if the file has a `when` condition that it does not merely repeat from the file it
    /// replaces. Such a file is not reported as having no effect: it may be meant for another
    /// kube-env, or exist only to change the condition.
    fn has_own_condition(&self) -> Result<bool> {
        let Some(own) = &self.file.header()?.when else { return Ok(false) };
        let RenderTarget { catalog, distro, .. } = self.render_targets[0];
        let stack = catalog.candidates(distro, self.slot.part.clone()).map(|(_, file)| file);
        let beneath = stack.take_while(|file| !std::ptr::eq(*file, self.file));
        let inherited = beneath.filter_map(|file| file.header().ok()?.when.as_ref()).last();
        Ok(matches!(self.slot.part, Part::Patch(_))
            || inherited.is_none_or(|old| old.code() != own.code()))
    }
}
