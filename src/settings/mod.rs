//! Turns a kube-env into typed settings, using the catalog's declarations. `render` and `check`
//! read the settings through a [`NodeContext`].
//!
//! Each setting is resolved on first use, so a bad value fails only the things that depend on it.

mod addons;
mod allowed;
mod context;
mod declaration;
mod kind;
pub mod known;
mod placeholders;
mod release;
mod render_target;
mod resolve;
mod review;
mod scope;
mod secret_flow;
mod threads;

use std::cell::{OnceCell, RefCell};

use foldhash::HashMap;

use crate::catalog::{Catalog, Distro, Release};
use crate::diagnostic::{Diagnostics, Place, Result};
use crate::format::env::{Env, KeySecrecy};
use crate::template::{Binding, BindingState};
pub use addons::{enabled_addons, named_addons};
use allowed::AllowedRules;
pub use context::NodeContext;
#[cfg(test)]
pub use declaration::DECLARATION_FIELDS;
pub use declaration::{Declaration, Declarations, Fallback};
pub use kind::{KINDS, Plurality, decode_base64};
pub use placeholders::Placeholders;
pub use render_target::RenderTarget;
pub use threads::map_on_threads;

/// Resolves the settings of one node, and caches them.
pub struct Settings<'a> {
    /// Needed because a derived setting may read the release's data, as well as the distro's facts.
    catalog: &'a Catalog,
    distro: &'a Distro,
    pub declarations: &'a Declarations,
    env: &'a Env,
    /// Whether required settings that are missing take their example values.
    example_values: bool,
    /// Whether the settings are for loose files, which may target any Kubernetes release.
    loose: bool,
    /// The value rules that are not applied.
    skipped_rules: AllowedRules,
    resolved: RefCell<HashMap<String, Setting>>,
    /// The settings whose derivation is in progress, outermost first. Used to detect cycles.
    deriving: RefCell<Vec<String>>,
    release: OnceCell<Result<Release>>,
    warnings: RefCell<Diagnostics>,
}

#[derive(Clone, Debug)]
pub struct Setting {
    pub binding: Binding,
    pub provenance: Provenance,
}

/// Where a setting's value came from.
#[derive(Clone, Debug)]
pub enum Provenance {
    Given(Place),
    Derived(Place),
    Default(Place),
    Unset,
}

impl Provenance {
    pub fn place(&self) -> Option<&Place> {
        match self {
            Self::Given(place) | Self::Derived(place) | Self::Default(place) => Some(place),
            Self::Unset => None,
        }
    }
}

impl Setting {
    /// Returns the value, `None` if the setting is not set, or an error if the value is invalid.
    pub fn value(&self) -> Result<Option<&tera::Value>> {
        match &self.binding.state {
            BindingState::Set(value) => Ok(Some(value)),
            BindingState::Unset | BindingState::Absent => Ok(None),
            BindingState::Invalid(diagnostics) => Err(diagnostics.clone()),
        }
    }

    /// Whether the setting is a boolean that is set to true.
    pub fn is_on(&self) -> bool {
        matches!(self.value(), Ok(Some(value)) if value.as_bool() == Some(true))
    }

    /// Returns the value as it would be written in a kube-env.
    pub fn text(&self) -> Result<Option<String>> {
        let as_json = |value| serde_json::to_value(value).unwrap_or_default();
        Ok(self.value()?.map(|value| crate::template::text_of(&as_json(value))))
    }
}

impl<'a> Settings<'a> {
    fn new(
        catalog: &'a Catalog,
        declarations: &'a Declarations,
        distro: &'a Distro,
        env: &'a Env,
    ) -> Self {
        Self {
            catalog,
            distro,
            declarations,
            env,
            example_values: false,
            loose: false,
            skipped_rules: AllowedRules::of(env),
            resolved: RefCell::default(),
            deriving: RefCell::default(),
            release: OnceCell::new(),
            warnings: RefCell::default(),
        }
    }

    /// Gives a list that kubekiln computes to the setting `key`, unless the user has set it. Call this
    /// before anything reads the setting.
    pub fn provide_list(&self, key: &str, items: Vec<String>) {
        if !items.is_empty() && !self.is_given(key) {
            let binding = BindingState::Set(items.into()).into();
            let setting = Setting { binding, provenance: Provenance::Unset };
            self.resolved.borrow_mut().insert(key.into(), setting);
        }
    }

    /// Whether the settings are for loose files rather than for a catalog.
    pub fn are_loose(&self) -> bool {
        self.loose
    }

    /// Whether a missing setting of a catalog gets its example value.
    pub fn has_example_values(&self) -> bool {
        self.example_values && !self.loose
    }

    /// Returns a key's raw text in the kube-env, and its place.
    pub fn as_written(&self, key: &str) -> Option<(String, Place)> {
        let (_, entry) = self.latest([key])?;
        let is_harmless = self.declarations.secrecy(key) != KeySecrecy::Secret;
        Some((
            entry.value.clone(),
            if is_harmless { entry.quotable_place() } else { entry.place.clone() },
        ))
    }

    /// Returns the place where a key is set. Messages never quote the line at this place.
    pub fn unquoted_place(&self, key: &str) -> Option<Place> {
        self.latest([key]).map(|(_, entry)| entry.place.clone())
    }

    pub fn is_given(&self, key: &str) -> bool {
        self.latest([key]).is_some_and(|(_, entry)| !entry.value.trim().is_empty())
    }

    /// Returns a copy that keeps the settings resolved so far, but starts with no warnings.
    fn fork(&self) -> Self {
        Self {
            skipped_rules: self.skipped_rules.clone(),
            resolved: self.resolved.clone(),
            deriving: RefCell::default(),
            release: OnceCell::new(),
            warnings: RefCell::default(),
            ..*self
        }
    }

    fn get(&self, key: &str) -> Setting {
        let declaration = self.declarations.get(key);
        let name = declaration.map_or(key, |declaration| &declaration.name);
        if let Some(setting) = self.resolved.borrow().get(name) {
            return setting.clone();
        }
        let setting = match declaration {
            Some(declaration) => self.resolve(declaration),
            None => self.undeclared(key),
        };
        self.resolved.borrow_mut().insert(name.to_owned(), setting.clone());
        setting
    }

    /// Returns the secret values in the kube-env. Very short values are left out, because they
    /// could match unrelated text.
    pub fn given_secrets(&self) -> impl Iterator<Item = &str> {
        self.env
            .iter()
            .filter(|(key, entry)| entry.value.len() >= 6 && self.is_secret(key, Some(entry)))
            .map(|(_, entry)| entry.value.as_str())
    }
}
