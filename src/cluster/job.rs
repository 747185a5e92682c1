//! Defines `Job`, the input of an apply. Its methods decide which of the cluster's addons the apply
//! affects, and refuse conflicts and downgrades.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use super::ApplyReport;
use super::hook::HelmHook;
use super::inventory::{Inventories, Inventory};
use super::kinds::text;
use super::wanted::WantedObject;
use crate::catalog::Addon;
use crate::diagnostic::{Diagnostic, Result, one_of, quoted, rule};
use crate::format::yaml::to_json;
use crate::kube::{ObjectId, Schema, Version, object};
use crate::model::Node;

/// The addons to apply, and the options for applying them.
pub struct Job<'a> {
    pub addons: BTreeMap<&'a str, Rendered<'a>>,
    /// Every addon in the catalog, enabled or not.
    pub known: &'a [Addon],
    /// Which disabled addons to remove. Always `None` if `addons` is only a subset of the enabled
    /// addons.
    pub prune: Option<Prune>,
    /// The Kubernetes version that the addons were rendered for.
    pub release: Option<String>,
    pub schema: &'a Schema,
    pub allows_older: bool,
    pub adopt: bool,
    pub delete_data: bool,
    pub dry_run: bool,
    /// Whether to wait until the workloads are ready.
    pub wait: bool,
}

/// An addon and its rendered objects.
pub struct Rendered<'a> {
    pub addon: &'a Addon,
    pub objects: Vec<&'a Node>,
    /// True if the user selected other addons, and this addon is included only because they require
    /// it.
    pub is_dependency_only: bool,
    pub is_from_bundle: bool,
}

/// Selects the disabled addons to remove.
pub enum Prune {
    /// Every disabled addon in this run's catalog, except those that were applied from an addon
    /// bundle.
    All,
    Only(Vec<String>),
}

impl<'a> Job<'a> {
    /// True if the apply may wait for a pod: with `--wait`, or for a hook.
    pub fn may_await_pods(&self) -> bool {
        let mut objects = self.addons.values().flat_map(|it| &it.objects);
        self.wait
            || objects.any(|it| HelmHook::of(&to_json(it)).is_some_and(|it| !it.events.is_empty()))
    }

    /// The position of an object in the apply order. Lower ranks are applied first and deleted
    /// last.
    pub(super) fn rank(&self, object: &Json) -> u8 {
        let kind = text(&object["kind"]);
        object::apply_rank(kind, self.schema.kind(text(&object["apiVersion"]), kind))
    }

    /// Drops each addon that is included only as a requirement and is already in the cluster. It
    /// may have been rendered with other settings, so it is left as it is.
    pub(super) fn without_installed_requirements(
        mut self,
        stored: &Inventories,
        report: &mut ApplyReport,
    ) -> Self {
        self.addons.retain(|name, it| {
            let stays = it.is_dependency_only && stored.get(*name).is_some_and(|it| !it.is_removed);
            report.notes.extend(
                stays.then(|| format!("{name} is already in the cluster; name it to apply it too")),
            );
            !stays
        });
        self
    }

    /// The addon in this job that replaces `other`, because one of the two excludes the other.
    /// `other` does not have to be in the catalog.
    pub(super) fn successor_of(&self, other: &str) -> Option<&'a str> {
        let known = self.known.iter().find(|it| it.name == other);
        let conflicts = |it: &&Addon| {
            it.excludes.iter().any(|name| name == other)
                || known.is_some_and(|other| it.is_exclusive_with(other))
        };
        self.addons.values().map(|it| it.addon).find(conflicts).map(|it| it.name.as_str())
    }

    /// The addons in this job that `addon` requires, directly or through others.
    pub(super) fn requirements_of(&self, addon: &str) -> BTreeSet<&'a str> {
        let (mut found, mut next) = (BTreeSet::new(), Vec::from_iter(self.addons.get(addon)));
        while let Some(Rendered { addon, .. }) = next.pop() {
            let required = addon
                .requires
                .iter()
                .filter_map(|(name, _)| self.addons.get_key_value(name.as_str()));
            next.extend(required.filter(|(name, _)| found.insert(**name)).map(|(_, it)| it));
        }
        found
    }

    /// The objects that `--delete-data` allows to be deleted even though they hold data. With
    /// `--prune=NAME`, only the named addons' objects qualify.
    pub(super) fn deletable_data<'i>(&self, touched: &'i Inventories) -> BTreeSet<&'i ObjectId> {
        let is_selected = |addon: &String| match &self.prune {
            Some(Prune::Only(names)) if !names.is_empty() => names.contains(addon),
            _ => true,
        };
        let selected = touched.iter().filter(|(addon, _)| self.delete_data && is_selected(addon));
        selected.flat_map(|(_, it)| &it.objects).collect()
    }

    /// True if this job applies, prunes or replaces `addon`.
    pub(super) fn touches(&self, addon: &str, stored: &Inventory) -> bool {
        let is_pruned = match &self.prune {
            // An addon from another catalog or an addon bundle is unknown to this run, so it does
            // not count as disabled.
            Some(Prune::All) => {
                stored.is_removed
                    || (!stored.is_from_bundle && self.known.iter().any(|it| it.name == addon))
            }
            Some(Prune::Only(names)) => names.iter().any(|name| name == addon),
            None => false,
        };
        is_pruned || self.addons.contains_key(addon) || self.successor_of(addon).is_some()
    }

    /// Builds the new inventories of the addons that this job touches. They list the `wanted`
    /// objects, and the objects in `old` for which `stays` returns true.
    pub(super) fn inventories(
        &self,
        wanted: &[WantedObject],
        old: &Inventories,
        stays: impl Fn(&ObjectId) -> bool,
    ) -> Inventories {
        let mut all = old.clone();
        for inventory in all.values_mut() {
            inventory.objects.retain(&stays);
            inventory.is_removed = true;
        }
        for WantedObject { id, addons, .. } in wanted {
            for addon in addons {
                all.entry((*addon).to_owned()).or_default().objects.insert(id.clone());
            }
        }
        for (name, inventory) in &mut all {
            let Some(Rendered { addon, is_from_bundle, .. }) = self.addons.get(name.as_str())
            else {
                continue;
            };
            (inventory.is_removed, inventory.is_from_bundle) = (false, *is_from_bundle);
            inventory.release = self.release.clone().unwrap_or(inventory.release.clone());
            inventory.requires = addon.requires.iter().map(|(name, _)| name.clone()).collect();
            inventory.excludes = addon.excludes.clone();
        }
        all
    }

    pub(super) fn require_prunable(&self, stored: &Inventories) -> Result<()> {
        let Some(Prune::Only(names)) = &self.prune else { return Ok(()) };
        match names.iter().find(|name| !stored.contains_key(*name)) {
            Some(name) => Diagnostic::error(format!("the cluster has no addon {}", quoted(name)))
                .hint(one_of(name, stored.keys().map(String::as_str)))
                .into(),
            None => Ok(()),
        }
    }

    /// Fails if an addon that stays in the cluster excludes one that this job applies, or requires
    /// one that it removes. This reads the inventories, because a later run has no other
    /// information about an addon that came from a bundle.
    pub(super) fn require_no_conflict_with(
        &self,
        others: &Inventories,
        touched: &Inventories,
    ) -> Result<()> {
        let is_applied = |name: &&String| self.addons.contains_key(name.as_str());
        let is_leaving = |name: &&String| touched.contains_key(*name) && !is_applied(name);
        for (other, it) in others.iter().filter(|(_, it)| !it.is_removed) {
            let conflict =
                match (it.excludes.iter().find(is_applied), it.requires.iter().find(is_leaving)) {
                    (Some(name), _) => format!("excludes {name}, which this would apply"),
                    (_, Some(name)) => format!("requires {name}, which this would remove"),
                    _ => continue,
                };
            return Diagnostic::error(format!("the cluster's addon {other} {conflict}"))
                .hint(format!(
                    "turn {other} on here too, with its bundle; or remove it with `--prune={other}`"
                ))
                .into();
        }
        Ok(())
    }

    /// Fails if an addon was last applied for a newer Kubernetes version. While masters are
    /// upgraded one by one, an old master must not undo the work of a new one.
    pub(super) fn require_no_downgrade(&self, touched: &Inventories) -> Result<()> {
        let Some(own) = self.release.as_deref().filter(|_| !self.allows_older) else {
            return Ok(());
        };
        let is_newer =
            |(_, it): &(_, &Inventory)| Version::parse(&it.release) > Version::parse(own);
        let Some((addon, Inventory { release, .. })) = touched.iter().find(is_newer) else {
            return Ok(());
        };
        Diagnostic::error(format!(
            "the cluster has {addon} for Kubernetes {release}, and this apply is for {own}"
        ))
        .rule(rule::OLDER_RELEASE)
        .hint("upgrade this master first; to go back on purpose, pass `--allow older-release`")
        .into()
    }
}
