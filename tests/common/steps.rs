//! What the tests of a step from one boot to the next share.

use std::collections::BTreeMap;

use super::node::MASTER;
use super::{Outcome, Sandbox, base64};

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
