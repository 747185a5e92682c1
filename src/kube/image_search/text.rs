//! Takes apart a string that may name images: an embedded YAML or JSON file, the lines of another
//! configuration file, or the words of a script.

use crate::format::yaml::{Raw, RawValue, parse};
use crate::model::{Node, Origin, Value};

/// Parses a string that holds YAML or JSON collections. Every node gets the string's origin.
pub fn documents(text: &str, origin: &Origin) -> Option<Vec<Node>> {
    if !text.contains('\n') && !text.starts_with(['{', '[']) {
        return None;
    }
    parse(text).ok()?.iter().map(|raw| raw.scalar().is_none().then(|| node(raw, origin))?).collect()
}

/// Returns `None` if a key shows that the text is a script or a template, which only happens to
/// parse.
fn node(raw: &Raw, origin: &Origin) -> Option<Node> {
    let entry = |(key, value): &(Raw, Raw)| {
        let key = key.scalar().filter(|key| !key.contains([' ', '=']) || !key.contains(':'))?;
        Some((key.to_owned(), node(value, origin)?))
    };
    let value = match &raw.value {
        RawValue::Plain(text) if matches!(&**text, "null" | "~") => Value::Null,
        RawValue::Plain(text) | RawValue::Text(text) => Value::String(text.to_string()),
        RawValue::List(items) => {
            Value::List(items.iter().map(|item| node(item, origin)).collect::<Option<_>>()?)
        }
        RawValue::Map(pairs) => Value::Map(pairs.iter().map(entry).collect::<Option<_>>()?),
    };
    Some(Node { value, origin: origin.clone() })
}

/// True for a Grafana dashboard. Its queries and pictures only look like images.
pub fn is_dashboard(text: &str) -> bool {
    text.starts_with('{') && text.contains("\"schemaVersion\"") && text.contains("\"panels\"")
}

/// Splits a text into runs of lines with the same indentation, without its comments. A blank line
/// or a `[section]` also starts a new run.
pub fn paragraphs(text: &str) -> Vec<Vec<&str>> {
    let is_comment = |line: &&str| ["#", "//"].iter().any(|it| line.trim_start().starts_with(it));
    let lines: Vec<_> = text.lines().filter(|line| !is_comment(line)).collect();
    let indentation = |line: &str| line.find(|it| it != ' ' && it != '-');
    let continues = |a: &&str, b: &&str| {
        indentation(a) == indentation(b)
            && !["[", "- "].iter().any(|it| b.trim_start().starts_with(it))
    };
    lines.chunk_by(continues).map(<[_]>::to_vec).collect()
}

/// Reads a line such as `key: value`, `KEY=value` or `"key" = "value",`.
pub fn assignment(line: &str) -> Option<(&str, &str)> {
    let line = line.trim().trim_start_matches("- ").trim_start_matches("export ");
    let (key, value) = line.split_at(line.find([':', '='])?);
    let value = value.strip_prefix('=').or(value.strip_prefix(": "))?;
    let value = value.split(" #").next()?.trim_matches([' ', '"', '\'', ',', ';']);
    let key = key.trim_matches([' ', '"']);
    key.chars().all(|it| it.is_alphanumeric() || "._-".contains(it)).then_some((key, value))
}

/// The words of a line, without the punctuation around them. A placeholder stays in its word.
pub fn words(line: &str) -> Vec<&str> {
    fn bare(word: &str) -> &str {
        match word.split_once(":-") {
            // The default in a shell's `${NAME:-default}`.
            Some((start, default)) if start.starts_with("${") => default.trim_end_matches('}'),
            _ if word.contains('$') || word.contains("{{") || word.contains("}}") => word,
            _ => word.trim_start_matches(['(', '{']).trim_end_matches([')', '}']),
        }
    }
    let words = line.split(|it: char| it.is_whitespace() || ",;\"'`=[]<>|\\".contains(it));
    words.map(bare).filter(|word| !word.is_empty()).collect()
}
