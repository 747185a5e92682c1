//! Implements `kubekiln token`, which adds a join token to a master's cluster.

use std::path::Path;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::apply::KUBECONFIG;
use super::init::node_certs;
use crate::cluster::{self, ClusterClient};
use crate::diagnostic::{Diagnostic, Result};
use crate::host::Root;
use crate::pki;
use crate::settings::known;
use crate::sys::fs::Disk;

const CA: &str = "etc/kubernetes/pki/ca.crt";

pub struct JoinToken {
    /// The public part of the token.
    pub id: String,
    pub expires: Option<String>,
    /// The text of a `kube-node-certs` with this token.
    pub node_certs: String,
}

/// `timeout` limits the wait for the API server, which `note` announces.
pub fn create(
    folder: &Path,
    lifetime: Duration,
    timeout: Duration,
    note: fn(&str),
) -> Result<JoinToken> {
    let root = Root::unlocked(folder)?;
    let Some(authority) = root.read(CA)?.filter(|_| root.has(KUBECONFIG)) else {
        let folder = folder.display();
        return Diagnostic::error(format!(
            "{folder} is not a master: it lacks {KUBECONFIG} or {CA}"
        ))
        .hint("run this as root on a master that has booted")
        .into();
    };
    let client = ClusterClient::new(&root.place(KUBECONFIG)?, false, timeout, note)?;
    client.await_api_server()?;
    let token = pki::bootstrap_token()?;
    let expires = cluster::create_token(&client, &token, lifetime)?;
    let id = token.split('.').next().unwrap_or_default().to_owned();
    let settings = [
        (known::CA_CERT.to_owned(), BASE64_STANDARD.encode(authority)),
        (known::BOOTSTRAP_TOKEN.to_owned(), token),
    ];
    let node_certs = node_certs(settings.iter().map(|(key, value)| (key, value)));
    Ok(JoinToken { id, expires, node_certs })
}
