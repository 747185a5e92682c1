//! Resolves the names that a Tera template reads: settings, `distro.` facts and `release.` facts.
//! The template engine calls this through the [`Scope`] trait.

use super::{Settings, known};
use crate::diagnostic::{Diagnostic, did_you_mean};
use crate::model::Input;
use crate::template::{Binding, BindingState, Scope};

impl Scope for Settings<'_> {
    fn lookup(&self, input: &Input) -> Binding {
        let of_fact = |fact: Option<&Option<tera::Value>>| match fact {
            Some(Some(value)) => BindingState::Set(value.clone()),
            Some(None) => BindingState::Unset,
            None => BindingState::Absent,
        };
        match input {
            Input::Setting(key) => self.get(key).binding,
            Input::Fact(name) => {
                let fact = self.distro.facts.get(&**name);
                let secret = fact.is_some_and(|fact| fact.secret);
                Binding { secret, ..of_fact(fact.map(|fact| &fact.value)).into() }
            }
            Input::Release(name) => {
                let version = Input::Setting(known::KUBERNETES_VERSION.into());
                let state = match (self.lookup(&version).state, self.release()) {
                    (BindingState::Absent, _) => {
                        BindingState::Invalid(self.absent(&version).into())
                    }
                    (_, Ok(release)) => of_fact(release.facts.get(&**name)),
                    (_, Err(failure)) => BindingState::Invalid(failure),
                };
                Binding { state, secret: false, via: [version].into_iter().collect() }
            }
        }
    }

    fn knows(&self, input: &Input) -> bool {
        let Input::Setting(key) = input else { return true };
        self.declarations.get(key).is_some() || self.latest([&**key]).is_some()
    }

    fn absent(&self, input: &Input) -> Diagnostic {
        let (space, name, known): (_, _, Vec<&String>) = match input {
            Input::Setting(key) => return self.absent_setting(key),
            Input::Fact(name) => ("distro", name, self.distro.facts.keys().collect()),
            Input::Release(name) => (
                "release",
                name,
                self.release().iter().flat_map(|known| known.facts.keys()).collect(),
            ),
        };
        let hint = did_you_mean(
            name,
            known.iter().map(|known| known.as_str()).filter(|known| *known != &**name),
        )
        .unwrap_or_else(|| {
            format!("give it a value in the {space}.yaml, or guard it with `default`")
        });
        Diagnostic::error(format!("`{space}.{name}` has no value")).hint(hint)
    }
}
