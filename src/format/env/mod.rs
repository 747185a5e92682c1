//! Reads and prints kube-env files, which may be YAML, JSON, shell, systemd or dotenv. All files
//! and `--set` values merge into one [`Env`], which remembers where each key was set. Values stay
//! strings here; the `settings` module gives them types.

mod cursor;
mod dollar;
mod escapes;
mod form;
mod lines;
mod print;
mod reading;
mod shell;
mod yaml;

use std::collections::HashMap;
use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::diagnostic::{Diagnostic, Diagnostics, Place, Result, Source, quoted};
use crate::secret;
use crate::sys::bytes::ByteSet;
pub use form::EnvSyntax;
pub use print::EnvOutputFormat;

/// The value of one kube-env key, and where it was set.
#[derive(Clone, Debug)]
pub struct Entry {
    pub value: String,
    /// Where the value is written. Messages show this location, but not the text of the line.
    pub place: Place,
    /// The position of the file or single value that set the key, in reading order. The highest
    /// rank wins, also between the aliases of a setting.
    pub rank: usize,
    /// True if the key or the content marks the value as secret, or if `$KEY` or a YAML alias
    /// copied a secret into the value.
    pub secret: bool,
    /// True if no other key comes before this key on its line.
    starts_line: bool,
}

impl Entry {
    /// The entry's place, marked so that messages quote its line, unless that could reveal a
    /// secret.
    pub fn quotable_place(&self) -> Place {
        let place = self.place.clone();
        if self.starts_line && !self.secret { place.allow_quoting() } else { place }
    }
}

/// Whether a key is known to hold a secret, known not to, or neither.
#[derive(Clone, Copy, PartialEq)]
pub enum KeySecrecy {
    Harmless,
    Unknown,
    Secret,
}

/// Looks up the secrecy of a key by its name.
pub type SecrecyOf<'a> = &'a dyn Fn(&str) -> KeySecrecy;

/// The merged keys and values of all kube-env files and single values read so far.
#[derive(Clone, Debug, Default)]
pub struct Env {
    entries: IndexMap<String, Entry, RandomState>,
    /// Indexes into `entries` of the keys that contain lower-case letters, by upper-cased name.
    other_spellings: HashMap<String, Vec<usize>>,
    /// The number of files and single values read so far, which is the rank of the latest.
    inputs: usize,
    /// True if at least one file was read, and not only single values.
    pub has_file: bool,
}

impl Env {
    /// Reads a file, whose keys override earlier ones, and returns its warnings. If `form` is
    /// `None`, the format is detected from the contents.
    pub fn read(
        &mut self,
        source: Source,
        form: Option<EnvSyntax>,
        secrecy: SecrecyOf,
    ) -> Result<Diagnostics> {
        (self.inputs, self.has_file) = (self.inputs + 1, true);
        let (entries, warnings) = form::read(source, form, self, secrecy)?.finish();
        entries.into_iter().for_each(|(key, entry)| self.insert(key, entry));
        Ok(warnings)
    }

    /// Sets one key, overriding any earlier value. Messages show `given_by` in place of a file
    /// name.
    pub fn set(&mut self, key: &str, value: &str, given_by: &str) -> Result<()> {
        if !is_key(key) {
            // Text after a space or a colon is probably the value, which may be secret, so omit it.
            let shown =
                key.split_once([' ', ':']).map_or(key.into(), |(start, _)| format!("{start}..."));
            return Diagnostic::error(format!("{given_by}: {} is not a valid key", quoted(&shown)))
                .hint(KEY_RULE)
                .into();
        }
        self.inputs += 1;
        let line = format!("{key}={value}");
        let span = key.len() + 1..line.len();
        let place = Arc::new(Source::new(given_by, line).confidential()).place(span);
        let (secret, value, rank) = (secret::is_secret_value(value), value.into(), self.inputs);
        self.insert(key.into(), Entry { value, place, rank, secret, starts_line: true });
        Ok(())
    }

    fn insert(&mut self, key: String, entry: Entry) {
        let upper = key.contains(char::is_lowercase).then(|| key.to_ascii_uppercase());
        if let ((index, None), Some(upper)) = (self.entries.insert_full(key, entry), upper) {
            self.other_spellings.entry(upper).or_default().push(index);
        }
    }

    /// Looks up a key, case-sensitively.
    pub fn get(&self, key: &str) -> Option<&Entry> {
        self.entries.get(key)
    }

    /// The entry of the upper-case `key`, followed by the entries whose keys differ from it only in
    /// case, latest first.
    pub fn spellings(&self, key: &str) -> impl Iterator<Item = (&str, &Entry)> + use<'_> {
        let others = self.other_spellings.get(key).into_iter().flatten().rev();
        let others = others.filter_map(|index| self.entries.get_index(*index));
        let all = self.entries.get_key_value(key).into_iter().chain(others);
        all.map(|(key, entry)| (key.as_str(), entry))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Entry)> {
        self.entries.iter().map(|(key, entry)| (key.as_str(), entry))
    }
}

/// The hint for an invalid key.
pub const KEY_RULE: &str = "a key is letters, digits and `_`, and does not start with a digit";

pub fn is_key(text: &str) -> bool {
    !text.is_empty() && leading_key(text).len() == text.len()
}

/// The longest prefix of `text` that is a valid key, or an empty string.
pub fn leading_key(text: &str) -> &str {
    if text.starts_with(|first: char| first.is_ascii_digit()) {
        return "";
    }
    static IN_KEY: ByteSet = ByteSet::alphanumeric_and(b"_");
    &text[..IN_KEY.prefix_length(text.as_bytes())]
}

/// Strips the quotes from `"a b"` or `'a b'`. Returns `None` unless a single pair of quotes
/// encloses the entire text.
pub fn unquoted(text: &str) -> Option<&str> {
    let inside =
        |quote| text.strip_prefix(quote)?.strip_suffix(quote).filter(|it| !it.contains(quote));
    inside('"').or_else(|| inside('\''))
}
