//! Checks and issues the credentials that the catalog declares for a node: CAs, the service account
//! key, certificates and kubeconfigs.
//!
//! `provide` computes them for a `NodePlan`, `renew` renews them from the node's own files, and
//! `create` generates the CAs and keys for `init`. Nothing here writes to the disk: the caller gets
//! the files' contents.

mod authority;
mod certificate;
mod inspect;
mod issue;
mod key;
mod kubeconfig;
mod leaf;
mod login;
mod pem_text;
mod renewal;
mod signature;
mod source;
mod store;
mod trust_path;

use std::collections::HashMap;

use time::OffsetDateTime;

use crate::catalog::{Credential, CredentialKind};
use crate::diagnostic::{Diagnostics, Result};
use crate::settings::{NodeContext, known};
use crate::sys::fs::{Disk, EmptyDisk};
use crate::template::Snippet;
pub use inspect::{damage, expiry_in, is_usable, private_keys_in, public_keys_in};
pub use issue::{bootstrap_token, random};
pub use kubeconfig::{access as kubeconfig_access, server as kubeconfig_server};
pub use renewal::{RenewalList, renew};
use store::CredentialStore;

/// The credential files that a node should have.
#[derive(Default)]
pub struct NodeCredentials {
    /// The path and contents of each file that kubekiln manages. A key comes before its
    /// certificate.
    pub files: Vec<(String, String)>,
    /// The path and contents of each valid file that stays untouched, such as one written by
    /// kubeadm.
    pub kept: Vec<(String, String)>,
    /// The path of each newly issued certificate. If it replaces an old certificate, the second
    /// field says what was wrong with the old one.
    pub issued: Vec<(String, Option<String>)>,
    pub renewal: RenewalList,
    pub redirects: Vec<FlagRedirect>,
    pub warnings: Diagnostics,
}

/// Flags whose value must change from the path `from`, which the template gives, to the path `to`.
pub struct FlagRedirect {
    pub flags: Vec<String>,
    pub from: String,
    pub to: String,
}

/// Where the CAs and the service account key come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Authorities {
    /// From the disk or the kube-env, as in a boot.
    Real,
    /// Generated on the spot, so that `diff` can compare kube-envs that lack their secrets.
    Examples,
}

/// The state of one call to `provide`. Its methods are in the module of each kind of credential.
struct Provider<'a> {
    context: &'a NodeContext<'a>,
    uses_examples: bool,
    store: CredentialStore<'a>,
}

/// Computes every credential that the node needs, and issues those that are missing or out of date.
/// An error lists all problems, not only the first.
pub fn provide(
    declared: &[Credential],
    context: &NodeContext,
    disk: &dyn Disk,
    authorities: Authorities,
) -> Result<NodeCredentials> {
    let days = context.setting(known::CERTIFICATE_LIFETIME_DAYS);
    let days = days.value().map(|days| days.and_then(tera::Value::as_i64).unwrap_or(365));
    let uses_examples = authorities == Authorities::Examples;
    let mut provider = Provider { context, uses_examples, store: CredentialStore::new(disk, days) };
    let (mut authorities, mut found) = (HashMap::new(), Diagnostics::default());
    let (leaves, non_leaves): (Vec<_>, Vec<_>) = declared.iter().partition(|it| it.is_leaf());
    for credential in non_leaves.into_iter().chain(leaves) {
        if found.keep(is_needed(credential, context)) != Some(true) {
            continue;
        }
        let provided = match (credential.kind, authorities.get(&credential.issuer)) {
            (CredentialKind::Authority, _) => {
                provider.authority(credential).map(|it| _ = authorities.insert(&credential.id, it))
            }
            (CredentialKind::KeyPair, _) => provider.key_pair(credential),
            // Skip a leaf whose CA had an error or is not needed on this node.
            (_, None) => continue,
            (CredentialKind::Certificate, Some(issuer)) => provider.certificate(credential, issuer),
            (CredentialKind::Kubeconfig, Some(issuer)) => provider.kubeconfig(credential, issuer),
        };
        found.keep(provided);
    }
    found.checked()?;
    provider
        .store
        .outcome
        .warnings
        .append(authority::warn_of_shared_roots(authorities.into_values().collect()));
    let CredentialStore { mut outcome, lifetime_days, .. } = provider.store;
    outcome.renewal.lifetime_days = lifetime_days.unwrap_or_default();
    let files = outcome.files.iter().chain(&outcome.kept);
    outcome.renewal.files = files.map(|(path, _)| path.clone()).collect();
    outcome.renewal.files.sort();
    Ok(outcome)
}

/// Validates a CA or a key pair that is given in the settings.
pub fn check_given(credential: &Credential, context: &NodeContext) -> Result<()> {
    provide(std::slice::from_ref(credential), context, &EmptyDisk, Authorities::Real).map(drop)
}

pub fn is_needed(credential: &Credential, context: &NodeContext) -> Result<bool> {
    credential.when.as_ref().map_or(Ok(true), |when| when.holds(context))
}

/// Generates a CA or a key pair. Returns each PEM part with the name of the setting that holds it.
pub fn create(credential: &Credential, context: &NodeContext) -> Result<Vec<(String, String)>> {
    let (key, mut parts) = (issue::key()?, Vec::new());
    if let (Some(setting), Some(name)) = (credential.certificate_from.first(), &credential.name) {
        let name = name.evaluate(context)?.text;
        parts
            .push((setting.clone(), issue::authority(&name, &key, OffsetDateTime::now_utc())?.pem));
    }
    parts.extend(credential.key_from.first().map(|setting| (setting.clone(), key.pem)));
    Ok(parts)
}

impl Provider<'_> {
    fn text(&self, snippet: &Option<Snippet>) -> Result<String> {
        snippet.as_ref().map_or(Ok(String::new()), |it| Ok(it.evaluate(self.context)?.text))
    }
}
