//! Reads `manifests/invariants/`, which declares the values that must not change between boots.
//! Declarations with the same name are merged field by field. `pipeline::transition` enforces them.

use std::sync::Arc;

use indexmap::IndexMap;

use super::credential::choice;
use super::header::destination;
use super::{Catalog, Layer, LayerKind, Part, Slot};
use crate::diagnostic::{Diagnostic, Diagnostics, Place, Result, Source, quoted, rule};
use crate::format::yaml::Field;

const FORMAT: &str = "1";
const SOURCE_FIELDS: [&str; 9] = [
    "program",
    "flag",
    "variable",
    "config_flag",
    "config_variable",
    "file",
    "field",
    "default_flag",
    "default",
];
const OTHER_FIELDS: [&str; 19] = [
    "rule",
    "what",
    "loses",
    "hint",
    "setting",
    "type",
    "minor_steps",
    "upgrade_from",
    "fixed_start",
    "holds",
    "served_by",
    "ignore",
    "same_as",
    "only_with_several",
    "every_node",
    "on_takeover",
    "remember",
    "guards_output",
    "secret",
];

/// The type of an invariant's value, which determines the changes that are harmless.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum ValueType {
    #[default]
    Text,
    Path,
    HostPath,
    Items,
    Ranges,
    Endpoints,
    Version,
    PublicKeys,
    EncryptionKeys,
}

const TYPES: [(&str, ValueType); 9] = [
    ("text", ValueType::Text),
    ("path", ValueType::Path),
    ("host-path", ValueType::HostPath),
    ("items", ValueType::Items),
    ("ranges", ValueType::Ranges),
    ("endpoints", ValueType::Endpoints),
    ("version", ValueType::Version),
    ("public-keys", ValueType::PublicKeys),
    ("encryption-keys", ValueType::EncryptionKeys),
];

/// Where to find a value that a program is configured with: a flag, an environment variable or a
/// config file.
#[derive(Default)]
pub struct ValueSource {
    pub programs: Vec<String>,
    pub flag: Option<String>,
    pub variable: Option<String>,
    pub config_flag: Option<String>,
    pub config_variable: Option<String>,
    pub file: Option<String>,
    pub field: Option<String>,
    pub default_flag: Option<String>,
    pub default: Option<String>,
}

/// The declaration of one invariant. `docs/upgrades.md` explains the fields.
#[derive(Default)]
pub struct Invariant {
    pub name: String,
    pub rule: String,
    pub what: String,
    pub loses: String,
    pub hint: Option<String>,
    pub source: ValueSource,
    pub setting: Option<String>,
    pub value_type: ValueType,
    pub minor_steps: u32,
    /// For each minor release, the version that must run before an upgrade to it.
    pub upgrade_from: Vec<(String, String)>,
    pub fixed_start: bool,
    pub holds: Vec<String>,
    pub served_by: Vec<ValueSource>,
    pub ignore: Vec<String>,
    pub same_as: Vec<(String, String)>,
    pub only_with_several: Option<String>,
    pub every_node: bool,
    pub on_takeover: bool,
    pub remember: bool,
    pub guards_output: bool,
    pub secret: bool,
    /// True for a flag that is only named in the `lasting` list of `programs.yaml`. Such a flag is
    /// checked only when a boot takes over another tool's pod.
    pub only_on_takeover: bool,
    place: Option<Place>,
}

impl Catalog {
    /// Returns all invariants, merged from three sources in this order. The built-in declarations
    /// always apply, since an older bundle has none. Next come the `earlier` declarations that the
    /// node has recorded, so that omitting a catalog does not drop its invariants. The catalog's
    /// own declarations come last.
    pub fn invariants(&self, earlier: &[Arc<Source>]) -> Result<Vec<Invariant>> {
        let mut all = IndexMap::<String, Invariant>::new();
        for source in [&built_in()?, earlier, &self.own_invariants()?].into_iter().flatten() {
            Field::read(source, |file| {
                file.entries()?.into_iter().try_for_each(|(key, field)| match key.text()? {
                    "format" if field.text()? == FORMAT => Ok(()),
                    "format" => {
                        Diagnostic::error(format!("this file does not use format {FORMAT}"))
                            .at(field.place())
                            .hint(format!("use a newer kubekiln, or write `format: {FORMAT}`"))
                            .into()
                    }
                    name => {
                        let new = || Invariant { place: Some(key.place()), ..Invariant::new(name) };
                        all.entry(name.to_owned()).or_insert_with(new).read(field)
                    }
                })
            })?;
        }
        all.values().try_for_each(Invariant::require_fields)?;
        Ok(all.into_values().collect())
    }

    /// Validates the invariants of catalog folders, whose mistakes would otherwise only show up on
    /// a node. Warns about an invariant whose program or setting appears nowhere else in the
    /// catalog.
    pub fn review_invariants(&self, is_setting: impl Fn(&str) -> bool) -> Result<Diagnostics> {
        if !self.has_own_invariants() {
            return Ok(Diagnostics::default());
        }
        let is_mentioned = |name: &str| {
            let others = self.slots().filter(|(slot, _)| slot.part != Part::Invariants);
            others
                .flat_map(|(_, files)| files)
                .any(|it| memchr::memmem::find(&it.bytes, name.as_bytes()).is_some())
        };
        let mut warnings = Diagnostics::default();
        for Invariant { name, source, setting, place, .. } in self.invariants(&[])? {
            let setting = setting.filter(|key| !is_setting(key));
            for unknown in source.programs.iter().chain(&setting).filter(|it| !is_mentioned(it)) {
                let message = format!(
                    "the invariant {name} guards nothing here: no template or setting mentions {}",
                    quoted(unknown)
                );
                let warning = Diagnostic::warning(message).rule(rule::STRAY_FILE).at(place.clone());
                warnings.push(
                    warning
                        .hint("check the spelling, or add the catalog that defines the component"),
                );
            }
        }
        Ok(warnings)
    }

    fn has_own_invariants(&self) -> bool {
        self.stack(None, Part::Invariants).iter().any(|file| file.layer_kind() == LayerKind::Folder)
    }

    /// Returns the files in `manifests/invariants/` that differ from the built-in files, lowest
    /// layer first.
    pub fn own_invariants(&self) -> Result<Vec<Arc<Source>>> {
        let built_in = built_in()?;
        let sources = self.stack(None, Part::Invariants).iter().map(|file| file.source());
        let mut own = sources.collect::<Result<Vec<_>>>()?;
        own.retain(|source| built_in.iter().all(|it| it.text() != source.text()));
        Ok(own)
    }
}

fn built_in() -> Result<Vec<Arc<Source>>> {
    let files = Layer::built_in().files.into_iter();
    files
        .filter(|(path, _)| Slot::of(path).is_some_and(|slot| slot.part == Part::Invariants))
        .map(|(path, bytes)| Source::decode(&format!("built-in:{path}"), &bytes).map(Arc::new))
        .collect()
}

impl Invariant {
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            rule: name.to_owned(),
            what: name.to_owned(),
            on_takeover: true,
            remember: true,
            ..Self::default()
        }
    }

    /// Whether the invariant has one value for the whole node, rather than one for each component
    /// that runs its program.
    pub fn is_node_wide(&self) -> bool {
        self.every_node || self.source.programs.is_empty()
    }

    /// Whether the invariant's value is the path of a file that contains keys.
    pub fn reads_keys(&self) -> bool {
        matches!(self.value_type, ValueType::EncryptionKeys | ValueType::PublicKeys)
    }

    fn read(&mut self, declared: Field) -> Result<()> {
        for (key, field) in declared.fields(&[&SOURCE_FIELDS[..], &OTHER_FIELDS].concat())?.iter() {
            let text = || field.text().map(|text| text.trim().to_owned());
            match key {
                "rule" => self.rule = text()?,
                "what" => self.what = text()?,
                "loses" => self.loses = text()?,
                "hint" => self.hint = Some(text()?),
                "setting" => self.setting = Some(text()?),
                "type" => self.value_type = choice(field, &TYPES)?,
                "minor_steps" => {
                    self.minor_steps = text()?.parse().or_else(|_| field.expected("a number"))?
                }
                "upgrade_from" => self.upgrade_from = field.text_pairs()?,
                "fixed_start" => self.fixed_start = field.boolean()?,
                "holds" => self.holds = field.texts()?,
                "served_by" => {
                    self.served_by =
                        field.items().into_iter().map(ValueSource::of).collect::<Result<_>>()?
                }
                "ignore" => self.ignore = field.texts()?,
                "same_as" => self.same_as = field.text_pairs()?,
                "only_with_several" => self.only_with_several = Some(flag_name(field)?),
                "every_node" => self.every_node = field.boolean()?,
                "on_takeover" => self.on_takeover = field.boolean()?,
                "remember" => self.remember = field.boolean()?,
                "guards_output" => self.guards_output = field.boolean()?,
                "secret" => self.secret = field.boolean()?,
                _ => self.source.read(key, field)?,
            }
        }
        Ok(())
    }

    /// Rejects an incomplete declaration. An invariant with no source for its value would silently
    /// guard nothing.
    fn require_fields(&self) -> Result<()> {
        let ValueSource { programs, flag, variable, file, field, .. } = &self.source;
        let reads_program =
            flag.is_some() || variable.is_some() || self.value_type == ValueType::Version;
        let has_source =
            (reads_program && !programs.is_empty()) || file.is_some() || self.setting.is_some();
        let lacks = [
            (!has_source, "a `program` with its `flag` or `variable`, a `file`, or a `setting`"),
            (programs.is_empty() && (flag.is_some() || variable.is_some()), "a `program`"),
            (file.is_none() && field.is_some(), "a `file` to read its `field` from"),
            (
                file.is_some() && field.is_none() && !self.reads_keys(),
                "the `field` to read in its `file`",
            ),
            (self.loses.is_empty(), "a `loses` field that says what a change would cost"),
        ];
        let Some((_, what)) = lacks.into_iter().find(|(lacks, _)| *lacks) else { return Ok(()) };
        Diagnostic::error(format!("the invariant {} is incomplete", quoted(&self.name)))
            .at(self.place.clone())
            .hint(format!("give it {what}"))
            .into()
    }
}

impl ValueSource {
    fn of(declared: Field) -> Result<Self> {
        let mut source = Self::default();
        declared.fields(&SOURCE_FIELDS)?.iter().try_for_each(|(key, it)| source.read(key, it))?;
        Ok(source)
    }

    fn read(&mut self, key: &str, field: Field) -> Result<()> {
        match key {
            "program" => self.programs = field.texts()?,
            "flag" => self.flag = Some(flag_name(field)?),
            "config_flag" => self.config_flag = Some(flag_name(field)?),
            "default_flag" => self.default_flag = Some(flag_name(field)?),
            "config_variable" => self.config_variable = Some(field.text()?.into()),
            "variable" => self.variable = Some(field.text()?.into()),
            "file" => self.file = Some(destination(field)?),
            "field" => self.field = Some(field.text()?.into()),
            _ => self.default = Some(field.text()?.into()),
        }
        Ok(())
    }
}

/// Reads a flag name, and normalizes it to match a parsed command line: no leading dashes, and `-`
/// instead of `_`.
fn flag_name(field: Field) -> Result<String> {
    Ok(field.text()?.trim_start_matches('-').replace('_', "-"))
}
