//! Settings: a kube-env read through the catalog's declarations. Each is worked out when it is
//! first needed, so a bad value stops only what depends on it.

mod addons;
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

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::catalog::{Catalog, Distro, Release};
use crate::diagnostic::{Diagnostics, Place, Result};
use crate::format::env::{Env, KeySecrecy};
use crate::model::Input;
use crate::sys::parallel;
use crate::template::{Binding, BindingState};
pub use addons::{enabled_addons, named_addons};
pub use declaration::{Declaration, Declarations, Fallback};
pub use kind::decode_base64;
pub use placeholders::Placeholders;
pub use render_target::RenderTarget;

pub struct Settings<'a> {
    pub catalog: &'a Catalog,
    pub distro: &'a Distro,
    pub declarations: &'a Declarations,
    env: &'a Env,
    /// Whether required settings that were not given take their examples.
    example_values: bool,
    /// Whether they are for loose files, which may be of any release.
    loose: bool,
    /// Whether the rules that have an id are skipped.
    unchecked: bool,
    resolved: RefCell<HashMap<String, Setting>>,
    /// The settings being derived, outermost first.
    deriving: RefCell<Vec<String>>,
    release: OnceCell<Result<Release>>,
    warnings: RefCell<Diagnostics>,
    /// While someone watches, the inputs that have been asked for.
    watched: RefCell<Option<BTreeSet<Input>>>,
}

#[derive(Clone, Debug)]
pub struct Setting {
    pub binding: Binding,
    pub provenance: Provenance,
}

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
    /// None if it is not set; an error if its value is bad.
    pub fn value(&self) -> Result<Option<&tera::Value>> {
        match &self.binding.state {
            BindingState::Set(value) => Ok(Some(value)),
            BindingState::Unset | BindingState::Absent => Ok(None),
            BindingState::Invalid(diagnostics) => Err(diagnostics.clone()),
        }
    }

    /// Whether it is a boolean that is set to true.
    pub fn is_on(&self) -> bool {
        matches!(self.value(), Ok(Some(value)) if value.as_bool() == Some(true))
    }

    /// The value as a kube-env would spell it.
    pub fn text(&self) -> Result<Option<String>> {
        let as_json = |value| serde_json::to_value(value).unwrap_or_default();
        Ok(self.value()?.map(|value| crate::template::text_of(&as_json(value))))
    }
}

impl<'a> Settings<'a> {
    pub fn new(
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
            unchecked: false,
            resolved: RefCell::default(),
            deriving: RefCell::default(),
            release: OnceCell::new(),
            warnings: RefCell::default(),
            watched: RefCell::default(),
        }
    }

    /// For questions about a whole cluster, which need no one node's name or address.
    pub fn with_example_values(self) -> Self {
        Self { example_values: true, ..self }
    }

    pub fn for_loose_files(self) -> Self {
        Self { loose: true, ..self }
    }

    pub fn are_loose(&self) -> bool {
        self.loose
    }

    pub fn unchecked(self, unchecked: bool) -> Self {
        Self { unchecked, ..self }
    }

    pub fn allows(&self, rule: &str) -> bool {
        let listed = self.latest([known::KUBEKILN_ALLOW]);
        listed.is_some_and(|(_, entry)| entry.value.split(',').any(|id| id.trim() == rule))
    }

    /// A key's own text, and where it stands.
    pub fn as_written(&self, key: &str) -> Option<(String, Place)> {
        let (_, entry) = self.latest([key])?;
        let is_harmless = self.declarations.secrecy(key) != KeySecrecy::Secret;
        Some((
            entry.value.clone(),
            if is_harmless { entry.quotable_place() } else { entry.place.clone() },
        ))
    }

    /// Where a key is given, in a form that no message quotes.
    pub fn unquoted_place(&self, key: &str) -> Option<Place> {
        self.latest([key]).map(|(_, entry)| entry.place.clone())
    }

    pub fn is_given(&self, key: &str) -> bool {
        self.latest([key]).is_some_and(|(_, entry)| !entry.value.trim().is_empty())
    }

    /// The same settings, for another thread.
    pub fn fork(&self) -> Self {
        let fresh = Self::new(self.catalog, self.declarations, self.distro, self.env);
        Self {
            example_values: self.example_values,
            loose: self.loose,
            unchecked: self.unchecked,
            resolved: self.resolved.clone(),
            ..fresh
        }
    }

    /// Maps `items` on up to `wanted` threads, and takes back what each has read and found.
    pub fn on_threads<T: Sync, R: Send>(
        &self,
        wanted: usize,
        items: &[T],
        work: impl Fn(&Self, &T) -> R + Sync,
    ) -> Vec<R> {
        let in_sequence = || items.iter().map(|item| work(self, item)).collect();
        let threads = parallel::threads(wanted);
        if threads == 1 {
            return in_sequence();
        }
        let mut forks: Vec<_> = (0..threads).map(|_| self.fork()).collect();
        let results = parallel::map(&mut forks, items, &work);
        // Of two settings whose rules read each other, the order decides which is refused.
        if forks.iter().any(|fork| fork.refused() > self.refused()) {
            return in_sequence();
        }
        for fork in forks {
            self.resolved.borrow_mut().extend(fork.resolved.into_inner());
            self.warnings.borrow_mut().append(fork.warnings.into_inner());
        }
        results
    }

    fn refused(&self) -> usize {
        self.resolved
            .borrow()
            .values()
            .filter(|it| matches!(it.binding.state, BindingState::Invalid(_)))
            .count()
    }

    /// Runs `work`, and returns with its result the inputs that it asked for.
    pub fn watch<T>(&self, work: impl FnOnce() -> T) -> (T, BTreeSet<Input>) {
        self.watched.replace(Some(BTreeSet::new()));
        (work(), self.watched.take().unwrap_or_default())
    }

    fn note(&self, input: impl FnOnce() -> Input) {
        if let Some(watched) = self.watched.borrow_mut().as_mut() {
            watched.insert(input());
        }
    }

    pub fn get(&self, key: &str) -> Setting {
        self.note(|| Input::Setting(key.to_owned()));
        let declaration = self.declarations.get(key);
        let name = declaration.map_or(key, |declaration| &declaration.name);
        if let Some(setting) = self.resolved.borrow().get(name) {
            return setting.clone();
        }
        // What a setting needs in its turn shows in its value, and is no concern of a watcher.
        let watched = self.watched.take();
        let setting = match declaration {
            Some(declaration) => self.resolve(declaration),
            None => self.undeclared(key),
        };
        self.watched.replace(watched);
        self.resolved.borrow_mut().insert(name.to_owned(), setting.clone());
        setting
    }

    /// The values of the secrets in the kube-env, less any so short that it could be in any text.
    pub fn given_secrets(&self) -> impl Iterator<Item = &str> {
        self.env
            .iter()
            .filter(|(key, entry)| entry.value.len() >= 6 && self.is_secret(key, Some(entry)))
            .map(|(_, entry)| entry.value.as_str())
    }
}
