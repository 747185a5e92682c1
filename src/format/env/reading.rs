//! Collects the assignments of one kube-env file while it is parsed. The parsers of all formats
//! feed it, and it warns of duplicate keys and of typos that could expose a secret.

use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;

use super::{Entry, Env, KeySecrecy, SecrecyOf, leading_key};
use crate::diagnostic::{Diagnostic, Diagnostics, Source};
use crate::secret::is_secret_value;

/// The entries and warnings of the file that is being parsed.
pub struct Reading<'a> {
    pub source: Arc<Source>,
    pub warnings: Diagnostics,
    /// The number of bytes that `$KEY` expansion has copied so far.
    pub copied: usize,
    earlier: &'a Env,
    secrecy: SecrecyOf<'a>,
    entries: IndexMap<String, Entry>,
}

/// A key and its value, which the parser builds up piece by piece.
pub struct Assignment<'t> {
    pub key: &'t str,
    pub value: String,
    /// The offset at which the assignment starts, including any keyword such as `export`.
    pub start: usize,
    /// Whether a secret was copied into the value.
    pub holds_secret: bool,
    /// Whether the new value includes the key's previous value, as in `A="$A more"`.
    pub extends: bool,
}

impl<'t> Assignment<'t> {
    pub fn new(key: &'t str, start: usize) -> Self {
        Self { key, value: String::new(), start, holds_secret: false, extends: false }
    }
}

impl<'a> Reading<'a> {
    pub fn new(source: &Arc<Source>, earlier: &'a Env, secrecy: SecrecyOf<'a>) -> Self {
        let (warnings, entries) = Default::default();
        Self { source: Arc::clone(source), warnings, copied: 0, earlier, secrecy, entries }
    }

    /// The current entry of a key, from this file or else from an earlier input.
    pub fn get(&self, key: &str) -> Option<&Entry> {
        self.entries.get(key).or_else(|| self.earlier.get(key))
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().chain(self.earlier.entries.keys()).map(String::as_str)
    }

    pub fn is_secret(&self, key: &str) -> bool {
        (self.secrecy)(key) == KeySecrecy::Secret
    }

    pub fn error(&self, at: usize, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(self.source.place(at..at))
    }

    /// Stores an assignment whose value is written at `span`. Warns if that discards a value which
    /// the same file set earlier.
    pub fn assign(&mut self, assignment: Assignment, span: Range<usize>) {
        let Assignment { key, value, start, holds_secret, extends } = assignment;
        let swallows_secret =
            self.warn_of_swallowed_secret(key, &span) || self.warn_of_joined_line(key, &span);
        if self.source.text()[..span.start].ends_with('=') && self.is_tail_of_secret(key, &value) {
            let tail = self.error(start, "this line looks like the rest of the base64 above it");
            self.warnings.push(tail.hint("put that value in quotes, or on one line"));
            return;
        }
        let before = self.source.text().get(..start).unwrap_or(",").trim_end_matches([' ', '\t']);
        let entry = Entry {
            secret: holds_secret
                || swallows_secret
                || self.is_secret(key)
                || is_secret_value(&value),
            value,
            place: self.source.place(span),
            rank: self.earlier.inputs,
            starts_line: before.is_empty() || before.ends_with('\n'),
        };
        if let Some(first) = self.entries.get(key).filter(|_| !extends) {
            let is_harmless = (self.secrecy)(key) == KeySecrecy::Harmless;
            let shown = |entry: &Entry| {
                if is_harmless { entry.quotable_place() } else { entry.place.clone() }
            };
            self.warnings.push(
                Diagnostic::warning(format!("{key} is set twice, and the last value wins"))
                    .at(shown(&entry))
                    .related(shown(first), "first set at")
                    .hint("remove one of the two"),
            );
        }
        self.entries.insert(key.to_owned(), entry);
    }

    /// Warns and returns true if a stray `\` or quote has pulled the line of a secret key into this
    /// value. The value must then count as secret, or messages could quote it.
    fn warn_of_swallowed_secret(&mut self, key: &str, span: &Range<usize>) -> bool {
        let written = self.source.text().get(span.clone()).unwrap_or_default();
        let swallowed = written.lines().skip(1).find_map(|line| {
            let line = ["export ", "readonly "]
                .iter()
                .fold(line, |line, word| line.trim_start_matches(word));
            let name = leading_key(line);
            let is_set = name.contains('_') && line[name.len()..].starts_with(['=', ':']);
            (is_set && self.is_secret(name)).then_some(name)
        });
        let Some(name) = swallowed else { return false };
        let cause = format!("the value of {key} continues into the line of {name}");
        let hint = "look for a stray `\\` or an open quote";
        self.warnings.push(self.error(span.start, cause).hint(hint).into_warning());
        true
    }

    /// Returns true if the value contains an assignment to a secret key, and warns if a line break
    /// seems to be missing. `cat` joins two files like that if the first has no final line break:
    /// `NUM_NODES=3DB_PASSWORD=...`.
    fn warn_of_joined_line(&mut self, key: &str, span: &Range<usize>) -> bool {
        const LONGEST_KEY: usize = 64;
        let written = self.source.text().get(span.clone()).unwrap_or_default();
        let is_in_key = |it: char| it.is_ascii_uppercase() || it.is_ascii_digit() || it == '_';
        let start_of_secret_key = |(end, _): (usize, &str)| {
            let has_value = !written[end + 1..].trim_matches(['=', '"', '\'']).is_empty();
            let start = written[..end].trim_end_matches(is_in_key).len();
            let mut starts = start.max(end.saturating_sub(LONGEST_KEY))..end;
            (has_value && starts.any(|start| self.is_secret(&written[start..end]))).then_some(start)
        };
        let Some(start) = written.match_indices(['=', ':']).find_map(start_of_secret_key) else {
            return false;
        };
        let before = &written[..start];
        if !before.ends_with([' ', ',', ';', '\n', '{']) && !matches!(before, "'" | "\"") {
            let cause = format!("the value of {key} seems to continue into the next key");
            let hint = "add the missing line break; to combine files, pass each with `-e`";
            self.warnings.push(self.error(span.start, cause).hint(hint).into_warning());
        }
        true
    }

    /// True if this assignment is probably the last line of the wrapped base64 secret above it. A
    /// line such as `ZGVmZw==` parses as an assignment.
    fn is_tail_of_secret(&self, key: &str, value: &str) -> bool {
        matches!(value, "" | "=")
            && (key.len() + 1 + value.len()).is_multiple_of(4)
            && !key.contains('_')
            && key.contains(char::is_lowercase)
            && key.contains(char::is_uppercase)
            && self
                .entries
                .last()
                .is_some_and(|(_, above)| above.secret && above.value.len().is_multiple_of(4))
    }

    pub fn finish(self) -> (IndexMap<String, Entry>, Diagnostics) {
        (self.entries, self.warnings)
    }
}
