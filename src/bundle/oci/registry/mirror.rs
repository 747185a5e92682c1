//! Asks a node's mirror whether it has an image, with the access that the node's runtime will have.

use std::time::Duration;

use docker_credential::DockerCredential;
use ureq::tls::{PemItem, parse_pem};

use super::credentials::{LoginFiles, RegistryLogin};
use super::repository::Repository;
use super::session::RegistrySession;
use super::transport::Transport;
use crate::bundle::oci::ImageName;
use crate::diagnostic::{Diagnostics, Result};
use crate::kube::image;

const IDLE_LIMIT: Duration = Duration::from_secs(10);
const LOGIN_HINT: &str = "set IMAGE_MIRROR_LOGIN to a login that may pull there; if the runtime has a login of its own, pass `--allow missing-image`";

pub struct MirrorAccess {
    /// `HOST[/PREFIX]`
    pub mirror: String,
    /// CAs to trust beside the system's, in PEM.
    pub authorities: String,
    /// `USER:PASSWORD`
    pub login: Option<String>,
    pub is_plain_http: bool,
}

pub enum MirrorAnswer {
    Present,
    Absent,
    LoginRefused(Diagnostics),
    /// Any other failure. The runtime may fare better, as it has its own proxy and rules for TLS.
    Unknown(Diagnostics),
}

pub struct MirrorClient {
    session: RegistrySession,
    host: String,
    prefix: String,
}

impl MirrorClient {
    pub fn new(access: &MirrorAccess) -> Result<Self> {
        let (host, prefix) = access.mirror.split_once('/').unwrap_or((&access.mirror, ""));
        let authorities = parse_pem(access.authorities.as_bytes()).filter_map(|item| match item {
            Ok(PemItem::Certificate(certificate)) => Some(certificate),
            _ => None,
        });
        let transport = Transport::trusting(authorities.collect(), IDLE_LIMIT)?;
        let credential = access.login.as_ref().and_then(|login| login.split_once(':'));
        let credential = credential.map(|(user, password)| {
            DockerCredential::UsernamePassword(user.into(), password.into())
        });
        let logins =
            LoginFiles::only(host, RegistryLogin { credential, advice: LOGIN_HINT.into() });
        let plain_http = Vec::from_iter(access.is_plain_http.then(|| host.to_owned()));
        let session = RegistrySession::with(transport, &plain_http, logins);
        Ok(Self { session, host: host.into(), prefix: prefix.into() })
    }

    /// Asks once, without retries, since a boot waits for the answer.
    pub fn ask(&self, name: &ImageName) -> MirrorAnswer {
        let path =
            format!("{}/{}/{}", self.prefix, image::mirror_folder(&name.registry), name.path);
        let (session, path) = (&self.session, path.trim_start_matches('/'));
        let repository = Repository { session, registry: &self.host, path, is_for_pushing: false };
        let answer = repository.get_manifest(name.reference()).and_then(|response| {
            let (mut response, answer) = match response.status {
                404 => (response, MirrorAnswer::Absent),
                _ => (response.success()?, MirrorAnswer::Present),
            };
            response.discard_body();
            Ok(answer)
        });
        answer.unwrap_or_else(|failure| {
            let is_refusal =
                failure.diagnostic.iter().any(|it| it.hint.as_deref() == Some(LOGIN_HINT));
            match is_refusal {
                true => MirrorAnswer::LoginRefused(failure.diagnostic),
                false => MirrorAnswer::Unknown(failure.diagnostic),
            }
        })
    }
}
