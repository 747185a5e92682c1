//! Reads `manifests/releases/defaults.yaml`, which lists the values that fields have when they are
//! absent. `diff` uses it to ignore a default that only one side writes.

use std::collections::HashMap;

use super::Catalog;
use super::release_data::DEFAULTS;
use crate::diagnostic::Result;
use crate::format::yaml::{Field, RawValue};
use crate::model::Value;

#[derive(Default)]
pub struct Defaults {
    /// By the name of the type, and then of the field.
    fields: HashMap<String, HashMap<String, Value>>,
    /// The flags that count even when they have their default value.
    pub always_compared: Vec<String>,
}

impl Defaults {
    /// The default of a field. An empty map stands for a map that holds nothing but defaults.
    pub fn of_field(&self, type_name: &str, field: &str) -> Option<&Value> {
        self.fields.get(type_name)?.get(field)
    }
}

impl Catalog {
    pub fn defaults(&self) -> Result<Defaults> {
        let mut defaults = Defaults::default();
        self.read_release_data(DEFAULTS, |file| {
            let file = file.fields(&["format", "fields", "always_compared"])?;
            if let Some(format) = file.get("format")
                && format.text()? != "1"
            {
                return format.expected("1, the only format that this kubekiln reads");
            }
            for (name, fields) in file.get("fields").map_or(Ok(Vec::new()), |it| it.entries())? {
                let known = defaults.fields.entry(name.text()?.into()).or_default();
                for (field, value) in fields.entries()? {
                    known.insert(field.text()?.into(), default_value(value)?);
                }
            }
            for flag in file.items("always_compared") {
                defaults.always_compared.push(flag.text()?.into());
            }
            Ok(())
        })?;
        Ok(defaults)
    }
}

fn default_value(field: Field) -> Result<Value> {
    match (&field.raw.value, field.typed()) {
        (RawValue::Map(_), _) if field.entries()?.is_empty() => Ok(Value::Map(Vec::new())),
        (RawValue::Map(_) | RawValue::List(_), _) => field.expected("a single value, or `{}`"),
        (_, Some(value)) => Ok(value),
        (_, None) => Ok(Value::String(field.text()?.into())),
    }
}

#[cfg(test)]
mod tests {
    use crate::catalog::{Catalog, Layer};
    use crate::kube::Shape;

    #[test]
    fn every_default_belongs_to_a_field_of_every_release() {
        let mut catalog = Catalog::default();
        catalog.push(Layer::built_in()).unwrap();
        let defaults = catalog.defaults().unwrap();
        assert!(defaults.fields.len() > 20);
        for version in catalog.releases() {
            let schema = catalog.release(Some(version)).unwrap().schema;
            for (name, fields) in &defaults.fields {
                let shape = schema.field(Shape::Map(name), "");
                for field in fields.keys() {
                    assert!(schema.declared(shape, field).is_some(), "{name}.{field}");
                }
            }
        }
    }
}
