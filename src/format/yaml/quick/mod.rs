//! A fast parser for the subset of YAML that most manifests use: no tabs, tags or CRs, and each
//! plain or quoted scalar on one line.
//!
//! It returns either exactly the tree that libyaml would, or `None`, in which case the caller falls
//! back to libyaml. It never reports an error itself.

mod scalars;

use super::libyaml::MAX_NODES;
use super::{Raw, RawValue};

const MAX_DEPTH: usize = 64;
/// Slightly below YAML's limit of 1024 characters for a key.
const LONGEST_KEY: usize = 1000;
/// The most bytes that anchors and aliases may copy before the text is left to libyaml.
const MAX_COPIED: usize = 1 << 18;

pub fn documents(text: &str) -> Option<Vec<Raw<'_>>> {
    if !has_only_ordinary_characters(text) || !text.ends_with('\n') {
        return None;
    }
    // Every node needs one of these characters, so their count bounds the number of nodes. Text
    // that might exceed `MAX_NODES` is left to libyaml.
    let separators = || text.bytes().filter(|byte| b"\n,:-[{".contains(byte)).count();
    if text.len() > MAX_NODES / 2 && separators() > MAX_NODES / 2 {
        return None;
    }
    let (mut reader, mut documents) = (QuickReader { text, ..QuickReader::default() }, Vec::new());
    reader.skip_space();
    loop {
        if reader.column().is_some() {
            documents.push(reader.block(0, 0)?);
        }
        if reader.at == text.len() {
            return Some(documents);
        }
        if reader.column().is_some() || reader.peek(0) != b'-' {
            return None;
        }
        reader.at += "---".len();
        reader.end_line()?;
    }
}

/// Checks the text in blocks, and decodes only the blocks that are not all printable ASCII.
fn has_only_ordinary_characters(text: &str) -> bool {
    const BLOCK: usize = 512;
    let is_ordinary =
        |it| matches!(it, '\n' | ' '..='~' | '\u{a0}'..='\u{2027}' | '\u{2030}'..='\u{d7ff}');
    // This test has no branches, so that the compiler can vectorize it.
    let is_unusual = |byte: &u8| u8::from(!(b' '..=b'~').contains(byte) & (*byte != b'\n'));
    text.as_bytes().chunks(BLOCK).zip((0..).step_by(BLOCK)).all(|(block, start)| {
        let span = text.floor_char_boundary(start)..text.ceil_char_boundary(start + block.len());
        block.iter().fold(0, |any, byte| any | is_unusual(byte)) == 0
            || text[span].chars().all(is_ordinary)
    })
}

#[derive(Default)]
struct QuickReader<'a> {
    text: &'a str,
    at: usize,
    line_start: usize,
    anchors: Vec<(&'a str, Raw<'a>)>,
    copied: usize,
}

impl<'a> QuickReader<'a> {
    /// The byte `ahead` bytes after the current position, or 0 past the end of the text.
    fn peek(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.at + ahead).copied().unwrap_or(0)
    }

    fn is_at_indicator(&self, indicator: u8) -> bool {
        self.peek(0) == indicator && matches!(self.peek(1), b' ' | b'\n')
    }

    /// The current column, or `None` at the end of a document. `None` compares as less than every
    /// column, so it closes all open blocks.
    fn column(&self) -> Option<usize> {
        let ends = matches!(
            (self.at == self.line_start, &self.text.as_bytes()[self.at..]),
            (_, []) | (true, [b'-', b'-', b'-', b' ' | b'\n', ..] | [b'.', b'.', b'.', ..])
        );
        (!ends).then_some(self.at - self.line_start)
    }

    /// Moves `length` bytes forward if `is_expected`, and otherwise returns `None`.
    fn advance(&mut self, length: usize, is_expected: bool) -> Option<()> {
        is_expected.then(|| self.at += length)
    }

    fn skip_blanks(&mut self) {
        while self.peek(0) == b' ' {
            self.at += 1;
        }
    }

    /// Skips spaces, comments and line breaks.
    fn skip_space(&mut self) {
        loop {
            self.skip_blanks();
            match self.peek(0) {
                b'\n' => self.at += 1,
                b'#' => self.at += self.rest_of_line().len() + 1,
                _ => return,
            }
            self.line_start = self.at;
        }
    }

    fn rest_of_line(&self) -> &'a str {
        let rest = &self.text[self.at..];
        &rest[..memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len())]
    }

    /// Moves to the content of the next non-empty line. Returns `None` if the current line still
    /// has content.
    fn end_line(&mut self) -> Option<()> {
        self.skip_blanks();
        matches!(self.peek(0), b'\n' | b'#').then(|| self.skip_space())
    }

    /// Parses a node that starts a line or follows a dash. `margin` is the leftmost column that is
    /// still inside the node's parent.
    fn block(&mut self, margin: usize, depth: usize) -> Option<Raw<'a>> {
        let (start, column) = (self.at, self.column().filter(|_| depth < MAX_DEPTH)?);
        if self.is_at_indicator(b'-') {
            return Some(Raw { value: self.list(column, depth)?, span: start..start });
        }
        if matches!(self.peek(0), b'[' | b'{' | b'|' | b'>') {
            return self.inline(margin, depth);
        }
        let scalar = self.scalar(false)?;
        if !self.is_at_indicator(b':') {
            return self.end_line().map(|()| scalar);
        }
        Some(Raw { value: self.map(scalar, column, depth)?, span: start..start })
    }

    fn list(&mut self, column: usize, depth: usize) -> Option<RawValue<'a>> {
        let mut items = Vec::new();
        while self.column() == Some(column) && self.is_at_indicator(b'-') {
            self.at += 1;
            let empty = self.empty();
            self.skip_space();
            let is_given = self.column() > Some(column);
            items.push(if is_given { self.block(column + 1, depth + 1)? } else { empty });
        }
        (self.column() <= Some(column)).then_some(RawValue::List(items))
    }

    fn map(&mut self, mut key: Raw<'a>, column: usize, depth: usize) -> Option<RawValue<'a>> {
        let mut pairs = Vec::with_capacity(4);
        while self.is_at_indicator(b':') && self.at - key.span.start < LONGEST_KEY {
            self.at += 1;
            pairs.push((key, self.named_value(column, depth + 1)?));
            if self.column() != Some(column) {
                return (self.column() < Some(column)).then_some(RawValue::Map(pairs));
            }
            key = self.scalar(false)?;
        }
        None
    }

    /// Parses the value of a key at `column`. The value may have an anchor or be an alias.
    fn named_value(&mut self, column: usize, depth: usize) -> Option<Raw<'a>> {
        let empty = self.empty();
        self.skip_blanks();
        let (start, sign) = (self.at, self.peek(0));
        if !matches!(sign, b'&' | b'*') {
            return Some(self.value(column, depth)?.unwrap_or(empty));
        }
        let name = self.rest_of_line()[1..].split(' ').next()?;
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        self.advance(1 + name.len(), !name.is_empty() && name.bytes().all(is_plain))?;
        let value = if sign == b'*' {
            self.end_line()?;
            self.anchors.iter().rfind(|(own, _)| *own == name)?.1.clone()
        } else {
            let mut value = self.value(column, depth)??;
            value.span.start = start;
            // A redefined anchor has special rules, so leave it to libyaml.
            if self.anchors.iter().any(|(own, _)| *own == name) {
                return None;
            }
            self.anchors.push((name, value.clone()));
            value
        };
        let (weight, height) = value.measure();
        self.copied += weight;
        (self.copied < MAX_COPIED && depth + height < MAX_DEPTH).then_some(value)
    }

    /// Parses a key's value, after any anchor. Returns `Some(None)` if the key has no value.
    fn value(&mut self, column: usize, depth: usize) -> Option<Option<Raw<'a>>> {
        Some(Some(match self.end_line() {
            None => self.inline(column + 1, depth)?,
            _ if self.column() > Some(column) => self.block(column + 1, depth)?,
            _ if self.column() == Some(column) && self.is_at_indicator(b'-') => {
                Raw { span: self.at..self.at + 1, value: self.list(column, depth)? }
            }
            _ => return Some(None),
        }))
    }

    fn empty(&self) -> Raw<'a> {
        Raw { value: RawValue::Plain("".into()), span: self.at..self.at }
    }

    /// Parses a value that can start on its key's line: a scalar or a flow collection.
    fn inline(&mut self, margin: usize, depth: usize) -> Option<Raw<'a>> {
        let value = match self.peek(0) {
            b'|' | b'>' => return self.block_scalar(margin.max(1)),
            b'[' | b'{' => self.flow(depth)?,
            _ => self.scalar(false)?,
        };
        self.end_line().map(|()| value)
    }

    /// Parses a flow collection, or a scalar inside one.
    fn flow(&mut self, depth: usize) -> Option<Raw<'a>> {
        self.column().filter(|_| depth < MAX_DEPTH)?;
        let (start, mut items, mut pairs) = (self.at, Vec::new(), Vec::new());
        let closer = match self.peek(0) {
            b'[' => b']',
            b'{' => b'}',
            _ => return self.scalar(true),
        };
        self.at += 1;
        self.skip_space();
        while self.peek(0) != closer {
            let node = self.flow(depth + 1)?;
            if closer == b']' {
                items.push(node);
            } else {
                let is_key = node.scalar().is_some() && self.at - node.span.start < LONGEST_KEY;
                self.advance(1, is_key && self.peek(0) == b':')?;
                self.skip_space();
                pairs.push((node, self.flow(depth + 1)?));
            }
            self.skip_space();
            if self.peek(0) != closer {
                self.advance(1, self.peek(0) == b',')?;
                self.skip_space();
            }
        }
        self.at += 1;
        let value = if closer == b']' { RawValue::List(items) } else { RawValue::Map(pairs) };
        Some(Raw { value, span: start..start + 1 })
    }
}
