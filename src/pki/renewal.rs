//! Renews a node's certificates from its own files, so that a renewal needs no bundle, catalog or
//! kube-env. Each boot saves a `RenewalList` for this purpose.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::NodeCredentials;
use super::authority::Authority;
use super::certificate::Chain;
use super::issue::CertificateSubject;
use super::key::Key;
use super::kubeconfig::{self, Login};
use super::leaf::LeafSpec;
use super::source::CredentialSource;
use super::store::CredentialStore;
use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::sys::fs::Disk;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RenewalList {
    pub(super) lifetime_days: i64,
    /// The paths of the CAs' certificates.
    pub(super) authorities: Vec<String>,
    pub(super) certificates: Vec<Renewable>,
    /// The path of each certificate that comes from the kube-env, with the name of its setting.
    pub(super) given: Vec<(String, String)>,
    /// The paths of all credential files. The pods' hashes are computed from these files.
    pub files: Vec<String>,
}

/// A certificate that kubekiln renews.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Renewable {
    pub path: String,
    /// The server URL, if the certificate is embedded in a kubeconfig.
    pub server: Option<String>,
    pub issuer: String,
    pub subject: CertificateSubject,
}

/// Reissues the certificates that are due or no longer work, and returns all of the node's
/// credentials.
pub fn renew(list: &RenewalList, disk: &dyn Disk) -> Result<NodeCredentials> {
    let (mut store, mut found) =
        (CredentialStore::new(disk, Ok(list.lifetime_days)), Diagnostics::default());
    let mut authorities = HashMap::new();
    for path in &list.authorities {
        authorities.extend(found.keep(store.stored_authority(path)).map(|it| (path, it)));
    }
    for renewable in &list.certificates {
        if let Some(authority) = authorities.get(&renewable.issuer) {
            found.keep(store.renew(renewable, authority));
        }
    }
    for (path, setting) in &list.given {
        found.keep(store.check_given_expiry(path, setting));
    }
    found.checked()?;
    let mut outcome = store.outcome;
    for path in &list.files {
        if outcome.files.iter().chain(&outcome.kept).all(|(own, _)| own != path) {
            outcome.kept.extend(disk.text(path)?.map(|text| (path.clone(), text)));
        }
    }
    Ok(outcome)
}

fn key_path(certificate: &str) -> String {
    format!("{}.key", certificate.strip_suffix(".crt").unwrap_or(certificate))
}

impl CredentialStore<'_> {
    fn stored_authority(&mut self, path: &str) -> Result<Authority> {
        let Some(chain) = self.stored(path, Chain::parse)? else {
            return Diagnostic::error(format!("this node has no /{path}"))
                .hint("run `kubekiln boot --again`, which writes it again")
                .into();
        };
        let key = self.stored(&key_path(path), Key::parse)?.map(|key| key.value);
        let authority =
            Authority { chain: chain.value, path: path.to_owned(), key, source: chain.source };
        self.check_authority(&authority)?;
        Ok(authority)
    }

    fn renew(&mut self, renewable: &Renewable, authority: &Authority) -> Result<()> {
        let Renewable { path, server, subject, .. } = renewable;
        let stored = self.disk.text(path)?;
        let (certificate, key) = match server {
            Some(_) => stored.as_deref().and_then(kubeconfig::embedded).unzip(),
            None => (stored.clone(), self.disk.text(&key_path(path))?),
        };
        // A renewal does not re-render the pods, so a certificate keeps its names and a kubeconfig
        // keeps its server.
        let mut subject = subject.clone();
        let own = certificate
            .as_ref()
            .filter(|_| stored.as_ref().is_some_and(|it| self.disk.is_own(path, it)));
        if let Some(old) = own.and_then(|pem| Chain::parse(pem).ok()) {
            (subject.name, subject.hosts) = (old.first().name.clone(), old.first().hosts.clone());
        }
        let spec =
            LeafSpec { authority, subject, needed_hosts: BTreeSet::new(), path: path.clone() };
        let (chain, key) = self.kept_or_issued(&spec, certificate.as_deref(), key.as_deref())?;
        let Some(server) = server else {
            self.keep_or_write(&key_path(path), &key.pem)?;
            return self.keep_or_write(path, &chain.pem);
        };
        let server = stored.as_deref().and_then(kubeconfig::server).unwrap_or(server.clone());
        let login = Login::Embedded(&chain.pem, &key.pem);
        self.write(
            path,
            &kubeconfig::write(&server, &authority.chain.pem, &spec.subject.name, login),
        );
        Ok(())
    }

    fn check_given_expiry(&mut self, path: &str, setting: &str) -> Result<()> {
        let text = self.disk.text(path)?.unwrap_or_default();
        let pem = kubeconfig::embedded(&text).map_or(text, |(certificate, _)| certificate);
        if let Ok(chain) = Chain::parse(&pem) {
            let hint = format!(
                "provide a new {setting}, or unset it so that kubekiln issues one; then boot again"
            );
            if let Some(cause) = chain.first().validity_problem(self.now) {
                return Err(CredentialSource::file(path).error(&cause, hint));
            }
            self.warn_if_given_is_due(chain.first(), &CredentialSource::file(path), hint);
        }
        Ok(())
    }
}
