//! Reads `manifests/releases/rules/`: what each program requires of its flags and configuration
//! files before it starts. docs/program-rules.md describes the format, and `check` evaluates it.

mod path;
mod rule;

use std::sync::{Arc, PoisonError};

use foldhash::HashMap;

use super::{Catalog, CatalogFile, Layer, LayerKind, Part, Slot};
use crate::diagnostic::{Diagnostic, Place, Result, one_of, quoted};
use crate::format::yaml::Field;
use crate::kube::Version;
use crate::sys::bytes;
pub use path::{OptionPath, PathRoot, PathStep};
use rule::RuleReader;
use rule::SubjectRule;
pub use rule::{Clause, Comparand, Comparison, Requirement, RuleBody};

/// The folders under `rules/`.
pub const PROGRAM_RULES: &str = "programs";
pub const FILE_RULES: &str = "files";
const SHARED_RULES: &str = "shared";
pub(super) const RULE_FOLDERS: [&str; 3] = [PROGRAM_RULES, FILE_RULES, SHARED_RULES];
const FORMAT: &str = "1";

/// The rules of one program or one kind of file, merged from all layers.
#[derive(Default)]
pub struct RuleSet {
    /// The accepted kinds of the file, each as `GROUP/VERSION/KIND`.
    pub kinds: Vec<String>,
    /// Whether a missing `kind` or `apiVersion` is taken from the first of `kinds`.
    pub assumes_kind: bool,
    /// The last release that skips an unknown field, if any does.
    lenient_until: Option<Version>,
    /// True for built-in rules that stand in for a bundle's. They take defaults from the program's
    /// table, which that bundle may lack.
    pub needs_table: bool,
    pub config: Option<MainConfig>,
    /// The prefix of the environment variables that the program reads as flags.
    pub environment: Option<String>,
    /// The conditions under which no rule applies, such as `--version`.
    pub unless: Vec<Clause>,
    /// By the path of a field or a flag.
    pub sources: HashMap<String, OptionSource>,
    pub rules: Vec<SubjectRule>,
    pub included: Vec<Arc<RuleSet>>,
}

/// The configuration file that holds a program's own settings.
pub struct MainConfig {
    /// The name of the flag that names the file.
    pub flag: String,
    /// The name of the flag that names a folder of `.conf` files, which override the file.
    pub drop_ins: Option<String>,
    /// The flags that the program still obeys when it has the file. A final `*` matches any suffix.
    pub overridden_by: Vec<String>,
    /// The field that holds the feature gates.
    pub gates: Option<String>,
}

/// Where a field or a flag gets its value if it has none of its own.
#[derive(Default)]
pub struct OptionSource {
    /// The name of the flag that overrides the field, and whose default is the field's too.
    pub flag: Option<String>,
    pub default: Option<String>,
    /// Whether a written zero stays zero. Go programs usually replace it with the default.
    pub keeps_zero: bool,
}

impl MainConfig {
    pub fn is_overridden_by(&self, flag: &str) -> bool {
        self.overridden_by.iter().any(|it| bytes::has_pattern(flag, it.trim_start_matches('-')))
    }

    fn read(field: Field) -> Result<Self> {
        let fields = field.fields(&["flag", "drop_ins", "overridden_by", "gates"])?;
        Ok(Self {
            flag: flag_name(fields.require("flag")?)?,
            drop_ins: fields.get("drop_ins").map(flag_name).transpose()?,
            overridden_by: fields.get("overridden_by").map_or(Ok(vec![]), |it| it.texts())?,
            gates: fields.text("gates")?.map(|it| it.trim_start_matches('.').into()),
        })
    }
}

impl OptionSource {
    fn read(field: Field) -> Result<Self> {
        if field.raw.scalar().is_some() {
            return Ok(Self { flag: Some(flag_name(field)?), ..Self::default() });
        }
        let fields = field.fields(&["flag", "default", "keeps_zero"])?;
        Ok(Self {
            flag: fields.get("flag").map(flag_name).transpose()?,
            default: fields.text("default")?,
            keeps_zero: fields.get("keeps_zero").map_or(Ok(false), |it| it.boolean())?,
        })
    }
}

fn flag_name(field: Field) -> Result<String> {
    let name = field.text()?.strip_prefix("--");
    name.map_or_else(|| field.expected("a flag, such as --config"), |it| Ok(it.into()))
}

impl RuleSet {
    /// This set, followed by the shared sets that it includes.
    pub fn with_included(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.included.iter().map(|it| &**it))
    }

    pub fn ignores_unknown_fields(&self, version: Version) -> bool {
        self.lenient_until.is_some_and(|last| version.without_patch() <= last)
    }

    pub fn source(&self, path: &str) -> Option<&OptionSource> {
        self.with_included().find_map(|set| set.sources.get(path))
    }

    /// Adds one file, and returns the names and places of its includes.
    fn read(&mut self, file: Field, reader: RuleReader) -> Result<Vec<(String, Place)>> {
        const KEYS: [&str; 10] = [
            "format",
            "include",
            "kinds",
            "assumes_kind",
            "unknown_fields",
            "config",
            "environment",
            "unless",
            "sources",
            "rules",
        ];
        let mut includes = Vec::new();
        for (key, field) in file.fields(&KEYS)?.iter() {
            match key {
                "format" if field.text()? != FORMAT => {
                    return Diagnostic::error(format!("these rules do not use format {FORMAT}"))
                        .at(field.place())
                        .hint(format!("use a newer kubekiln, or write `format: {FORMAT}`"))
                        .into();
                }
                "include" => {
                    for name in field.items() {
                        includes.push((name.text()?.to_owned(), name.place()));
                    }
                }
                "kinds" => self.kinds.extend(field.texts()?),
                "assumes_kind" => self.assumes_kind = field.boolean()?,
                "unknown_fields" => {
                    let text = field.text()?;
                    let until = text.strip_prefix("ignored until ").and_then(Version::parse_minor);
                    self.lenient_until = match (text, until) {
                        ("ignored", _) => Some(Version::NEWEST),
                        ("refused", _) | (_, Some(_)) => until,
                        _ => return field.expected("`refused`, `ignored` or `ignored until 1.31`"),
                    };
                }
                "config" => self.config = Some(MainConfig::read(field)?),
                "environment" => self.environment = Some(field.text()?.into()),
                "unless" => self.unless.extend(reader.clauses(field)?),
                "sources" => {
                    for (path, source) in field.entries()? {
                        self.sources.insert(path.text()?.into(), OptionSource::read(source)?);
                    }
                }
                "rules" => {
                    for (subjects, body) in field.entries()? {
                        self.rules.push(reader.rule(subjects, body)?);
                    }
                }
                _ => {}
            }
        }
        Ok(includes)
    }
}

impl Catalog {
    /// Returns the rules in `rules/FOLDER/NAME.yaml`, if any layer has that file.
    pub fn rule_set(&self, folder: &'static str, name: &str) -> Result<Option<Arc<RuleSet>>> {
        let (part, lock) = (Part::Rules(folder, name.to_owned()), || {
            self.rule_sets.lock().unwrap_or_else(PoisonError::into_inner)
        });
        let files = self.old_bundles_rules().iter().filter(|(own, _)| *own == part);
        let files: Vec<_> = files.map(|it| &it.1).chain(self.stack(None, part.clone())).collect();
        if files.is_empty() {
            return Ok(None);
        } else if let Some(known) = lock().get(&part) {
            return Ok(Some(Arc::clone(known)));
        }
        let needs_table = self.old_bundles_rules().iter().any(|(own, _)| *own == part);
        let (mut set, mut includes) = (RuleSet { needs_table, ..RuleSet::default() }, Vec::new());
        for file in files {
            let reader = RuleReader { compiles_patterns: file.layer_kind() == LayerKind::Folder };
            includes.extend(Field::read(&file.source()?, |field| set.read(field, reader))?);
        }
        for (name, place) in includes {
            if folder == SHARED_RULES {
                let nested = Diagnostic::error("shared rules cannot include other rules").at(place);
                return nested.hint("include both in the program's file").into();
            }
            set.included.push(self.required_rule_set(SHARED_RULES, &name, place)?);
        }
        Ok(Some(Arc::clone(lock().entry(part).or_insert(Arc::new(set)))))
    }

    /// Like [`Self::rule_set`], for a name that is written at `place`.
    pub fn required_rule_set(
        &self,
        folder: &'static str,
        name: &str,
        place: Place,
    ) -> Result<Arc<RuleSet>> {
        self.rule_set(folder, name)?.ok_or_else(|| {
            let known = self.rule_files().filter(|it| it.0 == folder).map(|it| it.1);
            let message = format!("rules/{folder}/ has no file for {}", quoted(name));
            Diagnostic::error(message).at(place).hint(one_of(name, known)).into()
        })
    }

    /// Finds the rules for a file that no flag names, by its API group and kind. Returns the name
    /// of the program or file too.
    pub fn rule_set_of_kind(
        &self,
        group: &str,
        kind: &str,
    ) -> Result<Option<(&str, Arc<RuleSet>)>> {
        let suffix = format!("/{kind}");
        let is_it = |it: &String| it.ends_with(&suffix) && it.split('/').next() == Some(group);
        for (folder, name, _) in self.rule_files().filter(|it| it.2.contains(&suffix)) {
            if let Some(set) = self.rule_set(folder, name)?.filter(|it| it.kinds.iter().any(is_it))
            {
                return Ok(Some((name, set)));
            }
        }
        Ok(None)
    }

    /// Reads the rules in the user's folders, so that a mistake in them is reported even if their
    /// program is not on this node.
    pub fn review_rules(&self) -> Result<()> {
        let mut own = self.rule_files().filter(|it| it.2.layer_kind() == LayerKind::Folder);
        own.try_for_each(|(folder, name, _)| self.rule_set(folder, name).map(drop))
    }

    /// Every file of rules, with its folder and its name.
    fn rule_files(&self) -> impl Iterator<Item = (&'static str, &str, &CatalogFile)> {
        let fallback = self.old_bundles_rules().iter().map(|(part, file)| (part, file));
        let files =
            self.rule_slots().flat_map(|(part, files)| files.iter().map(move |it| (part, it)));
        fallback.chain(files).filter_map(|(part, file)| match part {
            Part::Rules(folder, name) => Some((*folder, name.as_str(), file)),
            _ => None,
        })
    }

    fn rule_slots(&self) -> impl Iterator<Item = (&Part, &Vec<CatalogFile>)> {
        let first = Slot { distro: None, part: Part::Rules("", String::new()) };
        let slots = self.slots.range(first..).map(|(slot, files)| (&slot.part, files));
        slots.take_while(|(part, _)| matches!(part, Part::Rules(..)))
    }

    /// The built-in rules, if the lowest layer is a bundle that was built without any.
    fn old_bundles_rules(&self) -> &[(Part, CatalogFile)] {
        self.fallback_rules.get_or_init(|| {
            let is_base = |file: &CatalogFile| file.layer_kind() != LayerKind::Folder;
            if self.rule_slots().any(|(_, files)| files.iter().any(is_base)) {
                return Vec::new();
            }
            let files = Layer::built_in().into_slots(0).into_iter().flat_map(|(files, _)| files);
            let files = files.map(|(slot, file)| (slot.part, file));
            files.filter(|(part, _)| matches!(part, Part::Rules(..))).collect()
        })
    }
}
