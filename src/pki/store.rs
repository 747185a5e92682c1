//! The credentials that a node has on its disk, and those that it is to get.

use time::OffsetDateTime;

use super::NodeCredentials;
use super::source::{CredentialSource, FoundCredential, Parse};
use crate::diagnostic::Result;
use crate::sys::fs::Disk;

pub(super) struct CredentialStore<'a> {
    pub disk: &'a dyn Disk,
    pub now: OffsetDateTime,
    /// A bad value is an error only once a certificate depends on it.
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

    /// For what must not be replaced, so that damage is an error.
    pub fn stored<T>(&self, path: &str, parse: Parse<T>) -> Result<Option<FoundCredential<T>>> {
        let Some(text) = self.disk.text(path)? else { return Ok(None) };
        let source = CredentialSource::file(path);
        let hint = "restore it from a backup; or move it away, and give it in the kube-env";
        let value = parse(&text).map_err(|cause| source.error(cause, hint))?;
        Ok(Some(FoundCredential { value, source }))
    }

    /// Someone else's file that has these contents keeps its mode, and stays theirs.
    pub fn settle(&mut self, path: &str, contents: &str) -> Result<()> {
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
