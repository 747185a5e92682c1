//! Finds passwords and tokens in the fields, flags and URLs of text in any format. The checks on
//! settings, files and Kubernetes objects all use this search.

use super::name::is_password_name;

const QUOTES: [char; 3] = ['"', '\'', '\\'];
/// The prefixes of GitHub and GitLab tokens, which can appear as the user name in a URL.
const TOKEN_PREFIXES: [&str; 5] = ["ghp_", "gho_", "ghs_", "github_pat_", "glpat-"];
/// The prefixes of references to an external secret store.
const SECRET_STORES: [&str; 3] = ["vault:", "ref+", "arn:"];

/// Whether the text contains a literal password.
pub fn has_password(text: &str) -> bool {
    has_address_with_password(text) || password_values(text).any(is_literal)
}

/// Returns the first word of each value whose field or flag is named like a password. The word may
/// be a placeholder rather than a real password.
pub fn password_values(text: &str) -> impl Iterator<Item = &str> {
    let mut variable = "";
    let of_fields = fields(text).filter_map(move |(name, value)| {
        // An environment variable or an HTTP header is written as `name: X`, then `value: Y`.
        let previous = std::mem::replace(&mut variable, if name == "name" { value } else { "" });
        is_password_name(if name == "value" { previous } else { name }).then_some(value)
    });
    let of_flags = text.match_indices("--").filter_map(|(at, _)| {
        let (flag, rest) = text[at + 2..].split_at(text[at + 2..].find(|it| !is_in_name(it))?);
        let rest = rest.strip_prefix(' ')?.trim_start_matches(' ').trim_start_matches(QUOTES);
        let value = rest.split(char::is_whitespace).next()?;
        let starts_word = !text[..at].ends_with(is_in_name);
        (starts_word && !value.starts_with('-') && is_password_name(flag)).then_some(value)
    });
    of_fields.chain(of_flags)
}

/// Whether a value could be an actual secret. False for a placeholder, a path, a boolean or a
/// reference to a secret store.
pub fn is_literal(value: &str) -> bool {
    let value = without_scheme(value);
    !(value.starts_with(['$', '{', '<', '%', '/', '*', '`'])
        || value.starts_with("__")
        || value.starts_with("...")
        || is_reference(value)
        || matches!(value, "" | "true" | "false" | "null" | "~" | "REDACTED" | "DATA+OMITTED"))
}

/// Strips `Bearer` or `Basic` from the value of an Authorization header.
fn without_scheme(value: &str) -> &str {
    value.strip_prefix("Bearer ").or(value.strip_prefix("Basic ")).unwrap_or(value)
}

fn is_reference(value: &str) -> bool {
    value.trim_start_matches(|it: char| it.is_ascii_lowercase()).starts_with("://")
        || SECRET_STORES.iter().any(|store| value.starts_with(store))
}

/// Finds `https://user:password@host`, `https://token@host` and `user:password@host:port`.
pub fn has_address_with_password(text: &str) -> bool {
    let is_border = |it: char| it.is_whitespace() || QUOTES.contains(&it) || it == '@';
    memchr::memchr_iter(b'@', text.as_bytes()).any(|at| {
        let before = text[..at].rsplit(is_border).next().unwrap_or_default();
        let host = text[at + 1..].split(is_border).next().unwrap_or_default();
        let (login, is_url) = match before.rsplit_once("://") {
            Some((_, login)) => (login, true),
            None => (before, false),
        };
        let Some((user, password)) = login.split_once(':') else {
            return is_url && TOKEN_PREFIXES.iter().any(|prefix| login.starts_with(prefix));
        };
        let is_port =
            |text: &str| text.split(['/', ',']).next().is_some_and(|it| it.parse::<u16>().is_ok());
        // Outside a URL, require a port: `oidc:alice@example.com` is only a user name.
        let has_port =
            host.starts_with("tcp(") || host.split_once(':').is_some_and(|it| is_port(it.1));
        // In `host:8080/a@b` and `image:tag@sha256:...`, the colon does not introduce a password.
        let is_path = user.contains('/') || (password.contains('/') && is_port(password));
        (is_url || has_port) && !is_path && !host.starts_with("sha256:") && is_literal(password)
    })
}

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_' || character == '-'
}

/// Finds each `name: value`, `"name": "value"` and `name=value`. Returns the name and the first
/// word of the value.
pub(super) fn fields(text: &str) -> impl Iterator<Item = (&str, &str)> {
    memchr::memchr2_iter(b':', b'=', text.as_bytes()).map(move |at| {
        let before = text[..at].trim_end_matches(' ').trim_end_matches(QUOTES);
        let name = &before[before.trim_end_matches(is_in_name).len()..];
        let after = &text[at + 1..];
        let rest = match after.trim_start() {
            _ if text[at..].starts_with('=') => after.trim_start_matches(' '),
            block if block.starts_with(['|', '>']) => {
                block.trim_start_matches(['|', '>', '-', '+']).trim_start()
            }
            rest => rest,
        };
        let rest = without_scheme(rest.trim_start_matches(QUOTES));
        let is_end = |it: char| it.is_whitespace() || QUOTES.contains(&it) || ",:=}[#".contains(it);
        let (value, beyond) = rest.split_at(rest.find(is_end).unwrap_or(rest.len()));
        // If the next line starts with a key or a list item, the value is a map or a list.
        let is_collection = after[..after.len() - rest.len()].contains('\n')
            && (value == "-" || beyond.trim_start_matches(QUOTES).starts_with(':'));
        (name, if is_collection || is_reference(rest) { "" } else { value })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_is_found_in_the_forms_that_people_write() {
        for text in [
            "postgres://a:b@db/x",
            "postgres://a:b/c@db/x",
            "http://a:1234@proxy",
            "https://ghp_abc@git.example/a/b",
            "user:b@proxy:3128",
            "root:b@tcp(db:3306)/x",
            "--v=2 --oidc-client-secret=abc",
            "--v=2 --password abc",
            "host=a password=b",
            "AccountName=a;AccountKey=b==",
            "Authorization: Bearer abc",
            "env:\n- name: AWS_SECRET_ACCESS_KEY\n  value: abc",
        ] {
            assert!(has_password(text), "{text}");
        }
    }

    #[test]
    fn names_references_and_placeholders_are_no_passwords() {
        for text in [
            "key=value:NoSchedule",
            "--token-auth-file=/a",
            "--password --verbose",
            "--token \"$TOKEN\"",
            "AToken=true",
            "ssh://a@b:22",
            "https://host:8443/a@b",
            "oidc:alice@example.com",
            "docker://etcd:3.5@sha256:0123",
            "PROXY_PASS=http://b:80",
            "PASSWORD=vault:secret/data/a#b",
            "Authorization: Bearer ${TOKEN}",
            "authorization:\n  mode: Webhook",
        ] {
            assert!(!has_password(text), "{text}");
        }
    }
}
