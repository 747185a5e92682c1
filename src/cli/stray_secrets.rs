//! Keeps a secret that was typed in the wrong place out of the error that it causes.

use super::arguments::pairs;
use crate::diagnostic::Result;
use crate::secret::{Mask, is_secret_name, is_secret_value};

pub struct StraySecrets {
    /// The argument of each `--set`.
    context: Vec<String>,
    pub mask: Mask,
}

impl StraySecrets {
    pub fn in_arguments() -> Self {
        let (mut context, mut secrets) = (Vec::new(), Vec::new());
        let (mut follows_set, mut follows_secret) = (false, false);
        for word in std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()) {
            let setting = word.strip_prefix("--set=").or(follows_set.then_some(&word));
            let assignment = setting.unwrap_or(&word).split_once('=');
            let is_secret =
                assignment.is_some_and(|(key, it)| is_secret_name(key) || is_secret_value(it));
            // The rest of `--set PASSWORD=two words`, as messages quote it.
            follows_secret &= !word.starts_with('-');
            if follows_secret {
                secrets.extend([format!("'{word}'"), format!("`{word}`")]);
            } else if is_secret && setting.is_none() {
                secrets.push(word.clone());
            }
            follows_secret |= is_secret && setting.is_some();
            context.extend(setting.map(str::to_owned));
            follows_set = word == "--set";
        }
        Self { context, mask: Mask::new(secrets) }
    }

    /// Fails on `--set KEY value`, for which clap would complain of the value.
    pub fn require_assignments(&self) -> Result<()> {
        pairs(&self.context).map(drop)
    }
}
