//! The kube-env file of `--secrets`, which receives the values of the addons' secret settings. A
//! value that the user already has is never replaced, so a password or a CA survives every update.

use std::path::{Path, PathBuf};

use super::changeset::{Changeset, read_if_present};
use super::description::line;
use super::setting::SecretSetting;
use super::workspace::{Workspace, absolute};
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::format::env::{Env, KeySecrecy};
use crate::sys::fs;

#[derive(Default)]
pub struct SecretsFile {
    pub path: Option<PathBuf>,
    text: String,
    env: Env,
    added: Vec<(String, String)>,
}

impl SecretsFile {
    pub fn open(path: Option<&Path>, workspace: &Workspace) -> Result<Self> {
        let Some(path) = path else { return Ok(Self::default()) };
        if absolute(path)?.starts_with(&workspace.root) {
            return Diagnostic::error(format!(
                "{} is inside the catalog, which is not secret",
                path.display()
            ))
            .hint("give `--secrets` a file outside it, such as your kube-master-certs")
            .into();
        }
        let bytes = read_if_present(&fs::output_file(path)?)?.unwrap_or_default();
        let text = Source::decode(&path.display().to_string(), &bytes)?.text().to_owned();
        Ok(Self { env: parse(path, &text)?, path: Some(path.into()), text, added: Vec::new() })
    }

    /// The value that this file or `env` gives to a setting.
    pub fn value(&self, name: &str, env: &Env) -> Option<String> {
        value(&self.env, name).or_else(|| value(env, name))
    }

    /// Adds the values of the `missing` settings. `kept` are the addon's other settings.
    pub fn add(&mut self, missing: &[&SecretSetting], kept: &[&SecretSetting]) -> Result<()> {
        let pem_names = |all: &[&SecretSetting]| {
            let is_pem = |it: &&&SecretSetting| {
                it.is_generated && it.value.as_ref().is_some_and(|it| it.contains("-----BEGIN"))
            };
            Vec::from_iter(all.iter().filter(is_pem).map(|it| it.name.clone())).join(", ")
        };
        let [new, old] = [missing, kept].map(pem_names);
        if !new.is_empty() && !old.is_empty() {
            return Diagnostic::error(format!("a new value for {new} would not match the keys and certificates that you have"))
                .hint(format!("remove {old} from your kube-env, so that all are generated together; or set {new} yourself"))
                .into();
        }
        self.added
            .extend(missing.iter().filter_map(|it| Some((it.name.clone(), it.value.clone()?))));
        Ok(())
    }

    /// Plans to append the new values, after making sure that the file will read back right.
    pub fn stage(&self, changes: &mut Changeset) -> Result<()> {
        let Some(path) = self.path.as_ref().filter(|_| !self.added.is_empty()) else {
            return Ok(());
        };
        let mut text = self.text.clone();
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text.extend(self.added.iter().map(|(name, value)| line(name, value) + "\n"));
        let old = self.env.iter().map(|(name, entry)| (name, &entry.value));
        let old = old.filter(|(_, value)| !value.is_empty());
        let mut wanted = old.chain(self.added.iter().map(|(name, value)| (name.as_str(), value)));
        if !parse(path, &text)
            .is_ok_and(|env| wanted.all(|(name, it)| value(&env, name).as_ref() == Some(it)))
        {
            return Diagnostic::error(format!(
                "cannot add `KEY: value` lines to {}",
                path.display()
            ))
            .hint("give `--secrets` a new file, or a kube-env in YAML")
            .into();
        }
        changes.set(path.clone(), Some(text.into_bytes()), fs::PRIVATE).map(drop)
    }
}

fn parse(path: &Path, text: &str) -> Result<Env> {
    let mut env = Env::default();
    if !text.trim().is_empty() {
        let source = Source::new(path.display().to_string(), text.to_owned()).confidential();
        env.read(source, None, &|_| KeySecrecy::Secret)?;
    }
    Ok(env)
}

fn value(env: &Env, name: &str) -> Option<String> {
    let (_, entry) = env.spellings(name).max_by_key(|(_, entry)| entry.rank)?;
    Some(entry.value.clone()).filter(|value| !value.is_empty())
}
