//! Defines [`NodeContext`], the single argument that gives `render` and `check` everything they
//! need to know about one node.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::{AllowedRules, Declarations, Setting, Settings};
use crate::catalog::{Catalog, Distro};
use crate::diagnostic::Diagnostic;
use crate::format::env::Env;
use crate::model::Input;
use crate::template::{Binding, Scope};

/// The catalog, distro, settings and silenced rules for one node.
pub struct NodeContext<'a> {
    pub catalog: &'a Catalog,
    pub distro: &'a Distro,
    pub settings: Settings<'a>,
    pub allowed: AllowedRules,
    /// The inputs read so far. `Some` only while [`Self::recording_reads`] runs.
    reads: RefCell<Option<BTreeSet<Input>>>,
}

impl<'a> NodeContext<'a> {
    pub fn new(
        catalog: &'a Catalog,
        declarations: &'a Declarations,
        distro: &'a Distro,
        env: &'a Env,
    ) -> Self {
        let settings = Settings::new(catalog, declarations, distro, env);
        Self {
            catalog,
            distro,
            allowed: settings.skipped_rules.clone(),
            settings,
            reads: RefCell::default(),
        }
    }

    /// Uses the example value for each required setting that is missing. This suits commands that
    /// look at a whole cluster, and so do not depend on one node's name or address.
    pub fn with_example_values(mut self) -> Self {
        self.settings.example_values = true;
        self
    }

    pub fn for_loose_files(mut self) -> Self {
        self.settings.loose = true;
        self
    }

    /// With `no_check`, skips every value rule that `--allow` could silence.
    pub fn unchecked(mut self, no_check: bool) -> Self {
        if no_check {
            self.settings.skipped_rules = AllowedRules::All;
        }
        self
    }

    /// Returns a copy for use on another thread.
    pub fn fork(&self) -> Self {
        let (settings, allowed) = (self.settings.fork(), self.allowed.clone());
        Self { settings, allowed, reads: RefCell::default(), ..*self }
    }

    pub fn setting(&self, key: &str) -> Setting {
        self.record(|| Input::Setting(key.into()));
        self.settings.get(key)
    }

    /// Runs `work`, and also returns the inputs that it read through this context.
    pub fn recording_reads<T>(&self, work: impl FnOnce() -> T) -> (T, BTreeSet<Input>) {
        self.reads.replace(Some(BTreeSet::new()));
        (work(), self.reads.take().unwrap_or_default())
    }

    fn record(&self, input: impl FnOnce() -> Input) {
        if let Some(reads) = self.reads.borrow_mut().as_mut() {
            reads.insert(input());
        }
    }
}

impl Scope for NodeContext<'_> {
    fn lookup(&self, input: &Input) -> Binding {
        self.record(|| input.clone());
        self.settings.lookup(input)
    }

    fn knows(&self, input: &Input) -> bool {
        self.settings.knows(input)
    }

    fn absent(&self, input: &Input) -> Diagnostic {
        self.settings.absent(input)
    }
}
