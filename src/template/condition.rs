//! Parses and evaluates the `if` conditions that are simple enough to decide without Tera. The
//! compiler turns such an `if` into a `Shortcut::Branch`.

use super::BindingState;
use super::expression::Expression;
use super::lexer::Token;
use super::mention::Mention;
use crate::model::Input;

const MAX_TOKENS: usize = 64;

/// Alternatives joined by `or`, each of which is a list of terms joined by `and`.
pub struct Condition(Vec<Vec<Term>>);

struct Term {
    input: Input,
    test: Test,
    is_negated: bool,
}

enum Test {
    Truthy,
    Defined,
    Equals(String),
}

impl Condition {
    /// Parses terms such as `X`, `not X`, `X is defined` and `X == "text"`, joined by `and` and
    /// `or`. Each X must be one of the `inputs` and not a template variable. Returns `None` for any
    /// other condition.
    pub fn parse(tokens: &[Token], expression: &Expression, inputs: &[Mention]) -> Option<Self> {
        if tokens.len() > MAX_TOKENS {
            return None;
        }
        let (mut alternatives, mut terms, mut start) = (Vec::new(), Vec::new(), 0);
        for end in expression.outer_operators.iter().copied().chain([tokens.len()]) {
            terms.push(Term::parse(&tokens[start..end], inputs)?);
            match tokens.get(end).map(|operator| operator.text) {
                Some("and") => {}
                Some("or") | None => alternatives.push(std::mem::take(&mut terms)),
                Some(_) => return None,
            }
            start = end + 1;
        }
        Some(Self(alternatives))
    }

    pub fn holds<'a>(&self, state_of: impl Fn(&Input) -> &'a BindingState) -> bool {
        let holds = |Term { input, test, is_negated }: &Term| {
            let passes = match (state_of(input), test) {
                (BindingState::Set(value), Test::Truthy) => value.is_truthy(),
                (BindingState::Set(value), Test::Equals(text)) => value.as_str() == Some(text),
                (BindingState::Set(_), Test::Defined) => true,
                _ => false,
            };
            passes != *is_negated
        };
        self.0.iter().any(|terms| terms.iter().all(holds))
    }
}

impl Term {
    fn parse(tokens: &[Token], inputs: &[Mention]) -> Option<Self> {
        let has_not = tokens.first()?.text == "not";
        let start = tokens.get(usize::from(has_not))?.span.start;
        let mention = inputs
            .iter()
            .find(|mention| mention.span.start == start && !mention.may_be_variable)?;
        let rest = &tokens[tokens.partition_point(|token| token.span.start < mention.span.end)..];
        let (test, is_negated) = match Vec::from_iter(rest.iter().map(|token| token.text))[..] {
            [] => (Test::Truthy, has_not),
            _ if has_not => return None,
            ["is", "defined"] => (Test::Defined, false),
            ["is", "not", "defined"] => (Test::Defined, true),
            [operator @ ("==" | "!="), literal] if !literal.contains('\\') => {
                let text = literal.strip_prefix('"')?.strip_suffix('"')?;
                (Test::Equals(text.to_owned()), operator == "!=")
            }
            _ => return None,
        };
        Some(Self { input: mention.input.clone(), test, is_negated })
    }
}
