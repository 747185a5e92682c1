//! Compiles and evaluates the `$KEY`, `${KEY}` and `${KEY:-default}` placeholders of templates that
//! have the envsubst syntax.

use std::sync::Arc;

use super::compile::Compiler;
use super::mention::Mention;
use super::{BindingState, Scope, Site};
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::format::env::{is_key, leading_key, unquoted};
use crate::model::Input;

pub fn compile(compiler: &mut Compiler, source: &Arc<Source>, start: usize) -> Result<()> {
    let text = source.text();
    let (mut text_start, mut position) = (start, start);
    while let Some(dollar) = text[position..].find('$').map(|offset| position + offset) {
        let rest = &text[dollar + 1..];
        // `$${KEY}` is our escape for `${KEY}`. `$$(NAME)` is Kubernetes' escape, and is kept as
        // is.
        if let Some(escaped) = rest.strip_prefix('$') {
            if escaped.starts_with('{') || !leading_key(escaped).is_empty() {
                compiler.text(source, text_start..dollar, 0);
                text_start = dollar + 1;
            }
            position = dollar + 2;
            continue;
        }
        let (key, default, length) = match rest.strip_prefix('{') {
            Some(braced) => braced_placeholder(braced).ok_or_else(|| {
                Diagnostic::error("this placeholder cannot be filled without a shell")
                    .at(source.place(dollar..dollar + 2))
                    .hint("write `${KEY}` or `${KEY:-default}`, or `$${` for a literal `${`")
            })?,
            None => (leading_key(rest), None, leading_key(rest).len()),
        };
        position = dollar + 1 + length;
        if key.is_empty() {
            continue;
        }
        let (input, span) = (Input::Setting(key.into()), dollar..position);
        let guarded = default.is_some();
        let mention = Mention {
            input,
            span,
            may_be_variable: false,
            guarded,
            reveals_nothing: false,
            has_default_text: default.is_some_and(|text| !text.is_empty()),
        };
        compiler.text(source, text_start..dollar, 0);
        compiler.placeholder(source, mention);
        text_start = position;
    }
    compiler.text(source, text_start..text.len(), 0);
    Ok(())
}

/// The value of a placeholder. Returns `None` if the key has no value and there is no default.
pub fn value(site: &Site, state: &BindingState, scope: &dyn Scope) -> Option<tera::Value> {
    let placeholder = &site.source.text()[site.span.clone()];
    let default = placeholder.strip_suffix('}').and_then(|inside| inside.split_once(":-"));
    match (state, default) {
        (BindingState::Set(value), _) if default.is_none() || value.as_str() != Some("") => {
            Some(value.clone())
        }
        // Quotes around a default are removed. A shell would remove them, and so would the YAML
        // parser after a plain envsubst.
        (_, default) => {
            default.map(|(_, text)| unquoted(text).map_or_else(|| scope.literal(text), Into::into))
        }
    }
}

/// Parses the text after `${`. Returns the key, the default, and the length including both braces.
fn braced_placeholder(after_brace: &str) -> Option<(&str, Option<&str>, usize)> {
    let (inside, _) = after_brace.split_once('}')?;
    let (key, default) = inside.split_once(":-").map_or((inside, None), |(a, b)| (a, Some(b)));
    let is_simple = is_key(key) && !inside.contains(['$', '\n']);
    is_simple.then_some((key, default, inside.len() + 2))
}
