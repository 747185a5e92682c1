//! Keeps secrets out of what is said about a cluster.

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::render::Rendering;
use crate::settings::Settings;

/// The longest first, since one may hold another.
pub fn secrets_in(rendering: &Rendering, settings: &Settings) -> Vec<String> {
    let mut secrets: Vec<_> = settings.given_secrets().map(str::to_owned).collect();
    for object in rendering.files.iter().flat_map(|file| &file.objects) {
        object.walk(&mut |node| {
            secrets.extend(node.scalar_text().filter(|text| node.origin.secret && text.len() >= 4));
            let keys = node.entries().iter().filter(|(_, value)| value.origin.secret_key);
            secrets.extend(keys.map(|(key, _)| key.clone()));
        });
    }
    // As Go quotes them, in a message and in JSON.
    for secret in secrets.clone() {
        let json = serde_json::Value::from(secret).to_string();
        let inner = &json[1..json.len() - 1];
        let for_html =
            inner.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
        secrets.extend([inner.to_owned(), for_html]);
    }
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    secrets
}

pub fn masked(text: &str, secrets: &[String]) -> String {
    secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "(secret)"))
}

/// The API server quotes the values that it refuses.
pub fn masked_failure(failure: Diagnostics, secrets: &[String]) -> Diagnostics {
    failure.map(|it| Diagnostic {
        message: masked(&it.message, secrets),
        notes: it.notes.iter().map(|note| masked(note, secrets)).collect(),
        ..it
    })
}
