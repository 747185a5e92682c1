//! Text as a tree of untyped scalars, with aliases expanded.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::{libyaml, quick};
use crate::diagnostic::{Diagnostic, Place, Source};

/// The documents of a stream, less the empty ones.
pub fn parse(text: &str) -> Result<Vec<Raw<'_>>, SyntaxError> {
    quick::documents(text).map_or_else(|| libyaml::documents(text), Ok)
}

#[derive(Clone, Debug, PartialEq)]
pub struct Raw<'a> {
    pub value: RawValue<'a>,
    /// Byte offsets. A collection's span only marks its start.
    pub span: Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RawValue<'a> {
    /// Unquoted, so its spelling decides its type.
    Plain(Cow<'a, str>),
    /// Quoted, a block or tagged as a string.
    Text(Cow<'a, str>),
    List(Vec<Raw<'a>>),
    /// Pairs as written: keys may repeat, and `<<` is not merged yet.
    Map(Vec<(Raw<'a>, Raw<'a>)>),
}

impl Raw<'_> {
    /// Like [`parse`], for a tree that is to outlive its text.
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

    /// The memory that the tree takes, and its depth.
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
