//! Records which settings and facts an expression names, and how it uses each of them. The compiler
//! stores these mentions on each site.

use std::ops::Range;
use std::sync::Arc;

use super::expression::NameUse;
use super::lexer::Token;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::model::Input;

/// One occurrence of an input's name in a template.
#[derive(Clone)]
pub struct Mention {
    pub input: Input,
    pub span: Range<usize>,
    /// True if `default` or `is defined` allows the input to be absent.
    pub guarded: bool,
    /// True if the expression only tests whether the input is defined, or takes the public ID of a
    /// bootstrap token. Neither reveals a secret.
    pub reveals_nothing: bool,
    /// True if the input's `default` is a non-empty string literal.
    pub has_default_text: bool,
    /// True if a variable of the same name shadows the input on some paths through the template.
    pub may_be_variable: bool,
}

impl Mention {
    pub fn of(source: &Arc<Source>, tokens: &[Token], name: &NameUse) -> Result<Self> {
        let rest = &tokens[name.position..];
        let next = |skipped: usize| -> [&str; 6] {
            std::array::from_fn(|index| rest.get(skipped + index).map_or("", |token| token.text))
        };
        let refuse = |message: &str, hint: &str| {
            Diagnostic::error(message).at(source.place(rest[0].span.clone())).hint(hint).into()
        };
        let field = match next(1) {
            ["." | "?.", field, ..] => Some((field, 3)),
            ["[" | "?[", _, "]", ..] => rest[2].string().map(|field| (field, 4)),
            _ => None,
        };
        let (input, length) = match (name.text, field) {
            ("distro", Some((fact, length))) => (Input::Fact(fact.into()), length),
            ("release", Some((fact, length))) => (Input::Release(fact.into()), length),
            ("distro" | "release", None) => {
                return refuse(
                    "this reads all facts at once",
                    "name a single fact, as in `distro.selinux`",
                );
            }
            ("__tera_context", _) => {
                return refuse("this would print every secret", "name the settings that you need");
            }
            (key, _) => (Input::Setting(key.into()), 1),
        };
        let after = next(length);
        let presence_only = matches!(
            after,
            ["is", "defined" | "undefined", ..] | ["is", "not", "defined" | "undefined", ..]
        );
        Ok(Self {
            input,
            span: rest[0].span.start..rest[length - 1].span.end,
            guarded: presence_only || matches!(after, ["|", "default", ..]),
            reveals_nothing: presence_only || matches!(after, ["|", "token_id", ..]),
            has_default_text: matches!(after, ["|", "default", "(", "value", "=", _])
                && rest.get(length + 5).and_then(Token::string).is_some_and(|it| !it.is_empty()),
            may_be_variable: false,
        })
    }
}

/// Marks all mentions of an input as guarded if any of them is. In `X is defined and X == 1`, the
/// guard covers both mentions.
pub fn share_guards(mentions: &mut [Mention]) {
    let guarded = mentions.iter().filter(|mention| mention.guarded);
    let guarded: Vec<_> = guarded.map(|mention| mention.input.clone()).collect();
    for mention in mentions {
        mention.guarded = guarded.contains(&mention.input);
    }
}
