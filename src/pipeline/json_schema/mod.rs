//! Builds the JSON Schemas of `kubekiln schema`. They use draft 7, which editors support best. A
//! schema accepts every spelling that kubekiln accepts, so `check` remains the stricter judge.

mod addon;
mod distro;
mod kube_env;

use serde_json::{Value, json};

pub use addon::addon;
pub use distro::distro;
pub use kube_env::kube_env;

/// kubekiln reads any scalar as text where it expects text.
const SCALAR: [&str; 4] = ["string", "number", "boolean", "null"];

fn document(title: &str, mut schema: Value) -> Value {
    schema["$schema"] = json!("http://json-schema.org/draft-07/schema#");
    schema["title"] = json!(title);
    schema
}

/// A map with the given fields and no others. A blank counts as an empty map.
fn fields(description: &str, properties: Value) -> Value {
    let kind = ["object", "null"];
    json!({"description": description, "type": kind, "properties": properties, "additionalProperties": false})
}

fn text(description: &str) -> Value {
    json!({"description": description, "type": SCALAR})
}

/// A list of texts. A single text counts as a list of one.
fn texts(description: &str) -> Value {
    let kinds = [&SCALAR[..], &["array"]].concat();
    json!({"description": description, "type": kinds, "items": {"type": SCALAR}})
}

/// A boolean of YAML 1.1, which an editor that follows YAML 1.2 may read as a string.
fn switch(description: &str) -> Value {
    let words = ["true", "false", "yes", "no", "on", "off", "y", "n"];
    json!({"description": description, "type": ["boolean", "string"], "pattern": any_case(&words)})
}

/// A pattern for any of `words`. JSON Schema's patterns have no flag that ignores case.
fn any_case(words: &[&str]) -> String {
    let letter = |it: char| match it.is_ascii_lowercase() {
        true => format!("[{it}{}]", it.to_ascii_uppercase()),
        false => it.to_string(),
    };
    let words = words.iter().map(|word| String::from_iter(word.chars().map(letter)));
    format!(r"^\s*({})\s*$", Vec::from_iter(words).join("|"))
}
