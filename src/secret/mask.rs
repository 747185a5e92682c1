//! Hides known secret values in text whose origin is not tracked, such as another program's error
//! messages. Callers pass such text through a [`Mask`] before they print it.

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::model::Node;

/// The text that is shown in place of a secret.
pub const MASK: &str = "(secret)";

/// The secret strings to hide. They are sorted longest first, because one secret may contain
/// another.
#[derive(Clone, Default)]
pub struct Mask(Vec<String>);

impl Mask {
    pub fn new(secrets: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let mut secrets: Vec<String> = secrets.into_iter().map(Into::into).collect();
        // Also hide the escaped forms that Go programs print in messages and in JSON.
        for secret in secrets.clone() {
            let json = serde_json::Value::from(secret).to_string();
            let inner = &json[1..json.len() - 1];
            let for_html =
                inner.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
            secrets.extend([inner.to_owned(), for_html]);
        }
        secrets.retain(|secret| !secret.is_empty());
        secrets.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        secrets.dedup();
        Self(secrets)
    }

    /// Builds a mask from the `given` secrets and the secret values in `objects`.
    pub fn of_objects<'a>(
        objects: impl Iterator<Item = &'a Node> + Clone,
        given: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let mut secrets: Vec<_> = given.into_iter().map(str::to_owned).collect();
        for object in objects.clone() {
            let public = encryption_names(object);
            let is_hidden = |text: &String| text.len() >= 4 && !public.contains(&text.as_str());
            object.walk(&mut |node| {
                secrets.extend(node.scalar_text().filter(|it| node.origin.secret && is_hidden(it)));
                let keys = node.entries().iter().filter(|(_, value)| value.origin.secret_key);
                secrets.extend(keys.map(|(key, _)| key.clone()));
            });
        }
        Self::new(secrets).without_public_names(objects)
    }

    /// Stops masking any string that is part of an object's public name, such as the user `grafana`
    /// in Grafana's Secret. Masking it would hide which object is meant, and would let the reader
    /// guess the value.
    pub fn without_public_names<'a>(mut self, objects: impl Iterator<Item = &'a Node>) -> Self {
        const NAMES: [&[&str]; 3] = [&["kind"], &["metadata", "name"], &["metadata", "namespace"]];
        let names = objects.flat_map(|object| NAMES.iter().filter_map(|path| object.at(path)));
        for name in names.filter(|name| !name.origin.secret).filter_map(Node::as_str) {
            self.0.retain(|secret| !name.contains(secret));
        }
        self
    }

    /// Whether `text` contains any of the secrets.
    pub fn finds(&self, text: &str) -> bool {
        self.0.iter().any(|secret| text.contains(secret))
    }

    pub fn text(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
    }

    pub fn diagnostic(&self, diagnostic: Diagnostic) -> Diagnostic {
        Diagnostic {
            message: self.text(&diagnostic.message),
            notes: diagnostic.notes.iter().map(|note| self.text(note)).collect(),
            hint: diagnostic.hint.as_ref().map(|hint| self.text(hint)),
            ..diagnostic
        }
    }

    pub fn diagnostics(&self, all: Diagnostics) -> Diagnostics {
        all.map(|diagnostic| self.diagnostic(diagnostic))
    }
}

/// The names of an EncryptionConfiguration's resources and keys. Most masters have that file, and
/// masking `secrets` would garble their messages.
fn encryption_names(object: &Node) -> Vec<&str> {
    if object.text_at(&["kind"]) != Some("EncryptionConfiguration") {
        return Vec::new();
    }
    let mut names = Vec::from_iter(["apiVersion", "kind"].map(|field| object.text_at(&[field])));
    for entry in object.items_at("resources") {
        names.extend(entry.items_at("resources").iter().map(Node::as_str));
        let providers = entry.items_at("providers").iter().flat_map(Node::entries);
        let keys = providers.flat_map(|(_, provider)| provider.items_at("keys"));
        names
            .extend(keys.map(|key| key.text_at(&["name"]).filter(|it| !may_be_encryption_key(it))));
    }
    names.into_iter().flatten().collect()
}

/// Whether a text has the length of a 16, 24 or 32 byte key in base64. A key's name with that shape
/// may be the key itself, in the wrong field.
pub fn may_be_encryption_key(text: &str) -> bool {
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
    [24, 32, 44].contains(&text.len()) && text.bytes().all(is_base64)
}
