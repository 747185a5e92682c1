//! The quick reader's parsing of plain, quoted and block scalars. Each function returns `None` for
//! syntax that it leaves to libyaml.

use std::borrow::Cow;

use super::QuickReader;
use crate::format::yaml::{Raw, RawValue};
use crate::sys::bytes::ByteSet;

/// The bytes that may end a plain scalar inside a flow collection.
static ENDS_IN_BRACKETS: ByteSet = ByteSet::of(b"\n:#,[]{}?");

impl<'a> QuickReader<'a> {
    /// Parses a plain or quoted scalar, and skips the spaces after it.
    pub(super) fn scalar(&mut self, in_brackets: bool) -> Option<Raw<'a>> {
        let start = self.at;
        let value = match self.peek(0) {
            quote @ (b'\'' | b'"') => RawValue::Text(self.quoted(quote)?),
            b'-' if self.is_at_indicator(b'-') => return None,
            b'?' | b':' | b',' | b'[' | b']' | b'{' | b'}' | b'&' | b'*' | b'!' | b'|' | b'>'
            | b'%' | b'@' | b'`' => return None,
            _ => RawValue::Plain(self.plain(in_brackets)?.into()),
        };
        let span = start..self.at;
        self.skip_blanks();
        Some(Raw { value, span })
    }

    fn plain(&mut self, in_brackets: bool) -> Option<&'a str> {
        let rest = &self.text[self.at..];
        let bytes = rest.as_bytes();
        let mut length = 0;
        loop {
            length += match in_brackets {
                true => ENDS_IN_BRACKETS.find(&bytes[length..])?,
                false => memchr::memchr3(b'\n', b':', b'#', &bytes[length..])?,
            };
            match bytes[length..] {
                [b':', b',' | b'[' | b']' | b'{' | b'}', ..] | [b'?', ..] if in_brackets => {
                    return None;
                }
                [b':', next, ..] if !matches!(next, b' ' | b'\n') => length += 1,
                [b'#', ..] if !bytes[..length].ends_with(b" ") => length += 1,
                _ => break,
            }
        }
        let plain = rest[..length].trim_ascii_end();
        self.at += plain.len();
        Some(plain)
    }

    fn quoted(&mut self, quote: u8) -> Option<Cow<'a, str>> {
        let (mut text, mut rest) = (Cow::Borrowed(""), &self.text[self.at + 1..]);
        let escape = if quote == b'"' { b'\\' } else { quote };
        loop {
            let (before, after) =
                rest.split_at(memchr::memchr3(quote, escape, b'\n', rest.as_bytes())?);
            text += before;
            text += match after.as_bytes() {
                [b'\'', b'\'', ..] | [b'\\', b'"' | b'\\', ..] => &after[1..2],
                [b'\\', b'n', ..] => "\n",
                [b'\\' | b'\n', ..] => return None,
                _ => {
                    self.at = self.text.len() - after.len() + 1;
                    return Some(text);
                }
            };
            rest = &after[2..];
        }
    }

    /// Parses a block scalar whose header is `|`, `>`, `|-` or `>-`. A folded scalar is accepted
    /// only if it is a single paragraph.
    pub(super) fn block_scalar(&mut self, margin: usize) -> Option<Raw<'a>> {
        let (start, header) = (self.at, self.rest_of_line());
        let is_folded = header.starts_with('>');
        self.advance(header.len() + 1, matches!(&header[1..], "" | "-"))?;
        let first = self.rest_of_line();
        let indent = first.find(|it| it != ' ').filter(|indent| *indent >= margin)?;
        let (mut text, mut breaks) = (String::new(), 0);
        while self.at < self.text.len() {
            let line = self.rest_of_line();
            let (blanks, content) = line.split_at(line.ceil_char_boundary(indent));
            if !blanks.trim_ascii_start().is_empty() {
                break;
            }
            if !content.is_empty() {
                match (is_folded, breaks) {
                    (true, 1) if !content.starts_with(' ') => text.push(' '),
                    (true, 1..) => return None,
                    _ => text.extend(std::iter::repeat_n('\n', breaks)),
                }
                text.push_str(content);
                breaks = 0;
            }
            (self.at, breaks) = (self.at + line.len() + 1, breaks + 1);
        }
        text.extend((!header.ends_with('-')).then_some('\n'));
        let span = start..self.at;
        self.line_start = self.at;
        self.skip_space();
        Some(Raw { value: RawValue::Text(text.into()), span })
    }
}
