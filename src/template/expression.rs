//! Parses a Tera expression for the compiler, to find the names that it reads and the places where
//! counting filters must go. Tera's own syntax tree is private. This parser follows the same
//! grammar but builds no tree, because operator precedence affects neither result.

use std::ops::Range;
use std::sync::Arc;

use super::lexer::Token;
use super::limits;
use crate::diagnostic::{Diagnostic, Result, Source};

/// The nesting limit, which is higher than Tera's own.
const MAX_DEPTH: usize = 64;
const CONSTANTS: [&str; 7] = ["true", "True", "false", "False", "none", "None", "null"];
const BINARY_OPERATORS: [&str; 17] =
    ["+", "-", "*", "/", "//", "%", "**", "~", "<", "<=", ">", ">=", "==", "!=", "in", "and", "or"];

#[derive(Default)]
pub struct Expression<'a> {
    /// The names that the expression reads, except the variables of its own list comprehensions.
    pub names: Vec<NameUse<'a>>,
    /// The positions of the `and`, `or` and `if` tokens that are outside all brackets.
    pub outer_operators: Vec<usize>,
    /// The counting code to insert, each with the position of the token that it precedes.
    counters: Vec<(usize, &'static str)>,
}

/// A name that an expression reads. It may be an input or a template variable.
pub struct NameUse<'a> {
    pub text: &'a str,
    /// The index of the name's token.
    pub position: usize,
}

impl<'a> Expression<'a> {
    /// Parses `tokens`. `outer` is the span of the enclosing tag or hole, for error messages.
    pub fn parse(source: &Arc<Source>, outer: &Range<usize>, tokens: &[Token<'a>]) -> Result<Self> {
        let found = Self { names: Vec::with_capacity(4), ..Self::default() };
        let mut parser = Parser { tokens, position: 0, depth: 0, found };
        let cause = match (parser.expression(true), tokens.get(parser.position)) {
            (Some(()), None) => return Ok(parser.found),
            _ if parser.depth > MAX_DEPTH => "it nests too deeply",
            (_, None) => "it ends too early",
            (_, Some(token)) if token.text == ")" => "this `)` closes nothing",
            (_, Some(_)) => "this does not belong here",
        };
        let span = tokens.get(parser.position).map_or(outer, |token| &token.span);
        Diagnostic::error(format!("this expression is not valid Tera: {cause}"))
            .at(source.place(span.clone()))
            .hint("check its brackets, quotes and operators against docs/templates.md")
            .into()
    }

    /// Appends the code for Tera to run: the original tokens, with the counting code inserted.
    pub fn write_code(&mut self, tokens: &[Token], code: &mut String) {
        self.counters.sort_by_key(|(position, _)| *position);
        let mut counters = self.counters.iter().peekable();
        for (position, token) in tokens.iter().enumerate() {
            while let Some((_, counter)) = counters.next_if(|(before, _)| *before == position) {
                code.push_str(counter);
            }
            code.push_str(token.text);
            code.push(' ');
        }
    }
}

/// A recursive-descent parser. On a syntax error, a method returns `None` and leaves `position` at
/// the offending token.
struct Parser<'t, 'a> {
    tokens: &'t [Token<'a>],
    position: usize,
    depth: usize,
    found: Expression<'a>,
}

impl<'a> Parser<'_, 'a> {
    fn expression(&mut self, allows_ternary: bool) -> Option<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return None;
        }
        self.operand()?;
        loop {
            let start = self.position;
            if self.depth == 1 && matches!(self.peek(), "and" | "or" | "if") {
                self.found.outer_operators.push(start);
            }
            if self.skip("|") {
                // Do not put a counter before `default`, which must receive undefined values.
                if self.call()? != "default" {
                    self.found.counters.push((start, limits::MEASURE_INPUT));
                }
            } else if self.skip("is") {
                self.skip("not");
                self.call()?;
            } else if self.skip("[") {
                self.subscript()?;
            } else if allows_ternary && self.skip("if") {
                self.expression(true)?;
                self.expect("else")?;
                self.operand()?;
            } else if self.skip("not") {
                self.expect("in")?;
                self.operand()?;
            } else if BINARY_OPERATORS.contains(&self.peek()) {
                self.position += 1;
                self.operand()?;
            } else {
                self.depth -= 1;
                return Some(());
            }
        }
    }

    fn operand(&mut self) -> Option<()> {
        _ = self.skip("-") || self.skip("not");
        let token = self.tokens.get(self.position)?;
        let is_number = token.text.starts_with(|first: char| first.is_ascii_digit());
        if is_number || token.string().is_some() || CONSTANTS.contains(&token.text) {
            self.position += 1;
            Some(())
        } else if self.skip("(") {
            self.expression(true)?;
            self.expect(")")
        } else if self.skip("[") {
            self.list()
        } else if self.skip("{") {
            self.items("}", Self::map_entry)
        } else if self.tokens.get(self.position + 1).is_some_and(|next| next.text == "(") {
            self.call().map(drop)
        } else {
            self.name_with_fields()
        }
    }

    fn name_with_fields(&mut self) -> Option<()> {
        let (position, text) = (self.position, self.identifier()?);
        self.found.names.push(NameUse { text, position });
        loop {
            if self.skip(".") || self.skip("?.") {
                self.identifier()?;
            } else if self.skip("[") || self.skip("?[") {
                self.subscript()?;
            } else {
                return Some(());
            }
        }
    }

    /// Parses a function, a filter or a test, with any arguments. Returns its name.
    fn call(&mut self) -> Option<&'a str> {
        let name = self.identifier()?;
        if self.skip("(") {
            self.items(")", |parser| {
                parser.identifier()?;
                parser.expect("=")?;
                parser.expression(true)
            })?;
        }
        Some(name)
    }

    /// Parses an index or a slice, starting after the `[`.
    fn subscript(&mut self) -> Option<()> {
        loop {
            if !matches!(self.peek(), ":" | "]") {
                self.expression(true)?;
            }
            if !self.skip(":") {
                return self.expect("]");
            }
        }
    }

    fn map_entry(&mut self) -> Option<()> {
        if !self.skip("...") {
            self.operand()?;
            self.expect(":")?;
        }
        self.expression(true)
    }

    /// Parses a list or a list comprehension, starting after the `[`.
    fn list(&mut self) -> Option<()> {
        let item = |parser: &mut Self| {
            parser.skip("...");
            parser.expression(true)
        };
        let (start, first_name) = (self.position, self.found.names.len());
        if self.skip("]") {
            return Some(());
        }
        item(self)?;
        match self.peek() {
            "for" => self.comprehension(start, first_name),
            _ if self.skip(",") => self.items("]", item),
            _ => self.expect("]"),
        }
    }

    /// Parses the rest of `[ITEM for x in LIST if CONDITION]`, starting at `for`. `x` is in scope
    /// only in ITEM and CONDITION.
    fn comprehension(&mut self, item_start: usize, first_name: usize) -> Option<()> {
        let mut inside = self.found.names.split_off(first_name);
        self.count(item_start, limits::MEASURE_ITEM);
        self.expect("for")?;
        let variables = [self.identifier(), self.skip(",").then(|| self.identifier()).flatten()];
        self.expect("in")?;
        let list_start = self.position;
        self.expression(false)?;
        self.count(list_start, limits::COUNT_ITERATIONS);
        if self.skip("if") {
            let (condition_start, first_name) = (self.position, self.found.names.len());
            self.expression(false)?;
            self.count(condition_start, limits::CHECK_TIME);
            inside.extend(self.found.names.split_off(first_name));
        }
        inside.retain(|name| !variables.contains(&Some(name.text)));
        self.found.names.extend(inside);
        self.expect("]")
    }

    /// Parses comma-separated items, up to and including `end`.
    fn items(&mut self, end: &str, item: impl Fn(&mut Self) -> Option<()>) -> Option<()> {
        while !self.skip(end) {
            item(self)?;
            if !self.skip(",") {
                return self.expect(end);
            }
        }
        Some(())
    }

    /// Wraps the tokens from `start` to the current position in counting code.
    fn count(&mut self, start: usize, [before, after]: [&'static str; 2]) {
        self.found.counters.extend([(start, before), (self.position, after)]);
    }

    fn identifier(&mut self) -> Option<&'a str> {
        let token = self.tokens.get(self.position).filter(|token| token.is_identifier())?;
        self.position += 1;
        Some(token.text)
    }

    fn peek(&self) -> &'a str {
        self.tokens.get(self.position).map_or("", |token| token.text)
    }

    fn skip(&mut self, text: &str) -> bool {
        let is_next = self.peek() == text;
        self.position += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, text: &str) -> Option<()> {
        self.skip(text).then_some(())
    }
}
