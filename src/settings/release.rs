//! Loads the release data for `KUBERNETES_VERSION`, for templates and checks to use. It also
//! reports a version that the catalog has no data for.

use super::{Settings, known};
use crate::catalog::Release;
use crate::diagnostic::{Diagnostic, Result, rule};
use crate::kube::{Schema, Version};

impl Settings<'_> {
    /// Returns the release data for the Kubernetes version, or for the newest release if no version
    /// is set.
    pub fn release(&self) -> Result<&Release> {
        if self.release.get().is_none() {
            // Avoid `get_or_init` here, which must not be re-entered. A catalog may derive the
            // version from the release, and that cycle calls this function again.
            _ = self.release.set(self.load_release());
        }
        let loaded = self.release.get_or_init(|| self.load_release());
        loaded.as_ref().map_err(Clone::clone)
    }

    pub fn schema(&self) -> Result<&Schema> {
        Ok(&self.release()?.schema)
    }

    fn load_release(&self) -> Result<Release> {
        let version = match self.known_version() {
            Err(failure) if self.loose => {
                self.warnings.borrow_mut().append(failure.map(Diagnostic::into_warning));
                None
            }
            version => version?,
        };
        self.catalog.release(version)
    }

    fn known_version(&self) -> Result<Option<Version>> {
        let setting = self.get(known::KUBERNETES_VERSION);
        let version = setting.text()?.and_then(|text| Version::parse(&text));
        let releases = self.catalog.releases();
        if let (Some(version), Some(first), Some(last)) =
            (version, releases.first(), releases.last())
        {
            let [given, oldest, latest] = [version, *first, *last].map(Version::minor_name);
            let unknown =
                Diagnostic::error(format!("the catalog has no data for Kubernetes {given}"))
                    .rule(rule::UNKNOWN_RELEASE)
                    .at(self.place_to_fix(&setting));
            if version < *first {
                let name = known::KUBERNETES_VERSION;
                return unknown
                    .hint(format!("set {name} to a release from {oldest} to {latest}"))
                    .into();
            } else if version.without_patch() > *last {
                let hint = format!(
                    "the data for {latest} is used; check the result, or use a newer kubekiln"
                );
                self.warnings.borrow_mut().push(unknown.into_warning().hint(hint));
            }
        }
        Ok(version)
    }
}
