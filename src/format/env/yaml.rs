//! Parses a kube-env in YAML, as GCE and GKE write it, or in JSON. The file must be a flat map, and
//! every value is kept as a string.

use std::collections::HashSet;
use std::sync::Arc;

use super::reading::{Assignment, Reading};
use super::{KEY_RULE, is_key, leading_key};
use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::format::yaml::{Raw, RawValue, parse};

const FORM: &str = "a kube-env has one `KEY: 'value'` or one `KEY=value` on each line";
const KOPS_KEYS: [&str; 4] =
    ["ConfigBase", "ConfigServer", "InstanceGroupRole", "NodeupConfigHash"];

pub(super) fn read(reading: &mut Reading) -> Result<()> {
    let mut found = Diagnostics::default();
    // The start offsets of secret values. An alias has the span of its anchor, so an alias of a
    // secret is found here too.
    let mut secrets = HashSet::new();
    let source = Arc::clone(&reading.source);
    let is_json = source.text().trim_start().starts_with('{');
    for document in &documents(reading, source.text())? {
        refuse_other_files(reading, document)?;
        for (key, value) in document.pairs() {
            let Some(mut assignment) = found.keep(assignment(reading, key, value)) else {
                continue;
            };
            let written = reading.source.text().get(value.span.clone()).unwrap_or_default();
            if written == "null" && is_json {
                assignment.value.clear();
            }
            let has_tag = written.starts_with('!') && !written.starts_with("!!");
            if has_tag || (written.starts_with('&') && assignment.value.is_empty()) {
                let cause = format!("YAML reads the start of {}'s value as syntax", assignment.key);
                let lost = reading.error(value.span.start, cause).hint("put it in single quotes");
                reading.warnings.push(lost.into_warning());
            }
            if reading.is_secret(assignment.key) {
                secrets.insert(value.span.start);
            }
            assignment.holds_secret = secrets.contains(&value.span.start);
            let follows_key = !value.is_blank() && value.span.start > key.span.start;
            reading.assign(assignment, if follows_key { value } else { key }.span.clone());
        }
    }
    found.checked().map(drop)
}

fn documents<'t>(reading: &Reading, text: &'t str) -> Result<Vec<Raw<'t>>> {
    // YAML forbids indenting with tabs. Replacing each tab with one space keeps the offsets valid.
    let respaced = |line: &str| {
        let rest = line.trim_start_matches('\t');
        " ".repeat(line.len() - rest.len()) + rest
    };
    let retry = |error| match text.starts_with('\t') || text.contains("\n\t") {
        true => Raw::parse_owned(&text.split_inclusive('\n').map(respaced).collect::<String>()),
        false => Err(error),
    };
    parse(text).or_else(retry).map_err(|error| {
        let place = reading.source.place(error.offset..error.offset);
        let line = text.lines().nth(place.line() - 1).unwrap_or_default();
        let key = leading_key(line);
        let hint = match &line[key.len()..] {
            _ if text.contains(":\u{a0}") => {
                "a no-break space follows a `:`, perhaps pasted from a web page; use a plain space"
            }
            _ if text.contains('\0') => "save it as UTF-8; UTF-16 needs its byte order mark",
            _ if text.contains("\n\u{feff}") => {
                "a line starts with a byte order mark, as when files are joined; pass each with `-e`"
            }
            _ if line.starts_with("```") => "remove this line; it is a Markdown code fence",
            rest if !key.is_empty() && rest.starts_with('=') => {
                "this line is `KEY=value`, among YAML lines; write `KEY: 'value'`"
            }
            _ => "write `KEY: 'value'` on each line, and double any `'` inside the quotes",
        };
        error.at(place).hint(hint).into()
    })
}

/// Rejects a YAML document that is not a kube-env, and says what it seems to be.
fn refuse_other_files(reading: &Reading, document: &Raw) -> Result<()> {
    let has = |key: &str| document.get(key).is_some();
    let (cause, hint) = match &document.value {
        RawValue::Map(_) if KOPS_KEYS.into_iter().any(has) => (
            "it is kops' kube_env.yaml, which configures nodeup and only has a similar name",
            "it has none of kubekiln's settings; `kubekiln list settings` shows what to write",
        ),
        RawValue::Map(_) if has("apiVersion") && has("metadata") => {
            ("it is a Kubernetes object", "pass manifests with `--file`, or put them in a catalog")
        }
        RawValue::Map(_) => return Ok(()),
        _ if document.scalar().is_some_and(|text| text.contains('=')) => {
            ("it is not a YAML map, and its first line is not `KEY=value`", FORM)
        }
        _ if document.scalar().is_some_and(|text| text.contains(':')) => {
            ("it has no keys", "YAML needs a space after the colon: `KEY: 'value'`")
        }
        _ => ("it has no keys", FORM),
    };
    let message = format!("{} is not a kube-env: {cause}", reading.source.name());
    reading.error(document.span.start, message).hint(hint).into()
}

fn assignment<'t>(reading: &Reading, key: &'t Raw, value: &Raw) -> Result<Assignment<'t>> {
    let refuse = |message: String, hint: &str| {
        Diagnostic::error(message).at(reading.source.place(key.span.clone())).hint(hint).into()
    };
    // The key is not quoted in the message: it may be a stray piece of a secret.
    let Some(name) = key.scalar().filter(|name| is_key(name)) else {
        return refuse("this is not a valid key".into(), KEY_RULE);
    };
    let Some(text) = value.scalar() else {
        return refuse(
            format!("the value of {name} is a list or a map, but kube-env values are text"),
            "put the value in single quotes, and separate the items of a list with commas",
        );
    };
    Ok(Assignment { value: text.to_owned(), ..Assignment::new(name, key.span.start) })
}
