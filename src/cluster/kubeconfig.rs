//! Builds a `kube` client from a kubeconfig, and words that crate's errors so that they quote no
//! credential.

use std::error::Error;
use std::net::IpAddr;
use std::path::Path;

use kube::client::AuthError;
use kube::config::{KubeConfigOptions, Kubeconfig};

use crate::diagnostic::{Diagnostic, Result};
use crate::sys::fs::IoContext;

pub async fn client(path: &Path) -> Result<kube::Client> {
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
    let names_proxy =
        file.clusters.iter().flat_map(|it| &it.cluster).any(|it| it.proxy_url.is_some());
    let config = kube::Config::from_custom_kubeconfig(file, &KubeConfigOptions::default()).await;
    let mut config = config.map_err(|error| unusable(error.to_string()))?;
    // `ClusterClient` retries by itself, within the run's deadline.
    config.default_retry = false;
    // As in kubectl, HTTPS_PROXY does not apply to this machine.
    let host = config.cluster_url.host().unwrap_or_default().trim_matches(['[', ']']);
    if !names_proxy
        && (host == "localhost" || host.parse().is_ok_and(|it: IpAddr| it.is_loopback()))
    {
        config.proxy_url = None;
    }
    // Without this, the system's trust store would be needed, though nothing is verified.
    if config.accept_invalid_certs {
        config.root_cert.get_or_insert_default();
    }
    _ = crate::sys::http::crypto_provider().install_default();
    Ok(kube::Client::try_from(config).map_err(|error| unusable(describe(&error)))?)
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
