//! Resolves the `${KEY}` placeholders of envsubst templates. `scope` does the same for the names in
//! Tera templates.

use super::NodeContext;
use crate::diagnostic::Diagnostic;
use crate::format::env::Entry;
use crate::model::{Input, Reads};
use crate::template::{Binding, BindingState, Scope};

/// The scope for `${KEY}` placeholders.
///
/// In a catalog, a placeholder is the resolved setting. In loose files, it is the kube-env's raw
/// text, as in a shell: defaults and value rules do not apply, so values from old kube-envs are
/// accepted. In both cases, a key that is set to the empty string expands to the empty string.
pub struct Placeholders<'a>(pub &'a NodeContext<'a>);

impl Placeholders<'_> {
    fn entry(&self, key: &str) -> Option<&Entry> {
        let aliases =
            self.0.settings.declarations.get(key).into_iter().flat_map(|known| known.keys());
        self.0.settings.latest(std::iter::once(key).chain(aliases)).map(|(_, entry)| entry)
    }
}

impl Scope for Placeholders<'_> {
    fn lookup(&self, input: &Input) -> Binding {
        let Input::Setting(key) = input else { return BindingState::Absent.into() };
        let entry = self.entry(key);
        if self.0.settings.loose {
            let state = entry.map_or(BindingState::Absent, |entry| {
                BindingState::Set(self.literal(&entry.value))
            });
            let secret = self.0.settings.is_secret(key, entry);
            return Binding { state, secret, via: Reads::default() };
        }
        let binding = self.0.lookup(input);
        match (&binding.state, entry) {
            (BindingState::Unset, Some(_)) => {
                Binding { state: BindingState::Set("".into()), ..binding }
            }
            _ => binding,
        }
    }

    fn absent(&self, input: &Input) -> Diagnostic {
        let Input::Setting(key) = input else { return self.0.absent(input) };
        if !self.0.settings.loose && self.0.settings.declarations.get(key).is_some() {
            return self.0.absent(input);
        }
        let question = self.0.settings.did_you_mean(key);
        let ways = format!(
            "set it, write `${{{key}:-default}}`, or write `$${{{key}}}` to leave it to the container"
        );
        let hint = question.map_or(ways.clone(), |question| format!("{question} Otherwise {ways}"));
        let missing_setting =
            (!self.0.settings.loose).then(|| self.0.absent(input).missing_setting).flatten();
        Diagnostic { missing_setting, ..Diagnostic::error(format!("{key} is not set")).hint(hint) }
    }

    /// Loose files have no declared types, so integers and booleans are inferred from the text. The
    /// schema still takes precedence where it knows the field's type.
    fn literal(&self, text: &str) -> tera::Value {
        match (text.parse::<i64>(), text.parse::<bool>()) {
            _ if !self.0.settings.loose => text.into(),
            (Ok(integer), _) if integer.to_string() == text => integer.into(),
            (_, Ok(boolean)) => boolean.into(),
            _ => text.into(),
        }
    }
}
