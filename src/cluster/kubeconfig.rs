//! Builds a `kube` client from a kubeconfig, and words that crate's errors so that they quote no
//! credential.

use std::error::Error;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use kube::client::AuthError;
use kube::config::{AuthInfo, Cluster, Kubeconfig};

use super::proxy;
use crate::diagnostic::{Diagnostic, Result};
use crate::sys::fs::IoContext;

pub async fn client(path: &Path, allows_proxy: bool) -> Result<kube::Client> {
    std::fs::File::open(path).cannot("read", path).map_err(|failure| {
        failure.map(|it| {
            it.hint("run this as root on a master that has booted, or name another file with `--kubeconfig`")
        })
    })?;
    let unusable = |cause: String| {
        Diagnostic::error(format!("cannot use the kubeconfig {}: {cause}", path.display()))
            .hint("fix it, or name another file with `--kubeconfig`")
    };
    // The parser's own message quotes the file.
    let file =
        Kubeconfig::read_from(path).map_err(|_| unusable("it is not a kubeconfig".into()))?;
    // `kube` could build the configuration, but it fails on proxy variables that kubectl accepts.
    let (cluster, user) = current(&file).map_err(unusable)?;
    let server = cluster.server.as_ref().and_then(|it| it.parse().ok());
    let server = server.ok_or_else(|| unusable("its cluster has no valid `server`".into()))?;
    let mut config = kube::Config::new(server);
    if allows_proxy {
        config.proxy_url = proxy::choose(&config.cluster_url, cluster.proxy_url.as_deref())
            .map_err(|cause| {
                Diagnostic::error(format!("cannot connect with the kubeconfig {}: {cause}", path.display()))
                    .hint("name another proxy; to use none, remove the setting or add the server to NO_PROXY")
            })?;
    }
    config.root_cert = authorities(cluster).map_err(unusable)?;
    config.accept_invalid_certs = cluster.insecure_skip_tls_verify.unwrap_or(false);
    config.tls_server_name = cluster.tls_server_name.clone();
    config.auth_info = user;
    // `ClusterClient` retries by itself, within the run's deadline.
    config.default_retry = false;
    // Without this, the system's trust store would be needed, though nothing is verified.
    if config.accept_invalid_certs {
        config.root_cert.get_or_insert_default();
    }
    _ = crate::sys::http::crypto_provider().install_default();
    Ok(kube::Client::try_from(config).map_err(|error| unusable(describe(&error)))?)
}

/// The cluster and the user of the current context.
fn current(file: &Kubeconfig) -> Result<(&Cluster, AuthInfo), String> {
    let context = file.contexts.iter().find(|it| Some(&it.name) == file.current_context.as_ref());
    let context = context.and_then(|it| it.context.as_ref()).ok_or("it has no current context")?;
    let cluster = file.clusters.iter().find(|it| it.name == context.cluster);
    let cluster = cluster.and_then(|it| it.cluster.as_ref());
    let cluster = cluster.ok_or_else(|| format!("it has no cluster `{}`", context.cluster))?;
    let user = file.auth_infos.iter().find(|it| Some(&it.name) == context.user.as_ref());
    let mut user = user.and_then(|it| it.auth_info.clone()).unwrap_or_default();
    if let Some(plugin) = user.exec.as_mut().filter(|it| it.provide_cluster_info) {
        plugin.cluster = Some(cluster.try_into().map_err(|error| describe(&error))?);
    }
    Ok((cluster, user))
}

/// The cluster's CAs in DER, if the kubeconfig names any.
fn authorities(cluster: &Cluster) -> Result<Option<Vec<Vec<u8>>>, String> {
    let [data, file] = [&cluster.certificate_authority_data, &cluster.certificate_authority]
        .map(|it| it.as_ref().filter(|it| !it.is_empty()));
    let text = match (data, file) {
        (Some(data), _) => BASE64_STANDARD
            .decode(data.replace(['\r', '\n'], ""))
            .map_err(|_| "its `certificate-authority-data` is not base64")?,
        (_, Some(file)) => {
            std::fs::read(file).map_err(|error| format!("cannot read {file}: {error}"))?
        }
        _ => return Ok(None),
    };
    let blocks = pem::parse_many(text).map_err(|_| "its certificate authority is not in PEM")?;
    let certificates = blocks.into_iter().filter(|it| it.tag() == "CERTIFICATE");
    Ok(Some(certificates.map(pem::Pem::into_contents).collect()))
}

/// The innermost cause of an error. The outer messages add little, and repeat the output of a
/// credential plugin.
pub fn describe(error: &(dyn Error + 'static)) -> String {
    match (error.downcast_ref::<AuthError>(), error.source()) {
        (Some(AuthError::AuthExecRun { out, .. }), _) => {
            let said = String::from_utf8_lossy(&out.stderr);
            format!("its credential plugin failed ({}) {}", out.status, said.trim())
        }
        (Some(AuthError::AuthExecParse(_)), _) => {
            "its credential plugin did not print an ExecCredential".into()
        }
        (Some(AuthError::AuthExecStart(cause)), _) => {
            format!("cannot run its credential plugin: {cause}")
        }
        (Some(AuthError::AuthExec(_)), _) => "its credential plugin failed".into(),
        (_, Some(cause)) => describe(cause),
        (_, None) => error.to_string(),
    }
}
