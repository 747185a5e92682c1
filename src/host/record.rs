//! Reads and writes `record.json`, which lists the files that kubekiln wrote in a node's tree. A
//! write uses it to find obsolete files, and files that someone else created or edited.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::diagnostic::{Diagnostic, Result, quoted};
use crate::sys::fs;

const FORMAT: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    format: u32,
    /// The SHA-256 of each rendered file, by path. During a write a file has two hashes, because it
    /// may have its old or its new contents.
    pub files: BTreeMap<String, BTreeSet<String>>,
    /// Like `files`, but for credentials, programs and state, which a render never removes.
    #[serde(rename = "lasting", default, skip_serializing_if = "BTreeMap::is_empty")]
    pub persistent: BTreeMap<String, BTreeSet<String>>,
    /// The files that were at kubekiln's paths before it first wrote there. `reset` puts them back.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub originals: BTreeMap<String, OriginalFile>,
    /// The files that are private although they hold no secret. Any other private file is masked.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub hardened: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OriginalFile {
    pub sha256: String,
    pub mode: u32,
}

impl Default for Record {
    fn default() -> Self {
        Self {
            format: FORMAT,
            files: BTreeMap::new(),
            persistent: BTreeMap::new(),
            originals: BTreeMap::new(),
            hardened: BTreeSet::new(),
        }
    }
}

impl Record {
    pub fn load(path: &Path) -> Result<Self> {
        if !path.exists() {
            return Ok(Self::default());
        }
        let name = path.display();
        let damaged = |cause: String| {
            Diagnostic::error(format!("the record {name} is damaged: {cause}")).hint(
                "move it away; you must then remove by hand any files that are no longer rendered",
            )
        };
        let json: serde_json::Value =
            serde_json::from_slice(&fs::read(path)?).map_err(|error| damaged(error.to_string()))?;
        if let Some(format) = json["format"].as_u64().filter(|format| *format != u64::from(FORMAT))
        {
            return Diagnostic::error(format!(
                "the record {name} has the unsupported format {format}"
            ))
            .hint("use the newer kubekiln that wrote this tree")
            .into();
        }
        let record: Self =
            serde_json::from_value(json).map_err(|error| damaged(error.to_string()))?;
        match record.files.keys().find(|path| !fs::is_plain_relative(path)) {
            Some(path) => damaged(format!("{} is not a path in the tree", quoted(path))).into(),
            None => Ok(record),
        }
    }

    pub fn hashes(&self, path: &str) -> impl Iterator<Item = &String> + use<'_> {
        self.files.get(path).into_iter().chain(self.persistent.get(path)).flatten()
    }

    pub fn wrote(&self, path: &str, sha256: &str) -> bool {
        self.hashes(path).any(|hash| hash == sha256)
    }

    pub fn entry(&mut self, path: &str, is_persistent: bool) -> &mut BTreeSet<String> {
        let table = if is_persistent { &mut self.persistent } else { &mut self.files };
        table.entry(path.to_owned()).or_default()
    }

    pub fn to_json(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }
}
