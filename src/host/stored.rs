//! Reads and serializes the JSON state files that a boot leaves for later runs, such as the renewal
//! list. Each file has a format version.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::diagnostic::{Diagnostic, Result};
use crate::sys::fs::Disk;

/// The location and the format version of one state file.
pub struct StoredJson {
    pub path: &'static str,
    pub format: u64,
    /// The hint to show if the file is damaged.
    pub hint: &'static str,
}

impl StoredJson {
    pub fn read<T: DeserializeOwned>(&self, disk: &dyn Disk) -> Result<Option<T>> {
        let Some(bytes) = disk.read(self.path)? else { return Ok(None) };
        // The parser's message is left out, since it could quote a secret.
        let json: serde_json::Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let (cause, hint) = match (json["format"].as_u64(), serde_json::from_value(json)) {
            (Some(format), Ok(value)) if format == self.format => return Ok(Some(value)),
            (Some(format), _) if format > self.format => (
                "has a later format than this kubekiln supports",
                "use the newer kubekiln that wrote it",
            ),
            _ => ("is damaged", self.hint),
        };
        Diagnostic::error(format!("the node's /{} {cause}", self.path)).hint(hint).into()
    }

    pub fn text(&self, value: &impl Serialize) -> String {
        #[derive(Serialize)]
        struct Versioned<T> {
            format: u64,
            #[serde(flatten)]
            value: T,
        }
        format!("{:#}\n", serde_json::json!(Versioned { format: self.format, value }))
    }
}
