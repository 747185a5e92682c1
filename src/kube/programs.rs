//! The tables of what real programs take, and of what they once took. They are searched in place.

use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Result, Source};

pub struct Table(Arc<Source>);

/// The words of one line: `NAME`, `NAME:DETAILS` or `NAME=DETAILS`.
#[derive(Clone, Copy, Default)]
pub struct Words<'a>(&'a str);

impl Table {
    pub fn new(source: Arc<Source>, first_line: &str) -> Result<Self> {
        if source.text().lines().next() != Some(first_line) {
            return Diagnostic::error(format!("{} is not a table of format 1", source.name()))
                .hint(format!("its first line must be `{first_line}`; generate it again"))
                .into();
        }
        Ok(Self(source))
    }

    /// The line that starts `PROGRAM WHAT`.
    pub fn line(&self, program: &str, what: &str) -> Option<Words<'_>> {
        self.0.text().lines().find_map(|line| {
            let words = line.strip_prefix(program)?.strip_prefix(' ')?.strip_prefix(what)?;
            words.starts_with(' ').then_some(Words(words))
        })
    }
}

impl<'a> Words<'a> {
    /// The details of a name, which may be empty.
    pub fn get(self, name: &str) -> Option<&'a str> {
        let starts = self.0.match_indices(name).filter(|(at, _)| self.0[..*at].ends_with(' '));
        let mut words = starts.filter_map(|(at, _)| self.0[at..].split(' ').next()).map(split);
        words.find(|(own, _)| *own == name).map(|(_, details)| details)
    }

    pub fn names(self) -> impl Iterator<Item = &'a str> {
        self.0.split_ascii_whitespace().map(|word| split(word).0)
    }
}

fn split(word: &str) -> (&str, &str) {
    word.split_once([':', '=']).unwrap_or((word, ""))
}
