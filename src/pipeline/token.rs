//! Implements `kubekiln token`, which adds a join token to a master's cluster.

use std::path::Path;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use indexmap::IndexMap;

use super::apply::KUBECONFIG;
use super::boot::{self, Invocation};
use super::init::{node_certs, secrets_that_workers_read};
use super::inputs::Inputs;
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
    let inputs = Invocation::last(folder).and_then(|last| boot::saved_inputs(&root, last));
    let mut settings = inputs.and_then(|inputs| worker_secrets(&inputs)).unwrap_or_else(|_| {
        note("the last boot's inputs cannot be read, so add any other secret of the workers yourself, such as IMAGE_MIRROR_LOGIN");
        IndexMap::new()
    });
    let client = ClusterClient::new(&root.place(KUBECONFIG)?, false, timeout, note)?;
    client.await_api_server()?;
    let token = pki::bootstrap_token()?;
    let expires = cluster::create_token(&client, &token, lifetime)?;
    let id = token.split('.').next().unwrap_or_default().to_owned();
    settings.insert(known::CA_CERT.into(), BASE64_STANDARD.encode(authority));
    settings.insert(known::BOOTSTRAP_TOKEN.into(), token);
    Ok(JoinToken { id, expires, node_certs: node_certs(&settings) })
}

/// Those of a master's secret settings that a worker needs too.
fn worker_secrets(inputs: &Inputs) -> Result<IndexMap<String, String>> {
    let context = inputs.context();
    let given = |key: String| context.settings.as_written(&key).map(|(value, _)| (key, value));
    Ok(secrets_that_workers_read(inputs)?.into_iter().filter_map(given).collect())
}

#[cfg(test)]
#[test]
fn a_worker_gets_the_mirrors_login_and_none_of_the_masters_keys() {
    let key = BASE64_STANDARD.encode(include_str!("init/encryption.yaml"));
    let set = [
        ("IMAGE_MIRROR", "mirror.example"),
        ("IMAGE_MIRROR_LOGIN", "a:b"),
        ("ENCRYPTION_PROVIDER_CONFIG", &key),
    ];
    let set = set.map(|(key, value)| (key.into(), value.into())).into();
    let inputs = super::inputs::Sources { sample: true, set, ..Default::default() }.load().unwrap();
    let secrets = Vec::from_iter(worker_secrets(&inputs).unwrap());
    assert_eq!(secrets, [("IMAGE_MIRROR_LOGIN".into(), "a:b".into())]);
}
