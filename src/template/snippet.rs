//! Compiles and evaluates the small templates in the catalog's YAML fields: conditions, derivations
//! and image names.

use std::sync::{Arc, OnceLock};

use super::expression::Expression;
use super::{BindingState, Scope, Syntax, Template, TextFormat, lexer};
use crate::diagnostic::{Diagnostic, Place, Result, Source};
use crate::format::yaml::Field;
use crate::model::Reads;

/// The source name of every snippet. YAML has unquoted and folded the code, so its offsets do not
/// match the file. Diagnostics with this name are therefore moved to the snippet's field.
const NAME: &str = "snippet";
const IF: &str = "{% if ";
const THEN: &str = " %}true{% endif %}";

/// A small template or condition that is written in a YAML field of the catalog.
#[derive(Clone)]
pub struct Snippet(Arc<SnippetCode>);

struct SnippetCode {
    code: String,
    place: Place,
    /// Compiled on first use, because most snippets are never used.
    template: OnceLock<Result<Box<Template>>>,
}

/// The trimmed output of a [`Snippet`], with the inputs that it read.
pub struct Evaluated {
    pub text: String,
    pub reads: Reads,
    pub secret: bool,
}

impl Snippet {
    /// Reads a field as template text, which may contain `{{ }}`.
    pub fn text(field: Field) -> Result<Self> {
        Ok(Self::new(field.text()?.to_owned(), field.place()))
    }

    /// Reads a field as a bare expression, such as would follow `if`.
    pub fn condition(field: Field) -> Result<Self> {
        Ok(Self::new([IF, field.text()?, THEN].concat(), field.place()))
    }

    fn new(code: String, place: Place) -> Self {
        Self(Arc::new(SnippetCode { code, place, template: OnceLock::new() }))
    }

    fn source(&self) -> Arc<Source> {
        Arc::new(Source::new(NAME, self.0.code.clone()))
    }

    pub fn code(&self) -> &str {
        &self.0.code
    }

    /// True if the snippet is the literal condition `false`.
    pub fn is_always_false(&self) -> bool {
        self.code().eq_ignore_ascii_case(&[IF, "false", THEN].concat())
    }

    pub fn place(&self) -> &Place {
        &self.0.place
    }

    pub fn inputs(&self) -> Result<Reads> {
        self.with_template(|template| Ok(template.inputs()))
    }

    pub fn printed_inputs(&self) -> Result<Reads> {
        self.with_template(|template| Ok(template.printed_inputs()))
    }

    /// Evaluates a condition. `A and B` is false if either side is false, even if the other side
    /// reads an invalid value. This keeps a bad setting for masters from stopping a worker.
    pub fn holds(&self, scope: &dyn Scope) -> Result<bool> {
        let holds = |snippet: &Self| Ok(!snippet.evaluate(scope)?.text.is_empty());
        holds(self).or_else(|failure| {
            let is_bad = |input| matches!(scope.lookup(input).state, BindingState::Invalid(_));
            let is_false = |part: Self| matches!(holds(&part), Ok(false));
            let is_false_anyway =
                self.inputs()?.iter().any(is_bad) && self.conjuncts().into_iter().any(is_false);
            if is_false_anyway { Ok(false) } else { Err(failure) }
        })
    }

    /// Splits `A and B` into `A` and `B`. The result is empty if the condition does not parse, or
    /// has a top-level `or` or `if`.
    fn conjuncts(&self) -> Vec<Self> {
        let whole = IF.len()..self.code().len().saturating_sub(THEN.len());
        let source = self.source();
        let tokens = Vec::from_iter(lexer::tokens(&source, whole.clone()));
        let Ok(expression) = Expression::parse(&source, &whole, &tokens) else {
            return Vec::new();
        };
        let operators = expression.outer_operators.iter().map(|position| &tokens[*position]);
        if operators.clone().any(|operator| operator.text != "and") {
            return Vec::new();
        }
        let starts = [whole.start].into_iter().chain(operators.clone().map(|it| it.span.end));
        let ends = operators.map(|operator| operator.span.start).chain([whole.end]);
        let part = |(start, end)| [IF, &self.code()[start..end], THEN].concat();
        starts.zip(ends).map(|span| Self::new(part(span), self.place().clone())).collect()
    }

    pub fn evaluate(&self, scope: &dyn Scope) -> Result<Evaluated> {
        self.with_template(|template| {
            let expansion = template.expand(scope)?;
            Ok(Evaluated {
                text: expansion.text(TextFormat::Plain)?.trim().to_owned(),
                reads: expansion.reads(),
                secret: !expansion.secrets.is_empty(),
            })
        })
    }

    fn with_template<T>(&self, work: impl FnOnce(&Template) -> Result<T>) -> Result<T> {
        let no_partials = |_: &str| {
            Diagnostic::error("`include` works only in templates").hint("remove it").into()
        };
        let compile =
            || Template::compile(&self.source(), 0..0, Syntax::Tera, &no_partials).map(Box::new);
        self.0
            .template
            .get_or_init(compile)
            .as_deref()
            .map_err(Clone::clone)
            .and_then(work)
            .map_err(|failure| failure.moved(NAME, self.place()))
    }
}
