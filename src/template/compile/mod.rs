//! Turns a template into its sites, and the Tera program that chooses among them.

mod blocks;

use std::ops::Range;
use std::sync::Arc;

use super::names::{self, Mention, Token};
use super::program::Program;
use super::scan::{self, Delimited, Segment};
use super::{Partials, Shortcut, Site, SiteKind, Template, meter};
use crate::diagnostic::{Diagnostic, Diagnostics, Place, Result, Source};
use crate::yaml::{Input, Reads};
use blocks::Block;

const MAX_INCLUDES: usize = 1000;
const MAX_VARIABLES: usize = 10_000;

pub struct Compiler<'a> {
    partials: Partials<'a>,
    sites: Vec<Site>,
    program: Program,
    blocks: Vec<Block>,
    variables: Vec<Variable>,
    /// The files being included, outermost first.
    including: Vec<String>,
    includes: usize,
}

struct Variable {
    name: String,
    carries: Reads,
    reads: Reads,
    /// The number of loops around it; it ends with the innermost.
    loop_depth: usize,
}

impl<'a> Compiler<'a> {
    pub fn new(partials: Partials<'a>) -> Self {
        Self {
            partials,
            sites: Vec::new(),
            program: Program::default(),
            blocks: Vec::new(),
            variables: Vec::new(),
            including: Vec::new(),
            includes: 0,
        }
    }

    pub fn finish(self) -> Result<Template> {
        self.require_closed_blocks()?;
        Ok(Template { program: self.program, sites: self.sites })
    }

    pub fn tera(&mut self, source: &Arc<Source>, start: usize, indent: usize) -> Result<()> {
        self.including.push(source.name().to_owned());
        let segments = scan::segments(source, start)?;
        self.sites.reserve(segments.len());
        for segment in segments {
            match segment {
                Segment::Text(span) => self.text(source, span, indent),
                Segment::Hole(hole) => self.expression(source, hole)?,
                Segment::Tag(tag) => self.tag(source, &tag, indent)?,
            }
        }
        self.including.pop();
        Ok(())
    }

    pub fn text(&mut self, source: &Arc<Source>, span: Range<usize>, indent: usize) {
        if !span.is_empty() {
            let site = self.add_site(SiteKind::Text(indent), source, span, Vec::new());
            self.program.report(&[site]);
        }
    }

    pub fn hole(
        &mut self,
        source: &Arc<Source>,
        span: Range<usize>,
        mentions: Vec<Mention>,
    ) -> &mut Site {
        let site = self.add_site(SiteKind::Hole, source, span, mentions);
        self.program.report(&[site]);
        &mut self.sites[site]
    }

    fn expression(&mut self, source: &Arc<Source>, hole: Delimited) -> Result<()> {
        let (tokens, allows_shortcut) = (names::tokens(source, hole.inner), self.allows_shortcut());
        let site = self.hole(source, hole.outer, names::mentions(source, &tokens)?);
        let whole = tokens.first().zip(tokens.last()).map(|(a, b)| a.span.start..b.span.end);
        if allows_shortcut
            && matches!(&site.mentions[..], [name] if name.is_plain() && Some(name.span.clone()) == whole)
        {
            site.shortcut = Some(Shortcut::Name);
        } else {
            self.program.print(&meter::expression(source, &tokens));
        }
        Ok(())
    }

    /// In a loop, a name may be that of a variable which is set further down. Deep nesting is
    /// for Tera to refuse.
    fn allows_shortcut(&self) -> bool {
        self.blocks.len() < 16 && self.loop_depth() == 0
    }

    fn tag(&mut self, source: &Arc<Source>, tag: &Delimited, indent: usize) -> Result<()> {
        let tokens = names::tokens(source, tag.inner.clone());
        let words: Vec<_> = tokens.iter().map(|token| token.text).collect();
        let place = source.place(tag.outer.clone());
        let (declared, expression): (Vec<&str>, &[Token]) = match words[..] {
            ["include", name] if name.len() > 2 && name.starts_with(['"', '\'', '`']) => {
                return self.include(source, tag, name.trim_matches(['"', '\'', '`']), indent);
            }
            ["if" | "elif", ..] => (Vec::new(), &tokens[1..]),
            ["for", item, "in", ..] => (vec![item], &tokens[3..]),
            ["for", key, ",", value, "in", ..] => (vec![key, value], &tokens[5..]),
            ["set" | "set_global", name, "=", ..] => (vec![name], &tokens[3..]),
            ["else" | "endif" | "endfor" | "break" | "continue"] => (Vec::new(), &[]),
            _ => return Err(unsupported(place)),
        };
        if self.variables.len() + declared.len() > MAX_VARIABLES {
            return Diagnostic::error(format!(
                "the template sets more than {MAX_VARIABLES} variables"
            ))
            .at(place)
            .hint("split it")
            .into();
        }
        let mentions = names::mentions(source, expression)?;
        let site = self.add_site(SiteKind::Tag, source, tag.outer.clone(), mentions);
        let code = &meter::tag(source, &words[..words.len() - expression.len()], expression);
        match words[0] {
            "elif" | "else" | "endif" | "endfor" => self.continue_block(words[0], site, code)?,
            keyword => {
                let statements = self.program.statements();
                self.program.report(&[site]);
                self.program.tag(code);
                if keyword == "for" {
                    self.program.tag(meter::TURN);
                }
                if matches!(keyword, "if" | "for") {
                    self.open_block(keyword == "for", site, expression, statements);
                }
            }
        }
        declared.into_iter().for_each(|name| self.declare(name, site, words[0] == "set_global"));
        Ok(())
    }

    /// Pastes a partial in place, indented as the tag is.
    fn include(
        &mut self,
        source: &Arc<Source>,
        tag: &Delimited,
        name: &str,
        indent: usize,
    ) -> Result<()> {
        let place = source.place(tag.outer.clone());
        let partial = (self.partials)(name).map_err(|failure| failure.or_at(&place))?;
        self.includes += 1;
        if self.includes > MAX_INCLUDES
            || self.including.iter().any(|outer| outer == partial.name())
        {
            return Diagnostic::error(format!("including {} never ends", partial.name()))
                .at(place)
                .hint(format!(
                    "a partial may not include itself, nor a template over {MAX_INCLUDES}"
                ))
                .into();
        }
        let before = &source.text()[..tag.outer.start];
        let unindented = before.trim_end_matches(' ');
        let starts_line = unindented.is_empty() || unindented.ends_with('\n');
        let margin = if starts_line { before.len() - unindented.len() } else { 0 };
        self.tera(&partial, 0, indent + margin)
    }

    fn add_site(
        &mut self,
        kind: SiteKind,
        source: &Arc<Source>,
        span: Range<usize>,
        mut mentions: Vec<Mention>,
    ) -> usize {
        let mut carries = Reads::default();
        let mut reads = self.blocks.last().map(|block| block.reads.clone()).unwrap_or_default();
        mentions.retain(|mention| {
            let Input::Setting(name) = &mention.input else { return true };
            let mut is_input = true;
            for variable in self.variables.iter().filter(|variable| variable.name == *name) {
                carries = carries.union(&variable.carries);
                reads = reads.union(&variable.reads);
                is_input = false;
            }
            is_input
        });
        if !mentions.is_empty() {
            let named: Reads = mentions.iter().map(|mention| mention.input.clone()).collect();
            let flowing = mentions.iter().filter(|mention| !mention.presence_only);
            carries = carries.union(&match flowing.clone().count() == mentions.len() {
                true => named.clone(),
                false => flowing.map(|mention| mention.input.clone()).collect(),
            });
            reads = reads.union(&named);
        }
        self.program.start_site();
        self.sites.push(Site {
            kind,
            source: Arc::clone(source),
            span,
            carries,
            reads,
            mentions,
            conditional: !self.blocks.is_empty(),
            shortcut: None,
        });
        self.sites.len() - 1
    }

    fn declare(&mut self, name: &str, site: usize, global: bool) {
        self.variables.push(Variable {
            name: name.to_owned(),
            carries: self.sites[site].carries.clone(),
            reads: self.sites[site].reads.clone(),
            loop_depth: if global { 0 } else { self.loop_depth() },
        });
    }
}

/// Blocks that capture text would capture site numbers instead.
fn unsupported(place: Place) -> Diagnostics {
    Diagnostic::error("this tag is malformed, or not one that templates may use")
        .at(place)
        .hint("the tags are `if`, `for X in`, `set X =`, `include \"FILE\"`, `raw`, `break` and `continue`")
        .into()
}
