//! The JSON Schema of a kube-env, from the catalog's declarations.

use serde_json::{Map, Value, json};

use super::{SCALAR, any_case, document};
use crate::settings::{Declaration, Declarations, Fallback, Plurality};

pub fn kube_env(declarations: &Declarations) -> Value {
    let mut properties = Map::new();
    for declaration in declarations.iter() {
        let setting = setting(declaration);
        properties.insert(declaration.name.clone(), setting.clone());
        for alias in &declaration.aliases {
            let mut setting = setting.clone();
            setting["description"] = json!(format!("Another name for {}.", declaration.name));
            properties.insert(alias.clone(), setting);
        }
    }
    // No key is required, because a node's settings may be spread over several files. Other keys
    // are allowed, because other programs read the same file.
    let others = json!({"type": SCALAR});
    let schema = json!({"type": ["object", "null"], "properties": properties, "additionalProperties": others});
    document("A kube-env for kubekiln", schema)
}

fn setting(declaration: &Declaration) -> Value {
    let Declaration { meaning, value_type, .. } = declaration;
    let (kind, values) = (value_type.kind.name, &value_type.values);
    // An empty value unsets a key, so every type takes one.
    let mut schema = match kind {
        _ if value_type.plurality != Plurality::One => json!({"type": SCALAR}),
        _ if !values.is_empty() => {
            let unquoted = values.iter().filter_map(|it| serde_json::from_str::<Value>(it).ok());
            let all = values.iter().map(|it| json!(it)).chain(unquoted);
            json!({"enum": Vec::from_iter(all.chain([json!(""), Value::Null]))})
        }
        "boolean" => {
            let words = any_case(&["true", "false", "yes", "no", "on", "off", "1", "0", ""]);
            json!({"type": ["boolean", "string", "integer", "null"], "pattern": words, "minimum": 0, "maximum": 1})
        }
        "integer" | "port" => {
            let mut schema = json!({"type": ["integer", "string", "null"], "pattern": r"^\s*([-+]?[0-9]+)?\s*$"});
            let of_port = |limit: i64| (kind == "port").then_some(limit);
            let limits = [
                ("minimum", value_type.min.or(of_port(1))),
                ("maximum", value_type.max.or(of_port(65535))),
            ];
            for (name, limit) in limits {
                limit.into_iter().for_each(|limit| schema[name] = json!(limit));
            }
            schema
        }
        _ => json!({"type": SCALAR}),
    };
    let mut facts = vec![format!("Type: {}.", value_type.name())];
    facts.extend(declaration.per_node.then(|| "It differs from node to node.".into()));
    facts.extend(declaration.secret.then(|| "It is a secret.".into()));
    if let (Fallback::Default(default, _), false) = (&declaration.fallback, declaration.secret) {
        facts.push(format!("Default: {default}"));
        schema["default"] = json!(default);
    }
    schema["description"] = json!(format!("{meaning}\n\n{}", facts.join(" ")).trim());
    schema
}
