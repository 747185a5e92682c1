//! SSH signatures of `bundle.json`, as `ssh-keygen -Y` makes and checks them.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Serialize;
use ssh_key::public::KeyData;
use ssh_key::{HashAlg, LineEnding, PrivateKey, PublicKey, SshSig};

use super::index::{INDEX, SIGNATURE};
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::sys::fs::{self, IoContext};

const NAMESPACE: &str = "kubekiln";

pub struct Signer {
    path: PathBuf,
    /// None where it takes `ssh-keygen`: for a passphrase, an agent, or an old format.
    key: Option<PrivateKey>,
}

impl Signer {
    pub fn load(path: &Path) -> Result<Self> {
        let text = read_text(path)?.replace('\r', "");
        let text = text.trim();
        if !text.contains("PRIVATE KEY-----") && PublicKey::from_openssh(text).is_err() {
            return Diagnostic::error(format!("{} is not an SSH key", path.display()))
                .hint("make one with `ssh-keygen -t ed25519 -f FILE`")
                .into();
        }
        let key = PrivateKey::from_openssh(text).ok().filter(|key| !key.is_encrypted());
        Ok(Self { path: path.to_owned(), key })
    }

    pub(super) fn sign(&self, message: &[u8]) -> Result<String> {
        let own = |key: &PrivateKey| {
            key.sign(NAMESPACE, HashAlg::Sha512, message).ok()?.to_pem(LineEnding::LF).ok()
        };
        let signature =
            self.key.as_ref().and_then(own).map_or_else(|| self.ssh_keygen(message), Ok)?;
        if Signature::check(signature.as_bytes(), message, &Trust::default()).is_none() {
            let path = self.path.display();
            return Diagnostic::error(format!("kubekiln cannot check a signature by {path}"))
                .hint("use an Ed25519 or ECDSA key, or an RSA key of 2048 bits or more")
                .into();
        }
        Ok(signature)
    }

    fn ssh_keygen(&self, message: &[u8]) -> Result<String> {
        // A file, since standard input may be needed for the passphrase.
        let folder = tempfile::tempdir().cannot("write in", &std::env::temp_dir())?;
        let signed = folder.path().join(INDEX);
        std::fs::write(&signed, message).cannot("write", &signed)?;
        let mut command = Command::new("ssh-keygen");
        command.args(["-q", "-Y", "sign", "-n", NAMESPACE, "-f"]).args([&self.path, &signed]);
        crate::sys::client::log_run(&command);
        let (cause, hint) = match command.stdout(Stdio::null()).status() {
            Ok(status) if status.success() => return read_text(&folder.path().join(SIGNATURE)),
            Ok(_) => {
                ("ssh-keygen failed".into(), "give the passphrase, or add the key to an agent")
            }
            Err(error) => (
                format!("such a key takes ssh-keygen, which cannot be run: {error}"),
                "install OpenSSH's client, or use an OpenSSH private key without a passphrase",
            ),
        };
        Diagnostic::error(format!("cannot sign with {}: {cause}", self.path.display()))
            .hint(hint)
            .into()
    }
}

/// The keys of which one must have signed a bundle. With none, any bundle will do.
#[derive(Clone, Default)]
pub struct Trust {
    keys: Vec<KeyData>,
    /// Whether they are a node's, from an earlier boot, and not the command's own.
    pub(super) is_remembered: bool,
}

impl Trust {
    pub fn load(files: &[PathBuf]) -> Result<Self> {
        let source = |path: &PathBuf| Source::decode(&path.display().to_string(), &fs::read(path)?);
        Self::read(&files.iter().map(source).collect::<Result<Vec<_>>>()?)
    }

    pub fn read(files: &[Source]) -> Result<Self> {
        const HINT: &str = "name the signer's .pub file, or a file of such lines";
        let mut keys = Vec::new();
        for file in files {
            let before = keys.len();
            for (index, line) in file.text().lines().enumerate() {
                let line = line.split_whitespace().take(2).collect::<Vec<_>>().join(" ");
                if line.is_empty() || line.starts_with('#') {
                    continue;
                }
                // The line is not shown: it may be of a private key.
                let Ok(key) = PublicKey::from_openssh(&line) else {
                    let place = format!("{}:{}", file.name(), index + 1);
                    let message = format!("{place} is not an SSH public key, as `TYPE BASE64`");
                    return Diagnostic::error(message).hint(HINT).into();
                };
                keys.push(key.key_data().clone());
            }
            if keys.len() == before {
                return Diagnostic::error(format!("{} holds no key", file.name()))
                    .hint(HINT)
                    .into();
            }
        }
        Ok(Self { keys, is_remembered: false })
    }

    pub fn remembered(self) -> Self {
        Self { is_remembered: true, ..self }
    }

    pub(super) fn fingerprints(&self) -> String {
        Vec::from_iter(self.keys.iter().map(|key| key.fingerprint(HashAlg::Sha256).to_string()))
            .join(", ")
    }

    /// The keys, one to a line as in a `.pub` file.
    pub fn to_lines(&self) -> String {
        let lines =
            self.keys.iter().filter_map(|key| PublicKey::from(key.clone()).to_openssh().ok());
        lines.map(|line| line + "\n").collect()
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }
}

/// One that has been checked.
#[derive(Clone, Serialize)]
pub struct Signature {
    pub key_type: String,
    /// As `ssh-keygen -l` shows it.
    pub fingerprint: String,
    pub trusted: bool,
}

impl Signature {
    /// None unless it is a signature of the message, by whichever key.
    pub(super) fn check(text: &[u8], message: &[u8], trust: &Trust) -> Option<Self> {
        let signature = SshSig::from_pem(text).ok()?;
        let key = signature.public_key();
        PublicKey::from(key.clone()).verify(NAMESPACE, message, &signature).ok()?;
        Some(Self {
            key_type: key.algorithm().to_string(),
            fingerprint: key.fingerprint(HashAlg::Sha256).to_string(),
            trusted: trust.keys.contains(key),
        })
    }
}

fn read_text(path: &Path) -> Result<String> {
    Ok(Source::decode(&path.display().to_string(), &fs::read(path)?)?.text().to_owned())
}
