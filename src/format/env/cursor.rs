//! The cursor with which the shell, systemd and dotenv parsers step through a `KEY=value` file.

use super::leading_key;

#[derive(Clone, Copy)]
pub struct Cursor<'t> {
    text: &'t str,
    pub offset: usize,
}

impl<'t> Cursor<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, offset: 0 }
    }

    pub fn rest(&self) -> &'t str {
        &self.text[self.offset..]
    }

    pub fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    pub fn take(&mut self) -> Option<char> {
        self.peek().inspect(|character| self.offset += character.len_utf8())
    }

    pub fn take_while(&mut self, predicate: impl Fn(char) -> bool) -> &'t str {
        let rest = self.rest();
        let length = rest.find(|character| !predicate(character)).unwrap_or(rest.len());
        self.offset += length;
        &rest[..length]
    }

    pub fn take_key(&mut self) -> &'t str {
        let key = leading_key(self.rest());
        self.offset += key.len();
        key
    }

    /// Returns the text before the next `end`, and moves past `end`. Returns `None` if there is no
    /// `end`.
    pub fn take_through(&mut self, end: char) -> Option<&'t str> {
        let taken = self.take_while(|character| character != end);
        self.take().map(|_| taken)
    }

    /// Moves past `text` if it comes next, and returns whether it did.
    pub fn skip(&mut self, text: &str) -> bool {
        let is_next = self.rest().starts_with(text);
        self.offset += if is_next { text.len() } else { 0 };
        is_next
    }

    pub fn skip_blanks(&mut self) -> bool {
        !self.take_while(is_blank).is_empty()
    }

    pub fn skip_line(&mut self) {
        self.take_through('\n');
    }

    /// Moves past a line continuation, which is a backslash followed by a line break.
    pub fn skip_continuation(&mut self) -> bool {
        self.skip("\\\n") || self.skip("\\\r\n")
    }

    pub fn is_at_line_end(&self) -> bool {
        let rest = self.rest();
        rest.is_empty() || rest.starts_with('\n') || rest.starts_with("\r\n")
    }
}

pub fn is_blank(character: char) -> bool {
    matches!(character, ' ' | '\t')
}
