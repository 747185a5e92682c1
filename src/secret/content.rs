//! Detects secrets by their content, such as private keys and kubeconfigs, in settings and in
//! files. The text may be a template, or YAML inside a string, so it is searched rather than
//! parsed.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::name::is_secret_name;
use super::password::{fields, has_password, is_literal};
use crate::sys::bytes::ByteSet;

static BASE64: ByteSet = ByteSet::alphanumeric_and(b"+/");
const KUBECONFIG_LOGINS: [&str; 6] =
    ["token", "password", "client-secret", "id-token", "refresh-token", "access-token"];
/// The most fields that may come between a kubeconfig's `user` key and one of its credentials.
const MAX_USER_FIELDS: usize = 12;
/// How many layers of base64 to decode. A key inside a kubeconfig inside a Secret is encoded twice.
const MAX_BASE64_DEPTH: usize = 2;

/// Describes the secret that a text contains, whether plain or in base64. The description completes
/// the phrase "the file holds ...".
pub fn secret_in(text: &str) -> Option<&'static str> {
    // Most values of an object are shorter than the shortest secret, `client-key-data:a`.
    if text.len() < 16 { None } else { secret_at_depth(text, 0) }
}

/// Whether the value of a setting or of a fact is secret, whatever its name.
pub fn is_secret_value(text: &str) -> bool {
    text.contains("PRIVATE KEY-----") || secret_in(text).is_some() || has_password(text)
}

/// Like [`secret_in`], for a node file in any format. Also finds passwords and token lists.
pub fn secret_in_file(path: &str, text: &str) -> Option<&'static str> {
    let has_password = || is_token_list(path, text) || has_password(text);
    secret_in(text).or_else(|| has_password().then_some("a password or a token"))
}

/// Whether the file is a CSV file of tokens, such as the API server's `known_tokens.csv`. Its lines
/// have no field names, so it is recognized by its file name.
fn is_token_list(path: &str, text: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.split_once(".csv").is_some_and(|(stem, _)| is_secret_name(stem))
        && text.lines().any(|line| !line.starts_with('#') && is_literal(line.trim()))
}

/// Whether an unparsed file may contain a secret. Errs on the side of true.
pub fn may_contain_secret(path: &str, text: &str) -> bool {
    let has_any = |words: &[&str]| words.iter().any(|word| text.contains(word));
    let mut words = text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
    let is_secret_key = |word: &str| !word.contains(char::is_lowercase) && is_secret_name(word);
    has_any(&["Secret", "secret:", "stringData", "EncryptionConfig"])
        || is_secret_value(text)
        || is_token_list(path, text)
        || fields(text).any(|(field, value)| field == "name" && is_secret_name(value))
        || (has_any(&["default", ":-"]) && words.any(is_secret_key))
}

fn secret_at_depth(text: &str, encodings: usize) -> Option<&'static str> {
    let has_field = |name: &str, fits: fn(&str) -> bool| {
        text.contains(name) && fields(text).any(|(own, value)| own == name && fits(value))
    };
    if has_private_key(text) {
        Some("a private key")
    } else if has_field("client-key-data", is_literal) || has_kubeconfig_login(text) {
        Some("a kubeconfig with credentials")
    } else if text.contains("EncryptionConfig")
        && has_field("kind", |kind| kind.starts_with("EncryptionConfig"))
        && has_field("secret", is_literal)
    {
        Some("an EncryptionConfiguration with its keys")
    } else if text.contains("\"auths\"")
        && ["auth", "password"].iter().any(|name| has_field(name, is_literal))
    {
        Some("a registry's login")
    } else if encodings < MAX_BASE64_DEPTH {
        decoded_runs(text).find_map(|decoded| secret_at_depth(&decoded, encodings + 1))
    } else {
        None
    }
}

fn has_private_key(text: &str) -> bool {
    let has_body = |after: &str| {
        let Some(rest) = after.trim_start_matches(" BLOCK").strip_prefix("-----") else {
            return false;
        };
        let body = rest.trim_start().trim_start_matches("\\r").trim_start_matches("\\n");
        let length = BASE64.prefix_length(body.as_bytes());
        length >= 16 || (length >= 4 && rest.starts_with(['\r', '\n', '\\']))
    };
    let begins = |at: usize| {
        let label = text[..at].trim_end_matches(|it: char| it.is_ascii_uppercase() || it == ' ');
        text[label.len()..].starts_with("BEGIN")
    };
    let is_pem_key = |(at, label): (usize, &str)| has_body(&text[at + label.len()..]) && begins(at);
    // Most texts have neither form, and one search rules out both.
    text.contains("KEY")
        && (text.match_indices("PRIVATE KEY").any(is_pem_key) || text.contains("AGE-SECRET-KEY-1"))
}

fn has_kubeconfig_login(text: &str) -> bool {
    let (mut has_users, mut since_user) = (false, usize::MAX);
    text.contains("users")
        && fields(text).any(|(name, value)| {
            has_users |= name == "users";
            let is_user = has_users && name == "user" && !is_literal(value);
            since_user = if is_user { 0 } else { since_user.saturating_add(1) };
            since_user <= MAX_USER_FIELDS && KUBECONFIG_LOGINS.contains(&name) && is_literal(value)
        })
}

/// Finds long runs of base64 and returns their decoded text. A run may be wrapped over several
/// lines.
fn decoded_runs(text: &str) -> impl Iterator<Item = String> {
    const SHORTEST: usize = 48;
    let mut rest = text.as_bytes();
    std::iter::from_fn(move || {
        while rest.len() >= SHORTEST
            && let Some(start) = BASE64.find(rest)
        {
            let mut run = Vec::new();
            rest = &rest[start..];
            loop {
                let line;
                (line, rest) = rest.split_at(BASE64.prefix_length(rest));
                if line.len() < SHORTEST && run.is_empty() {
                    break;
                }
                run.extend(line);
                if line.len() < SHORTEST || !rest.first().is_some_and(u8::is_ascii_whitespace) {
                    break;
                }
                rest = rest.trim_ascii_start();
            }
            if !run.is_empty()
                && let Ok(bytes) = BASE64_STANDARD.decode(&run[..run.len() / 4 * 4])
                && let Some(chunk) = bytes.utf8_chunks().next()
            {
                return Some(chunk.valid().to_owned());
            }
        }
        None
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECRETS: [&str; 7] = [
        "-----BEGIN EC PRIVATE KEY-----\nMHcCAQEEIExample\n-----END EC PRIVATE KEY-----\n",
        "-----BEGIN RSA PRIVATE KEY-----\r\nProc-Type: 4,ENCRYPTED\r\n\r\nMIIEexample",
        "kind: Config\nusers:\n- name: a\n  user:\n    token: >-\n      abc.def\n",
        r#"{"kind":"Config","users":[{"name":"a","user":{"password":"abc"}}]}"#,
        "users: [{name: somebody, user: {client-key-data: YWJj}}]",
        "kind: EncryptionConfiguration\nresources: [{providers: [{aescbc: {keys: [{secret: YQ==}]}}]}]",
        r#"{"auths": {"registry.example": {"auth": "YTpi"}}}"#,
    ];

    #[test]
    fn a_secret_is_found_plain_in_base64_and_wrapped() {
        for text in SECRETS {
            let encoded = BASE64_STANDARD.encode(text);
            let lines = encoded.as_bytes().chunks(64).map(|line| str::from_utf8(line).unwrap());
            let wrapped = format!("a: |\n  {}\nb: c\n", Vec::from_iter(lines).join("\n  "));
            for form in [text, &encoded, &wrapped, &BASE64_STANDARD.encode(&encoded)] {
                assert!(secret_in(form).is_some(), "{form}");
            }
        }
    }

    #[test]
    fn placeholders_schemas_and_prose_are_no_secrets() {
        for text in [
            "It starts with -----BEGIN PRIVATE KEY----- and goes on",
            "-----BEGIN PRIVATE KEY-----\n{{ BODY }}\n-----END PRIVATE KEY-----\nnext: a",
            "users:\n- user:\n    token: {{ A_TOKEN }}\n    client-key-data: ${A_KEY}",
            "users:\n- user:\n    token: __TOKEN__\n    tokenFile: /a\n    client-key: /b",
            "users:\n  properties:\n    user:\n      type: string\n    password:\n      type: string",
            "kind: EncryptionConfiguration\nproviders: [{kms: {name: a}}]",
        ] {
            assert_eq!(secret_in(text), None, "{text}");
        }
    }
}
