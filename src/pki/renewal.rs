//! Renews a node's certificates from its own files, so that a renewal needs no bundle, catalog or
//! kube-env. Each boot leaves the list of what there is to renew.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::NodeCredentials;
use super::authority::Authority;
use super::certificate::Chain;
use super::issue::CertificateSubject;
use super::key::Key;
use super::kubeconfig::{self, Login};
use super::leaf::Order;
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
    /// The paths of the certificates that the kube-env gives, each with its setting.
    pub(super) given: Vec<(String, String)>,
    /// The paths of all credentials, which the pods' hashes cover.
    pub(super) files: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Renewable {
    pub path: String,
    /// For a kubeconfig, its server.
    pub server: Option<String>,
    pub issuer: String,
    pub subject: CertificateSubject,
}

/// Issues the certificates that are due or no longer work, and returns all credentials.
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
        found.keep(store.review_given(path, setting));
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
        // The pods stay as they are, so a certificate keeps its names and a kubeconfig its server.
        let mut subject = subject.clone();
        let own = certificate
            .as_ref()
            .filter(|_| stored.as_ref().is_some_and(|it| self.disk.is_own(path, it)));
        if let Some(old) = own.and_then(|pem| Chain::parse(pem).ok()) {
            (subject.name, subject.hosts) = (old.first().name.clone(), old.first().hosts.clone());
        }
        let order = Order { authority, subject, needed_hosts: BTreeSet::new(), path: path.clone() };
        let (chain, key) = self.kept_or_issued(&order, certificate.as_deref(), key.as_deref())?;
        let Some(server) = server else {
            self.settle(&key_path(path), &key.pem)?;
            return self.settle(path, &chain.pem);
        };
        let server = stored.as_deref().and_then(kubeconfig::server).unwrap_or(server.clone());
        let login = Login::Embedded(&chain.pem, &key.pem);
        self.write(
            path,
            &kubeconfig::write(&server, &authority.chain.pem, &order.subject.name, login),
        );
        Ok(())
    }

    fn review_given(&mut self, path: &str, setting: &str) -> Result<()> {
        let text = self.disk.text(path)?.unwrap_or_default();
        let pem = kubeconfig::embedded(&text).map_or(text, |(certificate, _)| certificate);
        if let Ok(chain) = Chain::parse(&pem) {
            let hint = format!(
                "give a new {setting}, or remove it so that one is issued; then boot again"
            );
            if let Some(cause) = chain.first().untimely(self.now) {
                return Err(CredentialSource::file(path).error(&cause, hint));
            }
            self.warn_if_given_is_due(chain.first(), &CredentialSource::file(path), hint);
        }
        Ok(())
    }
}
