//! The forms in which an unquoted value runs to the end of its line: systemd's EnvironmentFile,
//! and dotenv.

use std::sync::Arc;

use super::cursor::{Cursor, is_blank};
use super::reading::{Assignment, Reading};
use super::{dollar, form};
use crate::diagnostic::{Diagnostic, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Systemd,
    Dotenv,
    /// Where the two differ, this takes what was plainly meant and warns, or else fails.
    Either,
}

pub fn read(reading: &mut Reading, dialect: Dialect) -> Result<()> {
    let source = Arc::clone(&reading.source);
    let mut lines = Lines { cursor: Cursor::new(source.text()), reading, dialect, doubt: None };
    loop {
        lines.cursor.take_while(|next| matches!(next, ' ' | '\t' | '\r' | '\n'));
        match lines.cursor.peek() {
            None => return lines.doubt.map_or(Ok(()), Into::into),
            Some('#' | ';') => lines.cursor.skip_line(),
            Some(_) => lines.assignment()?,
        }
    }
}

struct Lines<'t, 'r, 'a> {
    cursor: Cursor<'t>,
    reading: &'r mut Reading<'a>,
    dialect: Dialect,
    /// Reported at the end, since an error on a later line says more.
    doubt: Option<Diagnostic>,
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

    fn other_line(&mut self, start: usize, is_yaml: bool) -> Result<()> {
        let cause = if is_yaml { "is YAML, among `KEY=value` lines" } else { "is not `KEY=value`" };
        let stray = self.reading.error(start, format!("this line {cause}"));
        if self.dialect != Dialect::Systemd {
            let hint = "write `KEY=value`, and put a value of several lines in single quotes";
            return stray.hint(hint).into();
        }
        self.reading.warnings.push(stray.into_warning().hint("it is skipped, as by systemd"));
        self.cursor.skip_line();
        Ok(())
    }

    /// Quoted parts, and then the rest of the line. Returns where the value ends.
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
                self.assume(at, into.key, "` #` starts a comment");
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
                    self.doubt(at, into.key, "a backslash");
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

    /// What follows a backslash inside double quotes.
    fn escape(&mut self, into: &mut Assignment<'t>) {
        let at = self.cursor.offset;
        let Some(escaped) = self.cursor.take() else { return };
        let control = ['n', 'r', 't'].into_iter().zip(['\n', '\r', '\t']);
        match control.into_iter().find(|(letter, _)| *letter == escaped) {
            Some((_, control)) if self.dialect != Dialect::Systemd => {
                self.doubt(at, into.key, &format!("a `\\{escaped}` in double quotes"));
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
            self.assume(at, into.key, "`$KEY` stands for that key's value");
        }
        Ok(())
    }

    /// systemd drops the quotes and the spaces after them, which nobody means.
    fn text_after_quotes(&self, key: &str) -> Result<()> {
        if self.dialect == Dialect::Systemd {
            return Ok(());
        }
        let cause = format!("the value of {key} goes on after its closing quote");
        let error = self.reading.error(self.cursor.offset, cause);
        error.hint("put the whole value in one pair of quotes").into()
    }

    fn assume(&mut self, at: usize, key: &str, rule: &str) {
        if self.dialect == Dialect::Either {
            let cause = format!("{key} is read as in a dotenv file, where {rule}");
            let hint = "to systemd it is plain text; `--env-format dotenv` or `systemd` settles it";
            self.reading.warnings.push(self.reading.error(at, cause).hint(hint).into_warning());
        }
    }

    fn doubt(&mut self, at: usize, key: &str, what: &str) {
        if self.dialect == Dialect::Either {
            self.doubt.get_or_insert_with(|| form::doubt(self.reading, at, key, what));
        }
    }
}
