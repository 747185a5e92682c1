//! Reads `manifests/releases/limits.yaml`: the validation rules that the API server applies on top
//! of its schemas. That file explains the fields, and `check` applies the rules.

use std::sync::{Arc, PoisonError};

use foldhash::HashMap;

use super::Catalog;
use super::credential::choice;
use super::release_data::LIMITS;
use crate::diagnostic::Result;
use crate::format::yaml::{Field, Fields};
use crate::kube::Version;
use crate::kube::forms::{self, TextForm};
use crate::sys::bytes;

/// A restriction on the value of one field.
#[derive(Clone)]
pub enum Limit {
    /// The required format of a string, or of each string in a list.
    Format(TextForm),
    /// The minimum and maximum of a number. A required number that is omitted counts as 0.
    Within(i64, i64),
    /// The only strings that are allowed.
    Among(Vec<String>),
    /// The required format of each key of a map.
    Keys(TextForm),
    /// The required format of each value of a map.
    Values(TextForm),
    /// The string may be omitted, but not be empty.
    Filled,
}

#[derive(Default)]
pub struct Limits {
    /// How many minor releases a kubelet may be behind the API server.
    pub kubelet_lag: i64,
    /// The kinds whose pod templates the API server does not validate.
    pub unvalidated: Vec<String>,
    names: HashMap<String, TextForm>,
    types: HashMap<String, TypeLimits>,
}

/// The limits on the fields of one schema type.
#[derive(Default)]
pub struct TypeLimits {
    limits: Vec<(String, Limit)>,
    required: Vec<(String, bool)>,
    /// Mutually exclusive fields, of which exactly one must be set.
    pub alternatives: Vec<String>,
}

impl TypeLimits {
    pub fn of_field(&self, field: &str) -> impl Iterator<Item = &Limit> {
        self.limits.iter().filter(move |(own, _)| own == field).map(|(_, limit)| limit)
    }

    /// Whether the field is required, if the limits override the schema on that point. `None` means
    /// that the schema decides.
    pub fn is_required(&self, field: &str) -> Option<bool> {
        self.required.iter().rfind(|(own, _)| own == field).map(|(_, is_required)| *is_required)
    }
}

impl Limits {
    pub fn of_type(&self, name: &str) -> &TypeLimits {
        static NONE: TypeLimits =
            TypeLimits { limits: Vec::new(), required: Vec::new(), alternatives: Vec::new() };
        self.types.get(name).unwrap_or(&NONE)
    }

    /// Returns the required format of `metadata.name` for a kind.
    pub fn form_of_name(&self, kind: &str) -> TextForm {
        self.names.get(kind).copied().unwrap_or(forms::SUBDOMAIN)
    }

    fn read(&mut self, section: &str, entry: &Fields) -> Result<()> {
        if section == "kubelet_lag" {
            self.kubelet_lag = number(entry.require("releases")?)?;
            return Ok(());
        }
        let limits = field_limits(entry)?;
        for subject in entry.require("of")?.items() {
            let name = subject.text()?;
            match (section, bytes::cut(name, b'.')) {
                ("unvalidated", _) => self.unvalidated.push(name.into()),
                ("names", _) => _ = self.names.insert(name.into(), form(entry.require("form")?)?),
                ("alternatives", _) => {
                    self.types.entry(name.into()).or_default().alternatives =
                        entry.require("fields")?.texts()?
                }
                (_, Some((owner, field))) => {
                    let known = self.types.entry(owner.into()).or_default();
                    known.limits.extend(limits.iter().map(|limit| (field.into(), limit.clone())));
                    let required = entry.get("required").map(|it| it.boolean()).transpose()?;
                    known.required.extend(required.map(|is_required| (field.into(), is_required)));
                }
                (_, None) => {
                    return subject.expected("a type and its field, such as `Container.name`");
                }
            }
        }
        Ok(())
    }
}

impl Catalog {
    /// Returns the limits for a release, or for the newest release if `version` is `None`.
    pub fn limits(&self, version: Option<Version>) -> Result<Arc<Limits>> {
        let version = version.unwrap_or(Version::NEWEST).without_patch();
        let mut cache = self.limits.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = cache.get(&version) {
            return Ok(Arc::clone(known));
        }
        let limits = Arc::new(self.read_limits(version)?);
        Ok(Arc::clone(cache.entry(version).or_insert(limits)))
    }

    fn read_limits(&self, version: Version) -> Result<Limits> {
        const SECTIONS: [&str; 5] =
            ["kubelet_lag", "unvalidated", "names", "fields", "alternatives"];
        const FIELDS: [&str; 13] = [
            "of", "since", "until", "releases", "form", "keys", "values", "min", "max", "among",
            "required", "fields", "filled",
        ];
        let mut limits = Limits::default();
        let release = |field: Field| {
            Version::parse_minor(field.text()?)
                .map_or_else(|| field.expected("a release, such as 1.34"), Ok)
        };
        self.read_release_data(LIMITS, |file| {
            for (section, entries) in file.fields(&SECTIONS)?.iter() {
                for entry in entries.items() {
                    let entry = entry.fields(&FIELDS)?;
                    let [since, until] =
                        ["since", "until"].map(|it| entry.get(it).map(release).transpose());
                    if since?.is_none_or(|it| it <= version)
                        && until?.is_none_or(|it| version <= it)
                    {
                        limits.read(section, &entry)?;
                    }
                }
            }
            Ok(())
        })?;
        Ok(limits)
    }
}

fn field_limits(entry: &Fields) -> Result<Vec<Limit>> {
    let mut limits = Vec::new();
    if let bounds @ ([Some(_), _] | [_, Some(_)]) = [entry.get("min"), entry.get("max")] {
        let [least, most] = bounds.map(|bound| bound.map(number).transpose());
        limits.push(Limit::Within(
            least?.unwrap_or(i32::MIN.into()),
            most?.unwrap_or(i32::MAX.into()),
        ));
    }
    for (key, field) in entry.iter() {
        limits.push(match key {
            "form" => Limit::Format(form(field)?),
            "keys" => Limit::Keys(form(field)?),
            "values" => Limit::Values(form(field)?),
            "among" => Limit::Among(field.texts()?),
            "filled" if field.boolean()? => Limit::Filled,
            _ => continue,
        });
    }
    Ok(limits)
}

fn form(field: Field) -> Result<TextForm> {
    choice(field, forms::BY_NAME)
}

fn number(field: Field) -> Result<i64> {
    field.text()?.parse().or_else(|_| field.expected("a whole number"))
}
