//! Formats diagnostics as SARIF 2.1.0, which GitHub shows as annotations on a pull request.

use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use indexmap::IndexSet;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use super::{Diagnostic, Place, rule};

/// The rule id of an error that has no rule, because it stopped the inputs from loading.
const BAD_INPUT: &str = "bad-input";
const ESCAPED_IN_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub struct SarifLog<'a> {
    pub findings: &'a [Diagnostic],
    /// What could not be checked in full.
    pub notes: &'a [String],
    /// The user's files and folders. The first one gets the findings that are in no file of the
    /// user's, because GitHub refuses a result without a location.
    pub inputs: &'a [PathBuf],
    /// False if an error stopped the check.
    pub is_complete: bool,
}

impl SarifLog<'_> {
    pub fn to_json(&self) -> Value {
        let ids = IndexSet::<_>::from_iter(self.findings.iter().map(rule_id));
        let note = |note: &String| json!({"level": "note", "message": message(note)});
        json!({
            "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
            "version": "2.1.0",
            "runs": [{
                "tool": {"driver": {
                    "name": "kubekiln",
                    "semanticVersion": env!("CARGO_PKG_VERSION"),
                    "rules": Vec::from_iter(ids.into_iter().map(describe_rule)),
                }},
                "invocations": [{
                    "executionSuccessful": self.is_complete,
                    "toolExecutionNotifications": Vec::from_iter(self.notes.iter().map(note)),
                }],
                "columnKind": "unicodeCodePoints",
                "results": Vec::from_iter(self.findings.iter().map(|it| self.result(it))),
            }],
        })
    }

    fn result(&self, finding: &Diagnostic) -> Value {
        let mut lines = vec![finding.message.clone()];
        let own = finding.place.as_ref().and_then(location);
        lines.extend(finding.place.iter().filter(|_| own.is_none()).map(|it| format!("at {it}")));
        let mut related = Vec::new();
        for (place, label) in &finding.related {
            lines.push(format!("{label}: {place}"));
            related.extend(location(place).map(|it| (it, label)));
        }
        lines.extend(finding.notes.iter().cloned());
        lines.extend(finding.hint.iter().map(|hint| format!("help: {hint}")));
        let first_input = || Some(span(self.inputs.iter().find(|it| it.exists())?, 1, 1));
        let main = own.or_else(|| Some(related.first()?.0.clone())).or_else(first_input);
        let related = related.iter().enumerate().map(|(id, (location, label))| {
            json!({"id": id, "physicalLocation": location, "message": message(label)})
        });
        json!({
            "ruleId": rule_id(finding),
            "level": finding.severity.name(),
            "message": message(&lines.join("\n")),
            "locations": Vec::from_iter(main.map(|it| json!({"physicalLocation": it}))),
            "relatedLocations": Vec::from_iter(related),
        })
    }
}

fn rule_id(finding: &Diagnostic) -> &str {
    finding.rule.as_deref().unwrap_or(BAD_INPUT)
}

fn describe_rule(id: &str) -> Value {
    let mut known = rule::TOPICS.iter().flat_map(|(_, rules)| *rules);
    let text = match known.find(|(rule, _)| rule.id == id) {
        Some((_, finds)) => format!("Finds {}.", finds.trim()),
        None if id == BAD_INPUT => "Finds an input that cannot be loaded.".into(),
        None => "A rule that the catalog declares.".into(),
    };
    json!({"id": id, "shortDescription": {"text": id}, "fullDescription": {"text": text}})
}

/// In a SARIF message, braces mark a placeholder and brackets mark a link.
fn message(text: &str) -> Value {
    let text = text.replace('{', "{{").replace('}', "}}");
    json!({"text": text.replace('[', "\\[").replace(']', "\\]")})
}

/// Returns `None` for a place in the built-in catalog, in a bundle, in a pipe or in a flag.
fn location(place: &Place) -> Option<Value> {
    let path = Path::new(place.file());
    path.is_file().then(|| span(path, place.line(), place.column()))
}

fn span(path: &Path, line: usize, column: usize) -> Value {
    let region = json!({"startLine": line, "startColumn": column});
    json!({"artifactLocation": {"uri": uri(path)}, "region": region})
}

/// A path under the current folder becomes relative, as the paths of a repository are.
fn uri(path: &Path) -> String {
    let current = std::env::current_dir().unwrap_or_default();
    let parts = path.strip_prefix(current).unwrap_or(path).components();
    let path = PathBuf::from_iter(parts.filter(|part| *part != Component::CurDir));
    let scheme = if path.is_absolute() { "file://" } else { "" };
    match percent_encode(path.as_os_str().as_bytes(), ESCAPED_IN_PATH).to_string() {
        encoded if encoded.is_empty() => ".".into(),
        encoded => format!("{scheme}{encoded}"),
    }
}
