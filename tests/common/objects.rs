//! Finding things in what kubekiln has printed.

use serde::Deserialize;
use serde_json::Value;

/// Reads YAML with another library than the one that kubekiln uses.
pub fn documents(yaml: &str) -> Vec<Value> {
    let read =
        |document| Value::deserialize(document).unwrap_or_else(|error| panic!("{error}:\n{yaml}"));
    yaml_serde::Deserializer::from_str(yaml).map(read).filter(|value| !value.is_null()).collect()
}

pub fn named<'a>(objects: &'a [Value], name: &str) -> &'a Value {
    let is_named = |object: &&Value| object["metadata"]["name"] == name || object["name"] == name;
    objects.iter().find(is_named).unwrap_or_else(|| panic!("nothing is named {name}"))
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// `OBJECT PATH` of each difference in a report.
pub fn paths(report: &Value) -> Vec<String> {
    let path = |row: &Value| {
        format!("{} {}", row["object"].as_str().unwrap(), row["path"].as_str().unwrap())
    };
    items(&report["differences"]).iter().map(path).collect()
}

/// The one difference of a report whose `OBJECT PATH` ends so.
#[track_caller]
pub fn difference<'a>(report: &'a Value, ending: &str) -> &'a Value {
    let rows = paths(report).into_iter().zip(items(&report["differences"]));
    let fitting: Vec<_> = rows.filter(|(path, _)| path.trim_end().ends_with(ending)).collect();
    assert_eq!(fitting.len(), 1, "{ending} in {:#?}", paths(report));
    fitting[0].1
}

/// The command line of a pod's first container.
pub fn command_of(pod: &Value) -> Vec<&str> {
    items(&pod["spec"]["containers"][0]["command"])
        .iter()
        .map(|word| word.as_str().unwrap())
        .collect()
}

/// The value of a flag that the pod has at most once.
#[track_caller]
pub fn flag<'a>(pod: &'a Value, name: &str) -> Option<&'a str> {
    let value = |word: &'a str| word.strip_prefix("--")?.strip_prefix(name)?.strip_prefix('=');
    let values: Vec<_> = command_of(pod).into_iter().filter_map(value).collect();
    assert!(values.len() <= 1, "--{name} is repeated: {values:?}");
    values.first().copied()
}

/// The same objects twice: with their defaults spelled out, and without.
pub fn with_and_without_defaults() -> [String; 2] {
    let full = include_str!("defaults.yaml");
    let short = full.split_inclusive('\n').filter(|line| !line.ends_with("# default\n"));
    [full.into(), short.collect()]
}
