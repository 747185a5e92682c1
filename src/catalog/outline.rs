//! Builds a template's outline: the text of all its branches, with markers in place of the holes.
//! `settings` and `bundle` use outlines to find secrets without rendering against a kube-env.

use std::sync::Arc;

use super::{Catalog, CatalogFile, GENERIC, Part, Slot};
use crate::diagnostic::{Result, Source};
use crate::format::yaml::{Raw, RawValue, parse};
use crate::kube::object;
use crate::kube::secrets::{self, Reason};
use crate::model::{Node, Origin, Reads, Value};
use crate::template::{Syntax, Template};

/// The start of a hole's marker. The hole's index and `__` follow it.
const HOLE: &str = "__KUBEKILN_";

pub struct TemplateOutline {
    pub template: Template,
    /// The text of all branches, concatenated, with a marker for each hole that a setting fills.
    pub text: String,
    /// The YAML documents in `text`. A `List` is replaced by its items.
    pub objects: Vec<Node>,
    /// The documents that may be Secrets, but whose concatenated branches are not valid YAML.
    unparsed_secrets: Vec<String>,
    /// The inputs that flow into each hole, by the index in its marker.
    holes: Vec<Reads>,
}

/// A value in an outline that would be secret once rendered.
pub struct SecretValue {
    pub reason: Reason,
    /// The value's text, with markers for its holes.
    pub text: String,
    /// The namespace and name of the enclosing object, as written in the template. `None` if the
    /// document did not parse.
    pub owner: Option<(String, String)>,
}

impl Catalog {
    /// Whether the file could render or patch a Secret. This is a cheap text search, which avoids
    /// building an outline for most files.
    pub fn may_make_secret(&self, slot: &Slot, file: &CatalogFile) -> bool {
        let is_secret =
            |file: &CatalogFile| file.source().is_ok_and(|it| names_secret_kind(it.text()));
        let includes_secret = || {
            let mut partials = self.partials(None).chain(self.partials(slot.distro.as_deref()));
            partials.any(|(name, partial)| file.contains(name) && is_secret(partial))
        };
        is_secret(file)
            || self.patches_secret(slot, file)
            || (file.contains("include") && includes_secret())
    }

    fn patches_secret(&self, slot: &Slot, patch: &CatalogFile) -> bool {
        let Part::Patch(id) = &slot.part else { return false };
        let ids = match patch.target() {
            Some(target) if !target.allows_kind("Secret") => return false,
            Some(_) => self.all_template_ids().filter(|it| it.group == id.group).collect(),
            None => vec![id],
        };
        let mut targets = ids.into_iter().flat_map(|id| self.versions(Part::Template(id.clone())));
        targets.any(|file| file.source().is_ok_and(|it| names_secret_kind(it.text())))
    }

    pub fn outline(&self, slot: &Slot, file: &CatalogFile) -> Result<TemplateOutline> {
        let is_partial = matches!(slot.part, Part::Partial { .. });
        let syntax = if is_partial { Syntax::Tera } else { file.syntax() };
        let partials = |name: &str| {
            let distro = self.distro(slot.distro.as_deref().unwrap_or(GENERIC));
            let partial =
                distro.and_then(|it| self.partial(name, slot.part.addon(), &it, None)?.1.source());
            Ok(partial.unwrap_or_else(|_| Arc::new(Source::new(name, ""))))
        };
        let source = file.source()?;
        let template = Template::compile(&source, file.header()?.span.clone(), syntax, &partials)?;
        let mut holes = Vec::new();
        let text = template.outline(|carried, has_default| {
            if carried.settings().next().is_none() {
                return "constant".into();
            }
            holes.push(carried.clone());
            format!("{}{HOLE}{}__", if has_default { "default" } else { "" }, holes.len() - 1)
        });
        let (patches_secret, origin) =
            (self.patches_secret(slot, file), Origin::from(source.start()));
        let (mut objects, mut unparsed_secrets) = (Vec::new(), Vec::new());
        for document in text.split("\n---") {
            match parse(document) {
                Ok(parsed) => {
                    objects.extend(parsed.iter().flat_map(flatten_list).map(|it| node(it, &origin)))
                }
                Err(_) if patches_secret || names_secret_kind(document) => {
                    unparsed_secrets.push(document.to_owned())
                }
                Err(_) => {}
            }
        }
        for kind in objects.iter_mut().filter(|_| patches_secret).filter_map(|it| it.entry("kind"))
        {
            if kind.is_empty() {
                kind.value = Value::String("Secret".into());
            }
        }
        Ok(TemplateOutline { template, text, objects, unparsed_secrets, holes })
    }
}

impl TemplateOutline {
    pub fn secret_values(&self) -> Vec<SecretValue> {
        let unparsed = self.unparsed_secrets.iter().map(|text| SecretValue {
            reason: Reason::SecretData,
            text: text.split_once("ata:").map_or(&**text, |(_, data)| data).to_owned(),
            owner: None,
        });
        let mut values: Vec<_> = unparsed.collect();
        for mut object in self.objects.iter().cloned() {
            let namespace = object::namespace(&object).unwrap_or_default();
            let owner = Some((namespace.to_owned(), object::name(&object).to_owned()));
            // Only `token-secret` is secret in a bootstrap token. The other fields describe its
            // use.
            if object.text_at(&["type"]) == Some("bootstrap.kubernetes.io/token") {
                for field in object::SECRET_FIELDS {
                    if let Some(Node { value: Value::Map(data), .. }) = object.get_mut(field) {
                        data.retain(|(key, _)| key == "token-secret");
                    }
                }
            }
            secrets::visit(&mut object, &mut |node, reason| {
                let text = node.as_str().unwrap_or("a list").to_owned();
                values.push(SecretValue { reason, text, owner: owner.clone() });
            });
        }
        values
    }

    /// Returns the settings that flow into `text`, which is a part of the outline's text.
    pub fn settings_in(&self, text: &str) -> Vec<String> {
        let numbers = text.split(HOLE).skip(1).filter_map(|it| it.split_once("__")?.0.parse().ok());
        let holes = numbers.filter_map(|number: usize| self.holes.get(number));
        holes.flat_map(Reads::settings).map(str::to_owned).collect()
    }

    /// Whether `text`, a part of an outline, contains anything besides hole markers and whitespace.
    pub fn has_own_text(text: &str) -> bool {
        let mut parts = text.split(HOLE);
        let first = parts.next();
        let mut between =
            first.into_iter().chain(parts.map(|it| it.split_once("__").map_or(it, |it| it.1)));
        between.any(|part| !part.trim().is_empty())
    }
}

fn names_secret_kind(text: &str) -> bool {
    text.split("kind")
        .skip(1)
        .any(|rest| rest.trim_start_matches(['"', '\'', ':', ' ']).starts_with("Secret"))
}

/// Returns the items of a `List`, or else the document itself.
fn flatten_list<'a>(document: &'a Raw<'a>) -> &'a [Raw<'a>] {
    let is_list = document.get("kind").and_then(Raw::scalar).is_some_and(|it| it.ends_with("List"));
    document.get("items").filter(|_| is_list).map_or(std::slice::from_ref(document), Raw::items)
}

/// Converts raw YAML to a node, keeping scalars as strings. If several branches write a Secret's
/// `data` or `stringData`, the maps are merged.
fn node(raw: &Raw, origin: &Origin) -> Node {
    let value = match &raw.value {
        RawValue::Plain(text) if matches!(&**text, "" | "null" | "~") => Value::Null,
        RawValue::Plain(text) | RawValue::Text(text) => Value::String(text.to_string()),
        RawValue::List(items) => Value::List(items.iter().map(|item| node(item, origin)).collect()),
        RawValue::Map(pairs) => {
            let mut entries: Vec<(String, Node)> = Vec::new();
            for (key, value) in pairs {
                let (key, value) = (key.scalar().unwrap_or_default(), node(value, origin));
                let is_data = object::SECRET_FIELDS.contains(&key);
                match entries.iter_mut().filter(|_| is_data).find(|(own, _)| own == key) {
                    Some((_, Node { value: Value::Map(first), .. })) => {
                        first.extend_from_slice(value.entries())
                    }
                    _ => entries.push((key.to_owned(), value)),
                }
            }
            Value::Map(entries)
        }
    };
    Node { value, origin: origin.clone() }
}
