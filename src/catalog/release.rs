//! Looks up the facts and the schema of a Kubernetes release, from `manifests/releases/VERSION/`.
//! Templates read the facts, and `check` validates objects against the schema.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::distro::fact_value;
use super::{Catalog, Part};
use crate::diagnostic::Result;
use crate::format::yaml::Field;
use crate::kube::{Schema, Version};

pub struct Release {
    /// The facts that templates read as `release.NAME`.
    pub facts: BTreeMap<String, Option<tera::Value>>,
    pub schema: Arc<Schema>,
    /// The version that was asked for, if any.
    pub version: Option<Version>,
    /// Whether the schema belongs to that exact release, rather than to an earlier one.
    pub schema_is_exact: bool,
}

impl Catalog {
    /// Returns the releases that the catalog has data for, oldest first.
    pub fn releases(&self) -> Vec<Version> {
        let versions = self.slots.keys().filter_map(|slot| match slot.part {
            Part::Release(version) => Some(version),
            _ => None,
        });
        versions.collect()
    }

    /// Returns the newest schema of configuration files that is not newer than `version`, and
    /// whether it belongs to that very release.
    pub fn config_schema(&self, version: Version) -> Result<Option<(&Schema, bool)>> {
        let newest = self.slots.iter().rev().find_map(|(slot, files)| match slot.part {
            Part::ConfigSchema(own) if own <= version => Some((own, files.last()?)),
            _ => None,
        });
        newest
            .map(|(own, file)| Ok((&**file.schema()?, own == version.without_patch())))
            .transpose()
    }

    /// Returns the data for a version, or for the newest release if `given` is `None`. A missing
    /// file is taken from the closest earlier release that has it.
    pub fn release(&self, given: Option<Version>) -> Result<Release> {
        let version = given.unwrap_or(Version::NEWEST);
        let newest = |wanted: fn(&Part) -> Option<Version>| {
            let mut slots = self.slots.iter().rev();
            let found =
                slots.find(|(slot, _)| wanted(&slot.part).is_some_and(|own| own <= version));
            found.and_then(|(_, files)| files.last())
        };
        let mut facts = BTreeMap::new();
        if let Some(file) =
            newest(|part| if let Part::Release(own) = part { Some(*own) } else { None })
        {
            Field::read(&file.source()?, |file| {
                file.entries()?.into_iter().try_for_each(|(key, value)| {
                    facts.insert(key.text()?.to_owned(), fact_value(value)?);
                    Ok(())
                })
            })?;
        }
        let schema = newest(|part| if let Part::Schema(own) = part { Some(*own) } else { None });
        let schema = schema.map_or_else(|| Ok(Arc::default()), |file| file.schema().cloned())?;
        let schema_is_exact = !self.stack(None, Part::Schema(version.without_patch())).is_empty();
        Ok(Release { facts, schema, version: given, schema_is_exact })
    }
}
