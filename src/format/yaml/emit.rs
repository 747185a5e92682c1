//! Prints [`Node`] trees as YAML or JSON, for rendered files and for messages. Strings are quoted
//! so that any YAML 1.1 or 1.2 parser reads the same values back.

use std::fmt::Write;

use super::scalar::is_ambiguous;
use crate::model::{Node, Value};

/// YAML allows 1024 characters in a key that is not introduced by `?`.
const LONGEST_SIMPLE_KEY: usize = 1000;

/// Prints documents as block-style YAML, separated by `---`.
pub fn emit(documents: &[Node]) -> String {
    let mut out = String::with_capacity(2048);
    for (index, document) in documents.iter().enumerate() {
        if index > 0 {
            out.push_str("---\n");
        }
        inline(&mut out, document, 0);
    }
    out.shrink_to_fit();
    out
}

pub fn emit_json(document: &Node) -> String {
    format!("{:#}\n", to_json(document))
}

pub fn to_json(node: &Node) -> serde_json::Value {
    match &node.value {
        Value::Null => serde_json::Value::Null,
        Value::Boolean(boolean) => (*boolean).into(),
        Value::Integer(integer) => serde_json::Number::from_i128(*integer).into(),
        Value::Float(float) => (*float).into(),
        Value::String(text) => text.as_str().into(),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(entries) => entries.iter().map(|(key, node)| (key, to_json(node))).collect(),
    }
}

/// Prints a node on one line in YAML flow style, for people to read.
pub fn flow(node: &Node) -> String {
    // Inside brackets, a few more characters need quotes.
    let nested = |text: String| {
        let is_bare = !text.starts_with(['"', '[', '{']);
        if is_bare && text.contains([',', '[', ']', '{', '}']) { format!("{text:?}") } else { text }
    };
    let mut out = String::new();
    match &node.value {
        Value::List(items) => {
            let items: Vec<_> = items.iter().map(|item| nested(flow(item))).collect();
            return format!("[{}]", items.join(", "));
        }
        Value::Map(entries) => {
            let entry = |(key, value): &(String, Node)| {
                let mut name = String::new();
                emit_string(&mut name, key);
                format!("{}: {}", nested(name), nested(flow(value)))
            };
            return format!("{{{}}}", entries.iter().map(entry).collect::<Vec<_>>().join(", "));
        }
        value => scalar(&mut out, value),
    }
    out
}

/// Writes a node at the end of `out`, continuing the current line. Any further lines are indented
/// by `indent`.
fn inline(out: &mut String, node: &Node, indent: usize) {
    match &node.value {
        Value::Map(entries) if !entries.is_empty() => {
            for (index, (key, value)) in entries.iter().enumerate() {
                pad(out, if index > 0 { indent } else { 0 });
                entry(out, key, value, indent);
            }
        }
        Value::List(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                pad(out, if index > 0 { indent } else { 0 });
                out.push_str("- ");
                inline(out, item, indent + 2);
            }
        }
        Value::String(text) if indent > 0 && fits_block(text) => block(out, text, indent),
        value => {
            scalar(out, value);
            out.push('\n');
        }
    }
}

fn entry(out: &mut String, key: &str, value: &Node, indent: usize) {
    let start = out.len();
    emit_string(out, key);
    if out.len() - start > LONGEST_SIMPLE_KEY {
        out.insert_str(start, "? ");
        out.push('\n');
        pad(out, indent);
    }
    out.push(':');
    let inner = if value.items().is_empty() { indent + 2 } else { indent };
    if value.items().is_empty() && value.entries().is_empty() {
        out.push(' ');
    } else {
        out.push('\n');
        pad(out, inner);
    }
    inline(out, value, inner);
}

fn scalar(out: &mut String, value: &Value) {
    match value {
        Value::Null => out.push_str("null"),
        Value::Boolean(boolean) => out.push_str(if *boolean { "true" } else { "false" }),
        Value::Integer(integer) => out.push_str(&integer.to_string()),
        Value::Float(float) if float.is_nan() => out.push_str(".nan"),
        Value::Float(float) if float.is_infinite() => {
            out.push_str(if *float > 0.0 { ".inf" } else { "-.inf" });
        }
        // Never write an exponent: YAML parsers disagree on its syntax.
        Value::Float(float) if float.fract() == 0.0 => out.push_str(&format!("{float:.1}")),
        Value::Float(float) => out.push_str(&float.to_string()),
        Value::String(text) => emit_string(out, text),
        Value::List(_) => out.push_str("[]"),
        Value::Map(_) => out.push_str("{}"),
    }
}

/// Writes a string on one line, quoted only if it has to be.
pub fn emit_string(out: &mut String, text: &str) {
    if fits_plain(text) {
        return out.push_str(text);
    }
    out.push('"');
    for character in text.chars() {
        match character {
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            _ if is_printable(character) => out.push(character),
            _ => _ = write!(out, "\\u{:04X}", u32::from(character)),
        }
    }
    out.push('"');
}

/// Whether a string can be written without quotes.
fn fits_plain(text: &str) -> bool {
    let starts_well = match text.as_bytes() {
        [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..] | [b'-'] | [b'-', b' ', ..] => false,
        [first, ..] => first.is_ascii_alphanumeric() || b"-/_.$(".contains(first),
        [] => false,
    };
    starts_well
        && (text.bytes().all(|byte| byte.is_ascii_graphic()) || has_harmless_spaces(text))
        && !text.ends_with([' ', ':'])
        && !is_ambiguous(text)
}

fn has_harmless_spaces(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && !text.contains(": ")
        && !text.contains(" #")
}

/// Whether a string can be written as a `|` block scalar. Strings with leading or trailing
/// whitespace, or with several final newlines, are easier to get right in quotes.
fn fits_block(text: &str) -> bool {
    text.bytes().any(|byte| byte == b'\n')
        && !text.starts_with([' ', '\t', '\n'])
        && !text.ends_with("\n\n")
        && !text.split('\n').any(|line| line.ends_with([' ', '\t']))
        && text.chars().all(|character| is_printable(character) || "\n\t".contains(character))
}

fn block(out: &mut String, text: &str, indent: usize) {
    out.push_str(if text.ends_with('\n') { "|\n" } else { "|-\n" });
    for line in text.lines() {
        pad(out, if line.is_empty() { 0 } else { indent });
        out.push_str(line);
        out.push('\n');
    }
}

/// YAML 1.1 also counts U+2028 and U+2029 as line breaks.
fn is_printable(character: char) -> bool {
    !character.is_control()
        && !matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn pad(out: &mut String, width: usize) {
    const SPACES: &str = "                                ";
    (0..width / SPACES.len()).for_each(|_| out.push_str(SPACES));
    out.push_str(&SPACES[..width % SPACES.len()]);
}
