//! Loads the CAs and the service account key from the disk or the kube-env, before any leaf
//! certificate is issued. A missing one may be generated, but an existing one is never replaced.

use time::Duration;

use super::certificate::{Certificate, Chain};
use super::key::Key;
use super::source::{CredentialSource, FoundCredential, Parse};
use super::store::CredentialStore;
use super::{FlagRedirect, Provider, issue, pem_text, trust_path};
use crate::catalog::Credential;
use crate::diagnostic::{Diagnostic, Diagnostics, Result};

const EXPIRY_WARNING_PERIOD: Duration = Duration::days(180);
const MISSING_HINT: &str =
    "pass the kube-master-certs or kube-node-certs of `kubekiln init` with -e";

/// A CA's certificates, and its private key if this node has it.
pub struct Authority {
    pub chain: Chain,
    pub path: String,
    pub(super) key: Option<Key>,
    pub(super) source: CredentialSource,
}

impl Authority {
    /// The certificate and key to sign with. If several certificates match the key, picks the one
    /// that expires last.
    pub fn signer(&self) -> Option<(&Certificate, &Key)> {
        let key = self.key.as_ref()?;
        let own = self.chain.iter().filter(|certificate| certificate.matches_key(key));
        Some((own.max_by_key(|certificate| certificate.not_after)?, key))
    }
}

impl Provider<'_> {
    pub(super) fn authority(&mut self, declared: &Credential) -> Result<Authority> {
        let [path, key_path] = ["crt", "key"].map(|ending| format!("{}.{ending}", declared.path));
        let needs_key = declared.needs_key.as_ref().filter(|_| !self.uses_examples);
        let needs_key = needs_key.map(|it| it.holds(self.context)).transpose()?;
        let chain = self.stored_or_given(
            &path,
            self.given_authorities(declared)?,
            Chain::parse,
            Chain::includes,
        )?;
        let key = if needs_key == Some(false) {
            None
        } else {
            self.stored_or_given_key(declared, Key::parse)?
        };
        if needs_key == Some(false) && self.store.disk.text(&key_path)?.is_some() {
            let hint = "remove it, along with any other keys and kubeconfigs left from when this node was a master";
            self.store.outcome.warnings.append(
                CredentialSource::file(&key_path)
                    .warning("is on a node that does not need it", hint),
            );
        }
        let (chain, key) = match (chain, key) {
            (Some(chain), key) => (chain, key),
            (None, key) => {
                self.require_permission_to_generate(declared, &path, &declared.certificate_from)?;
                let key = key.map_or_else(|| self.new_key(&key_path), Ok)?;
                let value =
                    issue::authority(&self.text(&declared.name)?, &key.value, self.store.now)?;
                (FoundCredential { value, source: CredentialSource::file(&path) }, Some(key))
            }
        };
        if let Some(key) = &key {
            if !chain.value.iter().any(|certificate| certificate.matches_key(&key.value)) {
                let cause = format!("is not the key of {}", chain.source.name);
                return Err(key.source.error(&cause, "provide a certificate and a key that match"));
            }
            self.store.keep_or_write(&key_path, &key.value.pem)?;
        } else if needs_key == Some(true) {
            return Err(missing(&key_path, &declared.key_from));
        }
        self.store.keep_or_write(&path, &chain.value.pem)?;
        let authority = Authority {
            chain: chain.value,
            path,
            key: key.map(|key| key.value),
            source: chain.source,
        };
        self.store.check_authority(&authority)?;
        self.signing_copy(declared, &authority);
        self.store.outcome.renewal.authorities.push(authority.path.clone());
        Ok(authority)
    }

    /// Writes the signing certificate to a file of its own if the CA's file is a chain. Programs
    /// that sign, such as the controller manager, accept only a file with exactly one certificate.
    fn signing_copy(&mut self, declared: &Credential, authority: &Authority) {
        let is_needed =
            authority.chain.iter().nth(1).is_some() && !declared.signing_flags.is_empty();
        let Some((signer, _)) = authority.signer().filter(|_| is_needed) else { return };
        let path = format!("{}-signing.crt", declared.path);
        self.store.write(&path, &pem_text::of_certificate(&signer.der));
        let (from, to) = (format!("/{}", authority.path), format!("/{path}"));
        self.store.outcome.redirects.push(FlagRedirect {
            flags: declared.signing_flags.clone(),
            from,
            to,
        });
    }

    pub(super) fn key_pair(&mut self, declared: &Credential) -> Result<()> {
        let [path, public_path] = ["key", "pub"].map(|it| format!("{}.{it}", declared.path));
        let key = match self.stored_or_given_key(declared, Key::parse_for_tokens)? {
            Some(key) => key,
            None => {
                self.require_permission_to_generate(declared, &path, &declared.key_from)?;
                self.new_key(&path)?
            }
        };
        // During a key rotation, the public key file may list other keys too.
        let listed = self.store.disk.text(&public_path)?;
        if listed.as_ref().is_some_and(|listed| !key.value.is_listed_in(listed)) {
            let cause = format!("does not contain the public key of {}", key.source.name);
            return Err(CredentialSource::file(&public_path)
                .error(&cause, "restore the pair, or move this file away"));
        }
        self.store.keep_or_write(&path, &key.value.pem)?;
        self.store
            .keep_or_write(&public_path, &listed.unwrap_or_else(|| key.value.pair.public_key_pem()))
    }

    /// Joins the certificates from all of the CA's `certificate_from` settings into one chain.
    fn given_authorities(&self, declared: &Credential) -> Result<Option<FoundCredential<Chain>>> {
        let given = self.given(&declared.certificate_from, Chain::parse)?.into_iter();
        Ok(given.reduce(|first, next| {
            let both = format!("{}\n{}", first.value.pem.trim_end(), next.value.pem);
            let both = Chain::parse(&both).ok().filter(|_| !first.value.includes(&next.value));
            FoundCredential { value: both.unwrap_or(first.value), ..first }
        }))
    }

    fn stored_or_given_key(
        &self,
        declared: &Credential,
        parse: Parse<Key>,
    ) -> Result<Option<FoundCredential<Key>>> {
        let first_set = declared.key_from.iter().find(|key| self.context.settings.is_given(key));
        let keys = first_set.map_or(&declared.key_from[..], std::slice::from_ref);
        let path = format!("{}.key", declared.path);
        let given = self.given(keys, parse)?.into_iter().next();
        let is_same = |one: &Key, other: &Key| one.public() == other.public();
        self.stored_or_given(&path, given, parse, is_same)
    }

    /// Returns the credential on the disk, or else the `given` one. Fails if both exist and
    /// disagree.
    fn stored_or_given<T>(
        &self,
        path: &str,
        given: Option<FoundCredential<T>>,
        parse: Parse<T>,
        agrees: fn(&T, &T) -> bool,
    ) -> Result<Option<FoundCredential<T>>> {
        match (self.store.stored(path, parse)?, given.filter(|_| !self.uses_examples)) {
            (Some(stored), Some(given)) if !agrees(&stored.value, &given.value) => {
                let cause =
                    format!("is not what this node has in /{path}, which is never replaced");
                let hint = "to keep the cluster, put that file's contents in the kube-env; to start a new one, move the node's credentials, etcd's data and /var/lib/kubekiln away";
                Err(given.source.error(&cause, hint))
            }
            (stored, given) => Ok(stored.or(given)),
        }
    }

    /// Fails unless the catalog allows this node to generate the missing credential. Warns if it
    /// does.
    fn require_permission_to_generate(
        &mut self,
        declared: &Credential,
        path: &str,
        keys: &[String],
    ) -> Result<()> {
        if self.uses_examples {
            return Ok(());
        }
        if !declared.made_if_missing.as_ref().map_or(Ok(false), |it| it.holds(self.context))? {
            return Err(missing(path, keys));
        }
        let hint = "back it up: any other master needs the same file, and so does this master if it loses /etc";
        let made = CredentialSource::file(path)
            .warning("is neither on the disk nor in the kube-env, so a new one is generated", hint);
        self.store.outcome.warnings.append(made);
        Ok(())
    }

    fn new_key(&self, path: &str) -> Result<FoundCredential<Key>> {
        Ok(FoundCredential { value: issue::key()?, source: CredentialSource::file(path) })
    }
}

impl CredentialStore<'_> {
    pub(super) fn check_authority(&mut self, authority: &Authority) -> Result<()> {
        let source = &authority.source;
        let latest = || authority.chain.iter().max_by_key(|certificate| certificate.not_after);
        let Some(certificate) = authority.signer().map(|(own, _)| own).or_else(latest) else {
            return Ok(());
        };
        if let Some(cause) = trust_path::cannot_issue(certificate) {
            return Err(source
                .error(&cause, "provide a CA certificate that is allowed to sign certificates"));
        }
        if let Some(cause) = certificate.validity_problem(self.now) {
            return Err(source.error(&cause, "set the clock, or replace the CA on every node"));
        }
        if certificate.not_after - self.now < EXPIRY_WARNING_PERIOD {
            let cause = format!(
                "expires on {}, and the cluster will stop working then",
                certificate.not_after.date()
            );
            self.outcome
                .warnings
                .append(source.warning(&cause, "replace the CA on every node before then"));
        }
        Ok(())
    }
}

/// Warns if two CA files contain the same root, because each then trusts the other's clients.
pub(super) fn warn_of_shared_roots(mut authorities: Vec<Authority>) -> Diagnostics {
    authorities.sort_by(|a, b| a.path.cmp(&b.path));
    let mut found = Diagnostics::default();
    for (index, own) in authorities.iter().enumerate() {
        let shares_root = |other: &&Authority| {
            let is_shared = |root: &Certificate| other.chain.iter().any(|it| it.der == root.der);
            !other.chain.includes(&own.chain) && own.chain.iter().any(is_shared)
        };
        if let Some(other) = authorities[..index].iter().find(shares_root) {
            let cause = format!(
                "shares a root with {}, so each trusts the other's clients",
                other.source.name
            );
            found.append(own.source.warning(
                &cause,
                "provide each intermediate without the root, or use a separate root for each",
            ));
        }
    }
    found
}

fn missing(path: &str, keys: &[String]) -> Diagnostics {
    let unset = keys.first().map(|key| format!(", and {key} is not set")).unwrap_or_default();
    Diagnostic::error(format!("this node has no /{path}{unset}")).hint(MISSING_HINT).into()
}
