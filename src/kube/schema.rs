//! Reads the schema table of one Kubernetes release, which gives the type of every field.
//! Rendering, patching, checks and diffs all consult it. The table has one line for each type, and
//! a line is parsed only when its type is first used.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use foldhash::{HashMap, HashMapExt};

use super::object::group_of;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::sys::bytes::{cut, split};

const FIRST_LINE: &str = "kubekiln-schema 1";
/// The type name and the fields of a custom resource.
const CUSTOM_RESOURCE: (&str, &str) = ("(custom)", "metadata:ObjectMeta");

/// The types of one release. The default schema is empty, so all of its shapes are [`Shape::Any`].
#[derive(Default)]
pub struct Schema {
    /// Maps the first word of each line to the rest of that line.
    lines: HashMap<Cow<'static, str>, SchemaFields>,
}

/// The fields of one type, as the text of its line in the table. The text is split into fields on
/// first use.
#[derive(Debug, PartialEq)]
pub struct SchemaFields {
    text: Cow<'static, str>,
    split: OnceLock<Vec<FieldSpan>>,
}

#[derive(Debug, PartialEq)]
struct FieldSpan {
    name: Range<usize>,
    /// The end of the field's type. Any marks follow, up to `end`.
    type_end: usize,
    end: usize,
    is_required: bool,
}

impl SchemaFields {
    fn spans(&self) -> &[FieldSpan] {
        self.split.get_or_init(|| {
            let ends = memchr::memchr_iter(b' ', self.text.as_bytes()).chain([self.text.len()]);
            let words = ends.scan(0, |start, end| Some((std::mem::replace(start, end + 1), end)));
            let span = |(start, end)| {
                let (name, marks) = cut(&self.text[start..end], b':')?;
                let type_end = cut(marks, b';').map_or(end, |(_, rest)| end - rest.len() - 1);
                let is_required = type_end < end && marks.contains(";required");
                Some(FieldSpan { name: start..start + name.len(), type_end, end, is_required })
            };
            words.filter_map(span).collect()
        })
    }
}

/// A field as the schema declares it.
#[derive(Clone, Copy)]
pub struct Declared<'a> {
    pub shape: Shape<'a>,
    /// The field's type and its marks, such as `required`, in the form `TYPE;MARK;...`.
    pub marks: &'a str,
}

/// The type that the schema expects at some place in an object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape<'a> {
    /// Any value is allowed, or the type is unknown.
    Any,
    String,
    Integer,
    Number,
    Boolean,
    IntOrString,
    Quantity,
    /// A list of the named type.
    List(&'a str, ListMerge<'a>),
    /// A map with arbitrary keys, whose values are of the named type.
    Map(&'a str),
    Object {
        name: &'a str,
        fields: &'a SchemaFields,
        /// Whether a patch replaces the entire object instead of merging into it.
        atomic: bool,
    },
}

/// How a strategic merge patch combines its list with the existing list.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ListMerge<'a> {
    Replace,
    Union,
    ByKey(&'a str),
}

impl<'a> Schema {
    pub fn of(source: &Source) -> Result<Self> {
        let text = source.text();
        let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
        let mut lines = ends.scan(0, |start, end| {
            let start = std::mem::replace(start, end + 1);
            Some((start, text[start..end].trim_end_matches('\r')))
        });
        if lines.next() != Some((0, FIRST_LINE)) {
            return Diagnostic::error(format!(
                "{} is not a schema table of format 1",
                source.name()
            ))
            .hint(format!("its first line must be `{FIRST_LINE}`; generate it again"))
            .into();
        }
        let mut schema = Self { lines: HashMap::with_capacity(896) };
        let types = lines.filter_map(|(start, line)| {
            let space = start + memchr::memchr(b' ', line.as_bytes())?;
            Some((source.part(start..space), source.part(space + 1..start + line.len())))
        });
        let types = types.chain([(CUSTOM_RESOURCE.0.into(), CUSTOM_RESOURCE.1.into())]);
        let fields = |text| SchemaFields { text, split: OnceLock::new() };
        schema.lines.extend(types.map(|(name, text)| (name, fields(text))));
        Ok(schema)
    }

    pub fn kind(&'a self, api_version: &str, kind: &str) -> Shape<'a> {
        let type_name = self.lines.get(["@", api_version, "/", kind].concat().as_str());
        type_name.map_or(Shape::Any, |name| self.named(&name.text))
    }

    /// Like [`Self::kind`], but falls back to the successor of a removed API version. The successor
    /// usually keeps most of the fields.
    pub fn kind_or_successor(&'a self, api_version: &str, kind: &str) -> Shape<'a> {
        match self.kind(api_version, kind) {
            Shape::Any => {
                self.successor(api_version, kind).map_or(Shape::Any, |new| self.kind(new, kind))
            }
            shape => shape,
        }
    }

    /// The API version in which this release serves `kind`, within the same group as `api_version`.
    /// For the old `extensions` group, any group qualifies. Stable versions are preferred.
    pub fn successor(&'a self, api_version: &str, kind: &str) -> Option<&'a str> {
        let old_group = group_of(api_version);
        let versions =
            self.kinds().filter(|(_, candidate)| *candidate == kind).map(|(version, _)| version);
        versions
            .filter(|new| {
                !api_version.is_empty()
                    && (group_of(new) == old_group || old_group == Some("extensions"))
            })
            .max_by_key(|new| (!new.contains("alpha"), !new.contains("beta"), *new))
    }

    /// The shape of a custom resource, of which only the standard `metadata` is known.
    pub fn custom_resource(&'a self) -> Shape<'a> {
        self.named(CUSTOM_RESOURCE.0)
    }

    pub fn field(&'a self, parent: Shape<'a>, key: &str) -> Shape<'a> {
        match parent {
            Shape::Map(values) => self.named(values),
            Shape::Object { .. } => {
                self.declared(parent, key).map_or(Shape::Any, |field| field.shape)
            }
            _ => Shape::Any,
        }
    }

    /// Looks up a field of an object's type. `None` if the type has no such field.
    pub fn declared(&'a self, object: Shape<'a>, key: &str) -> Option<Declared<'a>> {
        let Shape::Object { fields, .. } = object else { return None };
        let text = &*fields.text;
        let has_name = |it: &&FieldSpan| {
            it.name.end - it.name.start == key.len()
                && text.as_bytes()[it.name.clone()] == *key.as_bytes()
        };
        let FieldSpan { name, type_end, end, .. } = fields.spans().iter().find(has_name)?;
        let shape = self.marked(&text[name.end + 1..*type_end], &text[*type_end..*end]);
        Some(Declared { shape, marks: &text[name.end + 1..*end] })
    }

    /// The fields of an object's type, each with whether it is required.
    pub fn fields(&self, object: Shape<'a>) -> impl Iterator<Item = (&'a str, bool)> + use<'a> {
        let (text, spans) = match object {
            Shape::Object { fields, .. } => (&*fields.text, fields.spans()),
            _ => ("", &[][..]),
        };
        spans.iter().map(move |field| (&text[field.name.clone()], field.is_required))
    }

    /// Every pair of API version and kind in the schema.
    pub fn kinds(&'a self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.lines.keys().filter_map(|name| name.strip_prefix('@')?.rsplit_once('/'))
    }

    /// Whether the schema's enums and KubeletConfiguration were copied from an earlier release.
    pub fn has_borrowed_types(&self) -> bool {
        self.lines.contains_key("(borrowed)")
    }

    pub fn item(&'a self, list: Shape<'a>) -> Shape<'a> {
        match list {
            Shape::List(items, _) => self.named(items),
            _ => Shape::Any,
        }
    }

    /// Parses a type such as `[]Container`, with marks such as `;required;merge=name`.
    fn marked(&'a self, name: &'a str, marks: &'a str) -> Shape<'a> {
        let mut shape = self.named(name);
        let Some(marks) = marks.strip_prefix(';') else { return shape };
        for mark in split(marks, b';') {
            match (&mut shape, mark, mark.strip_prefix("merge=")) {
                (Shape::List(_, merge), "merge", _) => *merge = ListMerge::Union,
                (Shape::List(_, merge), _, Some(key)) => *merge = ListMerge::ByKey(key),
                (Shape::Object { atomic, .. }, "replace", _) => *atomic = true,
                _ => {}
            }
        }
        shape
    }

    fn named(&'a self, name: &'a str) -> Shape<'a> {
        match name {
            "string" | "bytes" => Shape::String,
            "integer" => Shape::Integer,
            "number" => Shape::Number,
            "boolean" => Shape::Boolean,
            "int-or-string" => Shape::IntOrString,
            "quantity" => Shape::Quantity,
            _ if name.starts_with("[]") => Shape::List(&name[2..], ListMerge::Replace),
            _ if name.starts_with("{}") => Shape::Map(&name[2..]),
            _ => match self.lines.get(name) {
                Some(fields) => Shape::Object { name, fields, atomic: false },
                None => Shape::Any,
            },
        }
    }
}
