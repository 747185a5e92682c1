//! Compiles and runs Tera and `${KEY}` templates, in such a way that a value cannot change a file's
//! structure. `render` uses this module for catalog files, and the catalog uses it for conditions
//! and derivations.
//!
//! Tera never sees a template's text. The template is split into *sites*: runs of literal text,
//! holes (`{{ }}`) and tags (`{% %}`). Tera runs only the tags and expressions. It prints a *trace*
//! of the sites that it reached and the value of each hole, which becomes an [`Expansion`].
//!
//! YAML is then parsed with a marker token in each hole, and the values are inserted into the
//! parsed scalars. Other formats escape the values by their own rules. The list of sites also gives
//! every YAML node its origin.

mod compile;
mod condition;
mod dollars;
mod entries;
mod envsubst;
mod errors;
mod escape;
mod expansion;
mod expression;
mod filters;
mod lexer;
mod limits;
mod mention;
mod program;
mod run;
mod scan;
mod shell;
mod snippet;
#[cfg(test)]
mod tests;
mod tokenized;
mod typing;
mod with_value;

use std::ops::Range;
use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use crate::diagnostic::{Diagnostic, Diagnostics, Place, Result, Source};
use crate::model::{Input, Reads};
pub use escape::{TextFormat, unit_setting, unit_word};
pub use expansion::{Expansion, text_of};
pub use snippet::{Evaluated, Snippet};
pub use tokenized::Tokenized;
pub use typing::Typing;
pub use with_value::WithValue;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Syntax {
    /// No substitution
    Plain,
    /// `{{ KEY }}`
    Tera,
    /// `$KEY`, `${KEY}` and `${KEY:-default}`
    Envsubst,
}

/// Looks up the partial that an `include` tag names.
pub type Partials<'a> = &'a dyn Fn(&str) -> Result<Arc<Source>>;

/// Supplies the values of the settings and facts that a template reads.
pub trait Scope {
    fn lookup(&self, input: &Input) -> Binding;

    /// The error to report when a template needs an input that is unset or unknown. The caller adds
    /// the place.
    fn absent(&self, input: &Input) -> Diagnostic;

    /// True if the input is a setting that the catalog declares or the user has given.
    fn knows(&self, _: &Input) -> bool {
        true
    }

    /// Converts the default text of a `${KEY:-default}` placeholder to a value.
    fn literal(&self, text: &str) -> tera::Value {
        text.into()
    }
}

/// An empty scope, for expanding a [`Template::literal`].
pub struct NoInputs;

impl Scope for NoInputs {
    fn lookup(&self, _: &Input) -> Binding {
        BindingState::Absent.into()
    }

    fn absent(&self, _: &Input) -> Diagnostic {
        Diagnostic::error("settings and facts are not available here")
    }
}

/// The value of a template's input, with whether it is secret and what it was derived from.
#[derive(Clone, Debug)]
pub struct Binding {
    pub state: BindingState,
    pub secret: bool,
    /// The inputs that the value was derived from.
    pub via: Reads,
}

/// The binding of each of a template's inputs, sorted by input.
type Bindings = IndexMap<Input, Binding, RandomState>;

#[derive(Clone, Debug)]
pub enum BindingState {
    Set(tera::Value),
    /// Declared and optional: a template may test it, but not print it.
    Unset,
    /// Undeclared, or required but not given. A template may use it only with `default` or
    /// `is defined`.
    Absent,
    /// The value is bad or could not be derived, for the given reasons.
    Invalid(Diagnostics),
}

impl Binding {
    /// True if the two bindings give the same render result. An invalid binding never matches.
    pub fn is_same(&self, other: &Self) -> bool {
        let same_state = match (&self.state, &other.state) {
            (BindingState::Set(own), BindingState::Set(other)) => renders_alike(own, other),
            (BindingState::Unset, BindingState::Unset)
            | (BindingState::Absent, BindingState::Absent) => true,
            _ => false,
        };
        same_state && self.secret == other.secret && self.via == other.via
    }
}

/// True if every template renders the two values identically. This is stricter than `==`: the order
/// of a map's keys matters too, because a loop can observe it.
pub fn renders_alike(left: &tera::Value, right: &tera::Value) -> bool {
    let keeps_order =
        || match (left.as_map().zip(right.as_map()), left.as_array().zip(right.as_array())) {
            (Some((left, right)), _) => {
                left.iter().zip(right).all(|(a, b)| a.0 == b.0 && renders_alike(a.1, b.1))
            }
            (_, Some((left, right))) => left.iter().zip(right).all(|(a, b)| renders_alike(a, b)),
            _ => true,
        };
    left == right && keeps_order()
}

impl From<BindingState> for Binding {
    fn from(state: BindingState) -> Self {
        Self { state, secret: false, via: Reads::default() }
    }
}

/// A compiled template, which can be expanded against any [`Scope`].
pub struct Template {
    sites: Vec<Site>,
    program: program::TeraProgram,
    inputs: Reads,
}

/// One part of a template: a run of literal text, a hole or a tag.
struct Site {
    kind: SiteKind,
    source: Arc<Source>,
    span: Range<usize>,
    /// The inputs that the site names directly.
    mentions: Vec<mention::Mention>,
    /// The inputs whose values flow into the site, directly or through `set` and `for` variables.
    carries: Reads,
    /// Every input that the site depends on, including the inputs of enclosing conditions.
    reads: Reads,
    /// True if the site is inside an `if` or a `for`.
    conditional: bool,
    shortcut: Option<Shortcut>,
}

/// A site that is simple enough to evaluate without Tera. Tera would otherwise spend most of its
/// time compiling such sites.
enum Shortcut {
    /// `{{ KEY }}`
    Name,
    /// `${KEY}`
    Placeholder,
    /// An `if` that contains only text and other shortcuts. `otherwise` is the index of the site to
    /// go to when the condition is false. `end` is the index of the site after the `endif`.
    Branch { condition: condition::Condition, otherwise: usize, end: usize },
    /// The `else` or `endif` of a `Branch`. Evaluation continues at the site with this index.
    Jump(usize),
}

#[derive(Clone, Copy, PartialEq)]
enum SiteKind {
    /// Literal text. The number is the indentation that the enclosing includes add to each line.
    Text(usize),
    Hole,
    Tag,
}

impl Site {
    fn place(&self) -> Place {
        self.source.place(self.span.clone())
    }
}

impl Template {
    /// Compiles a file, skipping the byte range of its header. Only comments, such as a `#!` line,
    /// can precede the header, and they are kept as literal text.
    pub fn compile(
        source: &Arc<Source>,
        header: Range<usize>,
        syntax: Syntax,
        partials: Partials,
    ) -> Result<Self> {
        let start = header.end;
        let compiled = compile::compile(partials, |compiler| {
            compiler.text(source, 0..header.start, 0);
            match syntax {
                Syntax::Plain => compiler.text(source, start..source.text().len(), 0),
                Syntax::Tera => compiler.tera(source, start, 0)?,
                Syntax::Envsubst => envsubst::compile(compiler, source, start)?,
            }
            Ok(())
        });
        compiled.map_err(|failure| failure.or_at(&source.start()))
    }

    /// A template that outputs `source` unchanged.
    pub fn literal(source: Arc<Source>) -> Self {
        let site = Site {
            kind: SiteKind::Text(0),
            span: 0..source.text().len(),
            source,
            mentions: Vec::new(),
            carries: Reads::default(),
            reads: Reads::default(),
            conditional: false,
            shortcut: None,
        };
        let mut program = program::TeraProgram::default();
        program.report(&[0]);
        Self::new(vec![site], program)
    }

    fn new(sites: Vec<Site>, program: program::TeraProgram) -> Self {
        let mentions = sites.iter().flat_map(|site| &site.mentions);
        let inputs = mentions.map(|mention| mention.input.clone()).collect();
        Self { sites, program, inputs }
    }

    /// Every input that the template names, in any branch.
    pub fn inputs(&self) -> Reads {
        self.inputs.clone()
    }

    /// The inputs whose values the template may print, in any branch.
    pub fn printed_inputs(&self) -> Reads {
        let holes = self.sites.iter().filter(|site| site.kind == SiteKind::Hole);
        holes.flat_map(|hole| hole.carries.iter().cloned()).collect()
    }

    /// The inputs for which the template supplies a non-empty default text.
    pub fn inputs_with_defaults(&self) -> Reads {
        let mentions = self
            .sites
            .iter()
            .flat_map(|site| &site.mentions)
            .filter(|mention| mention.has_default_text);
        mentions.map(|mention| mention.input.clone()).collect()
    }

    /// Concatenates the text of all branches, without evaluating any tag. `fill` supplies the text
    /// for each hole. It receives the inputs that flow into the hole, and whether the hole has a
    /// default text.
    pub fn outline(&self, mut fill: impl FnMut(&Reads, bool) -> String) -> String {
        let mut outline = String::new();
        for site in &self.sites {
            let has_default = site.mentions.iter().any(|mention| mention.has_default_text);
            match site.kind {
                SiteKind::Text(_) => site.write_text(&mut outline, |_, _| {}),
                SiteKind::Hole => outline += &fill(&site.carries, has_default),
                SiteKind::Tag => {}
            }
        }
        outline
    }
}
