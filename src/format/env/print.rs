//! Prints an [`Env`] as YAML, JSON, shell or systemd text, for example for `kubekiln env`.

use std::fmt::Write;

use super::Env;
use crate::diagnostic::{Diagnostic, Result};
use crate::format::yaml::emit_string;

/// The output formats of a kube-env.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum EnvOutputFormat {
    /// One `KEY: value` on each line
    Yaml,
    /// One flat object of strings
    Json,
    /// `KEY='value'`, for bash to source
    Shell,
    /// `KEY="value"`, for an EnvironmentFile
    Systemd,
}

impl Env {
    pub fn print(&self, format: EnvOutputFormat) -> Result<String> {
        type EnvLine = fn(&str, &str) -> Option<String>;
        let (line, reader): (EnvLine, _) = match format {
            EnvOutputFormat::Json => return Ok(self.json()),
            EnvOutputFormat::Yaml => (for_yaml, "YAML"),
            EnvOutputFormat::Shell => (for_shell, "a shell"),
            EnvOutputFormat::Systemd => (for_systemd, "systemd"),
        };
        let lines = self.iter().map(|(key, entry)| {
            line(key, &entry.value).ok_or_else(|| {
                Diagnostic::error(format!("{key} holds a character that {reader} cannot read"))
                    .at(entry.place.clone())
                    .hint("encode the value as base64, or use `--format yaml`")
                    .into()
            })
        });
        lines.collect()
    }

    fn json(&self) -> String {
        let object: serde_json::Value =
            self.iter().map(|(key, entry)| (key, entry.value.as_str())).collect();
        format!("{object:#}\n")
    }
}

fn for_yaml(key: &str, value: &str) -> Option<String> {
    let mut out = String::new();
    emit_string(&mut out, key);
    out.push_str(": ");
    emit_string(&mut out, value);
    Some(out + "\n")
}

/// Always writes a single line, so that `grep` finds the complete assignment.
fn for_shell(key: &str, value: &str) -> Option<String> {
    if !value.contains(|character: char| character.is_ascii_control()) {
        return Some(format!("{key}='{}'\n", value.replace('\'', r#"'"'"'"#)));
    }
    let mut out = format!("{key}=$'");
    for character in value.chars() {
        match character {
            '\0' => return None,
            '\n' => out.push_str("\\n"),
            '\\' | '\'' => out.extend(['\\', character]),
            _ if character.is_ascii_control() => _ = write!(out, "\\x{:02x}", character as u8),
            _ => out.push(character),
        }
    }
    Some(out + "'\n")
}

/// Uses double quotes, which a shell and dotenv read the same way as systemd.
fn for_systemd(key: &str, value: &str) -> Option<String> {
    let mut out = format!("{key}=\"");
    for character in value.chars() {
        out.extend("\"\\$`".contains(character).then_some('\\'));
        out.push(character);
    }
    (!value.contains(systemd_rejects)).then(|| out + "\"\n")
}

/// True for NUL, the byte order mark and Unicode's noncharacters.
fn systemd_rejects(character: char) -> bool {
    matches!(character, '\0' | '\u{feff}' | '\u{fdd0}'..='\u{fdef}')
        || u32::from(character) & 0xfffe == 0xfffe
}
