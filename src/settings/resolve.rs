//! Resolves one setting, the first time that it is read. The value comes from the kube-env, or else
//! from the declaration's derivation or default. It is then parsed as its type and checked against
//! its rules.

use super::declaration::{Declaration, Fallback, ValueRule};
use super::kind::Mismatch;
use super::{Provenance, Setting, Settings, addons, known, review};
use crate::diagnostic::{Diagnostic, Place, Result, Severity, did_you_mean, quoted, rule};
use crate::format::env::{Entry, KeySecrecy};
use crate::model::Reads;
use crate::secret::{is_secret_name, is_secret_value};
use crate::template::{Binding, BindingState, Scope, Snippet};

impl Settings<'_> {
    /// Resolves a key that has no declaration. Its value is plain text.
    pub(super) fn undeclared(&self, key: &str) -> Setting {
        let entry = self.latest([key]).map(|(_, entry)| entry);
        let secret = self.is_secret(key, entry);
        let (state, provenance) = match entry {
            Some(entry) if entry.value.is_empty() => (BindingState::Unset, Provenance::Unset),
            Some(entry) => (BindingState::Set(entry.value.as_str().into()), given(entry, secret)),
            None if self.example_values && is_secret_name(key) => {
                (BindingState::Set("example".into()), Provenance::Unset)
            }
            None => (BindingState::Absent, Provenance::Unset),
        };
        Setting { binding: Binding { state, secret, via: Reads::default() }, provenance }
    }

    /// Whether a setting is secret, either by its key or by its value.
    pub(super) fn is_secret(&self, key: &str, entry: Option<&Entry>) -> bool {
        self.declarations.secrecy(key) == KeySecrecy::Secret
            || entry.is_some_and(|entry| entry.secret)
    }

    pub(super) fn resolve(&self, declaration: &Declaration) -> Setting {
        let absent = if declaration.required { BindingState::Absent } else { BindingState::Unset };
        let binding = Binding { state: absent, secret: declaration.secret, via: Reads::default() };
        let mut setting = Setting { binding, provenance: Provenance::Unset };
        if let Err(failure) = self.fill(declaration, &mut setting) {
            setting.binding.state = BindingState::Invalid(failure);
        }
        setting
    }

    /// Returns the kube-env entry for a setting, with the key that it was given under. A later
    /// input wins. Within one input, the setting's own name wins over its aliases.
    pub(super) fn entry(&self, declaration: &Declaration) -> Option<(&str, &Entry)> {
        self.latest(declaration.keys())
    }

    /// Returns the winning entry among `keys` and their lower-case spellings. A later input wins,
    /// then a non-empty value, then the earlier of `keys`.
    pub(super) fn latest<'k>(
        &self,
        keys: impl IntoIterator<Item = &'k str>,
    ) -> Option<(&str, &Entry)> {
        let entries = keys.into_iter().flat_map(|key| {
            // `zone` is normally another spelling of `ZONE`. It is a separate key if the catalog
            // declares `zone`, or if `ZONE` is undeclared and is also set.
            let is_another = move |name| {
                name != key
                    && (self.declarations.get(name).is_some()
                        || (self.declarations.get(key).is_none() && self.env.get(key).is_some()))
            };
            self.env.spellings(key).filter(move |(name, _)| !is_another(name))
        });
        entries.min_by_key(|(_, entry)| (std::cmp::Reverse(entry.rank), entry.value.is_empty()))
    }

    fn fill(&self, declaration: &Declaration, setting: &mut Setting) -> Result<()> {
        let mut key = declaration.name.as_str();
        let mut value = None;
        if let Some((given_as, entry)) = self.entry(declaration) {
            setting.binding.secret |= entry.secret;
            (key, setting.provenance) = (given_as, given(entry, setting.binding.secret));
            let text = self.without_retired(declaration, key, entry);
            value = self.typed(declaration, key, &text, setting)?;
        }
        if value.is_none() {
            key = &declaration.name;
            let text = self.fallback(declaration, setting)?;
            value = self.typed(declaration, key, &text, setting)?;
        }
        if value.is_none()
            && declaration.required
            && self.example_values
            && key != known::KUBERNETES_VERSION
        {
            value = self.typed(declaration, key, &declaration.example(), setting)?;
        }
        let Some(value) = value else {
            setting.provenance = Provenance::Unset;
            return Ok(());
        };
        setting.binding.state = BindingState::Set(value);
        if !declaration.rules.is_empty() {
            // Cache the setting first, because its own rules read it.
            self.resolved.borrow_mut().insert(declaration.name.clone(), setting.clone());
        }
        if self.example_values && setting.binding.via.settings().any(|key| self.is_example(key)) {
            return Ok(());
        }
        declaration.rules.iter().try_for_each(|rule| self.apply(rule, key, setting))
    }

    /// Whether the setting has its example value because no real value was given.
    pub fn is_example(&self, key: &str) -> bool {
        let setting = self.get(key);
        matches!((&setting.provenance, setting.value()), (Provenance::Unset, Ok(Some(_))))
    }

    /// Returns an entry's text without its retired values, and warns about each value that is
    /// dropped.
    fn without_retired(&self, declaration: &Declaration, key: &str, entry: &Entry) -> String {
        let is_current = |item: &&str| {
            let retired = declaration.retired.iter().find(|(value, _)| value == item.trim());
            let Some((value, advice)) = retired else { return true };
            let what = format!("{value} in {key}");
            self.warnings.borrow_mut().push(review::ignored(&what, advice, entry));
            false
        };
        entry.value.split(',').filter(is_current).collect::<Vec<_>>().join(",")
    }

    fn fallback(&self, declaration: &Declaration, setting: &mut Setting) -> Result<String> {
        match &declaration.fallback {
            Fallback::None if declaration.name == known::ENABLED_ADDONS => {
                // Cache the setting as unset first, because an addon's `when` may read it.
                self.resolved.borrow_mut().insert(declaration.name.clone(), setting.clone());
                setting.binding.via = addons::deciding_inputs(self)?;
                addons::names_of_enabled(self)
            }
            Fallback::None => Ok(String::new()),
            Fallback::Default(text, place) => {
                setting.provenance = Provenance::Default(place.clone());
                setting.binding.secret |= is_secret_value(text);
                Ok(text.clone())
            }
            Fallback::Derive(snippet) => {
                setting.provenance = Provenance::Derived(snippet.place().clone());
                self.derive(&declaration.name, snippet, &mut setting.binding)
            }
        }
    }

    fn derive(&self, name: &str, snippet: &Snippet, binding: &mut Binding) -> Result<String> {
        const MAX_DEPTH: usize = 64;
        let chain = self.deriving.borrow().clone();
        if chain.len() > MAX_DEPTH || chain.iter().any(|outer| outer == name) {
            let chain = chain.join(" from ");
            return Diagnostic::error(format!("this derivation never ends: {chain} from {name}"))
                .at(snippet.place().clone())
                .hint("give one of these settings a value or a default")
                .into();
        }
        self.deriving.borrow_mut().push(name.to_owned());
        let derived = snippet.evaluate(self);
        self.deriving.borrow_mut().pop();
        let derived = derived?;
        binding.secret |= derived.secret;
        binding.via = derived.reads;
        Ok(derived.text)
    }

    /// Parses `text` as the setting's declared type.
    fn typed(
        &self,
        declaration: &Declaration,
        key: &str,
        text: &str,
        setting: &Setting,
    ) -> Result<Option<tera::Value>> {
        declaration.value_type.read(text).map_err(|Mismatch { part, cause, hint }| {
            let part = if setting.binding.secret { "its value".into() } else { quoted(&part) };
            let example = format!("{key}: '{}'", declaration.example());
            let hint = match (&setting.provenance, hint) {
                (Provenance::Derived(_), _) => {
                    format!("it was derived; set it yourself, as in `{example}`")
                }
                (_, Some(hint)) if !setting.binding.secret => hint,
                _ => format!("write it as in `{example}`"),
            };
            let invalid = Diagnostic::error(format!("bad value for {key}: {part} is {cause}"));
            invalid.rule(rule::BAD_SETTING).at(self.place_to_fix(setting)).hint(hint).into()
        })
    }

    fn apply(&self, rule: &ValueRule, key: &str, setting: &Setting) -> Result<()> {
        if rule.id.as_ref().is_some_and(|id| self.skipped_rules.contains(id)) {
            return Ok(());
        }
        // Skip the rule if one of its inputs is invalid or missing. That problem is reported where
        // the input is needed.
        let is_usable = |input| match self.lookup(input).state {
            BindingState::Set(_) | BindingState::Unset => true,
            BindingState::Absent => self.absent(input).missing_setting.is_none(),
            BindingState::Invalid(_) => false,
        };
        if !rule.when.inputs()?.iter().all(is_usable) || !rule.when.holds(self)? {
            return Ok(());
        }
        let say = |snippet: &Snippet| -> Result<String> {
            let said = snippet.evaluate(self)?;
            Ok(if said.secret { "(withheld, as it quotes a secret)".into() } else { said.text })
        };
        let (because, hint) = (say(&rule.because)?, say(&rule.hint)?);
        let place = self.place_to_fix(setting);
        let found = |message| Diagnostic {
            rule: rule.id.clone(),
            ..Diagnostic::error(message).at(place).hint(hint)
        };
        if rule.severity == Severity::Error {
            return found(format!("bad value for {key}: {because}")).rule(rule::BAD_SETTING).into();
        }
        let warning =
            found(format!("{key}: {because}")).rule(rule::DOUBTFUL_SETTING).into_warning();
        self.warnings.borrow_mut().push(warning);
        Ok(())
    }

    /// Returns the place to fix a bad value. For a derived value, this is preferably the line that
    /// set one of its inputs.
    pub(super) fn place_to_fix(&self, setting: &Setting) -> Option<Place> {
        let given = |key| match self.get(key).provenance {
            Provenance::Given(place) => Some(place),
            _ => None,
        };
        setting.binding.via.settings().find_map(given).or(setting.provenance.place().cloned())
    }

    pub(super) fn did_you_mean(&self, key: &str) -> Option<String> {
        // Limit the candidates, because every unknown name is compared with each of them.
        let given = self.env.iter().map(|(key, _)| key).take(1000);
        did_you_mean(key, self.declarations.keys().chain(given).filter(|known| *known != key))
    }

    /// Builds the error for a setting that is needed but not set.
    pub(super) fn absent_setting(&self, key: &str) -> Diagnostic {
        let (name, hint) = match self.declarations.get(key) {
            Some(declaration) => {
                let Declaration { name, meaning, .. } = declaration;
                let example = declaration.example();
                let how = match self.env.has_file {
                    true if declaration.per_node => format!(
                        "pass `--set {name}={example}`, or add it to this node's own kube-env"
                    ),
                    true => format!(
                        "add `{name}: '{example}'` to the kube-env, or pass `--set {name}=...`"
                    ),
                    false => format!(
                        "pass a kube-env with `-e FILE` (`kubekiln init` writes one), or `--set {name}={example}`"
                    ),
                };
                (name.as_str(), [how.as_str(), meaning].join(". ").trim_end().to_owned())
            }
            None if is_secret_name(key) || self.latest([key]).is_some() => {
                (key, format!("give it a value in the kube-env, or pass `--set {key}=...`"))
            }
            None => {
                let hint = self.did_you_mean(key).unwrap_or_else(|| {
                    "set it in the kube-env, declare it as a setting, or guard it with `default`".into()
                });
                return Diagnostic::error(format!("{key} is neither set nor declared")).hint(hint);
            }
        };
        let missing =
            Diagnostic::error(format!("{name} is needed here, but is not set")).hint(hint);
        Diagnostic { missing_setting: Some(name.to_owned()), ..missing }
    }
}

fn given(entry: &Entry, secret: bool) -> Provenance {
    Provenance::Given(if secret { entry.place.clone() } else { entry.quotable_place() })
}
