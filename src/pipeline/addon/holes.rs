//! Writes an object as a catalog file. While objects are processed, a template expression is a
//! token inside a string. Only here does it become `{{ }}`, so all other text can be escaped.

use crate::format::env::leading_key;
use crate::format::yaml::emit;
use crate::model::Node;
use crate::sys::fs;

/// The start of a token. The expression follows in hexadecimal, and then `__`.
pub const TOKEN: &str = "__KUBEKILN_EXPRESSION_";

pub fn token(expression: &str) -> String {
    format!("{TOKEN}{}__", fs::hex(expression.as_bytes()))
}

/// Returns the ending of the object's file name, and the file's text.
pub fn file_text(object: &Node) -> (&'static str, String) {
    let text = emit(std::slice::from_ref(object));
    if !text.contains(TOKEN) && !looks_like_template(&text) {
        return (".yaml", text);
    }
    let (start, rest) = split(&text);
    let rest = rest.map(|(expression, text)| format!("{{{{ {expression} }}}}{}", escaped(text)));
    (".yaml.tera", escaped(start) + &String::from_iter(rest))
}

/// Converts a text with tokens into one expression. Also returns the number of its parts.
pub fn concatenation(text: &str) -> (String, usize) {
    let literal = |text: &str| (!text.is_empty()).then(|| serde_json::json!(text).to_string());
    let (start, rest) = split(text);
    let rest = rest.flat_map(|(expression, text)| {
        let has_filter = expression.contains('|');
        [Some(if has_filter { format!("({expression})") } else { expression }), literal(text)]
    });
    let parts = Vec::from_iter([literal(start)].into_iter().chain(rest).flatten());
    (parts.join(" ~ "), parts.len())
}

/// Whether a token in `text` reads the setting.
pub fn reads(text: &str, setting: &str) -> bool {
    split(text).1.any(|(expression, _)| expression.split([' ', '(', ')']).any(|it| it == setting))
}

/// Returns the text before the first token, and each token's expression with the text after it.
fn split(text: &str) -> (&str, impl Iterator<Item = (String, &str)>) {
    let mut parts = text.split(TOKEN);
    let start = parts.next().unwrap_or_default();
    let rest = parts.filter_map(|part| part.split_once("__")).map(|(digits, rest)| {
        let byte = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
        let bytes = Vec::from_iter((0..).step_by(2).map_while(byte));
        (String::from_utf8_lossy(&bytes).into_owned(), rest)
    });
    (start, rest)
}

/// Whether the text has a `${KEY}` or a `{{ KEY }}`. In a plain file, that would get a warning
/// wherever the kube-env sets the key.
fn looks_like_template(text: &str) -> bool {
    let mut rests = text.split("${").skip(1).chain(text.split("{{").skip(1));
    rests.any(|rest| {
        let key = leading_key(rest.trim_start_matches(' '));
        !key.is_empty() && !key.contains(char::is_lowercase)
    })
}

/// Keeps Tera from reading any `{` as the start of a hole, a tag or a comment. A hole may follow
/// the text, so a final `{` is escaped too.
fn escaped(mut text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    while let Some(start) = text.find('{') {
        let rest = text[start..].trim_start_matches('{');
        let braces = &text[start..text.len() - rest.len()];
        out.push_str(&text[..start]);
        match braces.len() > 1 || rest.is_empty() || rest.starts_with(['%', '#']) {
            true => out.extend(["{% raw %}", braces, "{% endraw %}"]),
            false => out.push_str(braces),
        }
        text = rest;
    }
    out + text
}
