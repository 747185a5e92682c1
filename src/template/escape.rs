//! Escapes the values that are interpolated into files other than YAML, such as systemd units and
//! TOML. The escaping depends on where in the file the value goes.

use serde_json::Value as Json;

use super::text_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextFormat {
    /// Values are inserted without escaping.
    Plain,
    /// A systemd unit or drop-in.
    Unit,
    Toml,
}

pub struct Escaper {
    format: TextFormat,
    toml: TomlContext,
    /// The number of output bytes that have been scanned to compute `toml`.
    scanned: usize,
}

impl Escaper {
    pub fn new(format: TextFormat) -> Self {
        Self { format, toml: TomlContext::Bare, scanned: 0 }
    }

    /// Escapes `value` for the position at the end of `before`, which is the output so far.
    pub fn escape(&mut self, before: &str, value: &Json) -> Result<String, &'static str> {
        match self.format {
            TextFormat::Plain => Ok(text_of(value)),
            TextFormat::Unit => unit(before, &text_of(value)),
            TextFormat::Toml => {
                self.toml = self.toml.after(&before.as_bytes()[self.scanned..]);
                self.scanned = before.len();
                let is_plain = |it: char| it.is_ascii_alphanumeric() || "-_".contains(it);
                match value.as_str().filter(|it| !it.is_empty() && it.chars().all(is_plain)) {
                    // A bare key in a table header needs no quotes.
                    Some(key) if self.toml == TomlContext::Bare && is_in_header(before) => {
                        Ok(key.into())
                    }
                    _ => self.toml.escape(value),
                }
            }
        }
    }
}

fn is_in_header(before: &str) -> bool {
    before.ends_with('.') && before.rsplit('\n').next().is_some_and(|line| line.starts_with('['))
}

/// Escapes text as a single word of a systemd unit's `Exec` command line.
pub fn unit_word(text: &str) -> Result<String, &'static str> {
    unit("Exec", text)
}

/// Escapes text as the value of a unit setting that systemd does not split into words.
pub fn unit_setting(text: &str) -> Result<String, &'static str> {
    unit("", text)
}

fn unit(before: &str, text: &str) -> Result<String, &'static str> {
    let mut breaks = before.rmatch_indices('\n').map(|(newline, _)| newline);
    let line_start = breaks.find(|newline| !before[..*newline].ends_with('\\'));
    let line = before[line_start.map_or(0, |newline| newline + 1)..].trim_start();
    let is_command = line.starts_with("Exec");
    // Only `Exec` and `Environment=` lines have words, quotes and backslash escapes.
    if !is_command && !line.starts_with("Environment=") {
        let breaks_line = text.contains(char::is_control) || text.ends_with('\\');
        return if breaks_line {
            Err("it would break the line")
        } else {
            Ok(text.replace('%', "%%"))
        };
    }
    let mut escaped = String::new();
    for character in text.chars() {
        match character {
            '\0' => return Err("it holds a NUL character"),
            '%' => escaped.push_str("%%"),
            '$' if is_command => escaped.push_str("$$"),
            ' ' | '"' | '\'' | '\\' | ';' | '\x01'..='\x1f' | '\x7f' => {
                escaped.push_str(&format!("\\x{:02x}", u32::from(character)));
            }
            _ => escaped.push(character),
        }
    }
    Ok(escaped)
}

/// The kind of TOML syntax that surrounds a position in the output.
#[derive(Clone, Copy, PartialEq)]
enum TomlContext {
    Bare,
    Comment,
    /// Inside a string that ends with this delimiter.
    String(&'static [u8]),
}

impl TomlContext {
    /// The context at the end of `text`, given that `self` is the context at its start.
    fn after(mut self, mut text: &[u8]) -> Self {
        const DELIMITERS: [&[u8]; 4] = [b"\"\"\"", b"'''", b"\"", b"'"];
        while let Some(&first) = text.first() {
            let opening = DELIMITERS.into_iter().find(|delimiter| text.starts_with(delimiter));
            let length;
            (self, length) = match (self, opening) {
                (Self::Bare, Some(delimiter)) => (Self::String(delimiter), delimiter.len()),
                (Self::Bare, None) if first == b'#' => (Self::Comment, 1),
                (Self::Comment, _) if first == b'\n' => (Self::Bare, 1),
                (Self::String(end), _) if text.starts_with(end) => (Self::Bare, end.len()),
                (Self::String([b'"', ..]), _) if first == b'\\' => (self, 2),
                _ => (self, 1),
            };
            text = text.get(length..).unwrap_or_default();
        }
        self
    }

    fn escape(self, value: &Json) -> Result<String, &'static str> {
        let text = text_of(value);
        match self {
            Self::Bare => Ok(toml_value(value)),
            Self::String([b'"', ..]) => Ok(toml_escaped(&text)),
            Self::String(_) if text.contains('\'') => {
                Err("a single-quoted string cannot hold a `'`")
            }
            _ if text.contains(char::is_control) => Err("it would break the line"),
            _ => Ok(text),
        }
    }
}

fn toml_value(value: &Json) -> String {
    match value {
        Json::Bool(_) | Json::Number(_) => value.to_string(),
        Json::Array(items) => {
            format!("[{}]", items.iter().map(toml_value).collect::<Vec<_>>().join(", "))
        }
        Json::Object(entries) => {
            let pair = |(key, value): (&String, _)| {
                format!("\"{}\" = {}", toml_escaped(key), toml_value(value))
            };
            format!("{{ {} }}", entries.iter().map(pair).collect::<Vec<_>>().join(", "))
        }
        Json::Null | Json::String(_) => format!("\"{}\"", toml_escaped(&text_of(value))),
    }
}

fn toml_escaped(text: &str) -> String {
    let escape = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        _ if character.is_control() => format!("\\u{:04X}", u32::from(character)),
        _ => character.to_string(),
    };
    text.chars().map(escape).collect()
}
