//! Provides leaf certificates, both as files and for kubeconfigs. A certificate from the kube-env
//! comes first. Otherwise a valid one on the disk is kept, or a new one is issued.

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

/// The requirements that one certificate must meet.
pub(super) struct LeafSpec<'a> {
    pub authority: &'a Authority,
    pub subject: CertificateSubject,
    /// The subset of `subject.hosts` that clients connect to. An existing certificate must cover
    /// them.
    pub needed_hosts: BTreeSet<String>,
    /// The path of the file that holds the certificate.
    pub path: String,
}

impl Provider<'_> {
    pub(super) fn certificate(
        &mut self,
        declared: &Credential,
        authority: &Authority,
    ) -> Result<()> {
        let [path, key_path] = ["crt", "key"].map(|ending| format!("{}.{ending}", declared.path));
        let spec = self.leaf_spec(declared, authority, &path)?;
        let stored = (self.store.disk.text(&path)?, self.store.disk.text(&key_path)?);
        let (chain, key) = match self.given_pair(declared, &spec)? {
            Some(pair) => pair,
            None => {
                self.list_for_renewal(&spec, None);
                self.store.kept_or_issued(&spec, stored.0.as_deref(), stored.1.as_deref())?
            }
        };
        self.store.keep_or_write(&key_path, &key.pem)?;
        self.store.keep_or_write(&path, &chain.pem)
    }

    pub(super) fn leaf_spec<'a>(
        &self,
        declared: &Credential,
        authority: &'a Authority,
        path: &str,
    ) -> Result<LeafSpec<'a>> {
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
        Ok(LeafSpec { authority, subject, needed_hosts, path: path.to_owned() })
    }

    /// Adds a certificate to the renewal list. `server` is set if the certificate is embedded in a
    /// kubeconfig.
    pub(super) fn list_for_renewal(&mut self, spec: &LeafSpec, server: Option<&str>) {
        self.store.outcome.renewal.certificates.push(Renewable {
            path: spec.path.clone(),
            server: server.map(str::to_owned),
            issuer: spec.authority.path.clone(),
            subject: spec.subject.clone(),
        });
    }

    /// The validated certificate and key from the kube-env. Returns `None` if neither is set.
    pub(super) fn given_pair(
        &mut self,
        declared: &Credential,
        spec: &LeafSpec,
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
        let hint = format!(
            "provide another certificate, or unset it and {} so that kubekiln issues one",
            key.source.name
        );
        let certificate = chain.value.first();
        if let Some(problem) =
            self.store.problem(spec, &chain.value, &key.value).filter(|_| !self.uses_examples)
        {
            return Err(chain.source.error(&problem, hint));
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
        self.store.outcome.renewal.given.push((spec.path.clone(), chain.source.name));
        Ok(Some((chain.value, key.value)))
    }
}

impl CredentialStore<'_> {
    /// Keeps the existing certificate if it is still good, and otherwise issues a new one. The key
    /// is reused, so that the certificate file and the key file match at every moment of a renewal.
    pub(super) fn kept_or_issued(
        &mut self,
        spec: &LeafSpec,
        certificate: Option<&str>,
        key: Option<&str>,
    ) -> Result<(Chain, Key)> {
        let (source, key) =
            (CredentialSource::file(&spec.path), key.and_then(|pem| Key::parse(pem).ok()));
        let old = certificate.map(Chain::parse);
        let problem = match (&old, &key) {
            (None, _) => Some("is missing".into()),
            (Some(Err(cause)), _) => Some((*cause).into()),
            (Some(Ok(_)), None) => Some("has no key".into()),
            (Some(Ok(chain)), Some(key)) => self.problem(spec, chain, key),
        };
        let old = old.and_then(Result::ok);
        let Some(signer) = spec.authority.signer() else {
            let hint = format!("provide the key of /{}, or a new certificate", spec.authority.path);
            let Some((chain, key)) = old.zip(key).filter(|_| problem.is_none()) else {
                let cause = format!(
                    "{}, and there is no CA key to issue a new one",
                    problem.unwrap_or_default()
                );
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
        let reason = problem.or_else(|| self.reason_to_renew(spec, old.as_ref()?, end));
        let key = key.map_or_else(issue::key, Ok)?;
        old.iter().for_each(|old| self.warn_of_extra_hosts(spec, old));
        let reason = match (reason, old) {
            (None, Some(chain)) => return Ok((chain, key)),
            (reason, _) => reason.unwrap_or_default(),
        };
        let chain = issue::leaf(&spec.subject, &key, signer, (self.now, end))?;
        let path = TrustPath::of(&chain, &spec.authority.chain);
        if let Some(problem) = path.and_then(|path| path.issuer_problem(&spec.subject.usage)) {
            let hint = "use a CA with keyCertSign, whose extended key usage and name constraints are absent or allow this";
            return Err(spec.authority.source.error(&format!("cannot be used: {problem}"), hint));
        }
        log::info!(
            "issuing a certificate for /{}, which {}",
            spec.path,
            if certificate.is_some() { "needs a new one" } else { "is missing" }
        );
        self.outcome.issued.push((spec.path.clone(), certificate.map(|_| reason)));
        Ok((chain, key))
    }

    pub(super) fn warn_if_given_is_due(
        &mut self,
        given: &Certificate,
        source: &CredentialSource,
        hint: String,
    ) {
        if given.is_due(self.now) {
            let cause = format!(
                "expires on {}, and certificates from the kube-env are not renewed",
                given.not_after.date()
            );
            self.outcome.warnings.append(source.warning(&cause, hint));
        }
    }

    /// Warns if a certificate from another tool has hosts that its replacement will lack. The
    /// warning starts at the first boot, because a renewal runs unattended.
    fn warn_of_extra_hosts(&mut self, spec: &LeafSpec, old: &Chain) {
        let extra = Vec::from_iter(&old.first().hosts - &spec.subject.hosts).join(", ");
        if !extra.is_empty() && !self.disk.is_own(&spec.path, &old.pem) {
            let cause =
                format!("is also for {extra}, which will be dropped when kubekiln renews it");
            let hint = format!(
                "if clients use these names, add them to the kube-env; for the API server, use {}",
                known::APISERVER_EXTRA_SANS
            );
            self.outcome.warnings.append(CredentialSource::file(&spec.path).warning(&cause, hint));
        }
    }

    /// Says why the certificate would not work, as a phrase to put after its name.
    fn problem(&self, spec: &LeafSpec, chain: &Chain, key: &Key) -> Option<String> {
        let certificate = chain.first();
        let missing = spec.needed_hosts.iter().filter(|host| !certificate.covers(host));
        let missing = Vec::from_iter(missing.map(String::as_str)).join(", ");
        if !certificate.matches_key(key) {
            return Some("does not match its key".into());
        }
        let Some(path) = TrustPath::of(chain, &spec.authority.chain) else {
            return Some(format!("was not issued by the CA of /{}", spec.authority.path));
        };
        if !missing.is_empty() {
            Some(format!("is not valid for {missing}"))
        } else if spec.subject.usage.first().is_some_and(|usage| !certificate.allows(*usage)) {
            Some(
                "is a client certificate where a server certificate is needed, or the reverse"
                    .into(),
            )
        } else {
            let of_issuers = || path.issuer_problem(&spec.subject.usage);
            path.chain_problem(self.now)
                .or_else(|| Some(format!("would be rejected, because {}", of_issuers()?)))
        }
    }

    /// Says why a working certificate should be replaced. A certificate from another tool is not
    /// replaced for having extra hosts, or for lacking optional ones.
    fn reason_to_renew(
        &self,
        spec: &LeafSpec,
        chain: &Chain,
        end: time::OffsetDateTime,
    ) -> Option<String> {
        let (old, wanted) = (chain.first(), &spec.subject);
        if old.name != wanted.name
            || wanted.group.as_ref().is_some_and(|it| !old.groups.contains(it))
        {
            Some("is for another name or group".into())
        } else if old.hosts != wanted.hosts && self.disk.is_own(&spec.path, &chain.pem) {
            let differing = Vec::from_iter(&old.hosts ^ &wanted.hosts).join(", ");
            Some(format!("is for other hosts (added or removed: {differing})"))
        } else {
            // Do not renew if the CA expires so soon that a new certificate would last no longer.
            (old.is_due(self.now) && end > old.not_after)
                .then(|| format!("expires on {}", old.not_after.date()))
        }
    }
}
