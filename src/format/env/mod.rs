//! The kube-env: keys and their text, each with the place that gave it.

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

use indexmap::IndexMap;

use crate::diagnostic::{Diagnostic, Diagnostics, Place, Result, Source, quoted};
use crate::secret;
pub use form::EnvForm;
pub use print::EnvFormat;

#[derive(Clone, Debug)]
pub struct Entry {
    pub value: String,
    /// Points at the value and never quotes it.
    pub place: Place,
    /// Which input gave it. The higher wins, among a setting's aliases too.
    pub rank: usize,
    /// Whether it is secret by its key or its content, or `$KEY` or an alias has copied a secret into it.
    pub secret: bool,
    /// Whether no other key precedes it on its line.
    starts_line: bool,
}

impl Entry {
    /// The place with its line on show, unless that would show a secret.
    pub fn quotable_place(&self) -> Place {
        let place = self.place.clone();
        if self.starts_line && !self.secret { place.known_harmless() } else { place }
    }
}

/// What is known of a key's value.
#[derive(Clone, Copy, PartialEq)]
pub enum KeySecrecy {
    Harmless,
    Unknown,
    Secret,
}

pub type SecrecyOf<'a> = &'a dyn Fn(&str) -> KeySecrecy;

#[derive(Clone, Debug, Default)]
pub struct Env {
    entries: IndexMap<String, Entry>,
    /// The keys that have lower-case letters, by their name in upper case.
    other_spellings: HashMap<String, Vec<usize>>,
    inputs: usize,
    /// Whether anything but single values was given.
    pub has_file: bool,
}

impl Env {
    /// Lays a file over what was read before, and returns its warnings. With no `form`, the
    /// contents tell it.
    pub fn read(
        &mut self,
        source: Source,
        form: Option<EnvForm>,
        secrecy: SecrecyOf,
    ) -> Result<Diagnostics> {
        (self.inputs, self.has_file) = (self.inputs + 1, true);
        let (entries, warnings) = form::read(source, form, self, secrecy)?.finish();
        entries.into_iter().for_each(|(key, entry)| self.insert(key, entry));
        Ok(warnings)
    }

    /// Lays one value over what was read before. `given_by` is what messages call its place.
    pub fn set(&mut self, key: &str, value: &str, given_by: &str) -> Result<()> {
        if !is_key(key) {
            // What follows a space or a colon is most likely the value, which may be secret.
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

    /// The entry of exactly this key.
    pub fn get(&self, key: &str) -> Option<&Entry> {
        self.entries.get(key)
    }

    /// The entry of this key, and then those that spell it with lower-case letters, the last first.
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

pub const KEY_RULE: &str = "a key is letters, digits and `_`, and does not start with a digit";

pub fn is_key(text: &str) -> bool {
    !text.is_empty() && leading_key(text).len() == text.len()
}

/// The longest key that `text` starts with, which may be empty.
pub fn leading_key(text: &str) -> &str {
    if text.starts_with(|first: char| first.is_ascii_digit()) {
        return "";
    }
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    &text[..text.bytes().take_while(is_part).count()]
}

/// The `a b` of `"a b"` or `'a b'`; none unless one pair of quotes is around all of it.
pub fn unquoted(text: &str) -> Option<&str> {
    let inside =
        |quote| text.strip_prefix(quote)?.strip_suffix(quote).filter(|it| !it.contains(quote));
    inside('"').or_else(|| inside('\''))
}
