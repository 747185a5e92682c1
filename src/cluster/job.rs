//! What an apply is asked to do, and which of a cluster's addons that concerns.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;

use super::ApplyReport;
use super::inventory::{Inventories, Inventory};
use super::kinds::text;
use super::wanted::WantedObject;
use crate::catalog::Addon;
use crate::diagnostic::{Diagnostic, Result, one_of, quoted, rule};
use crate::kube::{ObjectId, Schema, Version, object};
use crate::model::Node;

pub struct Job<'a> {
    pub addons: BTreeMap<&'a str, Rendered<'a>>,
    /// All that the catalog has.
    pub known: &'a [Addon],
    /// None unless the `addons` are all that are on.
    pub prune: Option<Prune>,
    /// The Kubernetes version that they were rendered for.
    pub release: Option<String>,
    pub schema: &'a Schema,
    pub allows_older: bool,
    pub adopt: bool,
    pub delete_data: bool,
    pub dry_run: bool,
}

pub struct Rendered<'a> {
    pub addon: &'a Addon,
    pub objects: Vec<&'a Node>,
    /// Whether it has come along with another in a run of only some.
    pub is_only_required: bool,
    pub is_from_bundle: bool,
}

/// Which of the addons that are off to remove.
pub enum Prune {
    /// Those that this run's catalog has, unless an addon bundle brought them.
    All,
    Only(Vec<String>),
}

impl<'a> Job<'a> {
    pub(super) fn rank(&self, object: &Json) -> u8 {
        let kind = text(&object["kind"]);
        object::apply_rank(kind, self.schema.kind(text(&object["apiVersion"]), kind))
    }

    /// Those that the cluster has may have been rendered with other settings, and stay as they are.
    pub(super) fn without_requirements_in(
        mut self,
        stored: &Inventories,
        report: &mut ApplyReport,
    ) -> Self {
        self.addons.retain(|name, it| {
            let stays = it.is_only_required && stored.get(*name).is_some_and(|it| !it.is_removed);
            report
                .notes
                .extend(stays.then(|| format!("{name} is there already; name it to apply it too")));
            !stays
        });
        self
    }

    /// The addon of this run that cannot run beside another, which the catalog need not have.
    pub(super) fn successor_of(&self, other: &str) -> Option<&'a str> {
        let known = self.known.iter().find(|it| it.name == other);
        let is_rival = |it: &&Addon| {
            it.excludes.iter().any(|name| name == other)
                || known.is_some_and(|other| it.is_rival_of(other))
        };
        self.addons.values().map(|it| it.addon).find(is_rival).map(|it| it.name.as_str())
    }

    /// The objects that may go although they hold data. Naming addons to prune confines that to them.
    pub(super) fn deletable_data<'i>(&self, touched: &'i Inventories) -> BTreeSet<&'i ObjectId> {
        let is_meant = |addon: &String| match &self.prune {
            Some(Prune::Only(names)) if !names.is_empty() => names.contains(addon),
            _ => true,
        };
        let meant = touched.iter().filter(|(addon, _)| self.delete_data && is_meant(addon));
        meant.flat_map(|(_, it)| &it.objects).collect()
    }

    pub(super) fn touches(&self, addon: &str, stored: &Inventory) -> bool {
        let is_pruned = match &self.prune {
            // An addon from other inputs is not off: this run knows nothing about it.
            Some(Prune::All) => {
                stored.is_removed
                    || (!stored.is_from_bundle && self.known.iter().any(|it| it.name == addon))
            }
            Some(Prune::Only(names)) => names.iter().any(|name| name == addon),
            None => false,
        };
        is_pruned || self.addons.contains_key(addon) || self.successor_of(addon).is_some()
    }

    /// Those of the addons that it touches: what is `wanted`, and what `stays` of the `old`.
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

    /// An addon that came in a bundle is known to a later run by its inventory alone.
    pub(super) fn require_no_conflict_with(
        &self,
        others: &Inventories,
        touched: &Inventories,
    ) -> Result<()> {
        let is_applied = |name: &&String| self.addons.contains_key(name.as_str());
        let is_leaving = |name: &&String| touched.contains_key(*name) && !is_applied(name);
        for (other, it) in others.iter().filter(|(_, it)| !it.is_removed) {
            let harm =
                match (it.excludes.iter().find(is_applied), it.requires.iter().find(is_leaving)) {
                    (Some(name), _) => format!("excludes {name}, which this would apply"),
                    (_, Some(name)) => format!("requires {name}, which this would remove"),
                    _ => continue,
                };
            return Diagnostic::error(format!("the cluster's addon {other} {harm}"))
                .hint(format!(
                    "turn {other} on here too, with its bundle; or remove it with `--prune={other}`"
                ))
                .into();
        }
        Ok(())
    }

    /// While masters are upgraded one by one, an old one must not undo the work of a new one.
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
