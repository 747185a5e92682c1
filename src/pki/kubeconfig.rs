//! Generates and reads kubeconfigs that have one cluster and one user. `login` and `renewal` decide
//! what goes into them.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::format::yaml::{emit_string, parse};
use crate::settings::decode_base64;
use crate::sys::fs::Disk;
use crate::sys::http::HttpAccess;

const CERTIFICATE: &str = "client-certificate-data";
const KEY: &str = "client-key-data";

/// How the kubeconfig's user authenticates.
pub enum Login<'a> {
    /// A certificate and its key, in PEM.
    Embedded(&'a str, &'a str),
    /// The path of one file that contains both the certificate and the key.
    File(&'a str),
    Token(&'a str),
}

pub fn write(server: &str, authority: &str, user: &str, login: Login) -> String {
    let scalar = |text: &str| {
        let mut quoted = String::new();
        emit_string(&mut quoted, text);
        quoted
    };
    let encoded = |pem: &str| scalar(&BASE64_STANDARD.encode(pem));
    let login = match login {
        Login::Embedded(certificate, key) => {
            format!("{CERTIFICATE}: {}\n      {KEY}: {}", encoded(certificate), encoded(key))
        }
        Login::File(path) => {
            format!("client-certificate: {0}\n      client-key: {0}", scalar(path))
        }
        Login::Token(token) => format!("token: {}", scalar(token)),
    };
    let [context, server, user] = [&format!("{user}@kubernetes"), server, user].map(scalar);
    let authority = encoded(authority);
    format!(
        "\
apiVersion: v1
kind: Config
clusters:
  - name: kubernetes
    cluster:
      server: {server}
      certificate-authority-data: {authority}
users:
  - name: {user}
    user:
      {login}
contexts:
  - name: {context}
    context:
      cluster: kubernetes
      user: {user}
current-context: {context}
"
    )
}

/// The PEM certificate and key that are embedded in the kubeconfig's first user.
pub fn embedded(text: &str) -> Option<(String, String)> {
    let documents = parse(text).ok()?;
    let user = documents.first()?.get("users")?.items().first()?.get("user")?;
    let pem = |field| String::from_utf8(decode_base64(user.get(field)?.scalar()?)?).ok();
    pem(CERTIFICATE).zip(pem(KEY))
}

/// The server URL of the kubeconfig's first cluster.
pub fn server(text: &str) -> Option<String> {
    let documents = parse(text).ok()?;
    let cluster = documents.first()?.get("clusters")?.items().first()?.get("cluster")?;
    cluster.get("server")?.scalar().filter(|server| !server.is_empty()).map(str::to_owned)
}

/// The CA and the credentials of a kubeconfig. Files that the kubeconfig names are read from `disk`.
pub fn access(text: &str, disk: &dyn Disk) -> Option<HttpAccess> {
    let documents = parse(text).ok()?;
    let part = |list, name| documents.first()?.get(list)?.items().first()?.get(name);
    let (cluster, user) = (part("clusters", "cluster")?, part("users", "user")?);
    let pem = |is_cluster: bool, field: &str| {
        let owner = if is_cluster { cluster } else { user };
        match owner.get(&format!("{field}-data")) {
            Some(data) => String::from_utf8(decode_base64(data.scalar()?)?).ok(),
            None => disk.text(owner.get(field)?.scalar()?.trim_start_matches('/')).ok()?,
        }
    };
    Some(HttpAccess {
        authorities: Some(pem(true, "certificate-authority")?),
        certificate: pem(false, "client-certificate").zip(pem(false, "client-key")),
        token: user.get("token").and_then(|it| it.scalar()).map(str::to_owned),
    })
}
