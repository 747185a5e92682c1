//! A secret setting that `addon add` declares, and how it gets its name.

use crate::sys::fs;

#[derive(Clone)]
pub struct SecretSetting {
    pub name: String,
    pub meaning: String,
    /// The value that the source gave in this run.
    pub value: Option<String>,
    /// Whether the source gives another value in each run.
    pub is_generated: bool,
    /// Whether the value is the base64 of data that is not text.
    pub is_binary: bool,
}

impl SecretSetting {
    pub fn given(name: &str, meaning: String, value: Option<String>) -> Self {
        Self { name: name.into(), meaning, value, is_generated: false, is_binary: false }
    }

    /// A few bits of a long fixed value. They show that the source has changed the value, and are
    /// too few to help anyone guess it.
    pub fn fingerprint(&self) -> Option<String> {
        let value = self.value.as_ref().filter(|it| !self.is_generated && it.len() >= 32)?;
        Some(fs::sha256(value.as_bytes())[..4].to_owned())
    }
}

/// Builds a name such as `SHOP_DB_PASSWORD`, which starts with the addon's name exactly once.
pub fn setting_name<'a>(
    addon: &str,
    words: impl Iterator<Item = &'a str>,
    is_taken: impl Fn(&str) -> bool,
) -> String {
    let upper = |text: &str| {
        let words = text.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
        Vec::from_iter(words).join("_").to_ascii_uppercase()
    };
    let (addon, rest) = (upper(addon), upper(&Vec::from_iter(words).join("_")));
    let start = if addon.starts_with(|it: char| it.is_ascii_digit()) { "ADDON_" } else { "" };
    let name =
        format!("{start}{addon}_{}", rest.strip_prefix(&format!("{addon}_")).unwrap_or(&rest));
    let numbered = (2..).map(|number: u32| format!("{name}_{number}"));
    [name.clone()].into_iter().chain(numbered).find(|it| !is_taken(it)).unwrap_or_default()
}
