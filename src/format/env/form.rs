//! Detects the format of a kube-env file from its contents, and runs the matching parser.
//! [`Env::read`] enters here.

use std::sync::Arc;

use super::lines::{self, Dialect};
use super::reading::Reading;
use super::shell::{self, Stop};
use super::{Env, SecrecyOf, leading_key, yaml};
use crate::diagnostic::{Diagnostic, Result, Source};

/// The input formats of a kube-env, as `--env-format` names them.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum EnvSyntax {
    /// `KEY: 'value'`, or JSON
    #[value(alias = "json")]
    Yaml,
    /// `KEY='value'`, as bash reads it
    Shell,
    /// `KEY=value`, as in an EnvironmentFile: `$` and `#` are plain text
    Systemd,
    /// `KEY=value`, with `$KEY` and comments; a backslash outside quotes is plain text
    Dotenv,
}

/// Parses one file. Without a `form`, a `KEY=value` file is tried as shell first, and then as
/// systemd or dotenv.
pub(super) fn read<'a>(
    source: Source,
    form: Option<EnvSyntax>,
    earlier: &'a Env,
    secrecy: SecrecyOf<'a>,
) -> Result<Reading<'a>> {
    let is_yaml =
        form.map_or_else(|| !starts_with_assignment(source.text()), |f| f == EnvSyntax::Yaml);
    let source = if is_yaml { source } else { with_unix_line_ends(source) };
    let source = Arc::new(source.confidential());
    let mut reading = Reading::new(&source, earlier, secrecy);
    if is_yaml {
        return yaml::read(&mut reading).map(|()| reading);
    }
    if let Some(at) = source.text().find('\0') {
        return reading.error(at, "this is a NUL character").hint("save it as UTF-8 text").into();
    }
    let is_shell = form == Some(EnvSyntax::Shell) || is_script(source.text());
    let dialect = match form {
        Some(EnvSyntax::Systemd) => Dialect::Systemd,
        Some(EnvSyntax::Dotenv) => Dialect::Dotenv,
        _ => match shell::read(&mut reading, is_shell) {
            Ok(None) => return Ok(reading),
            Err(Stop::NotShell(_)) if !is_shell => Dialect::Either,
            Ok(Some(ambiguity)) => return ambiguity.into(),
            Err(Stop::NotShell(failure) | Stop::Refused(failure)) => return Err(failure),
        },
    };
    let mut reading = Reading::new(&source, earlier, secrecy);
    lines::read(&mut reading, dialect).map(|()| reading)
}

/// The error for a value that a shell, systemd and dotenv would read differently.
pub(super) fn ambiguity(reading: &Reading, at: usize, key: &str, what: &str) -> Diagnostic {
    let cause = format!(
        "the value of {key} has {what}, which a shell, systemd and dotenv read differently"
    );
    reading.error(at, cause).hint(
        "put the whole value in single quotes, or pass `--env-format shell`, `systemd` or `dotenv`",
    )
}

/// Splits each line into its first word and the rest, without leading whitespace.
fn line_starts(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split(['\n', '\r']).map(str::trim_start).map(|line| {
        let word = leading_key(line);
        (word, line[word.len()..].trim_start())
    })
}

fn starts_with_assignment(text: &str) -> bool {
    let is_comment = |rest: &str| rest.is_empty() || rest.starts_with(['#', ';']);
    let first = line_starts(text).find(|(word, rest)| !word.is_empty() || !is_comment(rest));
    match first {
        // The file has only comments. A `;` rules out YAML, whose comments start with `#`.
        None => text.contains(';'),
        Some(("", _)) => false,
        Some((_, rest)) if rest.starts_with('=') || rest.starts_with("+=") => true,
        Some((_, rest)) if rest.starts_with(':') => false,
        Some((word, _)) => word == "export" || is_script(text),
    }
}

fn is_script(text: &str) -> bool {
    let is_shell_only = |(word, rest): (&str, &str)| match word {
        "set" => rest.starts_with(['-', '+']) && !rest.starts_with("+="),
        _ => shell::KEYWORDS.contains(&word) && !rest.starts_with([':', '=']),
    };
    text.starts_with("#!") || line_starts(text).any(is_shell_only)
}

/// Converts CRLF or CR line endings to LF. The last line break shows which style the file uses,
/// because it is the only one that cannot be inside a value.
fn with_unix_line_ends(source: Source) -> Source {
    let text = source.text();
    let line_end = match text.rfind('\n') {
        Some(newline) if text[..newline].ends_with('\r') => "\r\n",
        None if text.contains('\r') => "\r",
        _ => return source,
    };
    Source::new(source.name(), text.replace(line_end, "\n"))
}
