//! Finds registry logins in Docker's `config.json` and Podman's `auth.json`, and in the credential
//! helpers that those files name.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use docker_credential::{CredentialRetrievalError as Error, DockerCredential};
use serde_json::Value;

use super::locked;
use crate::sys::fs;

/// The key under which `docker login` stores the login for Docker Hub.
const DOCKER_HUB: &str = "https://index.docker.io/v1/";

pub struct RegistryLogin {
    /// `None` for anonymous access.
    pub credential: Option<DockerCredential>,
    /// The hint to show if the registry refuses access.
    pub advice: String,
}

pub struct LoginFiles {
    /// The files that exist, in order of precedence. An unreadable file has no contents.
    files: Vec<(PathBuf, Option<Vec<u8>>)>,
    /// The keys for a part of a registry, such as `quay.io/team`, which Podman allows.
    namespaces: Vec<String>,
    /// The logins that have been looked up, so that a helper runs only once for each.
    found: Mutex<HashMap<String, Arc<RegistryLogin>>>,
}

impl LoginFiles {
    pub fn read() -> Self {
        let read = |path: PathBuf| {
            let without_mark =
                |it: Vec<u8>| it.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&it).to_vec();
            let contents = fs::read(&path).ok().map(without_mark);
            (path, contents)
        };
        let files = Vec::from_iter(paths().filter(|path| path.exists()).map(read));
        let mut namespaces = Vec::new();
        for contents in files.iter().filter_map(|(_, contents)| contents.as_ref()) {
            let json: Value = serde_json::from_slice(contents).unwrap_or_default();
            let keys = json["auths"].as_object().into_iter().flat_map(|auths| auths.keys());
            namespaces.extend(keys.filter(|key| key.contains('/')).cloned());
        }
        Self { files, namespaces, found: Mutex::default() }
    }

    /// Reads no file, and has just one login.
    pub fn only(registry: &str, login: RegistryLogin) -> Self {
        let found = Mutex::new(HashMap::from([(registry.to_owned(), Arc::new(login))]));
        Self { files: Vec::new(), namespaces: Vec::new(), found }
    }

    pub fn login_for(&self, registry: &str, repository: &str) -> Arc<RegistryLogin> {
        let name = format!("{registry}/{repository}/");
        let namespaces = self.namespaces.iter().filter(|it| name.starts_with(&format!("{it}/")));
        let key = namespaces.max_by_key(|it| it.len()).map_or(registry, String::as_str);
        let mut found = locked(&self.found);
        Arc::clone(found.entry(key.into()).or_insert_with(|| self.look_up(key, registry).into()))
    }

    /// A problem with a file results in anonymous access, and is reported only if the registry then
    /// refuses access.
    fn look_up(&self, key: &str, registry: &str) -> RegistryLogin {
        let log_in = format!("check the name, or run `docker login {registry}`");
        let mut problem = None;
        for (path, contents) in &self.files {
            let path = path.display();
            let Some(contents) = contents else {
                problem.get_or_insert(format!("{path} cannot be read; check its permissions"));
                continue;
            };
            let look_up = |key| docker_credential::get_credential_from_reader(&contents[..], key);
            let found = match key {
                "docker.io" => look_up(DOCKER_HUB).or_else(|_| look_up(key)),
                _ => look_up(key),
            };
            // Do not quote the errors: a credential helper's output may contain a secret.
            problem.get_or_insert(match found {
                Ok(credential) => {
                    log::info!("using the login for {key} from {path}");
                    let advice =
                        format!("check the name, and the login from {path} and its rights");
                    return RegistryLogin { credential: Some(credential), advice };
                }
                Err(Error::NoCredentialConfigured) => continue,
                Err(
                    Error::HelperFailure { .. }
                    | Error::HelperCommunicationError
                    | Error::MalformedHelperResponse,
                ) => format!("the credential helper of {path} gave no login; {log_in}"),
                Err(_) => format!("{path}, or its login for {registry}, is not valid; fix it"),
            });
        }
        RegistryLogin { credential: None, advice: problem.unwrap_or(log_in) }
    }
}

fn paths() -> impl Iterator<Item = PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    let folder = |name, in_home| variable(name).or(std::env::home_dir().map(|it| it.join(in_home)));
    let of_session = match variable("XDG_RUNTIME_DIR") {
        Some(folder) => folder.join("containers/auth.json"),
        None => format!("/run/containers/{}/auth.json", rustix::process::getuid().as_raw()).into(),
    };
    [
        variable("REGISTRY_AUTH_FILE"),
        folder("DOCKER_CONFIG", ".docker").map(|it| it.join("config.json")),
        Some(of_session),
        folder("XDG_CONFIG_HOME", ".config").map(|it| it.join("containers/auth.json")),
    ]
    .into_iter()
    .flatten()
}
