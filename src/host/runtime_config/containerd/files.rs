//! Reads containerd's configuration files in the order in which containerd does: `config.toml`,
//! then the files that it imports, then the files that those import.

use std::collections::VecDeque;

use serde_json::Value as Json;
use toml_edit::DocumentMut;

use crate::diagnostic::{Diagnostic, Diagnostics, Result, rule};
use crate::format::toml;
use crate::kube::mounts::clean;
use crate::sys::fs::Disk;

pub const BYTE_ORDER_MARK: char = '\u{feff}';

/// The values of one configuration file.
pub struct ConfigFile {
    /// Relative to the node's root.
    pub path: String,
    pub values: Json,
}

impl ConfigFile {
    pub fn new(path: &str, document: &DocumentMut) -> Self {
        Self { path: path.to_owned(), values: toml::to_json(document) }
    }

    /// Returns `None` if the file is missing or invalid.
    pub fn read(disk: &dyn Disk, path: &str) -> Option<Self> {
        Some(Self::new(path, &toml::parse(&disk.text(path).ok()??).ok()?))
    }

    pub fn version(&self) -> i64 {
        self.values["version"].as_i64().unwrap_or(1)
    }

    /// The strings in the top-level list `key`.
    pub fn list(&self, key: &str) -> impl Iterator<Item = &str> + use<'_> {
        self.values[key].as_array().into_iter().flatten().filter_map(Json::as_str)
    }

    /// The paths that one entry of this file's `imports` stands for.
    pub fn expand(&self, disk: &dyn Disk, import: &str) -> Vec<String> {
        let folder = self.path.rsplit_once('/').unwrap_or_default().0;
        let path =
            if import.starts_with('/') { import.into() } else { format!("/{folder}/{import}") };
        let path = clean(&path).to_string_lossy().trim_start_matches('/').to_owned();
        if !import.contains('*') {
            return vec![path];
        }
        let matching_entries = |folders: Vec<String>, pattern: &str| {
            let entries = folders.iter().flat_map(|folder| disk.paths_in(folder));
            let matches = |entry: &String| {
                let name = entry.rsplit('/').next().unwrap_or_default();
                glob_matches(pattern.as_bytes(), name.as_bytes())
            };
            entries.filter(matches).collect()
        };
        // Start at the last folder without a wildcard, which may not have been created yet.
        let fixed = path.split(['*', '?', '[']).next().unwrap_or_default();
        let start = fixed.rsplit_once('/').unwrap_or_default().0;
        let patterns = path[start.len()..].split('/').filter(|part| !part.is_empty());
        patterns.fold(vec![start.to_owned()], matching_entries)
    }

    /// Returns this file and all that it imports. A file that containerd could not read is left
    /// out, and reported in `problems`.
    pub fn with_imports(self, disk: &dyn Disk, problems: &mut Diagnostics) -> Vec<Self> {
        let (mut seen, mut files) = (vec![self.path.clone()], Vec::new());
        let mut pending = VecDeque::from([self]);
        while let Some(file) = pending.pop_front() {
            for path in file.list("imports").flat_map(|import| file.expand(disk, import)) {
                if !seen.contains(&path) {
                    pending.extend(problems.keep(file.read_import(disk, &path)));
                    seen.push(path);
                }
            }
            files.push(file);
        }
        files
    }

    fn read_import(&self, disk: &dyn Disk, path: &str) -> Result<Self> {
        let Some(bytes) = disk.read(path)? else {
            let message = format!("/{} imports /{path}, which is not a file", self.path);
            return problem(
                message,
                "create the file or remove the import, or containerd will not start",
            )
            .into();
        };
        let (text, document) = parse(path, &bytes)?;
        if text.starts_with(BYTE_ORDER_MARK) {
            let message =
                format!("/{path} starts with a byte order mark, which containerd 2 rejects");
            return problem(message, "save the file as UTF-8 without a byte order mark").into();
        }
        Ok(Self::new(path, &document))
    }
}

/// Parses a configuration file, and checks the types of the keys that kubekiln depends on.
pub fn parse<'a>(path: &str, bytes: &'a [u8]) -> Result<(&'a str, DocumentMut)> {
    let invalid = |cause: &str| {
        problem(format!("/{path} {cause}"), "fix the file, or containerd will not start")
    };
    let text = str::from_utf8(bytes).map_err(|_| invalid("is not valid TOML: it is not UTF-8"))?;
    let document =
        toml::parse(text).map_err(|cause| invalid(&format!("is not valid TOML: {cause}")))?;
    if document.get("version").is_some_and(|version| !version.is_integer()) {
        return invalid("has a `version` that is not a number").into();
    }
    for key in ["imports", "disabled_plugins", "required_plugins"] {
        let Some(item) = document.get(key) else { continue };
        if !item.as_array().is_some_and(|list| list.iter().all(|it| it.is_str())) {
            return invalid(&format!("needs a list of strings in `{key}`")).into();
        }
    }
    Ok((text, document))
}

/// An error in the node's own containerd configuration.
pub fn problem(message: String, hint: impl Into<String>) -> Diagnostic {
    Diagnostic::error(message).rule(rule::RUNTIME_CONFIG).hint(hint)
}

/// Matches one file name against a pattern with `*`, `?` and `[a-z]`, as Go's `filepath` does.
fn glob_matches(pattern: &[u8], name: &[u8]) -> bool {
    match (pattern, name) {
        ([], _) => name.is_empty(),
        ([b'*', rest @ ..], _) => (0..=name.len()).any(|at| glob_matches(rest, &name[at..])),
        (_, []) => false,
        ([b'[', rest @ ..], [first, name @ ..]) => {
            let Some(end) = rest.iter().position(|byte| *byte == b']') else { return false };
            let set = rest[..end].strip_prefix(b"^").unwrap_or(&rest[..end]);
            let in_range = |it: &[u8]| it[1] == b'-' && (it[0]..=it[2]).contains(first);
            let is_listed = (*first != b'-' && set.contains(first)) || set.windows(3).any(in_range);
            is_listed != rest.starts_with(b"^") && glob_matches(&rest[end + 1..], name)
        }
        ([wanted, rest @ ..], [first, name @ ..]) => {
            (*wanted == b'?' || wanted == first) && glob_matches(rest, name)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::glob_matches;

    #[test]
    fn patterns_match_as_in_go() {
        for (pattern, name, expected) in [
            ("*.toml", "50-a.toml", true),
            ("*.toml", "a.toml.bak", false),
            ("config.toml*", "config.toml", true),
            ("[0-4]?-*", "10-a", true),
            ("[0-4]?-*", "50-a", false),
            ("[^5]*", "50-a", false),
            ("[5*", "50-a", false),
        ] {
            assert_eq!(
                glob_matches(pattern.as_bytes(), name.as_bytes()),
                expected,
                "{pattern} {name}"
            );
        }
    }
}
