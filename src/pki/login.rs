//! Builds each kubeconfig of a node and chooses how it authenticates: with a certificate file, a
//! token or an embedded certificate.

use super::Provider;
use super::authority::Authority;
use super::certificate::Chain;
use super::kubeconfig::{self, Login};
use super::leaf::LeafSpec;
use super::source::CredentialSource;
use super::trust_path::TrustPath;
use crate::catalog::Credential;
use crate::diagnostic::{Diagnostic, Result};

impl Provider<'_> {
    pub(super) fn kubeconfig(
        &mut self,
        declared: &Credential,
        authority: &Authority,
    ) -> Result<()> {
        let spec = self.leaf_spec(declared, authority, &declared.path)?;
        let stored = self.store.disk.text(&declared.path)?;
        let server = self.text(&declared.server)?;
        let text = |login: Login| {
            kubeconfig::write(&server, &authority.chain.pem, &spec.subject.name, login)
        };
        let renewed = self.renewed_by_client(declared, &spec)?;
        let successor = match &declared.superseded_by {
            Some(path) => self.store.disk.text(path)?.map(|text| (path, text)),
            None => None,
        };
        // The client, such as the kubelet, derived its own kubeconfig from this one and never reads
        // this one again. So a new server URL must be written into the client's kubeconfig too.
        if let Some((path, old)) = &successor
            && let Some(old_server) = kubeconfig::server(old).filter(|old| *old != server)
        {
            self.store.write(path, &old.replace(&old_server, &server));
        }
        let token = declared.token_from.as_ref().map(|key| self.context.setting(key).text());
        let contents = if let Some(path) = &declared.client_file {
            text(Login::File(path))
        } else if let Some(token) = token.transpose()?.flatten() {
            text(Login::Token(&token))
        } else if let Some((chain, key)) = self.given_pair(declared, &spec)? {
            text(Login::Embedded(&chain.pem, &key.pem))
        } else if let Some(key) = &declared.token_from {
            match (renewed, successor) {
                (Some(path), _) => text(Login::File(&path)),
                (None, Some(_)) => return Ok(()),
                (None, None) if self.uses_examples => text(Login::Token("")),
                (None, None) => {
                    return Diagnostic::error(format!("this node cannot join: it has no certificate, and {key} is not set"))
                        .hint("pass the kube-node-certs of `kubekiln init` with -e; for a master, its kube-master-certs")
                        .into();
                }
            }
        } else {
            self.list_for_renewal(&spec, Some(&server));
            let (certificate, key) = stored.and_then(|text| kubeconfig::embedded(&text)).unzip();
            let (chain, key) =
                self.store.kept_or_issued(&spec, certificate.as_deref(), key.as_deref())?;
            text(Login::Embedded(&chain.pem, &key.pem))
        };
        self.store.write(&declared.path, &contents);
        Ok(())
    }

    /// Returns the path of the certificate that the client obtained for itself, unless it is
    /// missing or out of date. The client prefers that certificate to any other, so a wrong name or
    /// CA is an error.
    fn renewed_by_client(&self, declared: &Credential, spec: &LeafSpec) -> Result<Option<String>> {
        let Some(path) = &declared.renewed_in else { return Ok(None) };
        let chain =
            self.store.disk.text(path)?.and_then(|text| Chain::parse_ignoring_key(&text).ok());
        let Some(chain) = chain.filter(|it| it.first().validity_problem(self.store.now).is_none())
        else {
            return Ok(None);
        };
        let (name, wanted) = (&chain.first().name, &spec.subject.name);
        let cause = match TrustPath::of(&chain, &spec.authority.chain).is_some() {
            true if name == wanted => return Ok(Some(format!("/{path}"))),
            true => format!("is for {name}, and would be used in place of one for {wanted}"),
            false => "is from another cluster's CA, and would be used in place of a new one".into(),
        };
        let also = declared.superseded_by.iter().map(|path| format!(" and /{path}"));
        let hint =
            format!("to join this node again from scratch, remove it{}", String::from_iter(also));
        Err(CredentialSource::file(path).error(&cause, hint))
    }
}
