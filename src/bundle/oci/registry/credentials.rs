//! Finds registry logins for `--pull` in Docker's `config.json`, and in the credential helpers that
//! the file names.

use std::path::PathBuf;

use docker_credential::{CredentialRetrievalError as Error, DockerCredential};
use oci_client::secrets::RegistryAuth;

use crate::sys::fs;

/// The key under which `docker login` stores the login for Docker Hub.
const DOCKER_HUB: &str = "https://index.docker.io/v1/";

pub struct Credentials {
    pub auth: RegistryAuth,
    /// The hint to show if the registry refuses access.
    pub advice: String,
}

/// Looks up the login for a registry. Any problem with `config.json` results in anonymous access,
/// and is reported only if the registry then refuses access.
pub fn of_registry(registry: &str) -> Credentials {
    let anonymous = |advice| Credentials { auth: RegistryAuth::Anonymous, advice };
    let log_in = format!("check the image name, or run `docker login {registry}`");
    let folder = std::env::var_os("DOCKER_CONFIG").filter(|folder| !folder.is_empty());
    let folder = folder.map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".docker")));
    let Some(path) = folder.map(|it| it.join("config.json")).filter(|path| path.exists()) else {
        return anonymous(log_in);
    };
    let Ok(config) = fs::read(&path) else {
        return anonymous(format!("{} cannot be read; check its permissions", path.display()));
    };
    let look_up = |key| docker_credential::get_credential_from_reader(&config[..], key);
    let found = match registry {
        "docker.io" => look_up(DOCKER_HUB).or_else(|_| look_up(registry)),
        _ => look_up(registry),
    };
    let path = path.display();
    // Do not quote the errors: a credential helper's output may contain a secret.
    match found {
        Ok(DockerCredential::UsernamePassword(user, password)) => Credentials {
            auth: RegistryAuth::Basic(user, password),
            advice: format!("check the image name, and the login from {path}"),
        },
        Ok(DockerCredential::IdentityToken(_)) => anonymous(format!(
            "{path} has an identity token, which is not supported; log in with a password"
        )),
        Err(Error::NoCredentialConfigured) => anonymous(log_in),
        Err(
            Error::HelperFailure { .. }
            | Error::HelperCommunicationError
            | Error::MalformedHelperResponse,
        ) => anonymous(format!("the credential helper of {path} gave no login; {log_in}")),
        Err(_) => anonymous(format!("{path}, or its login for {registry}, is not valid; fix it")),
    }
}
