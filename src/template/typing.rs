//! Converts parsed YAML into `Node` trees for `render`. It fills the holes, and gives each value
//! the type that the Kubernetes schema requires.

use std::cell::RefCell;

use serde_json::Value as Json;

use super::dollars::{self, Dollars};
use super::entries::MapEntries;
use super::expansion::Piece;
use super::{Tokenized, text_of};
use crate::diagnostic::{Diagnostic, Diagnostics, Result, rule};
use crate::format::yaml::{Raw, RawValue, is_boolean_word, resolve};
use crate::kube::{Schema, Shape};
use crate::model::{Node, Origin, Value};

/// Converts the documents of one [`Tokenized`] text into typed nodes.
pub struct Typing<'a> {
    pub text: &'a Tokenized<'a>,
    pub schema: &'a Schema,
    /// True if the file's bytes are output unchanged, so that its values cannot be corrected.
    pub verbatim: bool,
    pub warnings: RefCell<Diagnostics>,
}

impl<'a> Typing<'a> {
    /// Looks up the schema shape for the document's `apiVersion` and `kind`.
    pub fn shape_of(&self, document: &Raw) -> Shape<'a> {
        let field = |name| self.text.text_at(document, &[name]).unwrap_or_default();
        self.schema.kind_or_successor(&field("apiVersion"), &field("kind"))
    }

    pub fn document(&self, document: &Raw, shape: Shape<'a>) -> Result<Node> {
        // Even a custom resource has standard metadata, whose labels must stay strings.
        let is_custom = shape == Shape::Any && document.get("kind").is_some();
        self.node(
            document,
            if is_custom { self.schema.custom_resource() } else { shape },
            Dollars::Kept,
        )
    }

    fn node(&self, raw: &Raw, shape: Shape<'a>, dollars: Dollars) -> Result<Node> {
        let origin = self.text.origin(&raw.span);
        let value = match &raw.value {
            RawValue::Plain(text) => return self.scalar(text, true, (shape, dollars), origin),
            RawValue::Text(text) => return self.scalar(text, false, (shape, dollars), origin),
            RawValue::List(items) => {
                let shape = self.schema.item(shape);
                let mut nodes = Vec::with_capacity(items.len());
                for item in items {
                    nodes.push(self.node(item, shape, dollars)?);
                }
                Value::List(nodes)
            }
            RawValue::Map(pairs) => self.map(pairs, shape, dollars)?,
        };
        Ok(Node { value, origin })
    }

    fn map(&self, pairs: &[(Raw, Raw)], shape: Shape<'a>, dollars: Dollars) -> Result<Value> {
        let mut entries = MapEntries::with_capacity(pairs.len());
        for (raw_key, raw_value) in pairs {
            if matches!(&raw_key.value, RawValue::Plain(key) if key == "<<") {
                for (key, node) in self.merged_entries(raw_value, shape)? {
                    entries.merge(key, node);
                }
                continue;
            }
            let (key, key_origin) = self.key(raw_key)?;
            // In a patch, `$setElementOrder/ports` has the same shape as `ports`.
            let directive = key.strip_prefix('$').and_then(|directive| directive.split_once('/'));
            let field = self.schema.field(shape, directive.map_or(&key, |(_, field)| field));
            let mut node = self.node(raw_value, field, dollars.of_field(shape, &key))?;
            if matches!(raw_value.value, RawValue::List(_) | RawValue::Map(_)) {
                // A list or a map takes the origin of its key, and not that of its first entry.
                node.origin = key_origin.clone();
            } else {
                node.origin.absorb(&key_origin);
            }
            node.origin.secret_key = key_origin.secret;
            if let Some(first) = entries.written(&key) {
                return Diagnostic::error(format!(
                    "the key {} is given twice",
                    key_origin.shown(&key)
                ))
                .at(key_origin.place)
                .related(first.origin.place.clone(), "first given at")
                .hint("remove one of them; Kubernetes would silently take the last")
                .into();
            }
            entries.write(key, node);
        }
        Ok(Value::Map(entries.list))
    }

    /// The entries that `<<` merges in. A list of maps is reversed, so that earlier maps override
    /// later ones.
    fn merged_entries(&self, raw: &Raw, shape: Shape<'a>) -> Result<Vec<(String, Node)>> {
        let maps = if raw.items().is_empty() { std::slice::from_ref(raw) } else { raw.items() };
        let mut merged = Vec::new();
        for map in maps.iter().rev() {
            let Value::Map(entries) = self.node(map, shape, Dollars::Kept)?.value else {
                return Diagnostic::error("`<<` can only merge maps")
                    .at(self.text.place(&map.span))
                    .hint("give it an alias of a map, or quote the key")
                    .into();
            };
            merged.extend(entries);
        }
        Ok(merged)
    }

    /// Converts a key as Kubernetes does: it is resolved like any scalar and then turned back into
    /// a string, so `on` becomes `true`.
    fn key(&self, raw: &Raw) -> Result<(String, Origin)> {
        let Node { value, origin } = self.node(raw, Shape::Any, Dollars::Kept)?;
        let key = match value {
            Value::String(text) => text,
            Value::Boolean(boolean) => boolean.to_string(),
            Value::Integer(integer) => integer.to_string(),
            Value::Float(float) => (float as f32).to_string(),
            Value::Null | Value::List(_) | Value::Map(_) => {
                let hint =
                    "quote it; a file with `{{ }}` to fill in needs a name ending in `.tera`";
                return Diagnostic::error("this key is not text")
                    .at(origin.place)
                    .hint(hint)
                    .into();
            }
        };
        Ok((key, origin))
    }

    fn scalar(
        &self,
        text: &str,
        plain: bool,
        (shape, dollars): (Shape<'a>, Dollars),
        mut origin: Origin,
    ) -> Result<Node> {
        if !self.text.has_hole(text) {
            // The API server would reject `value: no` as a boolean, but it clearly means a string.
            let stays_string = !self.verbatim && shape == Shape::String && is_boolean_word(text);
            let typed = if !plain || stays_string { None } else { resolve(text) };
            return Ok(Node { value: typed.unwrap_or_else(|| Value::String(text.into())), origin });
        }
        let filled = self.text.fill_for(text, dollars);
        filled.holes.iter().for_each(|hole| self.warn_about_dollars(hole, dollars));
        self.text.count(&filled, &origin)?;
        let reads = match filled.holes[..] {
            [hole] => hole.reads.clone(),
            _ => filled.holes.iter().flat_map(|hole| hole.reads.iter().cloned()).collect(),
        };
        origin.reads = origin.reads.union(&reads);
        origin.secret |= filled.holes.iter().any(|hole| hole.secret);
        match filled.holes[..] {
            [hole] if plain && filled.is_one_hole && !hole.value.is_string() => {
                let dollars = Some(dollars).filter(|_| hole.site.needs_escaping());
                self.interpolated(&hole.value, shape, dollars, origin)
            }
            _ => self.interpolated(&Json::String(filled.text), shape, None, origin),
        }
    }

    fn warn_about_dollars(&self, hole: &Piece, dollars: Dollars) {
        let keys = &hole.site.carries;
        if dollars == Dollars::Kept
            || !hole.site.needs_escaping()
            || keys.settings().next().is_none()
        {
            return;
        }
        let text = text_of(&hole.value);
        let (effect, hint) =
            if dollars::references(&text).any(|it| !hole.site.source.text().contains(it)) {
                (
                    "a `$(NAME)`, which Kubernetes replaces if the container has that variable",
                    "if it is meant as text, pass it through a Secret or a ConfigMap",
                )
            } else if dollars == Dollars::PerhapsExpanded && text.contains("$$") {
                (
                    "`$$`, which becomes `$` if this field is copied into a container",
                    "in that case, pass the value through a Secret or a ConfigMap",
                )
            } else {
                return;
            };
        let keys = Vec::from_iter(keys.settings()).join(" or ");
        let warning =
            Diagnostic::warning(format!("{keys} holds {effect}")).rule(rule::EXPANDED_VALUE);
        self.warnings.borrow_mut().push(warning.at(hole.site.place()).hint(hint));
    }

    /// Converts an interpolated value to a node of the given shape. `dollars` is `None` if the text
    /// needs no further escaping.
    fn interpolated(
        &self,
        json: &Json,
        shape: Shape<'a>,
        dollars: Option<Dollars>,
        origin: Origin,
    ) -> Result<Node> {
        let child = |json, shape, dollars| self.interpolated(json, shape, dollars, origin.clone());
        let value = match (json, shape) {
            (Json::Array(items), Shape::List(..) | Shape::Any) => {
                let items = items.iter().map(|item| child(item, self.schema.item(shape), dollars));
                Value::List(items.collect::<Result<_>>()?)
            }
            (Json::Object(entries), Shape::Map(_) | Shape::Object { .. } | Shape::Any) => {
                let entries = entries.iter().map(|(key, value)| {
                    let dollars = dollars.map(|it| it.of_field(shape, key));
                    Ok((key.clone(), child(value, self.schema.field(shape, key), dollars)?))
                });
                Value::Map(entries.collect::<Result<_>>()?)
            }
            (Json::Null, _) => Value::Null,
            (Json::Bool(_) | Json::Number(_), Shape::Any) => {
                resolve(&json.to_string()).unwrap_or(Value::Null)
            }
            _ => {
                let mut text = text_of(json);
                if dollars == Some(Dollars::Expanded) {
                    text = dollars::escaped(&text, false).into_owned();
                }
                convert(&text, shape).map_err(|expected| {
                    let sources: Vec<_> = origin.reads.settings().collect();
                    let hint = match sources[..] {
                        [] => "fix the expression".to_owned(),
                        _ => format!("check {}", sources.join(" and ")),
                    };
                    let value = origin.shown(&text);
                    Diagnostic::error(format!(
                        "Kubernetes expects {expected} here, but got {value}"
                    ))
                    .at(origin.place.clone())
                    .hint(hint)
                })?
            }
        };
        Ok(Node { value, origin })
    }
}

/// Converts text to a value of the given shape. The error names the expected type.
fn convert(text: &str, shape: Shape) -> Result<Value, &'static str> {
    match (shape, resolve(text)) {
        (Shape::Integer, Some(value @ Value::Integer(_)))
        | (Shape::Number, Some(value @ (Value::Integer(_) | Value::Float(_))))
        | (Shape::Boolean, Some(value @ Value::Boolean(_))) => Ok(value),
        (Shape::IntOrString, Some(Value::Integer(integer))) if integer.to_string() == text => {
            Ok(Value::Integer(integer))
        }
        (Shape::Any | Shape::String | Shape::Quantity | Shape::IntOrString, _) => {
            Ok(Value::String(text.to_owned()))
        }
        (Shape::Integer, _) => Err("an integer"),
        (Shape::Number, _) => Err("a number"),
        (Shape::Boolean, _) => Err("`true` or `false`"),
        (Shape::List(..), _) => Err("a list"),
        (Shape::Map(_) | Shape::Object { .. }, _) => Err("a map"),
    }
}
