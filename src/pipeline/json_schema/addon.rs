//! The JSON Schema of an `addon.yaml`.

use serde_json::{Value, json};

use super::{SCALAR, document, fields, switch, text, texts};
use crate::catalog::Catalog;
use crate::settings::KINDS;

pub fn addon(catalog: &Catalog) -> Value {
    let addons = |description| {
        let mut schema = texts(description);
        schema["items"]["examples"] = json!(catalog.addon_names());
        schema
    };
    let properties = json!({
        "summary": text("One line about the addon, for `kubekiln list addons`."),
        "when": text("The condition that turns the addon on, such as `ENABLE_GRAFANA`. Without one, the addon is on only if ADDONS lists it."),
        "requires": addons("The addons that are turned on with this one."),
        "excludes": addons("The addons that cannot run together with this one."),
        "namespace": text("The namespace for the objects that name none."),
        "replaces": switch("Whether this folder replaces the built-in addon of its name, instead of adding to it."),
        "images": texts("Images that the addon needs although no container names them."),
        "not_images": texts("Texts that look like images and are not needed. `*` is a wildcard."),
        "not_secrets": texts("The objects whose data is not secret, each as NAME or NAMESPACE/NAME."),
        "settings": {
            "description": "The kube-env keys that the addon's templates read.",
            "type": ["object", "null"],
            "additionalProperties": declaration(),
        },
        "source": source(),
    });
    document("An addon.yaml for kubekiln", fields("The description of an addon.", properties))
}

fn declaration() -> Value {
    let plural = |prefix| KINDS.iter().map(move |kind| format!("{prefix}{}", kind.name));
    let types = Vec::from_iter(["", "list of ", "map of "].into_iter().flat_map(plural));
    let bound = |description| json!({"description": description, "type": ["integer", "string"]});
    let properties = json!({
        "meaning": text("What the setting does."),
        "type": {"description": "The type of the value. The default is `text`.", "enum": types},
        "values": texts("The allowed values."),
        "min": bound("The smallest allowed number."),
        "max": bound("The largest allowed number."),
        "default": texts("The value when the kube-env gives none."),
        "derive": text("A template for the value when the kube-env gives none."),
        "required": switch("Whether a template that reads the setting fails without it."),
        "example": text("The value that `check --all-distros` and `--all-addons` use for a required setting."),
        "aliases": texts("Other keys with the same meaning."),
        "secret": switch("Whether the value is masked in output and kept out of bundles. By default, the name decides."),
        "scope": {"description": "Whether the value is the same on every node.", "enum": ["cluster", "node"]},
        "retired": {
            "description": "Values that are now ignored, each with advice on what to use instead.",
            "type": ["object", "null"],
            "additionalProperties": {"type": SCALAR},
        },
        "refuse": rules("Rules that make a value an error."),
        "warn": rules("Rules that give a warning."),
        "group": text("A heading in `kubekiln list settings`."),
    });
    fields("The declaration of a setting.", properties)
}

/// A list of rules, or a single rule.
fn rules(description: &str) -> Value {
    let properties = json!({
        "rule": text("The id that `--allow` takes. A rule without an id cannot be skipped."),
        "when": text("The condition under which the value is wrong."),
        "because": text("The message."),
        "hint": text("What the user should do next."),
    });
    let mut rule = fields(description, properties);
    rule["required"] = json!(["when", "because", "hint"]);
    rule["items"] = rule.clone();
    rule["type"] = json!(["array", "object", "null"]);
    rule
}

fn source() -> Value {
    let resolved = json!({
        "version": text("The version that was used."),
        "digest": text("The digest of what was used."),
        "kubernetes": text("The Kubernetes version that the manifests were made for."),
    });
    let properties = json!({
        "helm": text("A Helm chart."),
        "kustomize": text("A kustomization."),
        "file": texts("YAML files or URLs."),
        "repo": text("The chart's repository."),
        "version": text("The version or range of the chart. Without one, the newest is used."),
        "plain_http": switch("Whether the chart's registry uses HTTP without TLS."),
        "values": texts("The chart's values files, in .source/."),
        "public_values": texts("The paths of values that look secret and are not."),
        "api_versions": texts("Further API versions that the chart may assume."),
        "resolved": fields("What the source resolved to at the last update.", resolved),
    });
    fields("What `kubekiln addon add` was given. `addon update` reads it.", properties)
}

#[cfg(test)]
#[test]
fn the_schema_has_the_fields_that_are_read() {
    use crate::catalog::ADDON_FIELDS;
    use crate::pipeline::addon::SOURCE_FIELDS;
    use crate::settings::DECLARATION_FIELDS;
    let names = |it: Value| Vec::from_iter(it["properties"].as_object().unwrap().keys().cloned());
    // `yields` only gets a warning that it has no effect.
    let read = Vec::from_iter(ADDON_FIELDS.into_iter().filter(|it| *it != "yields"));
    assert_eq!(names(addon(&Catalog::default())), read);
    assert_eq!(names(declaration()), DECLARATION_FIELDS);
    assert_eq!(names(source()), SOURCE_FIELDS);
}
