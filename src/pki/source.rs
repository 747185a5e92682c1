//! Reads certificates and keys from the kube-env. It also tracks which setting or file each
//! credential came from, so that diagnostics can name it.

use super::Provider;
use crate::diagnostic::{Diagnostic, Diagnostics, Place, Result, rule};
use crate::settings::decode_base64;

/// The setting or the file that a credential was read from.
#[derive(Clone)]
pub struct CredentialSource {
    pub name: String,
    /// Where the setting is defined. `None` for a file.
    place: Option<Place>,
}

pub struct FoundCredential<T> {
    pub value: T,
    pub source: CredentialSource,
}

pub type Parse<T> = fn(&str) -> Result<T, &'static str>;

impl CredentialSource {
    pub fn file(path: &str) -> Self {
        Self { name: format!("/{path}"), place: None }
    }

    /// Builds an error whose message is this source's name followed by `cause`.
    pub fn error(&self, cause: &str, hint: impl Into<String>) -> Diagnostics {
        Diagnostic::error(format!("{} {cause}", self.name)).at(self.place.clone()).hint(hint).into()
    }

    pub fn warning(&self, cause: &str, hint: impl Into<String>) -> Diagnostics {
        self.error(cause, hint).map(|it| it.rule(rule::DOUBTFUL_CREDENTIAL).into_warning())
    }
}

impl Provider<'_> {
    /// Parses the value of each setting in `keys` that is set. A value is PEM, either plain or in
    /// base64.
    pub(super) fn given<T>(
        &self,
        keys: &[String],
        parse: Parse<T>,
    ) -> Result<Vec<FoundCredential<T>>> {
        let mut all = Vec::new();
        for key in keys {
            let Some(text) = self.context.setting(key).text()? else { continue };
            let source = CredentialSource {
                name: key.clone(),
                place: self.context.settings.unquoted_place(key),
            };
            let decoded = decode_base64(&text).and_then(|bytes| String::from_utf8(bytes).ok());
            let hint = "set it to the output of `base64 -w0 FILE`, for a suitable PEM file with no passphrase";
            let value =
                parse(&decoded.unwrap_or(text)).map_err(|cause| source.error(cause, hint))?;
            all.push(FoundCredential { value, source });
        }
        Ok(all)
    }
}
