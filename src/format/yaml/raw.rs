//! The entry point for parsing YAML. The result is a [`Raw`] tree, in which scalars are still
//! untyped text and aliases are already expanded.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::{libyaml, quick};
use crate::diagnostic::{Diagnostic, Place, Source};

/// Parses a YAML stream into its non-empty documents. Tries the quick reader first, and falls back
/// to libyaml.
pub fn parse(text: &str) -> Result<Vec<Raw<'_>>, SyntaxError> {
    quick::documents(text).map_or_else(|| libyaml::documents(text), Ok)
}

/// A parsed YAML node and its position in the source text.
#[derive(Clone, Debug, PartialEq)]
pub struct Raw<'a> {
    pub value: RawValue<'a>,
    /// Byte offsets. A collection's span only marks its start.
    pub span: Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RawValue<'a> {
    /// An unquoted scalar, whose type depends on its text.
    Plain(Cow<'a, str>),
    /// A scalar that is always a string: quoted, a block scalar, or tagged as a string.
    Text(Cow<'a, str>),
    List(Vec<Raw<'a>>),
    /// Pairs as written: keys may repeat, and `<<` is not merged yet.
    Map(Vec<(Raw<'a>, Raw<'a>)>),
}

impl Raw<'_> {
    /// Like [`parse`], but the tree owns its strings and so can outlive `text`.
    pub fn parse_owned(text: &str) -> Result<Vec<Raw<'static>>, SyntaxError> {
        libyaml::documents(text)
    }

    pub fn scalar(&self) -> Option<&str> {
        match &self.value {
            RawValue::Plain(text) | RawValue::Text(text) => Some(text),
            _ => None,
        }
    }

    /// Whether nothing at all was written, as in an empty document or after `key:`.
    pub fn is_blank(&self) -> bool {
        matches!(&self.value, RawValue::Plain(text) if text.is_empty())
    }

    pub fn items(&self) -> &[Self] {
        match &self.value {
            RawValue::List(items) => items,
            _ => &[],
        }
    }

    pub fn pairs(&self) -> &[(Self, Self)] {
        match &self.value {
            RawValue::Map(pairs) => pairs,
            _ => &[],
        }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.pairs().iter().find(|(name, _)| name.scalar() == Some(key)).map(|(_, value)| value)
    }

    /// The tree's approximate size in bytes, and its depth.
    pub(super) fn measure(&self) -> (usize, usize) {
        let own = (size_of::<Self>() + self.scalar().map_or(0, str::len), 1);
        let children = self.pairs().iter().flat_map(|(key, value)| [key, value]);
        children
            .chain(self.items())
            .map(Raw::measure)
            .fold(own, |(weight, depth), child| (weight + child.0, depth.max(child.1 + 1)))
    }
}

#[derive(Debug)]
pub struct SyntaxError {
    pub cause: String,
    pub offset: usize,
}

impl SyntaxError {
    pub fn at(self, place: Place) -> Diagnostic {
        Diagnostic::error(format!("invalid YAML: {}", self.cause))
            .at(place)
            .hint("check the indentation and the quotes here and on the lines above")
    }

    pub fn in_source(self, source: &Arc<Source>) -> Diagnostic {
        let place = source.place(self.offset..self.offset);
        self.at(place)
    }
}
