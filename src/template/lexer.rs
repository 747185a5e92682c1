//! Splits the inside of a Tera tag or hole into tokens for the expression parser. It follows the
//! same rules as Tera's own lexer.

use std::ops::Range;

use super::scan::end_of_string;
use crate::diagnostic::Source;
use crate::format::env::leading_key;

pub struct Token<'a> {
    pub text: &'a str,
    pub span: Range<usize>,
}

impl Token<'_> {
    pub fn is_identifier(&self) -> bool {
        self.text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
    }

    /// The text between the quotes, if the token is a string literal. Escapes are not decoded.
    pub fn string(&self) -> Option<&str> {
        self.text.strip_prefix(['"', '\'', '`'])?.strip_suffix(['"', '\'', '`'])
    }
}

pub fn tokens(source: &Source, span: Range<usize>) -> impl Iterator<Item = Token<'_>> {
    let mut rest = &source.text()[span.clone()];
    std::iter::from_fn(move || {
        let trimmed = rest.trim_ascii_start();
        let length = match trimmed.as_bytes() {
            [] => return None,
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => leading_key(trimmed).len(),
            [b'"' | b'\'' | b'`', ..] => {
                end_of_string(trimmed.as_bytes(), 0).unwrap_or(trimmed.len())
            }
            [b'0'..=b'9', ..] => number_length(trimmed),
            [b'.', b'.', b'.', ..] => 3,
            [b'/', b'/', ..]
            | [b'*', b'*', ..]
            | [b'=' | b'!' | b'>' | b'<', b'=', ..]
            | [b'?', b'.' | b'[', ..] => 2,
            _ => trimmed.ceil_char_boundary(1),
        };
        let (text, start) = (&trimmed[..length], span.end - trimmed.len());
        rest = &trimmed[length..];
        Some(Token { text, span: start..start + length })
    })
}

fn number_length(text: &str) -> usize {
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let whole = digits(text);
    text[whole..].strip_prefix('.').map_or(whole, |fraction| whole + 1 + digits(fraction))
}
