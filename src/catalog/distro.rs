//! Loads distros from `distros/NAME/distro.yaml`. A distro inherits its parent's facts and
//! overrides those that differ. Templates read the facts as `distro.NAME`.

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError};

use super::{Catalog, Part};
use crate::diagnostic::{Diagnostic, Place, Result, Source, nearest, one_of, quoted};
use crate::format::yaml::{Field, RawValue};
use crate::model::Value;
use crate::secret::{is_secret_name, is_secret_value};

/// The default distro, and the ancestor of all others.
pub const GENERIC: &str = "generic";
/// The only fact that is merged with its inherited value instead of replacing it. A catalog can
/// therefore add a sandbox without repeating the others.
const SANDBOXES: &str = "sandboxes";

#[derive(Clone, Debug, Default)]
pub struct Distro {
    pub name: String,
    /// The name of the distro's `distro.yaml`, as messages show it.
    pub file: String,
    pub summary: String,
    /// The chain of inheritance, from `generic` down to this distro.
    pub lineage: Vec<String>,
    pub facts: BTreeMap<String, Fact>,
    /// The values in os-release that identify this distro, such as `ID` or `ID@VERSION_ID`.
    pub os_release: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Fact {
    /// `None` for a fact that is declared but has no value.
    pub value: Option<tera::Value>,
    pub place: Place,
    /// The distro that set the value.
    pub owner: String,
    /// Whether the fact's name or value marks it as secret.
    pub secret: bool,
}

impl Distro {
    /// Whether the files of the distro `owner` apply to this distro. `None` means the shared files,
    /// which always apply.
    pub fn inherits(&self, owner: Option<&str>) -> bool {
        owner.is_none_or(|owner| self.lineage.iter().any(|ancestor| ancestor == owner))
    }

    pub fn parent(&self) -> Option<&str> {
        self.lineage.iter().nth_back(1).map(String::as_str)
    }

    fn fact(&self, name: &str) -> Option<&tera::Value> {
        self.facts.get(name)?.value.as_ref()
    }

    pub fn is_set(&self, fact: &str) -> bool {
        self.fact(fact).is_some_and(tera::Value::is_truthy)
    }

    /// Sets a fact to `true`, unless it is already truthy.
    pub fn turn_on(&mut self, fact: &str, place: Place) {
        if !self.is_set(fact) {
            let owner = self.name.clone();
            self.facts.insert(
                fact.to_owned(),
                Fact { value: Some(true.into()), place, owner, secret: false },
            );
        }
    }

    pub fn text(&self, fact: &str) -> Option<&str> {
        self.fact(fact)?.as_str()
    }

    /// Returns the strings in a list-valued fact. Returns nothing if the fact is missing, as it may
    /// be in an older catalog.
    pub fn texts(&self, fact: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.fact(fact)
            .and_then(tera::Value::as_array)
            .into_iter()
            .flatten()
            .filter_map(tera::Value::as_str)
    }

    pub fn text_pairs(&self, fact: &str) -> impl Iterator<Item = (&str, &str)> + use<'_> {
        let entries = self.fact(fact).and_then(tera::Value::as_map).into_iter().flatten();
        entries.filter_map(|(key, value)| key.as_str().zip(value.as_str()))
    }

    /// Applies the `facts` of one `distro.yaml` over the inherited facts.
    fn override_facts(&mut self, facts: Field) -> Result<()> {
        for (key, field) in facts.entries()? {
            let (name, value) = (key.text()?, fact_value(field)?);
            let inherited = self.facts.get(name);
            let names = self.facts.keys().map(String::as_str);
            if inherited.is_none()
                && let Some(meant) = nearest(name, names)
            {
                return Diagnostic::error(format!("unknown fact {}", quoted(name)))
                    .at(key.place())
                    .hint(format!(
                        "did you mean `{meant}`? If this is a new fact, give it a more distinct name"
                    ))
                    .into();
            }
            if let (Some(Fact { value: Some(old), place, .. }), Some(new)) = (inherited, &value)
                && kind_name(old) != kind_name(new)
            {
                return Diagnostic::error(format!("the fact `{name}` must be {}", kind_name(old)))
                    .at(field.place())
                    .related(place.clone(), "inherited from")
                    .hint("use the same type as the inherited value")
                    .into();
            }
            let value = match (inherited.and_then(|it| it.value.as_ref()?.as_map()), value) {
                (Some(old), Some(new)) if name == SANDBOXES => {
                    let both = old.iter().chain(new.as_map().into_iter().flatten());
                    let both =
                        both.filter_map(|(key, it)| Some((key.as_str()?.to_owned(), it.clone())));
                    Some(indexmap::IndexMap::<String, tera::Value>::from_iter(both).into())
                }
                (_, value) => value,
            };
            let text = value.as_ref().and_then(tera::Value::as_str);
            let secret = text.is_some_and(|text| is_secret_name(name) || is_secret_value(text));
            let fact = Fact { value, place: field.place(), owner: self.name.clone(), secret };
            self.facts.insert(name.to_owned(), fact);
        }
        Ok(())
    }
}

impl Catalog {
    pub fn distro_names(&self) -> impl Iterator<Item = &str> {
        let declared = self.slots.keys().filter(|slot| slot.part == Part::Distro);
        declared.filter_map(|slot| slot.distro.as_deref())
    }

    /// Returns the names of the facts that every catalog has, which are those of the lowest layer's
    /// `generic` distro.
    pub fn base_facts(&self) -> Vec<String> {
        let names = |file: Field| {
            let facts = file.raw.get("facts").into_iter().flat_map(|facts| facts.pairs());
            Ok(facts.filter_map(|(name, _)| Some(name.scalar()?.to_owned())).collect())
        };
        let lowest = self.stack(Some(GENERIC), Part::Distro).first();
        lowest.and_then(|file| Field::read(&file.source().ok()?, names).ok()).unwrap_or_default()
    }

    /// Returns the comment above a fact in the lowest layer's `generic` distro, which explains it.
    pub fn fact_comment(&self, fact: &str) -> Option<String> {
        let source = self.stack(Some(GENERIC), Part::Distro).first()?.source().ok()?;
        let (above, _) = source.text().split_once(&format!("\n  {fact}:"))?;
        let lines = above.lines().rev().map_while(|line| line.trim().strip_prefix("# "));
        let mut lines = Vec::from_iter(lines);
        lines.reverse();
        (!lines.is_empty()).then(|| lines.join(" "))
    }

    pub fn distro_source(&self, name: &str) -> Option<Arc<Source>> {
        self.top_source(Some(name), Part::Distro).ok().flatten()
    }

    /// Finds the distro for one identifier from os-release. If several match, the distro
    /// from the highest layer wins.
    pub fn distro_of_os(&self, id: &str) -> Result<Option<&str>> {
        let mut matching = Vec::new();
        for name in self.distro_names() {
            let Some(file) = self.stack(Some(name), Part::Distro).last() else { continue };
            // Search the text first: parsing every distro would take longer than the rest of host
            // detection.
            if file.source()?.text().contains(id)
                && self.distro(name)?.os_release.iter().any(|own| own == id)
            {
                matching.push((file.level, name));
            }
        }
        Ok(matching.into_iter().max().map(|(_, name)| name))
    }

    pub fn distro(&self, name: &str) -> Result<Distro> {
        self.load_distro(name, &[])
    }

    fn load_distro(&self, name: &str, descendants: &[&str]) -> Result<Distro> {
        let loaded = || self.distros.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(distro) = loaded().get(name) {
            return Ok(distro.clone());
        }
        let stack = self.stack(Some(name), Part::Distro);
        if stack.is_empty() {
            return Diagnostic::error(format!("unknown distro {}", quoted(name)))
                .hint(one_of(name, self.distro_names()))
                .into();
        }
        // For `generic`, the files of all layers are merged, so that a user's file cannot remove a
        // default that templates need. For other distros, only the topmost file is used.
        let files = if name == GENERIC { stack } else { &stack[stack.len() - 1..] };
        let mut distro = Distro::default();
        for file in files {
            Field::read(&file.source()?, |field| {
                let fields = field.fields(&["summary", "parent", "os_release", "facts"])?;
                let chain = [descendants, &[name]].concat();
                match fields.get("parent") {
                    Some(parent) if name == GENERIC || chain.contains(&parent.text()?) => {
                        return Diagnostic::error(format!(
                            "the distro `{name}` is its own ancestor"
                        ))
                        .at(parent.place())
                        .hint("choose a parent that does not lead back to it")
                        .into();
                    }
                    Some(parent) => {
                        let loaded = self.load_distro(parent.text()?, &chain);
                        distro = loaded.map_err(|failure| failure.or_at(&parent.place()))?;
                    }
                    None if name != GENERIC => distro = self.load_distro(GENERIC, &chain)?,
                    None => {}
                }
                distro.name = name.to_owned();
                distro.file = file.name();
                distro.summary = fields.text("summary")?.unwrap_or_default();
                distro.os_release =
                    fields.get("os_release").map_or(Ok(Vec::new()), |ids| ids.texts())?;
                fields.get("facts").map_or(Ok(()), |facts| distro.override_facts(facts))
            })?;
        }
        distro.lineage.push(name.to_owned());
        loaded().insert(name.to_owned(), distro.clone());
        Ok(distro)
    }
}

/// Converts a YAML field to a template value. Numbers other than plain integers stay strings, so
/// that `3.10` does not become `3.1`.
pub(super) fn fact_value(field: Field) -> Result<Option<tera::Value>> {
    Ok(Some(match (&field.raw.value, field.typed()) {
        (_, Some(Value::Null)) => return Ok(None),
        (_, Some(Value::Boolean(boolean))) => boolean.into(),
        (_, Some(Value::Integer(integer))) if integer.to_string() == field.text()? => {
            integer.into()
        }
        (RawValue::List(_), _) => {
            field.items().into_iter().map(fact_value).collect::<Result<Vec<_>>>()?.into()
        }
        (RawValue::Map(_), _) => {
            let mut map = indexmap::IndexMap::new();
            for (key, value) in field.entries()? {
                map.insert(key.text()?.to_owned(), fact_value(value)?);
            }
            map.into()
        }
        _ => field.text()?.into(),
    }))
}

fn kind_name(value: &tera::Value) -> &'static str {
    match value {
        _ if value.is_bool() => "`true` or `false`",
        _ if value.is_array() => "a list",
        _ if value.is_map() => "a map",
        _ => "text",
    }
}
