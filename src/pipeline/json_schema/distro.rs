//! The JSON Schema of a `distro.yaml`. Its facts are those of the distro `generic`.

use serde_json::{Map, Value, json};

use super::{SCALAR, document, fields, text, texts};
use crate::catalog::{Catalog, GENERIC};
use crate::diagnostic::Result;

pub fn distro(catalog: &Catalog) -> Result<Value> {
    let mut facts = Map::new();
    for (name, fact) in catalog.distro(GENERIC)?.facts {
        // A fact keeps the type that it inherits, or is blank.
        let mut schema = match &fact.value {
            None => json!({}),
            Some(value) if value.is_bool() => {
                let words = super::any_case(&["yes", "no", "on", "off", "y", "n"]);
                json!({"type": ["boolean", "string", "null"], "pattern": words})
            }
            Some(value) if value.is_array() => json!({"type": ["array", "null"]}),
            Some(value) if value.is_map() => json!({"type": ["object", "null"]}),
            Some(_) => {
                json!({"type": Vec::from_iter(SCALAR.into_iter().filter(|it| *it != "boolean"))})
            }
        };
        let comment = catalog.fact_comment(&name);
        comment.into_iter().for_each(|comment| schema["description"] = json!(comment));
        facts.insert(name, schema);
    }
    let mut parent =
        text("The distro whose facts and files this one inherits. The default is `generic`.");
    parent["examples"] = json!(Vec::from_iter(catalog.distro_names()));
    let properties = json!({
        "summary": text("One line about the distro, for `kubekiln list distros`."),
        "parent": parent,
        "os_release": texts("The values in /etc/os-release by which `boot` knows the distro, such as ID or ID@VERSION_ID."),
        "facts": {
            "description": "What differs from the parent. Templates read a fact as `distro.NAME`.",
            "type": ["object", "null"],
            "properties": facts,
        },
    });
    Ok(document("A distro.yaml for kubekiln", fields("The description of a distro.", properties)))
}
