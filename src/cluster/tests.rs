//! Tests of the decisions that lead `apply` to change or delete an object. They need no cluster.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use serde_json::{Value as Json, json};

use super::inventory::{Inventories, Inventory};
use super::ownership::{self, OwnershipClaim};
use super::prune::Leftovers;
use super::view::Live;
use super::wanted::WantedObject;
use super::{ApplyReport, Job, Prune, Rendered};
use crate::catalog::Addon;
use crate::kube::object::{CREATE_ONCE, MODE_LABEL};
use crate::kube::{ObjectId, Schema};

static SCHEMA: LazyLock<Schema> = LazyLock::new(Schema::default);

fn addon(name: &str, excludes: &[&str]) -> Addon {
    let excludes = excludes.iter().map(|it| it.to_string()).collect();
    Addon { name: name.into(), excludes, ..Addon::default() }
}

/// A job that applies the addons named in `on`.
fn job<'a>(known: &'a [Addon], on: &[&str], prune: Option<Prune>) -> Job<'a> {
    let rendered = |addon: &'a Addon| {
        let (objects, is_dependency_only, is_from_bundle) = Default::default();
        (addon.name.as_str(), Rendered { addon, objects, is_dependency_only, is_from_bundle })
    };
    Job {
        addons: known.iter().filter(|it| on.contains(&it.name.as_str())).map(rendered).collect(),
        known,
        prune,
        release: Some("1.34.3".into()),
        schema: &SCHEMA,
        allows_older: false,
        adopt: false,
        delete_data: false,
        dry_run: false,
        wait: false,
    }
}

fn foreign(kind: &str, name: &str) -> Json {
    let (namespace, name) = name.split_once('/').unwrap_or(("", name));
    json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": namespace}})
}

fn ours(kind: &str, name: &str) -> Json {
    ownership::marked(&foreign(kind, name))
}

fn created_once(mut object: Json) -> Json {
    object["metadata"]["labels"] = json!({MODE_LABEL: CREATE_ONCE});
    object
}

fn inventories<const N: usize>(all: [(&str, Inventory); N]) -> Inventories {
    all.into_iter().map(|(name, inventory)| (name.to_owned(), inventory)).collect()
}

fn inventory_of(objects: &[&Json]) -> Inventory {
    let objects = objects.iter().map(|it| ObjectId::of_json(it)).collect();
    Inventory { objects, ..Inventory::default() }
}

/// The names of the `live` objects that would be deleted.
fn deleted(live: &[&Json], claimed: &[&Json], deletable_data: &[&Json]) -> Vec<String> {
    let live: Live = live.iter().map(|it| (ObjectId::of_json(it), (*it).clone())).collect();
    let [claimed, deletable_data] = [claimed, deletable_data].map(|it| inventory_of(it).objects);
    let leftovers = Leftovers::classify(
        &job(&[], &[], None),
        &live,
        &claimed.iter().collect(),
        &deletable_data.iter().collect(),
        &mut ApplyReport::default(),
    );
    leftovers.to_delete.iter().map(|(id, _)| id.name.clone()).collect()
}

#[test]
fn only_our_own_unclaimed_objects_are_deleted() {
    let [old, current] = ["a/old", "a/current"].map(|name| ours("ConfigMap", name));
    let theirs = foreign("ConfigMap", "a/theirs");
    assert_eq!(deleted(&[&old, &current, &theirs], &[&current], &[&theirs]), ["old"]);
}

#[test]
fn an_object_that_holds_data_is_deleted_only_on_request() {
    let mut filled = created_once(ours("ConfigMap", "a/data"));
    filled["metadata"]["managedFields"] = json!([{"manager": "operator"}]);
    let kinds = ["Namespace", "PersistentVolumeClaim", "CustomResourceDefinition"];
    for object in kinds.map(|kind| ours(kind, "data")).iter().chain([&filled]) {
        assert!(deleted(&[object], &[], &[]).is_empty(), "{object}");
        assert_eq!(deleted(&[object], &[], &[object]), ["data"], "{object}");
    }
}

#[test]
fn a_namespace_or_a_definition_stays_while_a_claimed_object_needs_it() {
    let mut definition = ours("CustomResourceDefinition", "shops.example.com");
    definition["spec"] = json!({"group": "example.com", "names": {"kind": "Shop"}});
    let mut shop = ours("Shop", "mall/shop");
    shop["apiVersion"] = "example.com/v1".into();
    let all = [&definition, &ours("Namespace", "mall"), &ours("Namespace", "other")];
    assert_eq!(deleted(&all, &[&shop], &all), ["other"]);
}

#[test]
fn a_namespace_is_deleted_after_its_objects() {
    let all = [&ours("Namespace", "a"), &ours("Service", "a/b")];
    assert_eq!(deleted(&all, &[], &all), ["b", "a"]);
}

#[test]
fn an_object_is_overwritten_only_if_it_is_new_or_ours() {
    let (wanted, own) = (foreign("ConfigMap", "a/b"), ours("ConfigMap", "a/b"));
    let (once, namespace) = (created_once(wanted.clone()), foreign("Namespace", "a"));
    for (wanted, live, claim) in [
        (&wanted, None, OwnershipClaim::Own),
        (&wanted, Some(&own), OwnershipClaim::Own),
        (&wanted, Some(&wanted), OwnershipClaim::Foreign),
        (&namespace, Some(&namespace), OwnershipClaim::Share),
        (&once, Some(&wanted), OwnershipClaim::Leave),
        (&once, Some(&own), OwnershipClaim::Own),
        (&once, Some(&created_once(own.clone())), OwnershipClaim::Leave),
    ] {
        assert!(ownership::claim(wanted, live) == claim, "{wanted} over {live:?}");
    }
}

#[test]
fn a_prune_of_everything_spares_addons_from_other_inputs() {
    let known = [addon("on", &["rival"]), addon("off", &[])];
    let (plain, bundled) =
        (Inventory::default(), Inventory { is_from_bundle: true, ..Inventory::default() });
    let all = job(&known, &["on"], Some(Prune::All));
    assert!(all.touches("off", &plain));
    assert!(!all.touches("off", &bundled) && !all.touches("unknown", &plain));

    let named = job(&known, &["on"], Some(Prune::Only(vec!["unknown".into()])));
    assert!(named.touches("unknown", &bundled) && !named.touches("off", &plain));

    let none = job(&known, &["on"], None);
    assert!(none.touches("rival", &plain) && !none.touches("off", &plain));
}

#[test]
fn delete_data_reaches_only_the_addons_named_for_pruning() {
    let [a, b] = ["a", "b"].map(|name| ours("Namespace", name));
    let touched = inventories([("a", inventory_of(&[&a])), ("b", inventory_of(&[&b]))]);
    let job = job(&[], &[], Some(Prune::Only(vec!["a".into()])));
    assert!(job.deletable_data(&touched).is_empty());
    let job = Job { delete_data: true, ..job };
    assert_eq!(job.deletable_data(&touched), BTreeSet::from([&ObjectId::of_json(&a)]));
}

#[test]
fn an_inventory_keeps_listing_the_data_of_a_removed_addon() {
    let (data, service, new) =
        (ours("Namespace", "a"), ours("Service", "a/b"), ours("Service", "a/c"));
    let known = [addon("new", &[])];
    let wanted = WantedObject {
        id: ObjectId::of_json(&new),
        object: new.clone(),
        addons: vec!["new"],
        hook: None,
    };
    let old = inventories([("old", inventory_of(&[&data, &service]))]);
    let next =
        job(&known, &["new"], None).inventories(&[wanted], &old, |id| id.kind == "Namespace");
    assert_eq!(next["old"], Inventory { is_removed: true, ..inventory_of(&[&data]) });
    assert_eq!(next["new"], Inventory { release: "1.34.3".into(), ..inventory_of(&[&new]) });
}

#[test]
fn an_addon_that_another_requires_is_not_removed() {
    let others =
        inventories([("app", Inventory { requires: vec!["db".into()], ..Inventory::default() })]);
    let (touched, known) = (inventories([("db", Inventory::default())]), [addon("db", &[])]);
    assert!(job(&known, &["db"], None).require_no_conflict_with(&others, &touched).is_ok());
    assert!(
        job(&known, &[], Some(Prune::All)).require_no_conflict_with(&others, &touched).is_err()
    );
}

#[test]
fn an_older_master_does_not_undo_a_newer_ones_apply() {
    let of = |release: &str| {
        inventories([("a", Inventory { release: release.into(), ..Inventory::default() })])
    };
    let job = job(&[], &[], None);
    assert!(job.require_no_downgrade(&of("1.34.3")).is_ok());
    assert!(job.require_no_downgrade(&of("1.34.10")).is_err());
    assert!(Job { allows_older: true, ..job }.require_no_downgrade(&of("1.35.0")).is_ok());
}
