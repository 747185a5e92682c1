//! Decides which addons are on, from the command line, `ADDONS`, bundles and each addon's `when`.
//! It adds required addons and rejects addons that exclude each other. `render` renders the result.

use std::collections::BTreeMap;
use std::fmt;

use super::{Settings, known};
use crate::catalog::Addon;
use crate::diagnostic::{Diagnostic, Diagnostics, Place, Result, one_of, quoted};
use crate::model::Reads;

/// The reason that an addon is on.
#[derive(Clone, Debug)]
pub enum Why {
    Named,
    Listed,
    Bundled,
    Condition,
    RequiredBy(String),
}

impl fmt::Display for Why {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named => formatter.write_str("named in the command"),
            Self::Listed => write!(formatter, "listed in {}", known::ADDONS),
            Self::Bundled => formatter.write_str("turned on by a bundle"),
            Self::Condition => formatter.write_str("its condition holds"),
            Self::RequiredBy(addon) => write!(formatter, "required by {addon}"),
        }
    }
}

/// Returns the `named` addons and the addons that they require.
pub fn named_addons<'a>(settings: &Settings<'a>, named: &[&str]) -> Result<Vec<(&'a Addon, Why)>> {
    Choice::new(settings, named)?.finish()
}

/// Returns the `named` addons, those that the settings or a bundle turn on, and the addons that
/// they require.
pub fn enabled_addons<'a>(
    settings: &Settings<'a>,
    named: &[&str],
) -> Result<Vec<(&'a Addon, Why)>> {
    let mut choice = Choice::new(settings, named)?;
    choice.turn_on_from_settings(settings).checked()?;
    choice.finish()
}

/// Returns the names of the enabled addons, separated by commas. Errors in choosing them are
/// ignored, because a worker need not have the masters' addons, or valid settings for them.
pub(super) fn names_of_enabled(settings: &Settings) -> Result<String> {
    let mut choice = Choice::new(settings, &[])?;
    choice.turn_on_from_settings(settings);
    Ok(Vec::from_iter(choice.on.into_keys()).join(","))
}

/// Returns the inputs that can turn an addon on.
pub(super) fn deciding_inputs(settings: &Settings) -> Result<Reads> {
    let conditions = settings.catalog.addons()?.iter().filter_map(|addon| addon.when.as_ref());
    // A condition that does not compile is reported when its addon is chosen.
    let inputs = conditions.filter_map(|when| when.inputs().ok());
    Ok(inputs.fold(Reads::of_settings([known::ADDONS]), |all, own| all.union(&own)))
}

/// The set of enabled addons, while it is being built.
struct Choice<'a> {
    all: BTreeMap<&'a str, &'a Addon>,
    on: BTreeMap<&'a str, Why>,
    left_out: &'a [String],
}

impl<'a> Choice<'a> {
    fn new(settings: &Settings<'a>, named: &[&str]) -> Result<Self> {
        let all = settings.catalog.addons()?.iter().map(|addon| (addon.name.as_str(), addon));
        let mut choice =
            Self { all: all.collect(), on: BTreeMap::new(), left_out: &settings.catalog.left_out };
        named.iter().try_for_each(|name| choice.turn_on(name, Why::Named, None, &[]))?;
        Ok(choice)
    }

    /// Turns on the addons from `ADDONS`, from bundles and from `when` conditions. If two addons
    /// exclude each other, one that was asked for or is required wins over one that is on only
    /// through its `when`.
    fn turn_on_from_settings(&mut self, settings: &Settings) -> Diagnostics {
        let mut found = Diagnostics::default();
        let listed = settings.get(known::ADDONS);
        let place = listed.provenance.place();
        for name in found.keep(listed.text()).flatten().iter().flat_map(|names| names.split(',')) {
            if listed.binding.secret && !self.all.contains_key(name) {
                let secret =
                    format!("{} holds a secret value that is not an addon's name", known::ADDONS);
                let hint = "`kubekiln list addons` shows the available addons";
                found.push(Diagnostic::error(secret).at(place.cloned()).hint(hint));
            } else {
                found.keep(self.turn_on(name, Why::Listed, place, &[]));
            }
        }
        for name in &settings.catalog.turned_on {
            found.keep(self.turn_on(name, Why::Bundled, None, &[]));
        }
        let mut addons: Vec<_> = self.all.values().copied().collect();
        addons.sort_by_key(|addon| addon.requires.is_empty());
        for addon in addons {
            let is_excluded =
                self.conflicts_with(addon).any(|(_, why)| !matches!(why, Why::Condition));
            let when = addon.when.as_ref().filter(|_| !is_excluded);
            if when.and_then(|when| found.keep(when.holds(settings))) == Some(true) {
                found.keep(self.turn_on(&addon.name, Why::Condition, None, &[]));
            }
        }
        found
    }

    fn turn_on(
        &mut self,
        name: &str,
        why: Why,
        place: Option<&Place>,
        dependents: &[&str],
    ) -> Result<()> {
        let chain = [dependents, &[name]].concat();
        if dependents.contains(&name) {
            return Diagnostic::error(format!(
                "addons require each other: {}",
                chain.join(" needs ")
            ))
            .at(place.cloned())
            .hint("remove one of these requirements")
            .into();
        }
        if self.left_out.iter().any(|left_out| left_out == name) {
            return Diagnostic::error(format!("the addon {name} is on ({why}), but its bundle lacks it"))
                .at(place.cloned())
                .hint("it was left out because it was off and held a secret; rebuild the bundle with it on, or supply it in an addon bundle")
                .into();
        }
        let Some(addon) = self.all.get(name).copied() else {
            return Diagnostic::error(format!("unknown addon {}", quoted(name)))
                .at(place.cloned())
                .hint(one_of(name, self.all.keys().copied()))
                .into();
        };
        if !self.on.contains_key(name) {
            for (required, place) in &addon.requires {
                self.turn_on(required, Why::RequiredBy(name.to_owned()), Some(place), &chain)?;
            }
            self.on.insert(&addon.name, why);
        }
        Ok(())
    }

    /// Returns the enabled addons that cannot run together with `addon`.
    fn conflicts_with(&self, addon: &Addon) -> impl Iterator<Item = (&&'a str, &Why)> {
        self.on.iter().filter(|(name, _)| addon.is_exclusive_with(self.all[*name]))
    }

    fn finish(self) -> Result<Vec<(&'a Addon, Why)>> {
        for (name, why) in &self.on {
            if let Some((other, other_why)) = self.conflicts_with(self.all[name]).next() {
                let both = format!("{name} ({why}) and {other} ({other_why})");
                let conflict = Diagnostic::error(format!("the addons {both} exclude each other"));
                return conflict.hint("turn one of them off").into();
            }
        }
        Ok(self.on.into_iter().map(|(name, why)| (self.all[name], why)).collect())
    }
}
