//! Reads the catalog's program tables, which list the flags, feature gates and admission plugins
//! that each program accepts, or accepted in earlier releases. `check` looks names up in them. A
//! table is searched as text, without being parsed first.

use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Result, Source};

pub struct ProgramTable {
    source: Arc<Source>,
    line_breaks: Vec<usize>,
}

/// The entries on one line of a table. Each is `NAME`, `NAME:DETAILS` or `NAME=DETAILS`.
#[derive(Clone, Copy, Default)]
pub struct Words<'a>(&'a str);

impl ProgramTable {
    pub fn new(source: Arc<Source>, first_line: &str) -> Result<Self> {
        if source.text().lines().next() != Some(first_line) {
            return Diagnostic::error(format!("{} is not a table of format 1", source.name()))
                .hint(format!("its first line must be `{first_line}`; generate it again"))
                .into();
        }
        let text = source.text().as_bytes();
        let line_breaks = memchr::memchr_iter(b'\n', text).chain([text.len()]).collect();
        Ok(Self { source, line_breaks })
    }

    /// The entries of the line that starts with `program` and `topic`, such as `kubelet flags`.
    pub fn line(&self, program: &str, topic: &str) -> Option<Words<'_>> {
        self.line_breaks.array_windows().find_map(|[before, end]| {
            let line = self.source.text().get(before + 1..*end)?.trim_end();
            let words = line.strip_prefix(program)?.strip_prefix(' ')?.strip_prefix(topic)?;
            words.starts_with(' ').then_some(Words(words))
        })
    }
}

impl<'a> Words<'a> {
    /// The details of the entry `name`, which may be empty. `None` if there is no such entry.
    pub fn get(self, name: &str) -> Option<&'a str> {
        let starts = memchr::memmem::find_iter(self.0.as_bytes(), name);
        let starts = starts.filter(|at| self.0.as_bytes()[..*at].ends_with(b" "));
        let mut rests = starts.map(|at| &self.0[at + name.len()..]);
        let details = rests.find_map(|rest| match rest.as_bytes().first() {
            None | Some(b' ') => Some(""),
            Some(b':' | b'=') => rest[1..].split(' ').next(),
            Some(_) => None,
        });
        details.filter(|_| {
            !name.is_empty() && !name.bytes().any(|it| matches!(it, b' ' | b':' | b'='))
        })
    }

    pub fn names(self) -> impl Iterator<Item = &'a str> {
        self.0.split_ascii_whitespace().map(|word| split(word).0)
    }
}

fn split(word: &str) -> (&str, &str) {
    word.split_once([':', '=']).unwrap_or((word, ""))
}
