//! Reads the credentials on a node's disk, and collects the files to write. Both `provide` and
//! `renew` build their result here.

use time::OffsetDateTime;

use super::NodeCredentials;
use super::source::{CredentialSource, FoundCredential, Parse};
use crate::diagnostic::Result;
use crate::sys::fs::Disk;

pub(super) struct CredentialStore<'a> {
    pub disk: &'a dyn Disk,
    pub now: OffsetDateTime,
    /// The lifetime of new certificates. An invalid setting is reported only when a certificate
    /// needs it.
    pub lifetime_days: Result<i64>,
    pub outcome: NodeCredentials,
}

impl<'a> CredentialStore<'a> {
    pub fn new(disk: &'a dyn Disk, lifetime_days: Result<i64>) -> Self {
        Self {
            disk,
            now: OffsetDateTime::now_utc(),
            lifetime_days,
            outcome: NodeCredentials::default(),
        }
    }

    /// Reads a credential that must never be replaced, such as a CA. A damaged file is therefore an
    /// error.
    pub fn stored<T>(&self, path: &str, parse: Parse<T>) -> Result<Option<FoundCredential<T>>> {
        let Some(text) = self.disk.text(path)? else { return Ok(None) };
        let source = CredentialSource::file(path);
        let hint = "restore it from a backup; or move it away, and provide it in the kube-env";
        let value = parse(&text).map_err(|cause| source.error(cause, hint))?;
        Ok(Some(FoundCredential { value, source }))
    }

    /// Adds a file to the outcome. If another tool already wrote the same contents, the file is
    /// left alone: it keeps its mode and does not become kubekiln's.
    pub fn keep_or_write(&mut self, path: &str, contents: &str) -> Result<()> {
        let is_theirs = self.disk.text(path)?.is_some_and(|it| it == contents)
            && !self.disk.is_own(path, contents);
        let list = if is_theirs { &mut self.outcome.kept } else { &mut self.outcome.files };
        list.push((path.to_owned(), contents.to_owned()));
        Ok(())
    }

    pub fn write(&mut self, path: &str, contents: &str) {
        self.outcome.files.push((path.to_owned(), contents.to_owned()));
    }
}
