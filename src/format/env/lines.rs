//! Parses a kube-env in systemd's EnvironmentFile format or in dotenv format. In both, unlike in a
//! shell script, an unquoted value runs to the end of its line.

use std::sync::Arc;

use super::cursor::{Cursor, is_blank};
use super::reading::{Assignment, Reading};
use super::{dollar, form};
use crate::diagnostic::{Diagnostic, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Systemd,
    Dotenv,
    /// The format is unknown. Where systemd and dotenv differ, the parser takes the obvious meaning
    /// and warns. If no meaning is obvious, it fails.
    Either,
}

pub fn read(reading: &mut Reading, dialect: Dialect) -> Result<()> {
    let source = Arc::clone(&reading.source);
    let mut lines = Lines { cursor: Cursor::new(source.text()), reading, dialect, ambiguity: None };
    loop {
        lines.cursor.take_while(|next| matches!(next, ' ' | '\t' | '\r' | '\n'));
        match lines.cursor.peek() {
            None => return lines.ambiguity.map_or(Ok(()), Into::into),
            Some('#' | ';') => lines.cursor.skip_line(),
            Some(_) => lines.assignment()?,
        }
    }
}

struct Lines<'t, 'r, 'a> {
    cursor: Cursor<'t>,
    reading: &'r mut Reading<'a>,
    dialect: Dialect,
    /// The first ambiguous value. It is reported only at the end of the file, because an error on a
    /// later line is more informative.
    ambiguity: Option<Diagnostic>,
}

impl<'t> Lines<'t, '_, '_> {
    fn assignment(&mut self) -> Result<()> {
        let start = self.cursor.offset;
        let mut key = self.cursor.take_key();
        let is_exported = self.cursor.skip_blanks() && key == "export";
        if is_exported && self.dialect != Dialect::Systemd && self.cursor.peek() != Some('=') {
            key = self.cursor.take_key();
            self.cursor.skip_blanks();
        }
        if key.is_empty() || !self.cursor.skip("=") {
            return self.other_line(start, !key.is_empty() && self.cursor.peek() == Some(':'));
        }
        let follows_blank = self.cursor.skip_blanks();
        let (mut assignment, value_start) = (Assignment::new(key, start), self.cursor.offset);
        let end = self.value(&mut assignment, follows_blank)?;
        self.reading.assign(assignment, value_start..end);
        self.cursor.skip_line();
        Ok(())
    }

    /// Handles a line that is not an assignment: a warning in the systemd dialect, and an error in
    /// the others.
    fn other_line(&mut self, start: usize, is_yaml: bool) -> Result<()> {
        let cause = if is_yaml { "is YAML, among `KEY=value` lines" } else { "is not `KEY=value`" };
        let stray = self.reading.error(start, format!("this line {cause}"));
        if self.dialect != Dialect::Systemd {
            let hint = "write `KEY=value`, and put a multi-line value in single quotes";
            return stray.hint(hint).into();
        }
        self.reading
            .warnings
            .push(stray.into_warning().hint("the line is skipped, as systemd would skip it"));
        self.cursor.skip_line();
        Ok(())
    }

    /// Reads a value: any quoted parts, and then the rest of the line. Returns the offset at which
    /// the value ends.
    fn value(&mut self, into: &mut Assignment<'t>, mut follows_blank: bool) -> Result<usize> {
        let (start, mut end) = (self.cursor.offset, self.cursor.offset);
        while matches!(self.cursor.peek(), Some('\'' | '"')) {
            if end > start && follows_blank {
                self.text_after_quotes(into.key)?;
            }
            self.quoted(into)?;
            end = self.cursor.offset;
            follows_blank = self.cursor.skip_blanks();
        }
        let (is_quoted, mut length) = (end > start, into.value.len());
        while let Some(next) = self.cursor.peek().filter(|_| !self.cursor.is_at_line_end()) {
            let at = self.cursor.offset;
            if next == '#' && follows_blank && self.dialect != Dialect::Systemd {
                self.warn_dotenv(at, into.key, "` #` starts a comment");
                break;
            }
            if is_quoted {
                self.text_after_quotes(into.key)?;
            }
            match next {
                '\\' if self.dialect != Dialect::Dotenv && self.cursor.skip_continuation() => {
                    length = into.value.len();
                    continue;
                }
                '\\' if self.dialect != Dialect::Dotenv => {
                    self.ambiguity(at, into.key, "a backslash");
                    self.cursor.take();
                    into.value.extend(self.cursor.take());
                }
                _ => self.character(into)?,
            }
            follows_blank = is_blank(next);
            if !follows_blank {
                (length, end) = (into.value.len(), self.cursor.offset);
            }
        }
        into.value.truncate(length);
        Ok(end)
    }

    fn quoted(&mut self, into: &mut Assignment<'t>) -> Result<()> {
        let (at, key) = (self.cursor.offset, into.key);
        let unclosed = |reading: &Reading| {
            let cause = format!("the value of {key} has a quote that is never closed");
            reading.error(at, cause).hint("close it").into()
        };
        if self.cursor.take() == Some('\'') {
            let Some(text) = self.cursor.take_through('\'') else { return unclosed(self.reading) };
            into.value += text;
            return Ok(());
        }
        loop {
            match self.cursor.peek() {
                None => return unclosed(self.reading),
                _ if self.cursor.skip("\"") => return Ok(()),
                _ if self.cursor.skip("\\\n") => {}
                _ if self.cursor.skip("\\") => self.escape(into),
                _ => self.character(into)?,
            }
        }
    }

    /// Reads the character after a backslash inside double quotes.
    fn escape(&mut self, into: &mut Assignment<'t>) {
        let at = self.cursor.offset;
        let Some(escaped) = self.cursor.take() else { return };
        let control = ['n', 'r', 't'].into_iter().zip(['\n', '\r', '\t']);
        match control.into_iter().find(|(letter, _)| *letter == escaped) {
            Some((_, control)) if self.dialect != Dialect::Systemd => {
                self.ambiguity(at, into.key, &format!("a `\\{escaped}` in double quotes"));
                into.value.push(control);
            }
            _ if "\"\\$`".contains(escaped) => into.value.push(escaped),
            _ => into.value.extend(['\\', escaped]),
        }
    }

    fn character(&mut self, into: &mut Assignment<'t>) -> Result<()> {
        let at = self.cursor.offset;
        if self.dialect == Dialect::Systemd || !self.cursor.rest().starts_with(['$', '`']) {
            into.value.extend(self.cursor.take());
        } else if dollar::expand(&mut self.cursor, self.reading, into)? {
            self.warn_dotenv(at, into.key, "`$KEY` expands to that key's value");
        }
        Ok(())
    }

    /// Rejects text after a closing quote, except in the systemd dialect. systemd drops the quotes
    /// and the spaces after them, which is unlikely to be what the author meant.
    fn text_after_quotes(&self, key: &str) -> Result<()> {
        if self.dialect == Dialect::Systemd {
            return Ok(());
        }
        let cause = format!("the value of {key} continues after its closing quote");
        let error = self.reading.error(self.cursor.offset, cause);
        error.hint("put the whole value in one pair of quotes").into()
    }

    /// If the format is unknown, warns that the value was read by the given dotenv `rule`.
    fn warn_dotenv(&mut self, at: usize, key: &str, rule: &str) {
        if self.dialect == Dialect::Either {
            let cause = format!("{key} is read as in a dotenv file, where {rule}");
            let hint =
                "systemd reads it as plain text; choose with `--env-format dotenv` or `systemd`";
            self.reading.warnings.push(self.reading.error(at, cause).hint(hint).into_warning());
        }
    }

    /// If the format is unknown, records the first value whose meaning depends on the format.
    fn ambiguity(&mut self, at: usize, key: &str, what: &str) {
        if self.dialect == Dialect::Either {
            self.ambiguity.get_or_insert_with(|| form::ambiguity(self.reading, at, key, what));
        }
    }
}
