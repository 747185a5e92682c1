//! Finds the names that a Tera expression reads. Tera keeps its syntax tree to itself, and
//! passes over an undefined name in a condition, so this works on the tokens.

use std::ops::Range;
use std::sync::Arc;

use super::scan::end_of_string;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::env::is_key;
use crate::yaml::Input;

const KEYWORDS: [&str; 15] = [
    "and", "else", "false", "False", "for", "if", "in", "is", "loop", "none", "None", "not", "or",
    "true", "True",
];

pub struct Token<'a> {
    pub text: &'a str,
    pub span: Range<usize>,
}

#[derive(Clone)]
pub struct Mention {
    /// A variable of the template's own looks like a setting here; the compiler tells them apart.
    pub input: Input,
    pub span: Range<usize>,
    /// Whether `default` or `is defined` allows it to be absent.
    pub guarded: bool,
    /// Whether only its presence is tested, which gives nothing of a secret away.
    pub presence_only: bool,
    /// Whether its `default` is a text, and not an empty one.
    pub has_default_text: bool,
}

impl Mention {
    /// Whether Tera takes it for a name too, as it does not `distro.1`.
    pub fn is_plain(&self) -> bool {
        let (Input::Setting(name) | Input::Fact(name) | Input::Release(name)) = &self.input;
        is_key(name) && !KEYWORDS.contains(&name.as_str())
    }
}

pub fn tokens(source: &Source, span: Range<usize>) -> Vec<Token<'_>> {
    let text = &source.text()[..span.end];
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let mut tokens = Vec::with_capacity(8);
    let mut start = span.start;
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let end = match first {
            '"' | '\'' | '`' => end_of_string(text.as_bytes(), start).unwrap_or(text.len()),
            ' ' => start + 1,
            _ if is_word(&rest.as_bytes()[0]) => start + rest.bytes().take_while(is_word).count(),
            _ if rest.starts_with("...") => start + 3,
            _ if rest.starts_with("==") || rest.starts_with("!=") => start + 2,
            _ => start + first.len_utf8(),
        };
        if !first.is_whitespace() {
            tokens.push(Token { text: &text[start..end], span: start..end });
        }
        start = end;
    }
    tokens
}

pub fn mentions(source: &Arc<Source>, tokens: &[Token]) -> Result<Vec<Mention>> {
    check_parentheses(source, tokens)?;
    let words: Vec<&str> = tokens.iter().map(|token| token.text).collect();
    let own = comprehension_variables(&words);
    let mut mentions = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let (before, after) = (&words[..index], &words[index + 1..]);
        let is_name =
            token.text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
                && !KEYWORDS.contains(&token.text)
                && token.text != "null"
                && !own.contains(&token.text)
                && !matches!(before, [.., "." | "|" | "is"] | [.., "is", "not"])
                && !matches!(after, ["(" | "=", ..]);
        if !is_name {
            continue;
        }
        let refuse = |message: &str, hint: &str| {
            Diagnostic::error(message).at(source.place(token.span.clone())).hint(hint).into()
        };
        let (input, length) = match (token.text, after) {
            ("distro", [".", fact, ..]) => (Input::Fact((*fact).to_owned()), 3),
            ("release", [".", fact, ..]) => (Input::Release((*fact).to_owned()), 3),
            ("distro" | "release", _) => {
                return refuse("this reads all facts at once", "name one, as in `distro.selinux`");
            }
            ("__tera_context", _) => {
                return refuse("this would print every secret", "name the settings that you need");
            }
            (name, _) => (Input::Setting(name.to_owned()), 1),
        };
        let after = &words[index + length..];
        let presence_only = matches!(
            after,
            ["is", "defined" | "undefined", ..] | ["is", "not", "defined" | "undefined", ..]
        );
        mentions.push(Mention {
            input,
            span: token.span.start..tokens[index + length - 1].span.end,
            guarded: presence_only || matches!(after, ["|", "default", ..]),
            presence_only,
            has_default_text: matches!(after, ["|", "default", "(", "value", "=", text, ..] if text.len() > 2 && text.starts_with(['"', '\'', '`'])),
        });
    }
    // In `X is defined and X == 1`, the guard covers both.
    let guarded: Vec<_> = mentions.iter().filter(|m| m.guarded).map(|m| m.input.clone()).collect();
    for mention in &mut mentions {
        mention.guarded = guarded.contains(&mention.input);
    }
    Ok(mentions)
}

/// The `A` and the `B` of `A and B`; nothing if the expression as a whole is of another kind.
pub fn conjuncts(source: &Source, span: Range<usize>) -> Vec<Range<usize>> {
    let (mut parts, mut start, mut depth) = (Vec::new(), span.start, 0);
    for token in tokens(source, span.clone()) {
        match (token.text, depth) {
            ("(" | "[" | "{", _) => depth += 1,
            (")" | "]" | "}", _) => depth -= 1,
            ("or" | "if", 0) => return Vec::new(),
            ("and", 0) => {
                parts.push(std::mem::replace(&mut start, token.span.end)..token.span.start)
            }
            _ => {}
        }
    }
    parts.push(start..span.end);
    parts
}

/// The `x` of `[x for x in list]`.
fn comprehension_variables<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let after_each_for = words.split(|word| *word == "for").skip(1);
    after_each_for.flat_map(|rest| rest.iter().copied().take_while(|word| *word != "in")).collect()
}

/// The compiler wraps expressions in parentheses, which a stray `)` would close.
fn check_parentheses(source: &Arc<Source>, tokens: &[Token]) -> Result<()> {
    let mut depth = 0usize;
    for token in tokens {
        match token.text {
            "(" => depth += 1,
            ")" if depth == 0 => {
                return Diagnostic::error("this `)` closes nothing")
                    .at(source.place(token.span.clone()))
                    .hint("remove it, or add its `(`")
                    .into();
            }
            ")" => depth -= 1,
            _ => {}
        }
    }
    Ok(())
}
