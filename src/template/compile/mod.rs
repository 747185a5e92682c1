//! Compiles a template into a list of sites and a Tera program that decides which of them are
//! output. `Template::compile` is the entry point.

mod blocks;
mod variables;

use std::ops::Range;
use std::sync::Arc;

use super::expression::Expression;
use super::lexer::{self, Token};
use super::mention::{self, Mention};
use super::program::TeraProgram;
use super::scan::{self, Delimited, Segment};
use super::{Partials, Shortcut, Site, SiteKind, Template, limits};
use crate::diagnostic::{Diagnostic, Diagnostics, Place, Result, Source};
use crate::model::Reads;
use blocks::Block;
use variables::{Flow, Flows, Variables};

const MAX_INCLUDES: usize = 1000;
/// The limit on compiler passes. Each pass follows a value through one more `set_global` in a loop.
const MAX_PASSES: usize = 32;

pub struct Compiler<'a> {
    partials: Partials<'a>,
    sites: Vec<Site>,
    program: TeraProgram,
    blocks: Vec<Block>,
    variables: Variables,
    /// The files being included, outermost first.
    including: Vec<Arc<Source>>,
    includes: usize,
}

/// Compiles the source that `feed` passes to the compiler. `feed` is called once per pass, and a
/// template with `set_global` in a loop needs several passes.
pub fn compile(partials: Partials, feed: impl Fn(&mut Compiler) -> Result<()>) -> Result<Template> {
    let mut across_iterations = Flows::default();
    for _ in 0..MAX_PASSES {
        let mut compiler = Compiler {
            partials,
            sites: Vec::new(),
            program: TeraProgram::default(),
            blocks: Vec::new(),
            variables: Variables::new(across_iterations),
            including: Vec::new(),
            includes: 0,
        };
        feed(&mut compiler)?;
        compiler.require_closed_blocks()?;
        if !compiler.variables.needs_another_pass() {
            return Ok(Template::new(compiler.sites, compiler.program));
        }
        across_iterations = compiler.variables.across_iterations;
    }
    Diagnostic::error(format!("a loop passes a value through more than {MAX_PASSES} variables"))
        .hint("use fewer `set_global` tags")
        .into()
}

/// The names that one expression reads, divided into inputs and template variables.
#[derive(Default)]
struct Names {
    mentions: Vec<Mention>,
    /// The inputs that reach the expression through template variables.
    of_variables: Flow,
}

impl Compiler<'_> {
    pub fn tera(&mut self, source: &Arc<Source>, start: usize, indent: usize) -> Result<()> {
        self.including.push(Arc::clone(source));
        let segments = scan::segments(source, start)?;
        self.sites.reserve(segments.len());
        self.program.reserve(segments.len());
        let mut tokens = Vec::with_capacity(16);
        for segment in segments {
            tokens.clear();
            if let Segment::Hole(code) | Segment::Tag(code) = &segment {
                tokens.extend(lexer::tokens(source, code.inner.clone()));
            }
            match segment {
                Segment::Text(span) => self.text(source, span, indent),
                Segment::Hole(hole) => self.hole(source, hole, &tokens)?,
                Segment::Tag(tag) => self.tag(source, &tag, &tokens, indent)?,
            }
        }
        self.including.pop();
        Ok(())
    }

    pub fn text(&mut self, source: &Arc<Source>, span: Range<usize>, indent: usize) {
        if !span.is_empty() {
            let site = self.add_site(SiteKind::Text(indent), source, span, Names::default());
            self.program.report(&[site]);
        }
    }

    /// Adds a hole for a `${KEY}` placeholder.
    pub fn placeholder(&mut self, source: &Arc<Source>, mention: Mention) {
        let span = mention.span.clone();
        let names = Names { mentions: vec![mention], ..Names::default() };
        let site = self.add_site(SiteKind::Hole, source, span, names);
        self.program.report(&[site]);
        self.sites[site].shortcut = Some(Shortcut::Placeholder);
    }

    fn hole(&mut self, source: &Arc<Source>, hole: Delimited, tokens: &[Token]) -> Result<()> {
        let mut expression = Expression::parse(source, &hole.outer, tokens)?;
        let names = self.names(source, tokens, &expression)?;
        let whole = tokens.first().zip(tokens.last()).map(|(a, b)| a.span.start..b.span.end);
        let is_one_input = matches!(&names.mentions[..], [only] if !only.may_be_variable && Some(&only.span) == whole.as_ref());
        let site = self.add_site(SiteKind::Hole, source, hole.outer, names);
        self.program.report(&[site]);
        if is_one_input && self.allows_shortcut() {
            self.sites[site].shortcut = Some(Shortcut::Name);
        } else {
            self.program.print(|code| expression.write_code(tokens, code));
        }
        Ok(())
    }

    /// False in deeply nested blocks, so that Tera sees the nesting and can enforce its own limit.
    fn allows_shortcut(&self) -> bool {
        self.blocks.len() < 16
    }

    fn tag(
        &mut self,
        source: &Arc<Source>,
        tag: &Delimited,
        all: &[Token],
        indent: usize,
    ) -> Result<()> {
        // The longest head, `for key, value in`, has five words.
        let words: [&str; 5] = std::array::from_fn(|at| all.get(at).map_or("", |it| it.text));
        let (declared, head): (&[&str], usize) = match words[..all.len().min(words.len())] {
            ["include", _] if let Some(name) = all[1].string() => {
                return self.include(source, tag, name, indent);
            }
            ["if" | "elif", ..] => (&[], 1),
            ["for", item, "in", ..] => (&[item], 3),
            ["for", key, ",", value, "in", ..] => (&[key, value], 5),
            ["set" | "set_global", name, "=", ..] => (&[name], 3),
            ["else" | "endif" | "endfor" | "break" | "continue"] => (&[], 1),
            _ => return Err(unsupported(source.place(tag.outer.clone()))),
        };
        let (keyword, tokens) = (words[0], &all[head..]);
        let mut expression = match matches!(keyword, "if" | "elif") || !declared.is_empty() {
            true => Expression::parse(source, &tag.outer, tokens)?,
            false => Expression::default(),
        };
        let continues_block = matches!(keyword, "elif" | "else" | "endif" | "endfor");
        if continues_block {
            self.end_branch(keyword, source.place(tag.outer.clone()))?;
        }
        let names = self.names(source, tokens, &expression)?;
        let site = self.add_site(SiteKind::Tag, source, tag.outer.clone(), names);
        let write_code = |code: &mut String| {
            limits::write_tag(code, &words[..head], |code| expression.write_code(tokens, code))
        };
        if continues_block {
            return self.continue_block(keyword, site, write_code);
        }
        let statements = self.program.statements();
        self.program.report(&[site]);
        self.program.tag(write_code);
        if keyword == "for" {
            self.program.tag(|code| code.push_str(limits::ITERATION_START));
        }
        if matches!(keyword, "if" | "for") {
            self.open_block(keyword == "for", site, (tokens, &expression), statements);
        }
        let Site { carries, reads, .. } = &self.sites[site];
        let flow = Flow { carries: carries.clone(), reads: reads.clone() };
        for name in declared {
            self.variables.assign(name, &flow, keyword == "set_global", !self.blocks.is_empty());
        }
        Ok(())
    }

    fn names(
        &self,
        source: &Arc<Source>,
        tokens: &[Token],
        expression: &Expression,
    ) -> Result<Names> {
        let mentions = Vec::with_capacity(expression.names.len());
        let mut names = Names { mentions, ..Names::default() };
        for name in expression.names.iter().filter(|name| name.text != "loop") {
            let variable = self.variables.find(name.text);
            variable.iter().for_each(|(flow, _)| names.of_variables.add(flow));
            match (variable, Mention::of(source, tokens, name)) {
                // `__tera_context` is refused even if a variable has the same name.
                (_, Err(refusal)) if name.text == "__tera_context" => return Err(refusal),
                (None, mention) => names.mentions.push(mention?),
                (Some((_, false)), Ok(mention)) => {
                    names.mentions.push(Mention { may_be_variable: true, ..mention })
                }
                (Some(_), _) => {}
            }
        }
        mention::share_guards(&mut names.mentions);
        Ok(names)
    }

    /// Compiles a partial in place of its `include` tag, at the tag's indentation.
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
            || self.including.iter().any(|outer| outer.name() == partial.name())
        {
            return Diagnostic::error(format!("including {} never ends", partial.name()))
                .at(place)
                .hint(format!(
                    "a partial may not include itself, and a template may have at most {MAX_INCLUDES} includes"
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
        Names { mentions, of_variables }: Names,
    ) -> usize {
        let Flow { mut carries, mut reads } = of_variables;
        if let Some(block) = self.blocks.last() {
            reads = reads.union(&block.reads);
        }
        if !mentions.is_empty() {
            let named: Reads = mentions.iter().map(|mention| mention.input.clone()).collect();
            let flowing = mentions.iter().filter(|mention| !mention.reveals_nothing);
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
}

/// The error for a malformed or unsupported tag. Blocks that capture text, such as `filter`, are
/// unsupported because they would capture the trace instead.
fn unsupported(place: Place) -> Diagnostics {
    Diagnostic::error("this tag is malformed, or not one that templates may use")
        .at(place)
        .hint("the tags are `if`, `for X in`, `set X =`, `include \"FILE\"`, `raw`, `break` and `continue`")
        .into()
}
