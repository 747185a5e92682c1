//! Tera and `${KEY}` templates, made so that a value cannot change a file's structure.
//!
//! Tera never sees a template's text. A template is cut into sites: runs of text, holes
//! (`{{ }}`) and tags. Tera runs the tags and prints only which sites it passed and what each
//! hole came to. From that [`Expansion`], YAML is parsed with a token in each hole, and the values
//! go into the parsed scalars; other formats escape them by their own rules. The same list of
//! sites gives every node its origin.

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

use std::ops::Range;
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Diagnostics, Place, Result, Source};
use crate::model::{Input, Reads};
pub use escape::{TextFormat, unit_setting, unit_word};
pub use expansion::{Expansion, text_of};
pub use snippet::{Evaluated, Snippet};
pub use tokenized::Tokenized;
pub use typing::Typing;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Syntax {
    /// Taken as it is
    Plain,
    /// `{{ KEY }}`
    Tera,
    /// `$KEY`, `${KEY}` and `${KEY:-default}`
    Envsubst,
}

/// Finds the file that an `include` names.
pub type Partials<'a> = &'a dyn Fn(&str) -> Result<Arc<Source>>;

/// What the names in a template stand for.
pub trait Scope {
    fn lookup(&self, input: &Input) -> Binding;

    /// The error for needing an input that is unset or unknown, without a place.
    fn absent(&self, input: &Input) -> Diagnostic;

    /// Whether the name is that of a declared or a given setting.
    fn knows(&self, _: &Input) -> bool {
        true
    }

    /// What the default of a `${KEY:-default}` comes to.
    fn literal(&self, text: &str) -> tera::Value {
        text.into()
    }
}

/// The scope of a literal text.
pub struct NoInputs;

impl Scope for NoInputs {
    fn lookup(&self, _: &Input) -> Binding {
        BindingState::Absent.into()
    }

    fn absent(&self, _: &Input) -> Diagnostic {
        Diagnostic::error("nothing can be read here")
    }
}

#[derive(Clone, Debug)]
pub struct Binding {
    pub state: BindingState,
    pub secret: bool,
    /// What the value was derived from.
    pub via: Reads,
}

#[derive(Clone, Debug)]
pub enum BindingState {
    Set(tera::Value),
    /// Declared and optional: a template may test it, but not print it.
    Unset,
    /// Undeclared or required: only `default` and `is defined` may touch it.
    Absent,
    Invalid(Diagnostics),
}

impl Binding {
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

/// Whether no template could tell two values apart. Unlike `==`, a loop sees the order of a map's keys.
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

pub struct Template {
    sites: Vec<Site>,
    program: program::TeraProgram,
}

/// A run of text, a hole or a tag.
struct Site {
    kind: SiteKind,
    source: Arc<Source>,
    span: Range<usize>,
    /// The inputs that it names itself.
    mentions: Vec<mention::Mention>,
    /// The inputs whose values flow into it, also through `set` and `for`.
    carries: Reads,
    /// All that it depends on, the conditions around it included.
    reads: Reads,
    conditional: bool,
    shortcut: Option<Shortcut>,
}

/// What is worked out without Tera, which would spend most of its time compiling these.
enum Shortcut {
    /// `{{ KEY }}`
    Name,
    /// `${KEY}`
    Placeholder,
    /// An `if` with nothing but text and shortcuts in it. The numbers are those of the sites
    /// after its `else` and after its `endif`.
    Branch { condition: condition::Condition, otherwise: usize, end: usize },
    /// Its `else` and its `endif`, from which it goes on at that site.
    Jump(usize),
}

#[derive(Clone, Copy, PartialEq)]
enum SiteKind {
    /// With the indentation that the includes around it add.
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
    /// Compiles a file less its header. Only comments precede that, such as a `#!` line.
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

    /// A text that is taken as it is.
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
        Self { sites: vec![site], program }
    }

    /// Every input that the template names, in any branch.
    pub fn inputs(&self) -> Reads {
        let mentions = self.sites.iter().flat_map(|site| &site.mentions);
        mentions.map(|mention| mention.input.clone()).collect()
    }

    /// The inputs whose values it may print, in any branch.
    pub fn printed_inputs(&self) -> Reads {
        let holes = self.sites.iter().filter(|site| site.kind == SiteKind::Hole);
        holes.flat_map(|hole| hole.carries.iter().cloned()).collect()
    }

    /// The inputs that fall back on a text written in the template.
    pub fn inputs_with_defaults(&self) -> Reads {
        let mentions = self
            .sites
            .iter()
            .flat_map(|site| &site.mentions)
            .filter(|mention| mention.has_default_text);
        mentions.map(|mention| mention.input.clone()).collect()
    }

    /// The text of all branches in a row. `fill` is given the inputs that flow into each hole, and
    /// whether the hole has a default text of its own.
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
