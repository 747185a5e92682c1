//! Reads an `EncryptionConfiguration` as the providers and keys with which the API server can
//! decrypt each resource. Invariants of type `encryption-keys` use this to detect a change that
//! would leave stored data unreadable.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{Node, Value};
use crate::render::first_document;
use crate::secret::may_be_encryption_key;
use crate::settings::decode_base64;
use crate::sys::fs;

/// The provider that reads unencrypted data. It is the default for a resource that the file does
/// not list.
const IDENTITY: Decrypter = Decrypter { fingerprint: "", name: "identity" };

/// A provider, with one of its keys if it has any.
#[derive(Clone, Copy, PartialEq)]
struct Decrypter<'a> {
    fingerprint: &'a str,
    name: &'a str,
}

/// Returns one `RESOURCE|FINGERPRINT|NAME` item for each resource and each of its decrypters.
/// Returns `None` if `text` is not an `EncryptionConfiguration`.
pub(super) fn items(text: String) -> Option<Vec<String>> {
    let mut items = Vec::new();
    for entry in first_document(text)?.get("resources")?.items() {
        let providers = entry.get("providers")?.items().iter().flat_map(Node::entries);
        let providers = providers.filter(|(_, provider)| provider.value != Value::Null);
        let decrypters: Vec<_> = providers.flat_map(|(kind, it)| decrypters(kind, it)).collect();
        for resource in entry.get("resources")?.items().iter().filter_map(Node::as_str) {
            // `secrets.` is the same as `secrets`, but `*.` means every resource of the core group.
            let resource = resource.strip_suffix('.').filter(|it| *it != "*").unwrap_or(resource);
            items.extend(decrypters.iter().map(|decrypter| format!("{resource}|{decrypter}")));
        }
    }
    Some(items)
}

/// Returns `FINGERPRINT|NAME` for each of a provider's keys, or for the provider itself if it has
/// none. The name matters: stored data records its provider and key name, so a renamed key cannot
/// decrypt it.
fn decrypters(kind: &str, provider: &Node) -> Vec<String> {
    let text = |node: &Node, field| node.get(field).and_then(Node::scalar_text);
    if let Some(keys) = provider.get("keys") {
        let decrypter = |key: &Node| {
            let secret = decode_base64(&text(key, "secret").unwrap_or_default());
            let (secret, name) =
                (secret.unwrap_or_default(), text(key, "name").unwrap_or_default());
            let name = match may_be_encryption_key(&name) {
                true => format!("whose name has the hash {}", &fs::sha256(name.as_bytes())[..8]),
                false => name,
            };
            format!("{}|{kind} key {name}", fs::sha256(&secret))
        };
        return keys.items().iter().map(decrypter).collect();
    }
    vec![match text(provider, "name") {
        Some(name) => {
            format!("|{kind} {} {name}", text(provider, "apiVersion").unwrap_or("v1".into()))
        }
        None => format!("|{kind}"),
    }]
}

/// Returns a message for each decrypter that a resource would lose.
pub(super) fn losses(old: &[String], new: &[String]) -> Vec<String> {
    let (old, new) = (by_resource(old), by_resource(new));
    let mut losses = Vec::new();
    for resource in BTreeSet::from_iter(old.keys().chain(new.keys())) {
        let kept = decrypters_of(&new, resource);
        for lost in decrypters_of(&old, resource).iter().filter(|it| !kept.contains(it)) {
            let name = lost.name;
            losses.push(if *lost == IDENTITY {
                format!("the {resource} that are not encrypted yet need the provider `identity`")
            } else if kept.iter().any(|it| it.name == name) {
                format!("the {name} of {resource} would get another secret")
            } else {
                format!("the {name} of {resource} would be gone")
            });
        }
    }
    losses
}

/// Formats the items for a message, for example `secrets: aescbc key a, identity`.
pub(super) fn describe(items: &[String]) -> String {
    let line = |(resource, decrypters): (&&str, &Vec<Decrypter>)| {
        format!("{resource}: {}", Vec::from_iter(decrypters.iter().map(|it| it.name)).join(", "))
    };
    Vec::from_iter(by_resource(items).iter().map(line)).join("; ")
}

fn by_resource(items: &[String]) -> BTreeMap<&str, Vec<Decrypter<'_>>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for item in items {
        if let [resource, fingerprint, name] = Vec::from_iter(item.splitn(3, '|'))[..] {
            all.entry(resource).or_default().push(Decrypter { fingerprint, name });
        }
    }
    all
}

/// Returns the decrypters of a resource. Like the API server, this looks up the resource itself,
/// then its group's wildcard, and then `*.*`.
fn decrypters_of<'a>(
    all: &'a BTreeMap<&str, Vec<Decrypter<'a>>>,
    resource: &str,
) -> &'a [Decrypter<'a>] {
    let group = format!("*.{}", resource.split_once('.').map_or("", |(_, group)| group));
    [resource, &group, "*.*"]
        .into_iter()
        .find_map(|name| all.get(name))
        .map_or(&[IDENTITY], Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each entry is `RESOURCE=PROVIDER,...`, where a provider is `identity` or `NAME:SECRET`.
    fn lost(old: &str, new: &str) -> Vec<String> {
        let provider = |text: &str| match text.split_once(':') {
            Some((name, secret)) => {
                format!("{{aescbc: {{keys: [{{name: {name}, secret: {secret}}}]}}}}")
            }
            None => "{identity: {}}".into(),
        };
        let entry = |text: &str| {
            let (resource, providers) = text.split_once('=').unwrap();
            let providers = Vec::from_iter(providers.split(',').map(provider)).join(", ");
            format!("{{resources: ['{resource}'], providers: [{providers}]}}")
        };
        let file = |text: &str| {
            let entries = Vec::from_iter(text.split_whitespace().map(entry)).join(", ");
            items(format!("resources: [{entries}]")).unwrap()
        };
        losses(&file(old), &file(new))
    }

    #[test]
    fn a_key_may_be_added_moved_or_reached_through_a_wildcard() {
        for (old, new) in [
            ("", "secrets=a:AAAA,identity"),
            ("secrets=a:AAAA", "secrets.=b:BBBB,a:AAAA"),
            ("secrets=a:AAAA,identity", "*.=identity,a:AAAA"),
            ("deployments.apps=a:AAAA", "*.apps=a:AAAA,identity"),
            ("*.*=a:AAAA", "events=identity,a:AAAA *.*=a:AAAA"),
        ] {
            assert_eq!(lost(old, new), [""; 0], "{old} to {new}");
        }
    }

    #[test]
    fn a_merge_key_is_followed() {
        let file = "resources: [{resources: [secrets], <<: {providers: [{kms: {name: a}}]}}]";
        assert_eq!(describe(&items(file.into()).unwrap()), "secrets: kms v1 a");
    }

    #[test]
    fn every_way_to_lose_a_decrypter_is_reported() {
        for (old, new, loss) in [
            ("secrets=a:AAAA", "", "key a of secrets would be gone"),
            ("secrets=a:AAAA", "secrets=a:BBBB", "key a of secrets would get another secret"),
            ("secrets=a:AAAA", "secrets=b:AAAA", "key a of secrets would be gone"),
            ("", "secrets=a:AAAA", "need the provider `identity`"),
            ("*.*=a:AAAA", "*.=a:AAAA", "key a of *.* would be gone"),
            ("*.*=a:AAAA", "events=identity *.*=a:AAAA", "key a of events would be gone"),
        ] {
            assert!(matches!(&lost(old, new)[..], [only] if only.contains(loss)), "{old} to {new}");
        }
    }
}
