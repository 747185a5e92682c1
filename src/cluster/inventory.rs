//! Reads and writes inventories: one ConfigMap for each addon, which lists the objects that were
//! applied for it. Pruning relies on them. The format is described in docs/apply.md.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};

use super::client::{ClusterClient, STATE_NAMESPACE};
use super::kinds::{Kinds, items, text};
use super::request::ApiRequest;
use crate::diagnostic::{Diagnostic, Result};
use crate::kube::ObjectId;
use crate::sys::fs;

const FORMAT: &str = "1";
const LABEL: &str = "kubekiln/inventory";
const HOOKS: &str = "kubekiln/hooks";
const FROM_BUNDLE: &str = "kubekiln/from-addon-bundle";

/// Inventories by addon name.
pub type Inventories = BTreeMap<String, Inventory>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inventory {
    /// The Kubernetes version that the addon was rendered for. Empty if none was given.
    pub release: String,
    pub objects: BTreeSet<ObjectId>,
    /// True if the addon was removed, and the inventory lists only the objects that were kept, such
    /// as its data.
    pub is_removed: bool,
    /// True if the addon was last applied from an addon bundle.
    pub is_from_bundle: bool,
    /// The addon's `requires` and `excludes` are stored for later runs whose catalog lacks the
    /// addon.
    pub requires: Vec<String>,
    pub excludes: Vec<String>,
    /// How far the addon's Helm hooks have got. Empty if it has never had any.
    pub hooks: String,
}

fn collection() -> String {
    format!("/api/v1/namespaces/{STATE_NAMESPACE}/configmaps")
}

pub fn read(client: &ClusterClient, kinds: &Kinds) -> Result<Inventories> {
    let request = ApiRequest::get(&collection()).with("labelSelector", &format!("{LABEL}=true"));
    let stored = client.send(&request).map_err(|it| it.cannot("read the addons' inventories"))?;
    items(&stored["items"]).iter().map(|config_map| decode(config_map, kinds)).collect()
}

/// Writes the `new` inventories that differ from the `stored` ones, and updates `stored`. An empty
/// inventory is deleted.
pub fn write(client: &ClusterClient, stored: &mut Inventories, new: &Inventories) -> Result<()> {
    let changed = Vec::from_iter(new.iter().filter(|(addon, it)| stored.get(*addon) != Some(it)));
    let request = |(addon, inventory): &(&String, &Inventory)| {
        let path = format!("{}/{}", collection(), name_for(addon));
        match inventory.objects.is_empty() {
            true => ApiRequest::delete(&path),
            false => ApiRequest::apply(&path, &encode(addon, inventory), true),
        }
    };
    let answers = client.send_all(&Vec::from_iter(changed.iter().map(request)));
    for ((addon, inventory), answer) in changed.into_iter().zip(answers) {
        if let Err(failure) = answer
            && !(failure.is_missing() && inventory.objects.is_empty())
        {
            return failure.cannot(&format!("write the inventory of {addon}")).into();
        }
        stored.insert(addon.clone(), inventory.clone());
    }
    Ok(())
}

fn encode(addon: &str, inventory: &Inventory) -> Json {
    let keys: Json = inventory.objects.iter().map(ObjectId::key).collect();
    let mut metadata =
        json!({"name": name_for(addon), "namespace": STATE_NAMESPACE, "labels": {LABEL: "true"}});
    if inventory.is_from_bundle {
        metadata["annotations"] = json!({FROM_BUNDLE: "true"});
    }
    if !inventory.hooks.is_empty() {
        metadata["annotations"][HOOKS] = inventory.hooks.as_str().into();
    }
    json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": metadata,
        "data": {
            "format": FORMAT,
            "addon": addon,
            "kubernetes": inventory.release,
            "removed": inventory.is_removed.to_string(),
            "requires": json!(inventory.requires).to_string(),
            "excludes": json!(inventory.excludes).to_string(),
            "objects": format!("{keys:#}\n"),
        },
    })
}

fn decode(config_map: &Json, kinds: &Kinds) -> Result<(String, Inventory)> {
    let data = &config_map["data"];
    let id = ObjectId { kind: "ConfigMap".into(), ..ObjectId::of_json(config_map) };
    let addon = text(&data["addon"]);
    if data["format"].is_string() && data["format"] != FORMAT {
        return Diagnostic::error(format!("the inventory {id} is not of format {FORMAT}"))
            .hint("use the newer kubekiln that wrote it")
            .into();
    }
    let list = |key| serde_json::from_str::<Vec<String>>(text(&data[key])).ok();
    let placed = |key: &String| ObjectId::from_key(key).map(|id| kinds.placed(id));
    let objects = list("objects").and_then(|keys| keys.iter().map(placed).collect());
    let Some(objects) = objects.filter(|_| id.name == name_for(addon)) else {
        return Diagnostic::error(format!("the inventory {id} is damaged"))
            .hint("delete it; the next apply recreates it, but will not remove objects that are no longer rendered")
            .into();
    };
    let (release, is_removed) = (text(&data["kubernetes"]).into(), data["removed"] == "true");
    let [requires, excludes] = ["requires", "excludes"].map(|key| list(key).unwrap_or_default());
    let is_from_bundle = config_map["metadata"]["annotations"][FROM_BUNDLE] == "true";
    let hooks = text(&config_map["metadata"]["annotations"][HOOKS]).into();
    Ok((
        addon.into(),
        Inventory { release, objects, is_removed, is_from_bundle, requires, excludes, hooks },
    ))
}

/// The name of an addon's ConfigMap. An addon can have any folder name, so a name that is not valid
/// for an object is sanitized and gets a hash suffix.
fn name_for(addon: &str) -> String {
    let is_allowed = |it: &char| matches!(it, 'a'..='z' | '0'..='9' | '-');
    let plain: String = addon.to_lowercase().chars().filter(is_allowed).take(63).collect();
    if plain == addon && !plain.ends_with('-') {
        return format!("kubekiln-addon-{addon}");
    }
    format!("kubekiln-addon-{plain}-{}", &fs::sha256(addon.as_bytes())[..8])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_1_stays_as_it_is() {
        let stored: Json =
            serde_json::from_str(include_str!("../../tests/fixtures/inventory-1.json")).unwrap();
        let (addon, inventory) = decode(&stored, &Kinds::default()).unwrap();
        let objects: Vec<_> = inventory.objects.iter().map(ObjectId::to_string).collect();
        assert_eq!(objects, ["ClusterRole kubekiln:coredns", "Service kube-system/kube-dns"]);
        assert_eq!((addon.as_str(), inventory.release.as_str()), ("coredns", "1.34.3"));
        assert_eq!(encode(&addon, &inventory), stored);
    }

    #[test]
    fn every_addon_has_a_name_of_its_own() {
        let names = ["my-app", "My-App", "my_app", "myapp", "my-app-", "ü"].map(name_for);
        assert_eq!(BTreeSet::from_iter(&names).len(), names.len());
        assert_eq!(names[0], "kubekiln-addon-my-app");
        assert!(names.iter().all(|name| name.is_ascii() && !name.ends_with('-')));
    }
}
