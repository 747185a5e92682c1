//! Splits the inside of a Tera tag or hole into tokens for the expression parser. It follows the
//! same rules as Tera's own lexer.

use std::ops::Range;

use super::scan::end_of_string;
use crate::diagnostic::Source;
use crate::format::env::leading_key;

const LONG_OPERATORS: [&str; 9] = ["...", "//", "**", "==", "!=", ">=", "<=", "?.", "?["];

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

pub fn tokens(source: &Source, span: Range<usize>) -> Vec<Token<'_>> {
    let text = &source.text()[..span.end];
    let mut tokens = Vec::with_capacity(8);
    let mut start = span.start;
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let length = match first {
            _ if first.is_ascii_whitespace() => {
                start += 1;
                continue;
            }
            '"' | '\'' | '`' => end_of_string(rest.as_bytes(), 0).unwrap_or(rest.len()),
            '0'..='9' => number_length(rest),
            'a'..='z' | 'A'..='Z' | '_' => leading_key(rest).len(),
            _ => {
                let long = LONG_OPERATORS.iter().find(|operator| rest.starts_with(**operator));
                long.map_or(first.len_utf8(), |operator| operator.len())
            }
        };
        tokens.push(Token { text: &rest[..length], span: start..start + length });
        start += length;
    }
    tokens
}

fn number_length(text: &str) -> usize {
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let whole = digits(text);
    text[whole..].strip_prefix('.').map_or(whole, |fraction| whole + 1 + digits(fraction))
}
