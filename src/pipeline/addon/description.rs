//! Reads and edits the `addon.yaml` of a generated addon. The file is also the user's, so only the
//! entries that change are rewritten, and all other lines and comments stay.

use std::ops::Range;
use std::sync::Arc;

use super::setting::SecretSetting;
use super::source::{AddonSource, SourceChange, add_new};
use super::workspace::Workspace;
use crate::catalog::ADDON_FIELDS;
use crate::diagnostic::{Diagnostic, Result, Source, quoted};
use crate::format::yaml::{Field, emit_string};
use crate::kube::forms;

pub const FILE: &str = "addon.yaml";

#[derive(Default)]
pub struct Description {
    pub source: AddonSource,
    pub namespace: Option<String>,
    pub not_secrets: Vec<String>,
    name: String,
    lines: Vec<String>,
}

impl Description {
    pub fn read(workspace: &Workspace, addon: &str) -> Result<Self> {
        let name = workspace.addon_folder(addon).join(FILE).display().to_string();
        let bytes = workspace.read(addon, FILE)?.unwrap_or_default();
        let source = Arc::new(Source::decode(&name, &bytes)?.confidential());
        Field::read(&source, |file| {
            let fields = file.fields(&ADDON_FIELDS)?;
            Ok(Self {
                source: fields
                    .get("source")
                    .map(AddonSource::read)
                    .transpose()?
                    .unwrap_or_default(),
                namespace: fields.text("namespace")?,
                not_secrets: fields.get("not_secrets").map_or(Ok(Vec::new()), |it| it.texts())?,
                lines: source.text().lines().map(str::to_owned).collect(),
                name,
            })
        })
    }

    /// Applies the command's flags.
    pub fn change(&mut self, change: &SourceChange, workspace: &Workspace) -> Result<()> {
        self.source = self.source.clone().changed(change, workspace)?;
        if let Some(namespace) = &change.namespace {
            if !(forms::LABEL.fits)(namespace) {
                return Diagnostic::error(format!("{} cannot be a namespace", quoted(namespace)))
                    .hint(format!("use {}", forms::LABEL.wanted))
                    .into();
            }
            self.namespace = Some(namespace.clone());
            self.put("namespace", vec![line("namespace", namespace)]);
        }
        if !change.not_secrets.is_empty() {
            add_new(&mut self.not_secrets, &change.not_secrets);
            self.put("not_secrets", Vec::from_iter(list("not_secrets", &self.not_secrets)));
        }
        Ok(())
    }

    /// Adds the entries that only a new addon gets. `replaces` keeps the addon from mixing with a
    /// built-in addon of the same name, in this release or a later one.
    pub fn introduce(&mut self, summary: Option<&str>) {
        let summary = summary.map(|it| Vec::from_iter(it.split_whitespace()).join(" "));
        let summary = summary.map(|it| line("summary", &it));
        self.lines.splice(..0, summary.into_iter().chain(["replaces: true".into()]));
    }

    /// Returns the file's new text. `old` are the settings that the last run declared.
    pub fn finish(mut self, old: &[String], settings: &[SecretSetting]) -> Result<String> {
        self.put("source", self.source.lines());
        let is_kept = |name: &String| settings.iter().any(|it| it.name == *name);
        old.iter().filter(|name| !is_kept(name)).for_each(|name| self.undeclare(name));
        settings.iter().for_each(|setting| self.declare(setting));
        let text = self.lines.join("\n") + "\n";
        let edited = Arc::new(Source::new("", text.clone()));
        let is_valid = |file: Field| {
            let fields = file.fields(&ADDON_FIELDS)?;
            fields.get("settings").map(|it| it.entries()).transpose()?;
            AddonSource::read(fields.require("source")?).map(drop)
        };
        Field::read(&edited, is_valid).map(|()| text).map_err(|_| {
            Diagnostic::error(format!("cannot edit {} in the style that it has", self.name))
                .hint("write its fields and its settings as unquoted `name:` lines, without braces around them")
                .into()
        })
    }

    /// Replaces or appends a top-level entry.
    fn put(&mut self, key: &str, lines: Vec<String>) {
        let end = self.lines.len();
        let range = self.entry(0..end, 0, key).unwrap_or(end..end);
        self.lines.splice(range, lines);
    }

    /// The lines of the `settings` entry, and the indentation of the names in it.
    fn settings(&self) -> Option<(Range<usize>, usize)> {
        let range = self.entry(0..self.lines.len(), 0, "settings")?;
        let indent = self.lines[range.clone()].iter().skip(1).find_map(|it| indentation(it));
        Some((range, indent.unwrap_or(2)))
    }

    fn undeclare(&mut self, name: &str) {
        let Some((all, indent)) = self.settings() else { return };
        if let Some(own) = self.entry(all.clone(), indent, name) {
            self.lines.drain(if own.len() + 1 == all.len() { all } else { own });
        }
    }

    /// Declares a setting, unless it is declared already. The user may have edited the declaration.
    fn declare(&mut self, setting: &SecretSetting) {
        if self.settings().is_none() {
            self.lines.push("settings:".into());
        }
        let Some((all, indent)) = self.settings() else { return };
        if self.entry(all.clone(), indent, &setting.name).is_none() {
            let kind = setting.is_binary.then(|| "  type: base64".into());
            let lines = [format!("{}:", setting.name), line("  meaning", &setting.meaning)];
            let lines = lines.into_iter().chain(kind);
            let lines = lines.chain(["  required: true".into(), "  secret: true".into()]);
            self.lines.splice(all.end..all.end, lines.map(|it| " ".repeat(indent) + &it));
        }
    }

    /// The lines of the entry `key`, without the comments and blank lines that follow it.
    fn entry(&self, within: Range<usize>, indent: usize, key: &str) -> Option<Range<usize>> {
        let head = format!("{}{key}:", " ".repeat(indent));
        let start = within.clone().find(|at| self.lines[*at].starts_with(&head))?;
        let rest =
            (start + 1..within.end).filter_map(|at| Some((at, indentation(&self.lines[at])?)));
        let is_inside = |(at, own): &(usize, usize)| {
            *own > indent || self.lines[*at].trim_start().starts_with(['-', ']', '}'])
        };
        Some(start..rest.take_while(is_inside).last().map_or(start, |(at, _)| at) + 1)
    }
}

/// `None` for a blank line or a comment.
fn indentation(line: &str) -> Option<usize> {
    let text = line.trim_start();
    (!text.is_empty() && !text.starts_with('#')).then(|| line.len() - text.len())
}

/// Formats `key: value` as YAML.
pub fn line(key: &str, value: &str) -> String {
    let mut line = format!("{key}: ");
    emit_string(&mut line, value);
    line
}

/// Formats `key: [items]` as YAML. Returns `None` if there are no items.
pub fn list(key: &str, items: &[String]) -> Option<String> {
    let items = Vec::from_iter(items.iter().map(|it| serde_json::json!(it).to_string()));
    (!items.is_empty()).then(|| format!("{key}: [{}]", items.join(", ")))
}
