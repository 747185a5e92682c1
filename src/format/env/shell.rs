//! Parses a kube-env that is a shell script. Assignments are read as bash reads them, and anything
//! that bash would execute is an error.

use std::ops::Range;
use std::sync::Arc;

use super::cursor::{Cursor, is_blank};
use super::reading::{Assignment, Reading};
use super::{dollar, escapes};
use crate::diagnostic::{Diagnostic, Diagnostics};

/// Keywords that mark a file as a shell script. `export` is not among them, because dotenv files
/// use it too.
pub const KEYWORDS: [&str; 3] = ["readonly", "declare", "typeset"];
const QUOTE_IT: &str = "put the whole value in single quotes";

/// Why the shell parser gave up.
pub enum Stop {
    /// A shell would not read the file as a list of assignments, but systemd or dotenv might.
    NotShell(Diagnostics),
    /// A final error: no other format is tried.
    Refused(Diagnostics),
}

impl Stop {
    fn into_final(self) -> Self {
        let (Self::NotShell(failure) | Self::Refused(failure)) = self;
        Self::Refused(failure)
    }
}

fn not_shell(cause: Diagnostic) -> Stop {
    Stop::NotShell(cause.into())
}

impl From<Diagnostics> for Stop {
    fn from(failure: Diagnostics) -> Self {
        Self::Refused(failure)
    }
}

/// Parses the file as shell. Returns `Ok(Some(..))` for the first value that systemd or dotenv
/// would read differently, unless the file `is_known` to be shell or uses shell-only syntax.
pub fn read(reading: &mut Reading, is_known: bool) -> Result<Option<Diagnostic>, Stop> {
    let source = Arc::clone(&reading.source);
    let cursor = Cursor::new(source.text());
    let mut shell = Shell {
        cursor,
        reading,
        ambiguity: None,
        is_known,
        is_certain: is_known,
        has_keyword: false,
    };
    loop {
        shell.cursor.take_while(|next| matches!(next, ' ' | '\t' | '\r' | '\n'));
        match shell.cursor.peek() {
            None => return Ok(shell.ambiguity.filter(|_| !shell.is_certain)),
            Some('#') => shell.cursor.skip_line(),
            Some(_) => shell.statement()?,
        }
    }
}

struct Shell<'t, 'r, 'a> {
    cursor: Cursor<'t>,
    reading: &'r mut Reading<'a>,
    /// The first value that systemd or dotenv would read differently.
    ambiguity: Option<Diagnostic>,
    /// Whether the file was known to be shell before parsing began.
    is_known: bool,
    /// Like `is_known`, but also set once the parser meets shell-only syntax.
    is_certain: bool,
    /// Whether the current statement starts with a keyword. An `export` marks only its own line as
    /// shell, not the rest of the file.
    has_keyword: bool,
}

impl<'t> Shell<'t, '_, '_> {
    fn statement(&mut self) -> Result<(), Stop> {
        let mut start = self.cursor.offset;
        let keyword = self.keyword()?;
        self.has_keyword = keyword;
        // After a keyword, the shell expands all words before it assigns any.
        let mut pending = Vec::new();
        let mut last_key = None;
        while !self.ends_statement() {
            let at = self.cursor.offset;
            let key = self.cursor.take_key();
            let appends = self.cursor.skip("+=");
            if key.is_empty() || !(appends || self.cursor.skip("=")) {
                // `export KEY` changes no value, but in `export KEY=a b` the `b` would be lost.
                let is_mention = !key.is_empty() && keyword && last_key.is_none();
                if is_mention && self.ends_word() {
                    continue;
                }
                return Err(not_shell(self.stray_word(at, last_key)));
            }
            if let Some(last_key) = last_key {
                // `GATES=A=true, B=false` is one comma-separated value, not two assignments.
                if !self.is_known && self.reading.source.text()[..at].trim_end().ends_with(',') {
                    return Err(not_shell(self.stray_word(at, Some(last_key))));
                }
                self.ambiguity(at, last_key, "a space, and then what may be a second assignment");
                start = at;
            }
            let mut assignment = Assignment::new(key, start);
            if appends {
                dollar::copy(key, at, self.reading, &mut assignment)?;
            }
            let span = self.value(&mut assignment, keyword)?;
            if keyword {
                pending.push((assignment, span));
            } else {
                self.reading.assign(assignment, span);
            }
            last_key = Some(key);
        }
        pending.into_iter().for_each(|(assignment, span)| self.reading.assign(assignment, span));
        match (self.cursor.peek(), last_key) {
            (Some(';'), None) if !keyword => {
                return Err(not_shell(self.stray_word(start, None)));
            }
            (Some(';'), Some(key)) => self.ambiguity(self.cursor.offset, key, "a `;`"),
            _ => {}
        }
        self.cursor.skip(";");
        Ok(())
    }

    /// Skips a keyword and its options, or a `set` command that has only options. Returns whether
    /// there was one.
    fn keyword(&mut self) -> Result<bool, Stop> {
        let mut ahead = self.cursor;
        let word = ahead.take_key();
        let is_keyword = KEYWORDS.contains(&word) || matches!(word, "export" | "set");
        if !is_keyword || !ahead.skip_blanks() {
            return Ok(false);
        }
        self.cursor = ahead;
        self.is_certain |= word != "export";
        while !self.ends_statement() && (word == "set" || self.cursor.peek() == Some('-')) {
            let at = self.cursor.offset;
            let option = self.cursor.take_while(|next| !next.is_whitespace() && next != ';');
            let letters = option.strip_prefix(['-', '+']).unwrap_or("?");
            let is_harmless = match word {
                "set" if !option.starts_with(['-', '+']) => {
                    matches!(option, "allexport" | "errexit" | "nounset" | "pipefail" | "xtrace")
                }
                "set" => letters.chars().all(|letter| "aeoux".contains(letter)),
                "declare" | "typeset" => letters.chars().all(|letter| "rxg-".contains(letter)),
                _ => letters == "-",
            };
            if !is_harmless {
                let error =
                    self.reading.error(at, format!("this option of `{word}` is not supported"));
                return Err(Stop::Refused(error.hint("remove it; every value is text").into()));
            }
        }
        Ok(true)
    }

    fn ends_statement(&mut self) -> bool {
        while self.cursor.skip_blanks() || self.cursor.skip_continuation() {}
        self.cursor.is_at_line_end() || self.cursor.rest().starts_with([';', '#'])
    }

    fn ends_word(&self) -> bool {
        self.cursor.is_at_line_end() || self.cursor.rest().starts_with([' ', '\t', ';'])
    }

    fn value(&mut self, into: &mut Assignment<'t>, keyword: bool) -> Result<Range<usize>, Stop> {
        let (key, start) = (into.key, self.cursor.offset);
        let (mut has_bare_text, mut may_be_home) = (false, true);
        while !self.ends_word() {
            if self.cursor.skip_continuation() {
                continue;
            }
            let at = self.cursor.offset;
            let next = self.cursor.peek().unwrap_or_default();
            let needs_shell = |what: &str| {
                let cause = format!("the value of {key} has {what} that is special to a shell");
                self.reading.error(at, cause).hint(QUOTE_IT)
            };
            match next {
                '&' | '|' | '<' | '>' | '(' | ')' => {
                    return Err(not_shell(needs_shell("an operator or a bracket")));
                }
                '{' if keyword => return Err(not_shell(needs_shell("a brace"))),
                '~' if may_be_home => return Err(Stop::Refused(needs_shell("a `~`").into())),
                '$' if self.cursor.skip("$'") => {
                    self.is_certain = true;
                    let text = escapes::unquote(&mut self.cursor);
                    into.value +=
                        &text.map_err(|cause| self.bad_quotes(at, key, cause).into_final())?;
                }
                '$' if self.cursor.rest().starts_with("$\"") => {
                    return Err(not_shell(needs_shell("a `$\"`")));
                }
                '$' | '`' => _ = dollar::expand(&mut self.cursor, self.reading, into)?,
                '\'' | '"' => {
                    if has_bare_text {
                        self.ambiguity(at, key, "a quote in the middle");
                    }
                    self.quoted(into)?;
                }
                '\\' => {
                    self.cursor.take();
                    let escaped = self.cursor.take().unwrap_or('\\');
                    if !" \t'\"\\$`&|;<>()*?[]{}!#~,^".contains(escaped) {
                        self.ambiguity(at, key, "a backslash");
                    }
                    into.value.push(escaped);
                }
                _ => {
                    has_bare_text = true;
                    into.value.extend(self.cursor.take());
                }
            }
            may_be_home = next == ':';
        }
        Ok(start..self.cursor.offset)
    }

    fn quoted(&mut self, into: &mut Assignment<'t>) -> Result<(), Stop> {
        const UNCLOSED: &str = "a quote that is never closed";
        let at = self.cursor.offset;
        if self.cursor.take() == Some('\'') {
            let text = self.cursor.take_through('\'');
            into.value += text.ok_or_else(|| self.bad_quotes(at, into.key, UNCLOSED))?;
            return Ok(());
        }
        loop {
            into.value += self.cursor.take_while(|next| !"\"\\$`".contains(next));
            match self.cursor.peek() {
                None => return Err(self.bad_quotes(at, into.key, UNCLOSED)),
                _ if self.cursor.skip("\"") => return Ok(()),
                _ if self.cursor.skip("\\\n") => {}
                _ if self.cursor.skip("\\") => match self.cursor.peek() {
                    Some('"' | '\\' | '$' | '`') => into.value.extend(self.cursor.take()),
                    next => {
                        if let Some(letter @ ('n' | 'r' | 't')) = next {
                            let what = format!("a `\\{letter}` in double quotes");
                            self.ambiguity(self.cursor.offset, into.key, &what);
                        }
                        into.value.push('\\');
                    }
                },
                _ => _ = dollar::expand(&mut self.cursor, self.reading, into)?,
            }
        }
    }

    fn bad_quotes(&self, at: usize, key: &str, cause: &str) -> Stop {
        let error = self.reading.error(at, format!("the value of {key} has {cause}"));
        not_shell(error.hint("fix the quotes; inside single quotes, write `'` as `'\"'\"'`"))
    }

    // The word is not quoted in the message: it may be a stray piece of a secret.
    fn stray_word(&self, at: usize, last_key: Option<&str>) -> Diagnostic {
        let follows_blank = self.reading.source.text()[..at].ends_with(is_blank);
        match last_key.filter(|_| follows_blank) {
            Some(key) => self
                .reading
                .error(at, format!("the value of {key} has a space, which ends it in a shell"))
                .hint(QUOTE_IT),
            None => self
                .reading
                .error(at, "this is not an assignment, and kubekiln runs no commands")
                .hint("write `KEY='value'`, with no space around the `=`"),
        }
    }

    fn ambiguity(&mut self, at: usize, key: &str, what: &str) {
        if !self.has_keyword {
            self.ambiguity
                .get_or_insert_with(|| super::form::ambiguity(self.reading, at, key, what));
        }
    }
}
