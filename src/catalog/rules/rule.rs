//! Reads a single rule: its subjects, its conditions, and what it requires.

use std::sync::OnceLock;

use regex_lite::Regex;

use super::{OptionPath, PathRoot};
use crate::catalog::credential::choice;
use crate::diagnostic::{Diagnostic, Place, Result, Rule, one_of, quoted, rule};
use crate::format::yaml::{Field, RawValue};
use crate::kube::forms::{self, TextForm};
use crate::kube::{Version, go};

const A_PATH: &str = "a path, such as `--flag`, `.field.*` or `gate.Name`";
const REQUIREMENTS: [&str; 20] = [
    "above", "any_of", "below", "document", "excludes", "file", "form", "max", "min", "none_of",
    "one_of", "pattern", "required", "requires", "schema", "set", "unique", "wanted", "written",
    "not",
];
const MODIFIERS: [&str; 7] = ["hint", "id", "severity", "since", "unless", "until", "when"];

pub struct SubjectRule {
    pub subjects: Vec<OptionPath>,
    pub bodies: Vec<RuleBody>,
}

#[derive(Default)]
pub struct RuleBody {
    pub since: Option<Version>,
    pub until: Option<Version>,
    pub when: Vec<Clause>,
    pub unless: Vec<Clause>,
    pub hint: Option<String>,
    pub only_warns: bool,
    /// Whether the rule only warns outside the node's own pods and units.
    pub only_warns_elsewhere: bool,
    /// The id to report, in place of the usual one for the requirement.
    pub id: Option<Rule>,
    pub requirements: Vec<Requirement>,
    /// Rules whose paths start at the subject's value.
    pub nested: Vec<SubjectRule>,
}

/// Holds if any value of the subject meets all of the requirements.
pub struct Clause {
    pub subject: OptionPath,
    pub requirements: Vec<Requirement>,
}

pub enum Requirement {
    /// The value is not empty.
    Required,
    /// Whether the value differs from Go's zero value.
    Set(bool),
    /// Whether the value was written, as opposed to being a default.
    Written(bool),
    OneOf(Vec<Comparand>),
    NoneOf(Vec<Comparand>),
    Compare(Comparison, Comparand),
    Form(TextForm),
    Pattern(Box<TextPattern>),
    Unique,
    AnyOf(Vec<Vec<Requirement>>),
    Not(Vec<Requirement>),
    Requires(Clause),
    Excludes(Clause),
    /// The value is the path of a file that has the named rules. With no name, it is any file.
    File(Option<(String, Place)>),
    /// The value is itself a document that has the named rules.
    Document(String, Place),
    /// The value has the type of this `GROUP/VERSION/KIND`.
    Schema(String),
}

#[derive(Clone, Copy)]
pub enum Comparison {
    Min,
    Max,
    Above,
    Below,
}

pub enum Comparand {
    Literal(String),
    /// `FACTOR * PATH + OFFSET`.
    Path {
        path: OptionPath,
        factor: f64,
        offset: f64,
    },
}

pub struct TextPattern {
    text: String,
    /// Completes the sentence "it must be ...".
    pub wanted: String,
    compiled: OnceLock<Result<Regex, regex_lite::Error>>,
}

impl TextPattern {
    /// Whether the pattern matches all of `text`.
    pub fn matches(&self, text: &str) -> Option<bool> {
        Some(self.regex().as_ref().ok()?.is_match(text))
    }

    fn regex(&self) -> &Result<Regex, regex_lite::Error> {
        self.compiled.get_or_init(|| Regex::new(&format!("^(?s:{})$", self.text)))
    }
}

impl RuleBody {
    /// Whether the rule reads a path, other than its subject, for which `is_written` is true.
    pub fn reads(&self, is_written: &dyn Fn(&OptionPath) -> bool) -> bool {
        // In a nested rule, a path that starts with `.` is a part of the subject.
        let is_other = |path: &OptionPath| path.root() != PathRoot::Scope && is_written(path);
        self.when.iter().chain(&self.unless).any(|clause| clause.reads(is_written))
            || self.requirements.iter().any(|it| it.reads(is_written))
            || self.nested.iter().flat_map(|rule| &rule.bodies).any(|body| body.reads(&is_other))
    }

    pub fn has(&self, is_it: fn(&Requirement) -> bool) -> bool {
        self.requirements.iter().any(is_it)
    }
}

impl Clause {
    fn reads(&self, is_written: &dyn Fn(&OptionPath) -> bool) -> bool {
        is_written(&self.subject) || self.requirements.iter().any(|it| it.reads(is_written))
    }
}

impl Requirement {
    fn reads(&self, is_written: &dyn Fn(&OptionPath) -> bool) -> bool {
        let is_read =
            |it: &Comparand| matches!(it, Comparand::Path { path, .. } if is_written(path));
        match self {
            Self::OneOf(values) | Self::NoneOf(values) => values.iter().any(is_read),
            Self::Compare(_, bound) => is_read(bound),
            Self::AnyOf(choices) => choices.iter().flatten().any(|it| it.reads(is_written)),
            Self::Not(all) => all.iter().any(|it| it.reads(is_written)),
            Self::Requires(clause) | Self::Excludes(clause) => clause.reads(is_written),
            _ => false,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct RuleReader {
    /// Whether to report a bad pattern now. Otherwise a pattern is compiled on first use.
    pub compiles_patterns: bool,
}

impl RuleReader {
    pub fn rule(self, subjects: Field, bodies: Field) -> Result<SubjectRule> {
        let paths = subjects.text()?.split(' ').map(|text| path(subjects, text));
        let bodies = bodies.items().into_iter().map(|body| self.body(body));
        Ok(SubjectRule {
            subjects: paths.collect::<Result<_>>()?,
            bodies: bodies.collect::<Result<_>>()?,
        })
    }

    /// Reads a map from paths to what each must be, or a list of paths that must be set.
    pub fn clauses(self, field: Field) -> Result<Vec<Clause>> {
        let clause = |subject: Field, requirements| {
            Ok(Clause { subject: path(subject, subject.text()?)?, requirements })
        };
        if !matches!(field.raw.value, RawValue::Map(_)) {
            let is_set = |subject| clause(subject, vec![Requirement::Set(true)]);
            return field.items().into_iter().map(is_set).collect();
        }
        let entries = field.entries()?.into_iter();
        entries.map(|(subject, wanted)| clause(subject, self.requirements(wanted)?)).collect()
    }

    fn body(self, field: Field) -> Result<RuleBody> {
        let mut body = RuleBody::default();
        let release = |field: Field| {
            let version = Version::parse_minor(field.text()?);
            version.map_or_else(|| field.expected("a release, such as \"1.34\""), |it| Ok(Some(it)))
        };
        for (key, value) in field.entries()? {
            match key.text()? {
                "since" => body.since = release(value)?,
                "until" => body.until = release(value)?,
                "when" => body.when = self.clauses(value)?,
                "unless" => body.unless = self.clauses(value)?,
                "hint" => body.hint = Some(value.text()?.into()),
                "id" => {
                    let ids: Vec<_> = rule::ALL.iter().map(|it| (it.id, *it)).collect();
                    body.id = Some(choice(value, &ids)?);
                }
                "severity" => {
                    let choices = [
                        ("error", (false, false)),
                        ("warning", (true, true)),
                        ("error on the node", (false, true)),
                    ];
                    (body.only_warns, body.only_warns_elsewhere) = choice(value, &choices)?;
                }
                name if name.starts_with('.') => body.nested.push(self.rule(key, value)?),
                _ => self.add_requirement(&mut body.requirements, (key, value), field)?,
            }
        }
        Ok(body)
    }

    /// Reads a map of requirements, `set`, `unset`, or the allowed values.
    fn requirements(self, field: Field) -> Result<Vec<Requirement>> {
        let mut all = Vec::new();
        match (&field.raw.value, field.raw.scalar()) {
            (RawValue::Map(_), _) => {
                for entry in field.entries()? {
                    self.add_requirement(&mut all, entry, field)?;
                }
            }
            (_, Some(word @ ("set" | "unset"))) => all.push(Requirement::Set(word == "set")),
            _ => all.push(Requirement::OneOf(comparands(field)?)),
        }
        Ok(all)
    }

    fn add_requirement(
        self,
        all: &mut Vec<Requirement>,
        (key, value): (Field, Field),
        parent: Field,
    ) -> Result<()> {
        let compare = |comparison| Ok::<_, _>(Requirement::Compare(comparison, bound(value)?));
        let requirement: Result<_> = match key.text()? {
            "required" | "unique" if !value.boolean()? => return Ok(()),
            "wanted" if parent.raw.get("pattern").is_some() => return Ok(()),
            "required" => Ok(Requirement::Required),
            "unique" => Ok(Requirement::Unique),
            "set" => value.boolean().map(Requirement::Set),
            "written" => value.boolean().map(Requirement::Written),
            "one_of" => comparands(value).map(Requirement::OneOf),
            "none_of" => comparands(value).map(Requirement::NoneOf),
            "min" => compare(Comparison::Min),
            "max" => compare(Comparison::Max),
            "above" => compare(Comparison::Above),
            "below" => compare(Comparison::Below),
            "form" => choice(value, forms::BY_NAME).map(Requirement::Form),
            "pattern" => self.pattern(value, parent),
            "not" => self.requirements(value).map(Requirement::Not),
            "any_of" => {
                let choices = value.items().into_iter().map(|it| self.requirements(it));
                choices.collect::<Result<_>>().map(Requirement::AnyOf)
            }
            name @ ("requires" | "excludes") => {
                let wrap =
                    if name == "requires" { Requirement::Requires } else { Requirement::Excludes };
                all.extend(self.clauses(value)?.into_iter().map(wrap));
                return Ok(());
            }
            "file" if value.text()? == "any" => Ok(Requirement::File(None)),
            "file" => Ok(Requirement::File(Some((value.text()?.into(), value.place())))),
            "document" => Ok(Requirement::Document(value.text()?.into(), value.place())),
            "schema" => Ok(Requirement::Schema(value.text()?.into())),
            name => Diagnostic::error(format!("a rule cannot have {} here", quoted(name)))
                .at(key.place())
                .hint(one_of(
                    name,
                    REQUIREMENTS.into_iter().chain(MODIFIERS).filter(|it| *it != name),
                ))
                .into(),
        };
        all.push(requirement?);
        Ok(())
    }

    fn pattern(self, field: Field, parent: Field) -> Result<Requirement> {
        let text = field.text()?.to_owned();
        let wanted = parent.raw.get("wanted").and_then(|it| it.scalar());
        let wanted = wanted.map_or_else(|| format!("of the form `{text}`"), str::to_owned);
        let pattern = TextPattern { text, wanted, compiled: OnceLock::new() };
        if self.compiles_patterns
            && let Err(cause) = pattern.regex()
        {
            let bad = Diagnostic::error(format!("this is not a regular expression: {cause}"));
            return bad.at(field.place()).hint("fix it, and write it in single quotes").into();
        }
        Ok(Requirement::Pattern(Box::new(pattern)))
    }
}

fn path(field: Field, text: &str) -> Result<OptionPath> {
    OptionPath::parse(text).map_or_else(|| field.expected(A_PATH), Ok)
}

/// Reads literal values and paths. A quoted text is always a literal.
fn comparands(field: Field) -> Result<Vec<Comparand>> {
    let comparand = |item: Field| {
        let text = item.text()?;
        Ok(match matches!(item.raw.value, RawValue::Plain(_)) && OptionPath::is_meant(text) {
            true => Comparand::Path { path: path(item, text)?, factor: 1.0, offset: 0.0 },
            false => Comparand::Literal(text.into()),
        })
    };
    field.items().into_iter().map(comparand).collect()
}

/// Reads a number, a duration, a quantity, or `[FACTOR *] PATH [+|- OFFSET]`.
fn bound(field: Field) -> Result<Comparand> {
    let text = field.text()?;
    if go::number(text).is_some() {
        return Ok(Comparand::Literal(text.into()));
    }
    let (factor, rest) = text.split_once(" * ").unwrap_or(("1", text));
    let (rest, offset) = rest.split_once(' ').unwrap_or((rest, "0"));
    let path = OptionPath::parse(rest).filter(|it| !matches!(it.root(), PathRoot::Table(_)));
    match (path, go::number(factor), go::number(&offset.replace(' ', ""))) {
        (Some(path), Some(factor), Some(offset)) => Ok(Comparand::Path { path, factor, offset }),
        _ => field.expected("a number, a duration or a path, such as `90s` or `1.2 * --flag + 1`"),
    }
}
