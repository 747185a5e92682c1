//! The schema table of one release, of which only the lines of types in use are parsed.

use std::ops::Range;
use std::sync::OnceLock;

use foldhash::{HashMap, HashMapExt};

use super::object::group_of;
use crate::diagnostic::{Diagnostic, Result, Source};

const FIRST_LINE: &str = "kubekiln-schema 1";
const CUSTOM_RESOURCE: &str = "(custom) metadata:ObjectMeta";

/// In the default one, every shape is unknown.
#[derive(Default)]
pub struct Schema {
    /// From a line's first word to the rest of it.
    lines: HashMap<Box<str>, SchemaFields>,
}

/// The rest of a line, split into names and marked types when it is first used.
#[derive(Debug, PartialEq)]
pub struct SchemaFields {
    text: Box<str>,
    split: OnceLock<Vec<FieldSpan>>,
}

#[derive(Debug, PartialEq)]
struct FieldSpan {
    name: Range<usize>,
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
                let is_required = cut(marks, b';').is_some() && marks.contains(";required");
                Some(FieldSpan { name: start..start + name.len(), end, is_required })
            };
            words.filter_map(span).collect()
        })
    }
}

#[derive(Clone, Copy)]
pub struct Declared<'a> {
    pub shape: Shape<'a>,
    /// `TYPE;MARK;...`
    pub marks: &'a str,
}

/// What the schema wants at some place in an object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape<'a> {
    /// Anything, or not known.
    Any,
    String,
    Integer,
    Number,
    Boolean,
    IntOrString,
    Quantity,
    /// A list of the named type.
    List(&'a str, ListMerge<'a>),
    /// Any keys, with values of the named type.
    Map(&'a str),
    Object {
        name: &'a str,
        fields: &'a SchemaFields,
        /// Whether a patch replaces it whole.
        atomic: bool,
    },
}

/// What a strategic merge patch does with a list.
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
            Some(text[std::mem::replace(start, end + 1)..end].trim_end_matches('\r'))
        });
        if lines.next() != Some(FIRST_LINE) {
            return Diagnostic::error(format!(
                "{} is not a schema table of format 1",
                source.name()
            ))
            .hint(format!("its first line must be `{FIRST_LINE}`; generate it again"))
            .into();
        }
        let mut schema = Self { lines: HashMap::with_capacity(896) };
        let lines = lines.chain([CUSTOM_RESOURCE]).filter_map(|line| cut(line, b' '));
        schema.lines.extend(lines.map(|(name, text)| {
            (name.into(), SchemaFields { text: text.into(), split: OnceLock::new() })
        }));
        Ok(schema)
    }

    pub fn kind(&'a self, api_version: &str, kind: &str) -> Shape<'a> {
        let type_name = self.lines.get(format!("@{api_version}/{kind}").as_str());
        type_name.map_or(Shape::Any, |name| self.named(&name.text))
    }

    /// Also for a version that has been removed, most of whose fields live on in today's.
    pub fn kind_or_successor(&'a self, api_version: &str, kind: &str) -> Shape<'a> {
        match self.kind(api_version, kind) {
            Shape::Any => {
                self.successor(api_version, kind).map_or(Shape::Any, |new| self.kind(new, kind))
            }
            shape => shape,
        }
    }

    /// The API version that has a kind today, among those of its group; a stable one if it can.
    pub fn successor(&'a self, api_version: &str, kind: &str) -> Option<&'a str> {
        let old_group = group_of(api_version);
        let versions = self.kinds().filter(|(_, own)| *own == kind).map(|(version, _)| version);
        versions
            .filter(|new| {
                !api_version.is_empty()
                    && (group_of(new) == old_group || old_group == Some("extensions"))
            })
            .max_by_key(|new| (!new.contains("alpha"), !new.contains("beta"), *new))
    }

    /// All that is known of a custom resource: that it has standard metadata.
    pub fn custom_resource(&'a self) -> Shape<'a> {
        self.named("(custom)")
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

    /// None for a field that the object's type does not have.
    pub fn declared(&'a self, object: Shape<'a>, key: &str) -> Option<Declared<'a>> {
        let Shape::Object { fields, .. } = object else { return None };
        let is_it = |it: &&FieldSpan| {
            it.name.len() == key.len()
                && fields.text.as_bytes()[it.name.clone()].iter().eq(key.as_bytes())
        };
        let FieldSpan { name, end, .. } = fields.spans().iter().find(is_it)?;
        let marks = &fields.text[name.end + 1..*end];
        Some(Declared { shape: self.marked(marks), marks })
    }

    /// The fields of an object's type, each with whether it is required.
    pub fn fields(&self, object: Shape<'a>) -> impl Iterator<Item = (&'a str, bool)> + use<'a> {
        let (text, spans) = match object {
            Shape::Object { fields, .. } => (&*fields.text, fields.spans()),
            _ => ("", &[][..]),
        };
        spans.iter().map(move |field| (&text[field.name.clone()], field.is_required))
    }

    /// Each API version with each of its kinds.
    pub fn kinds(&'a self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.lines.keys().filter_map(|name| name.strip_prefix('@')?.rsplit_once('/'))
    }

    /// Whether its enums and KubeletConfiguration are those of an earlier release.
    pub fn has_borrowed(&self) -> bool {
        self.lines.contains_key("(borrowed)")
    }

    pub fn item(&'a self, list: Shape<'a>) -> Shape<'a> {
        match list {
            Shape::List(items, _) => self.named(items),
            _ => Shape::Any,
        }
    }

    /// Reads a type with its marks: `[]Container;required;merge=name`.
    fn marked(&'a self, word: &'a str) -> Shape<'a> {
        let Some((name, marks)) = cut(word, b';') else { return self.named(word) };
        let mut shape = self.named(name);
        for mark in marks.split(';') {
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

/// `split_once`, which on words this short spends its time setting up.
fn cut(text: &str, separator: u8) -> Option<(&str, &str)> {
    let at = text.bytes().position(|byte| byte == separator)?;
    Some((&text[..at], &text[at + 1..]))
}
