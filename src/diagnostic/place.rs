//! [`Source`] holds the text of an input file, and [`Place`] is a span in that text. Diagnostics
//! use them to point at a line, and to quote it unless it may contain a secret.

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::{Diagnostic, Result};

/// The text of one input, with the name to show in messages.
pub struct Source {
    name: String,
    text: Cow<'static, str>,
    /// Decides whether the text may contain secrets. It runs only when a line is about to be shown.
    may_hold_secrets: fn(&Self) -> bool,
    confidential: OnceLock<bool>,
    is_in_catalog: bool,
    line_breaks: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<Cow<'static, str>>) -> Self {
        Self {
            name: name.into(),
            text: text.into(),
            may_hold_secrets: |_| false,
            confidential: OnceLock::new(),
            is_in_catalog: false,
            line_breaks: OnceLock::new(),
        }
    }

    /// Decodes UTF-8, or UTF-16 that starts with a byte order mark. For UTF-8 the mark is optional.
    pub fn decode(name: &str, bytes: &[u8]) -> Result<Self> {
        let (text, encoding, has_errors) = encoding_rs::UTF_8.decode(bytes);
        if has_errors {
            let line = text
                .split(char::REPLACEMENT_CHARACTER)
                .next()
                .unwrap_or_default()
                .split('\n')
                .count();
            return Diagnostic::error(format!(
                "{name} is not {} text, from line {line} on",
                encoding.name()
            ))
            .hint("save it as UTF-8; if it is a bundle, pass it with `-b`")
            .into();
        }
        Ok(Self::new(name, text.into_owned()))
    }

    /// Like [`Self::decode`], but borrows plain UTF-8 instead of copying it.
    pub fn decode_static(name: String, bytes: &'static [u8]) -> Result<Self> {
        match encoding_rs::UTF_8.decode(bytes) {
            (text, _, false) => Ok(Self::new(name, text)),
            _ => Self::decode(&name, bytes),
        }
    }

    /// Marks the text as possibly secret. Messages give positions in the text but do not quote it.
    pub fn confidential(self) -> Self {
        self.confidential_if(|_| true)
    }

    pub fn confidential_if(self, may_hold_secrets: fn(&Self) -> bool) -> Self {
        Self { may_hold_secrets, ..self }
    }

    /// Marks the text as a file of a catalog, as opposed to a kube-env or a setting's value.
    pub fn in_catalog(self) -> Self {
        Self { is_in_catalog: true, ..self }
    }

    pub fn is_confidential(&self) -> bool {
        *self.confidential.get_or_init(|| (self.may_hold_secrets)(self))
    }

    /// Converts CRLF or CR line endings to LF.
    pub fn with_line_feeds(self) -> Self {
        let line_end = if self.text.contains('\n') { "\r\n" } else { "\r" };
        match self.text.contains('\r') {
            true => Self { text: self.text.replace(line_end, "\n").into(), ..self },
            false => self,
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// A part of the text that can outlive the source. Static text is not copied.
    pub fn part(&self, span: Range<usize>) -> Cow<'static, str> {
        match &self.text {
            Cow::Borrowed(text) => Cow::Borrowed(&text[span]),
            Cow::Owned(text) => Cow::Owned(text[span].to_owned()),
        }
    }

    fn line_breaks(&self) -> &[usize] {
        self.line_breaks
            .get_or_init(|| self.text.match_indices('\n').map(|(offset, _)| offset).collect())
    }

    pub fn place(self: &Arc<Self>, span: Range<usize>) -> Place {
        let start = self.text.floor_char_boundary(span.start);
        let end = self.text.floor_char_boundary(span.end).max(start);
        Place { source: Arc::clone(self), span: start..end, excerpt: Excerpt::Line }
    }

    /// A place that refers to the entire file, and quotes no line.
    pub fn start(self: &Arc<Self>) -> Place {
        Place { excerpt: Excerpt::None, ..self.place(0..0) }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name)
    }
}

/// How much of a place's line a message may quote.
#[derive(Clone, Copy, Debug)]
enum Excerpt {
    None,
    UpTo(usize),
    /// The entire line, unless the source is confidential.
    Line,
}

/// A byte range in a [`Source`].
#[derive(Clone, Debug)]
pub struct Place {
    source: Arc<Source>,
    span: Range<usize>,
    excerpt: Excerpt,
}

impl Place {
    pub fn file(&self) -> &str {
        self.source.name()
    }

    pub fn file_contains(&self, text: &str) -> bool {
        self.source.text().contains(text)
    }

    /// The text of the span, if it is in a file of a catalog.
    pub fn catalog_text(&self) -> Option<&str> {
        self.source.is_in_catalog.then(|| &self.source.text[self.span.clone()])
    }

    pub fn is_in(&self, source: &Arc<Source>) -> bool {
        Arc::ptr_eq(&self.source, source)
    }

    pub fn offset(&self) -> usize {
        self.span.start
    }

    pub fn line(&self) -> usize {
        self.source.line_breaks().partition_point(|newline| *newline < self.span.start) + 1
    }

    pub fn column(&self) -> usize {
        self.source.text[self.line_start()..self.span.start].chars().count() + 1
    }

    /// Narrows the place to the first occurrence of `text` as a whole word, if there is one.
    pub fn narrowed_to(&self, text: &str) -> Option<Self> {
        let own = &self.source.text[self.span.clone()];
        let is_word_char = |character: char| character.is_alphanumeric() || character == '_';
        let mut starts = own.match_indices(text).map(|(at, _)| at).filter(|_| !text.is_empty());
        let at = starts.find(|at| {
            !own[..*at].ends_with(is_word_char) && !own[at + text.len()..].starts_with(is_word_char)
        })?;
        let start = self.span.start + at;
        Some(Self { span: start..start + text.len(), ..self.clone() })
    }

    /// Lets messages quote the line up to the end of the span, even if the source is confidential.
    /// The rest of the line, such as a trailing comment, stays hidden.
    pub fn allow_quoting(self) -> Self {
        Self { excerpt: Excerpt::UpTo(self.span.end), ..self }
    }

    /// Keeps messages from quoting the line, even if the source is not confidential.
    pub fn without_quoting(self) -> Self {
        Self { excerpt: Excerpt::None, ..self }
    }

    /// The line to quote, and the part of it to underline.
    pub(super) fn excerpt(&self) -> Option<(&str, Range<usize>)> {
        let text = self.source.text();
        let Range { start, end } = self.span;
        let line_end = text[start..].find(['\r', '\n']).map_or(text.len(), |length| start + length);
        let end = end.min(line_end);
        let shown_end = match self.excerpt {
            Excerpt::None => return None,
            Excerpt::UpTo(last) => last.min(line_end),
            Excerpt::Line if self.source.is_confidential() => return None,
            Excerpt::Line => line_end,
        };
        let line_start = self.line_start();
        Some((&text[line_start..shown_end], start - line_start..end - line_start))
    }

    fn line_start(&self) -> usize {
        self.source.text[..self.span.start].rfind('\n').map_or(0, |newline| newline + 1)
    }
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        self.file() == other.file() && self.span == other.span
    }
}

impl Eq for Place {}

impl Hash for Place {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.file(), &self.span).hash(state);
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.file(), self.line())
    }
}
