//! Parses what Helm, kustomize or a release file gives, into the objects that belong in an addon.

use std::collections::HashSet;
use std::sync::Arc;

use super::holes;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::format::yaml::{Raw, RawValue};
use crate::kube::{Schema, object};
use crate::model::{Node, Value};
use crate::render::list_items_or_self;
use crate::template::{NoInputs, Template, Tokenized, Typing};

const HOOK: [&str; 3] = ["metadata", "annotations", "helm.sh/hook"];
/// The namespaces that every cluster has.
const BUILT_IN_NAMESPACES: [&str; 4] = ["default", "kube-system", "kube-public", "kube-node-lease"];

/// Parses YAML as Helm and kubectl do: where a key is given twice, the last one counts. The text
/// may hold secrets, so messages do not quote it.
pub fn documents(name: &str, bytes: &[u8], schema: &Schema) -> Result<Vec<Node>> {
    let source = Source::decode(name, bytes)?.with_line_feeds().confidential();
    if source.text().contains(holes::TOKEN) {
        return Diagnostic::error(format!("{name} contains `{}`", holes::TOKEN))
            .hint("that word is reserved by kubekiln; choose another")
            .into();
    }
    let template = Template::literal(Arc::new(source));
    let expansion = template.expand(&NoInputs)?;
    let Some(text) = Tokenized::new(&expansion)? else { return Ok(Vec::new()) };
    let typing = Typing { text: &text, schema, verbatim: false, warnings: Default::default() };
    let mut documents = text.documents()?;
    documents.iter_mut().for_each(drop_repeated_keys);
    let items = documents.iter().flat_map(|document| list_items_or_self(document, &typing));
    items.map(|raw| typing.document(raw, typing.shape_of(raw))).collect()
}

fn drop_repeated_keys(raw: &mut Raw) {
    match &mut raw.value {
        RawValue::List(items) => items.iter_mut().for_each(drop_repeated_keys),
        RawValue::Map(pairs) => {
            let mut seen = HashSet::new();
            pairs.reverse();
            pairs.retain(|(key, _)| {
                key.scalar().is_none_or(|it| it == "<<" || seen.insert(it.to_owned()))
            });
            pairs.reverse();
            pairs.iter_mut().for_each(|(_, value)| drop_repeated_keys(value));
        }
        _ => {}
    }
}

/// Parses a stream of objects. Helm's test hooks and exact copies are left out.
pub fn read(name: &str, bytes: &[u8], schema: &Schema) -> Result<Vec<Node>> {
    let mut objects: Vec<Node> = Vec::new();
    for mut node in documents(name, bytes, schema)?.into_iter().filter(|it| !it.is_empty()) {
        let place = node.origin.place.clone();
        let refuse = |problem: &str, hint| {
            Diagnostic::error(format!("{name} holds {problem}")).at(place.clone()).hint(hint).into()
        };
        if object::api_version(&node).starts_with("kustomize.config.k8s.io/") {
            return refuse("a kustomization", "pass its folder with `--kustomize`");
        } else if object::api_version(&node).is_empty() || object::kind(&node).is_empty() {
            let hint = "each document needs an `apiVersion` and a `kind`; a URL must give the raw file, and not a web page";
            return refuse("something that is not a Kubernetes object", hint);
        }
        let is_test =
            |event: &str| matches!(event.trim(), "test" | "test-success" | "test-failure");
        if node.text_at(&HOOK).is_some_and(|events| events.split(',').all(is_test)) {
            continue;
        }
        normalize(&mut node);
        if object::name(&node).is_empty() {
            return refuse("an object with no name", "give it a `metadata.name`");
        }
        objects.extend((!objects.contains(&node)).then_some(node));
    }
    Ok(objects)
}

fn normalize(object: &mut Node) {
    let lacks_name = object::name(object).is_empty();
    let Some(metadata) = object.get_mut("metadata") else { return };
    // `apply` tracks objects by name, and replaces a hook or a Job that has changed.
    if lacks_name
        && let Some(prefix) = metadata.remove("generateName")
        && let Some(name) = metadata.entry("name")
    {
        name.value =
            Value::String(prefix.as_str().unwrap_or_default().trim_end_matches('-').into());
    }
    // This annotation repeats the whole object, including a Secret's data.
    if let Some(annotations) = metadata.get_mut("annotations") {
        annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
    }
}

/// The Namespace object to add, unless the source or every cluster has it already.
pub fn missing_namespace(name: &str, objects: &[Node], schema: &Schema) -> Result<Vec<Node>> {
    let is_it = |it: &Node| object::kind(it) == "Namespace" && object::name(it) == name;
    if BUILT_IN_NAMESPACES.contains(&name) || objects.iter().any(is_it) {
        return Ok(Vec::new());
    }
    let json =
        serde_json::json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
    read("the addon's namespace", json.to_string().as_bytes(), schema)
}

/// An object's name without the hash of its contents, which kustomize's generators append.
pub fn stable_name(object: &Node) -> &str {
    let is_hash = |it: &str| it.len() == 10 && it.chars().all(|it| "2456789bcdfghkmt".contains(it));
    match (object::kind(object), object::name(object).rsplit_once('-')) {
        ("ConfigMap" | "Secret", Some((name, suffix))) if is_hash(suffix) => name,
        _ => object::name(object),
    }
}

/// Whether an entry of `not_secrets` names the object.
pub fn is_named(entry: &str, object: &Node) -> bool {
    let namespace = object::namespace(object).unwrap_or_default();
    crate::bundle::entry_matches(entry, namespace, object::name(object))
}

/// The `GROUP/VERSION` and `GROUP/VERSION/KIND` that the CRDs among `objects` serve.
pub fn defined_apis<'a>(objects: impl IntoIterator<Item = &'a Node>) -> Vec<String> {
    let definitions =
        objects.into_iter().filter(|it| object::kind(it) == "CustomResourceDefinition");
    let mut apis = Vec::new();
    for spec in definitions.filter_map(|it| it.get("spec")) {
        let [group, kind] =
            [&["group"][..], &["names", "kind"]].map(|it| spec.text_at(it).unwrap_or_default());
        let served = spec.items_at("versions").iter().filter(|it| it.is_true_at(&["served"]));
        for version in served.filter_map(|it| it.text_at(&["name"])) {
            apis.extend([format!("{group}/{version}"), format!("{group}/{version}/{kind}")]);
        }
    }
    apis
}
