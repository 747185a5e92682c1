//! Signs `bundle.json` during a build, and checks the signature when a bundle is opened. The
//! signatures are compatible with `ssh-keygen -Y`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Serialize;
use ssh_key::public::KeyData;
use ssh_key::{HashAlg, LineEnding, PrivateKey, PublicKey, SshSig};

use super::index::{INDEX, SIGNATURE};
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::sys::fs::{self, IoContext};

const NAMESPACE: &str = "kubekiln";

/// The SSH key given with `--sign`.
pub struct Signer {
    path: PathBuf,
    /// `None` if signing needs `ssh-keygen`: the key has a passphrase, is held by an agent, or is
    /// in an old format.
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
        let sign_in_process = |key: &PrivateKey| {
            key.sign(NAMESPACE, HashAlg::Sha512, message).ok()?.to_pem(LineEnding::LF).ok()
        };
        let signature = self
            .key
            .as_ref()
            .and_then(sign_in_process)
            .map_or_else(|| self.ssh_keygen(message), Ok)?;
        if Signature::check(signature.as_bytes(), message, &Trust::default()).is_none() {
            let path = self.path.display();
            return Diagnostic::error(format!(
                "kubekiln cannot verify signatures made with {path}"
            ))
            .hint("use an Ed25519 or ECDSA key, or an RSA key of 2048 bits or more")
            .into();
        }
        Ok(signature)
    }

    fn ssh_keygen(&self, message: &[u8]) -> Result<String> {
        // Pass the message in a file, because standard input may be needed for the passphrase.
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
                format!("this key needs ssh-keygen, which cannot be run: {error}"),
                "install OpenSSH's client, or use an OpenSSH private key without a passphrase",
            ),
        };
        Diagnostic::error(format!("cannot sign with {}: {cause}", self.path.display()))
            .hint(hint)
            .into()
    }
}

/// The trusted public keys. A bundle must be signed by one of them. If there are no keys, signed
/// and unsigned bundles are both accepted.
#[derive(Clone, Default)]
pub struct Trust {
    keys: Vec<KeyData>,
    /// True if the node saved these keys at an earlier boot, and false if they were given to this
    /// command.
    pub(super) is_remembered: bool,
}

impl Trust {
    pub fn load(files: &[PathBuf]) -> Result<Self> {
        let source = |path: &PathBuf| Source::decode(&path.display().to_string(), &fs::read(path)?);
        Self::read(&files.iter().map(source).collect::<Result<Vec<_>>>()?)
    }

    pub fn read(files: &[Source]) -> Result<Self> {
        const HINT: &str = "name the signer's .pub file, or a file with one public key per line";
        let mut keys = Vec::new();
        for file in files {
            let before = keys.len();
            for (index, line) in file.text().lines().enumerate() {
                let line = line.split_whitespace().take(2).collect::<Vec<_>>().join(" ");
                if line.is_empty() || line.starts_with('#') {
                    continue;
                }
                // Do not quote the line in the error: it may be part of a private key.
                let Ok(key) = PublicKey::from_openssh(&line) else {
                    let place = format!("{}:{}", file.name(), index + 1);
                    let message =
                        format!("{place} is not an SSH public key of the form `TYPE BASE64`");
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

    /// Marks the keys as saved by an earlier boot, so that a refusal can explain their origin.
    pub fn remembered(self) -> Self {
        Self { is_remembered: true, ..self }
    }

    pub(super) fn fingerprints(&self) -> String {
        Vec::from_iter(self.keys.iter().map(|key| key.fingerprint(HashAlg::Sha256).to_string()))
            .join(", ")
    }

    /// The keys in the format of a `.pub` file, one per line.
    pub fn to_lines(&self) -> String {
        let lines =
            self.keys.iter().filter_map(|key| PublicKey::from(key.clone()).to_openssh().ok());
        lines.map(|line| line + "\n").collect()
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }
}

/// A valid signature, whose key may or may not be trusted.
#[derive(Clone, Serialize)]
pub struct Signature {
    pub key_type: String,
    /// The key's fingerprint, as `ssh-keygen -l` prints it.
    pub fingerprint: String,
    pub trusted: bool,
}

impl Signature {
    /// Returns `None` unless `text` is a valid signature of `message`. Any key is accepted here;
    /// `trust` only decides the `trusted` field.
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
