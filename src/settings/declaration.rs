//! Reads the declarations of settings from `manifests/settings/` and from each `addon.yaml`.
//! Declarations with the same key are merged field by field. `resolve` uses them to turn a
//! kube-env's text into values.

use foldhash::fast::RandomState;
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::kind::{KINDS, Plurality, Type};
use super::secret_flow;
use crate::catalog::{ADDON_FIELDS, Catalog, CatalogFile, LayerKind, Part};
use crate::diagnostic::{
    Diagnostic, Diagnostics, Place, Result, Severity, did_you_mean, one_of, quoted,
};
use crate::format::env::{KEY_RULE, KeySecrecy, is_key};
use crate::format::yaml::Field;
use crate::model::Reads;
use crate::secret::is_secret_name;
use crate::template::Snippet;

pub const DECLARATION_FIELDS: [&str; 16] = [
    "meaning", "type", "values", "min", "max", "default", "derive", "required", "example",
    "aliases", "secret", "scope", "retired", "refuse", "warn", "group",
];

pub struct Declaration {
    pub name: String,
    /// The name of the file or addon that first declared the setting.
    pub topic: String,
    /// The subsection that the setting belongs to within a large topic.
    pub group: Option<String>,
    pub meaning: String,
    pub value_type: Type,
    pub fallback: Fallback,
    pub required: bool,
    pub example: Option<String>,
    pub aliases: Vec<String>,
    /// Whether the setting is secret: by declaration, by name, or because it flows into a Secret.
    pub secret: bool,
    /// The declaration's explicit `secret` field. It overrides any guess from the name or from the
    /// flow into a Secret.
    pub declared_secret: Option<bool>,
    /// Whether the setting is a core cluster setting: first declared in the lowest layer's
    /// `manifests/settings/`, and not by an addon.
    pub is_core_setting: bool,
    /// Whether the value differs from node to node.
    pub per_node: bool,
    /// Values that are no longer supported, each with advice on what to use instead. They are
    /// ignored as if they had not been given.
    pub retired: Vec<(String, String)>,
    pub rules: Vec<ValueRule>,
}

/// Where a setting's value comes from when the kube-env does not give one.
pub enum Fallback {
    None,
    Default(String, Place),
    Derive(Snippet),
}

/// A `refuse` or `warn` rule, which reports a value that has the right type but is still a problem.
pub struct ValueRule {
    /// The id for `--allow`. A rule without an id cannot be skipped.
    pub id: Option<String>,
    pub severity: Severity,
    pub when: Snippet,
    pub because: Snippet,
    pub hint: Snippet,
}

#[derive(Default)]
pub struct Declarations {
    by_name: IndexMap<String, Declaration, RandomState>,
    aliases: HashMap<String, usize>,
    /// The keys that are secret only because they flow into a Secret.
    secret_by_flow: HashSet<String>,
}

impl Declarations {
    /// Reads all declarations in the catalog. Addons are read first, so that a settings file can
    /// override an addon's defaults.
    pub fn load(catalog: &Catalog) -> Result<Self> {
        let mut all = Self::default();
        all.by_name.reserve(256);
        for addon in catalog.addon_names() {
            for file in catalog.addon_files(addon) {
                Field::read(&file.source()?, |file| {
                    let settings = file.fields(&ADDON_FIELDS)?.get("settings");
                    settings.map_or(Ok(()), |settings| all.read(settings, addon, false))
                })?;
            }
        }
        let files = catalog.settings_files();
        for file in files {
            let topic = file.path.rsplit(['/', '.']).nth(1).unwrap_or_default();
            let is_lowest = file.level == files[0].level;
            Field::read(&file.source()?, |settings| all.read(settings, topic, is_lowest))?;
        }
        for (index, declaration) in all.by_name.values_mut().enumerate() {
            all.aliases.extend(declaration.aliases.iter().map(|alias| (alias.clone(), index)));
            let is_switch = declaration.value_type.kind.name == "boolean";
            let by_name = || !is_switch && declaration.keys().any(is_secret_name);
            declaration.secret = declaration.declared_secret.unwrap_or_else(by_name);
        }
        for key in secret_flow::settings_in_secrets(catalog, &all) {
            if all.secrecy(&key) != KeySecrecy::Secret {
                all.by_name.get_mut(&key).into_iter().for_each(|it| it.secret = true);
                all.secret_by_flow.insert(key);
            }
        }
        Ok(all)
    }

    /// Warns about likely typos in a catalog folder's defaults: settings that nothing reads, and
    /// whose name is close to that of a documented setting.
    pub fn misspelled_defaults(&self, catalog: &Catalog) -> Diagnostics {
        let typo_warning = |declaration: &Declaration| {
            let Fallback::Default(_, place) = &declaration.fallback else { return None };
            let (name, (part, file)) = (&declaration.name, catalog.file_at(place)?);
            if *part != Part::Settings || file.layer_kind() != LayerKind::Folder {
                return None;
            }
            let documented = self.iter().filter(|it| !it.meaning.is_empty());
            let hint = did_you_mean(name, documented.map(|it| it.name.as_str()))?;
            let is_reader = |other: &CatalogFile| {
                other.layer_kind() != LayerKind::BuiltIn
                    && other.source().is_ok_and(|it| {
                        it.text().matches(name).count() > usize::from(other.is(Some(file)))
                    })
            };
            let is_read = catalog.slots().flat_map(|(_, files)| files).any(is_reader);
            let unused = Diagnostic::warning(format!("{name} has a default, but nothing reads it"));
            (!is_read).then(|| unused.at(place.clone()).hint(hint))
        };
        self.iter().filter(|it| it.meaning.is_empty()).filter_map(typo_warning).collect()
    }

    /// Looks up a declaration by its name or by an alias.
    pub fn get(&self, key: &str) -> Option<&Declaration> {
        self.by_name.get(key).or_else(|| Some(&self.by_name[*self.aliases.get(key)?]))
    }

    /// Like [`Self::get`], but also accepts a kube-env key that is written in lower case.
    pub fn given_by(&self, key: &str) -> Option<&Declaration> {
        self.get(key).or_else(|| self.get(&key.to_ascii_uppercase()))
    }

    pub fn secrecy(&self, key: &str) -> KeySecrecy {
        match self.given_by(key).map(|declared| declared.secret) {
            Some(false) => KeySecrecy::Harmless,
            Some(true) => KeySecrecy::Secret,
            None if is_secret_name(key) => KeySecrecy::Secret,
            None if self.is_secret_by_flow(key) => KeySecrecy::Secret,
            None => KeySecrecy::Unknown,
        }
    }

    /// Whether the setting is secret only because it flows into a Secret.
    pub fn is_secret_by_flow(&self, key: &str) -> bool {
        let name = self.get(key).map_or(key, |declared| &declared.name);
        self.secret_by_flow.iter().any(|own| own.eq_ignore_ascii_case(name))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Declaration> {
        self.by_name.values()
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.iter().flat_map(Declaration::keys)
    }

    fn read(&mut self, settings: Field, topic: &str, is_core_setting: bool) -> Result<()> {
        for (key, fields) in settings.entries()? {
            let name = key.text()?;
            if !is_key(name) {
                let invalid = Diagnostic::error(format!("{} is not a valid key", quoted(name)));
                return invalid.at(key.place()).hint(KEY_RULE).into();
            }
            let known = self.by_name.entry(name.to_owned());
            let new = || Declaration { is_core_setting, ..Declaration::new(name, topic) };
            known.or_insert_with(new).read(fields)?;
        }
        Ok(())
    }
}

impl Declaration {
    pub fn new(name: &str, topic: &str) -> Self {
        Self {
            name: name.to_owned(),
            topic: topic.to_owned(),
            group: None,
            meaning: String::new(),
            value_type: Type::default(),
            fallback: Fallback::None,
            required: false,
            example: None,
            aliases: Vec::new(),
            secret: false,
            declared_secret: None,
            is_core_setting: false,
            per_node: false,
            retired: Vec::new(),
            rules: Vec::new(),
        }
    }

    /// Returns the setting's name, then its aliases.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.name).chain(&self.aliases).map(String::as_str)
    }

    /// Returns the inputs that the setting's derivation and rules read.
    pub fn inputs(&self) -> Result<Reads> {
        let of_rules = self.rules.iter().flat_map(|rule| [&rule.when, &rule.because, &rule.hint]);
        let derivation =
            if let Fallback::Derive(snippet) = &self.fallback { Some(snippet) } else { None };
        of_rules
            .chain(derivation)
            .try_fold(Reads::default(), |all, snippet| Ok(all.union(&snippet.inputs()?)))
    }

    pub fn example(&self) -> String {
        match (&self.example, &self.fallback) {
            (Some(example), _) => example.clone(),
            (None, Fallback::Default(default, _)) if !self.secret => default.clone(),
            _ => self.value_type.example(),
        }
    }

    fn read(&mut self, declared: Field) -> Result<()> {
        for (key, field) in declared.fields(&DECLARATION_FIELDS)?.iter() {
            let bound =
                || field.text()?.parse().map(Some).or_else(|_| field.expected("a whole number"));
            match key {
                "meaning" => self.meaning = field.text()?.trim().to_owned(),
                "group" => self.group = Some(field.text()?.to_owned()),
                "type" => self.read_type(field)?,
                "values" => self.value_type.values = field.texts()?,
                "min" => self.value_type.min = bound()?,
                "max" => self.value_type.max = bound()?,
                "default" => {
                    self.fallback = Fallback::Default(field.texts()?.join(","), field.place())
                }
                "derive" => self.fallback = Fallback::Derive(Snippet::text(field)?),
                "required" => self.required = field.boolean()?,
                "example" => self.example = Some(field.text()?.to_owned()),
                "aliases" => self.aliases.extend(field.texts()?),
                "secret" => self.declared_secret = Some(field.boolean()?),
                "scope" => {
                    self.per_node = match field.text()? {
                        "cluster" => false,
                        "node" => true,
                        _ => return field.expected("`cluster` or `node`"),
                    }
                }
                "retired" => self.retired = field.text_pairs()?,
                "refuse" => self.read_rules(field, Severity::Error)?,
                _ => self.read_rules(field, Severity::Warning)?,
            }
        }
        Ok(())
    }

    fn read_type(&mut self, field: Field) -> Result<()> {
        let (plurality, name) = match field.text()? {
            text if let Some(item) = text.strip_prefix("list of ") => (Plurality::List, item),
            text if let Some(item) = text.strip_prefix("map of ") => (Plurality::Map, item),
            text => (Plurality::One, text),
        };
        let kind = KINDS.iter().find(|kind| kind.name == name).ok_or_else(|| {
            let choices = one_of(name, KINDS.iter().map(|kind| kind.name));
            Diagnostic::error(format!("unknown type {}", quoted(name)))
                .at(field.place())
                .hint(format!("{choices}; and `list of TYPE` and `map of TYPE`"))
        })?;
        (self.value_type.plurality, self.value_type.kind) = (plurality, kind);
        Ok(())
    }

    fn read_rules(&mut self, rules: Field, severity: Severity) -> Result<()> {
        self.rules.retain(|rule| rule.severity != severity);
        for rule in rules.items() {
            let fields = rule.fields(&["rule", "when", "because", "hint"])?;
            self.rules.push(ValueRule {
                id: fields.text("rule")?,
                severity,
                when: Snippet::condition(fields.require("when")?)?,
                because: Snippet::text(fields.require("because")?)?,
                hint: Snippet::text(fields.require("hint")?)?,
            });
        }
        Ok(())
    }
}
