//! The certificates that programs use: given in the kube-env, kept from the disk, or issued.

use std::collections::BTreeSet;

use time::Duration;

use super::Provider;
use super::authority::Authority;
use super::certificate::{Certificate, Chain};
use super::issue::{self, CertificateSubject};
use super::key::Key;
use super::renewal::Renewable;
use super::source::CredentialSource;
use super::store::CredentialStore;
use super::trust_path::TrustPath;
use crate::catalog::Credential;
use crate::diagnostic::{Result, quoted};
use crate::settings::known;
use crate::template::Snippet;

/// What is wanted of one certificate.
pub(super) struct Order<'a> {
    pub authority: &'a Authority,
    pub subject: CertificateSubject,
    /// Those of its hosts that clients do connect to.
    pub needed_hosts: BTreeSet<String>,
    /// Of the file that holds the certificate.
    pub path: String,
}

impl Provider<'_> {
    pub(super) fn certificate(
        &mut self,
        declared: &Credential,
        authority: &Authority,
    ) -> Result<()> {
        let [path, key_path] = ["crt", "key"].map(|ending| format!("{}.{ending}", declared.path));
        let order = self.order(declared, authority, &path)?;
        let stored = (self.store.disk.text(&path)?, self.store.disk.text(&key_path)?);
        let (chain, key) = match self.given_pair(declared, &order)? {
            Some(pair) => pair,
            None => {
                self.list_for_renewal(&order, None);
                self.store.kept_or_issued(&order, stored.0.as_deref(), stored.1.as_deref())?
            }
        };
        self.store.settle(&key_path, &key.pem)?;
        self.store.settle(&path, &chain.pem)
    }

    pub(super) fn order<'a>(
        &self,
        declared: &Credential,
        authority: &'a Authority,
        path: &str,
    ) -> Result<Order<'a>> {
        let hosts = |snippet: &Option<Snippet>| -> Result<BTreeSet<String>> {
            let text = self.text(snippet)?.to_ascii_lowercase();
            Ok(text.split(',').map(str::trim).filter(|it| !it.is_empty()).map(Into::into).collect())
        };
        let needed_hosts = hosts(&declared.hosts)?;
        let subject = CertificateSubject {
            name: self.text(&declared.name)?,
            group: Some(self.text(&declared.group)?).filter(|group| !group.is_empty()),
            usage: declared.usage.clone(),
            hosts: &needed_hosts | &hosts(&declared.optional_hosts)?,
        };
        Ok(Order { authority, subject, needed_hosts, path: path.to_owned() })
    }

    /// `server` is that of a kubeconfig.
    pub(super) fn list_for_renewal(&mut self, order: &Order, server: Option<&str>) {
        self.store.outcome.renewal.certificates.push(Renewable {
            path: order.path.clone(),
            server: server.map(str::to_owned),
            issuer: order.authority.path.clone(),
            subject: order.subject.clone(),
        });
    }

    pub(super) fn given_pair(
        &mut self,
        declared: &Credential,
        order: &Order,
    ) -> Result<Option<(Chain, Key)>> {
        let Credential { certificate_from, key_from, given_names, .. } = declared;
        let chain = self.given(certificate_from, Chain::parse)?.into_iter().next();
        let (chain, key) = match (chain, self.given(key_from, Key::parse)?.into_iter().next()) {
            (Some(chain), Some(key)) => (chain, key),
            (None, None) => return Ok(None),
            (Some(chain), None) => {
                return Err(chain.source.error(
                    "is set without its key",
                    format!("set {} too", key_from.join(" or ")),
                ));
            }
            (None, Some(key)) => {
                return Err(key.source.error(
                    "is set without its certificate",
                    format!("set {} too", certificate_from.join(" or ")),
                ));
            }
        };
        let hint =
            format!("give another, or remove it and {} so that one is issued", key.source.name);
        let certificate = chain.value.first();
        if let Some(flaw) =
            self.store.flaw(order, &chain.value, &key.value).filter(|_| !self.uses_examples)
        {
            return Err(chain.source.error(&flaw, hint));
        }
        if !given_names.is_empty() && !given_names.contains(&certificate.name) {
            let cause = format!(
                "is for {}, but the cluster expects {}",
                quoted(&certificate.name),
                given_names.join(" or ")
            );
            self.store.outcome.warnings.append(chain.source.warning(&cause, &hint));
        }
        self.store.warn_if_given_is_due(certificate, &chain.source, hint);
        self.store.outcome.renewal.given.push((order.path.clone(), chain.source.name));
        Ok(Some((chain.value, key.value)))
    }
}

impl CredentialStore<'_> {
    /// The key stays, so that a pair of files fits at every moment of a renewal.
    pub(super) fn kept_or_issued(
        &mut self,
        order: &Order,
        certificate: Option<&str>,
        key: Option<&str>,
    ) -> Result<(Chain, Key)> {
        let (source, key) =
            (CredentialSource::file(&order.path), key.and_then(|pem| Key::parse(pem).ok()));
        let old = certificate.map(Chain::parse);
        let flaw = match (&old, &key) {
            (None, _) => Some("is missing".into()),
            (Some(Err(cause)), _) => Some((*cause).into()),
            (Some(Ok(_)), None) => Some("has no key".into()),
            (Some(Ok(chain)), Some(key)) => self.flaw(order, chain, key),
        };
        let old = old.and_then(Result::ok);
        let Some(signer) = order.authority.signer() else {
            let hint = format!("give the key of /{}, or a new certificate", order.authority.path);
            let Some((chain, key)) = old.zip(key).filter(|_| flaw.is_none()) else {
                let cause =
                    format!("{}, and there is no key to issue one with", flaw.unwrap_or_default());
                return Err(source.error(&cause, hint));
            };
            if chain.first().is_due(self.now) {
                let cause =
                    format!("expires on {}, and cannot be renewed", chain.first().not_after.date());
                self.outcome.warnings.append(source.warning(&cause, hint));
            }
            return Ok((chain, key));
        };
        let lifetime = Duration::days(self.lifetime_days.clone()?.clamp(1, 36500));
        let end = signer.0.not_after.min(self.now + lifetime);
        let reason = flaw.or_else(|| self.reason_to_renew(order, old.as_ref()?, end));
        let key = key.map_or_else(issue::key, Ok)?;
        old.iter().for_each(|old| self.warn_of_further_hosts(order, old));
        let reason = match (reason, old) {
            (None, Some(chain)) => return Ok((chain, key)),
            (reason, _) => reason.unwrap_or_default(),
        };
        let chain = issue::leaf(&order.subject, &key, signer, (self.now, end))?;
        let path = TrustPath::of(&chain, &order.authority.chain);
        if let Some(flaw) = path.and_then(|path| path.flaw_of_issuers(&order.subject.usage)) {
            let hint = "use a CA with keyCertSign, whose extended key usage and name constraints are absent or allow this";
            return Err(order.authority.source.error(&format!("cannot be used: {flaw}"), hint));
        }
        log::info!(
            "issuing a certificate for /{}, which {}",
            order.path,
            if certificate.is_some() { "needs a new one" } else { "is missing" }
        );
        self.outcome.issued.push((order.path.clone(), certificate.map(|_| reason)));
        Ok((chain, key))
    }

    pub(super) fn warn_if_given_is_due(
        &mut self,
        given: &Certificate,
        source: &CredentialSource,
        hint: String,
    ) {
        if given.is_due(self.now) {
            let cause =
                format!("expires on {}, and only issued ones are renewed", given.not_after.date());
            self.outcome.warnings.append(source.warning(&cause, hint));
        }
    }

    /// From the first boot on, since a renewal has nobody to tell.
    fn warn_of_further_hosts(&mut self, order: &Order, old: &Chain) {
        let further = Vec::from_iter(&old.first().hosts - &order.subject.hosts).join(", ");
        if !further.is_empty() && !self.disk.is_own(&order.path, &old.pem) {
            let cause = format!("is also for {further}, which one that kubekiln issues is not");
            let hint = format!(
                "if clients use them, add them to the kube-env: the API server's to {}",
                known::APISERVER_EXTRA_SANS
            );
            self.outcome.warnings.append(CredentialSource::file(&order.path).warning(&cause, hint));
        }
    }

    /// Why it would not work; completes "it ...".
    fn flaw(&self, order: &Order, chain: &Chain, key: &Key) -> Option<String> {
        let certificate = chain.first();
        let lacking = order.needed_hosts.iter().filter(|host| !certificate.covers(host));
        let lacking = Vec::from_iter(lacking.map(String::as_str)).join(", ");
        if !certificate.is_of(key) {
            return Some("does not match its key".into());
        }
        let Some(path) = TrustPath::of(chain, &order.authority.chain) else {
            return Some(format!("was not issued by the CA of /{}", order.authority.path));
        };
        if !lacking.is_empty() {
            Some(format!("is not valid for {lacking}"))
        } else if order.subject.usage.first().is_some_and(|usage| !certificate.allows(*usage)) {
            Some("is for a client where a server's is needed, or the reverse".into())
        } else {
            let of_issuers = || path.flaw_of_issuers(&order.subject.usage);
            path.flaw_of_chain(self.now)
                .or_else(|| Some(format!("is refused, as {}", of_issuers()?)))
        }
    }

    /// Someone else's may be for more hosts, or fewer of the optional ones.
    fn reason_to_renew(
        &self,
        order: &Order,
        chain: &Chain,
        end: time::OffsetDateTime,
    ) -> Option<String> {
        let (old, wanted) = (chain.first(), &order.subject);
        if old.name != wanted.name
            || wanted.group.as_ref().is_some_and(|it| !old.groups.contains(it))
        {
            Some("is for another name or group".into())
        } else if old.hosts != wanted.hosts && self.disk.is_own(&order.path, &chain.pem) {
            let differing = Vec::from_iter(&old.hosts ^ &wanted.hosts).join(", ");
            Some(format!("is for other hosts; they differ in {differing}"))
        } else {
            // Near the end of the CA, a new one would last no longer.
            (old.is_due(self.now) && end > old.not_after)
                .then(|| format!("expires on {}", old.not_after.date()))
        }
    }
}
