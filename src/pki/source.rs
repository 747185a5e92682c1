//! Certificates and keys as they are found, in the kube-env or on the disk.

use super::Provider;
use crate::diagnostic::{Diagnostic, Diagnostics, Place, Result, rule};
use crate::settings::decode_base64;

/// A setting or a file.
#[derive(Clone)]
pub struct CredentialSource {
    pub name: String,
    /// None for a file.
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

    /// `cause` completes "NAME ...".
    pub fn error(&self, cause: &str, hint: impl Into<String>) -> Diagnostics {
        Diagnostic::error(format!("{} {cause}", self.name)).at(self.place.clone()).hint(hint).into()
    }

    pub fn warning(&self, cause: &str, hint: impl Into<String>) -> Diagnostics {
        self.error(cause, hint).map(|it| it.rule(rule::DOUBTFUL_CREDENTIAL).into_warning())
    }
}

impl Provider<'_> {
    /// Of each of these settings that is set.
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
            let hint =
                "give a suitable PEM file as `base64 -w0 FILE` prints it, with no passphrase";
            let value =
                parse(&decoded.unwrap_or(text)).map_err(|cause| source.error(cause, hint))?;
            all.push(FoundCredential { value, source });
        }
        Ok(all)
    }
}
