//! What the tests of a step from one boot to the next share.

use std::collections::BTreeMap;

use super::node::MASTER;
use super::{Outcome, Sandbox, base64, manual};

pub const ON_MNT: &str = "spec: {volumes: [{name: data, hostPath: {path: /mnt/etcd}}]}";

/// A key of 32 bytes, in base64, that is made from a word.
pub fn key_secret(word: &str) -> String {
    base64(&format!("{word:-<32}"))
}

/// An EncryptionConfiguration for Secrets. Each provider is `identity`, or a key as `NAME` or `NAME:WORD`.
pub fn encryption_config(providers: &str) -> String {
    let provider = |text: &str| match text.split_once(':').unwrap_or((text, text)) {
        ("identity", _) => "{identity: {}}".to_owned(),
        (name, word) => {
            format!("{{aescbc: {{keys: [{{name: {name}, secret: '{}'}}]}}}}", key_secret(word))
        }
    };
    format!(
        "apiVersion: apiserver.config.k8s.io/v1\nkind: EncryptionConfiguration\n\
         resources: [{{resources: [secrets], providers: [{}]}}]\n",
        Vec::from_iter(providers.split(',').map(provider)).join(", ")
    )
}

/// The same as a line of a kube-env.
pub fn encryption(providers: &str) -> String {
    format!("ENCRYPTION_PROVIDER_CONFIG: {}\n", base64(&encryption_config(providers)))
}

impl Sandbox {
    /// Makes `cluster/` one that does not encrypt its Secrets, so that a test can choose the keys.
    pub fn without_encryption(&self) -> &Self {
        let certs = self.read("cluster/kube-master-certs");
        let kept = certs.split_inclusive('\n').filter(|it| !it.starts_with("ENCRYPTION_"));
        self.write("cluster/kube-master-certs", String::from_iter(kept))
    }

    /// Edits the keys in `cluster/kube-master-certs` with the manual's commands. `names` lists the
    /// providers in order, and a name that the file lacks is a new key.
    pub fn order_providers(&self, names: &[&str]) {
        let [decode, encode] = manual::commands("security.md", "Editing the keys");
        let run = |script: &str| {
            let script = format!("cd cluster\n{script}");
            Outcome::of(self.command("bash").args(["-euo", "pipefail", "-c", &script]), "").ok()
        };
        run(&decode);
        let old = self.read("cluster/encryption.yaml");
        let (head, providers) = old.split_once("providers:\n").unwrap();
        let provider =
            |name: &&str| match providers.lines().find(|it| it.contains(&format!(" {name}"))) {
                Some(line) => format!("{line}\n"),
                None => format!(
                    "      - secretbox: {{keys: [{{name: {name}, secret: {}}}]}}\n",
                    key_secret(name)
                ),
            };
        let providers = String::from_iter(names.iter().map(provider));
        self.write("cluster/encryption.yaml", format!("{head}providers:\n{providers}"));
        run(&encode);
    }

    /// Boots the master with these further lines of a kube-env.
    pub fn boot_with(&self, lines: &str, arguments: &str) -> Outcome {
        self.write("step", lines).run(&format!("{MASTER} -e step {arguments}"))
    }

    /// Runs a command that must be refused under a rule, say `parts`, and change nothing in `root/`.
    #[track_caller]
    pub fn refuses(&self, run: impl FnOnce() -> Outcome, rule: &str, parts: &[&str]) -> String {
        let before = self.tree("root");
        let said =
            run().fails(&[&[&format!("[{rule}]")[..], &format!("--allow {rule}")], parts].concat());
        assert!(self.tree("root") == before);
        said
    }

    /// The files of `root/`, less the copies of earlier ones.
    pub fn current_files(&self) -> BTreeMap<String, Vec<u8>> {
        let mut files = self.tree("root");
        files.retain(|path, _| !path.starts_with("var/lib/kubekiln/generations/"));
        files
    }
}
