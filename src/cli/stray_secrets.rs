//! Finds secrets that were typed in the wrong place on the command line, so that `run` can mask
//! them in the error that they cause.

use super::arguments::pairs;
use crate::diagnostic::Result;
use crate::secret::{Mask, is_secret_name, is_secret_value};

pub struct StraySecrets {
    /// The argument of each `--set`.
    set_values: Vec<String>,
    pub mask: Mask,
}

impl StraySecrets {
    /// Scans the process's arguments for secrets that are not within the value of a `--set`.
    pub fn in_arguments() -> Self {
        let (mut set_values, mut secrets) = (Vec::new(), Vec::new());
        let (mut follows_set, mut follows_secret) = (false, false);
        for word in std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()) {
            let setting = word.strip_prefix("--set=").or(follows_set.then_some(&word));
            let assignment = setting.unwrap_or(&word).split_once('=');
            let is_secret =
                assignment.is_some_and(|(key, it)| is_secret_name(key) || is_secret_value(it));
            // An unquoted `--set PASSWORD=two words` spills into the next arguments. Mask those in
            // the quoted forms that error messages use.
            follows_secret &= !word.starts_with('-');
            if follows_secret {
                secrets.extend([format!("'{word}'"), format!("`{word}`")]);
            } else if is_secret && setting.is_none() {
                secrets.push(word.clone());
            }
            follows_secret |= is_secret && setting.is_some();
            set_values.extend(setting.map(str::to_owned));
            follows_set = word == "--set";
        }
        Self { set_values, mask: Mask::new(secrets) }
    }

    /// Fails if a `--set` has no `=`. For `--set KEY value`, clap's own error would quote the
    /// value.
    pub fn require_assignments(&self) -> Result<()> {
        pairs(&self.set_values).map(drop)
    }
}
