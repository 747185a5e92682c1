//! Parses and validates container image references, for settings, checks and bundles.

/// Expands an image name as a container runtime does: `busybox` becomes
/// `docker.io/library/busybox:latest`.
pub fn fully_qualified(image: &str) -> String {
    let (host, rest) = match image.split_once('/') {
        Some(("index.docker.io", rest)) => ("docker.io", rest),
        Some((host, rest)) if host.contains(['.', ':']) || host == "localhost" => (host, rest),
        _ => ("docker.io", image),
    };
    let library = if host == "docker.io" && !rest.contains('/') { "library/" } else { "" };
    let tag = if rest.contains([':', '@']) { "" } else { ":latest" };
    format!("{host}/{library}{rest}{tag}")
}

/// The folder of a mirror that holds a registry's images. A repository's path cannot have a colon,
/// a bracket or a capital letter.
pub fn mirror_folder(registry: &str) -> String {
    let parts = registry.split([':', '[', ']']).filter(|part| !part.is_empty());
    Vec::from_iter(parts).join("-").to_ascii_lowercase()
}

/// The image's tag, without any digest that follows it.
pub fn tag_of(image: &str) -> Option<&str> {
    let name = image.split('@').next()?.rsplit('/').next()?;
    Some(name.split_once(':')?.1)
}

/// The image's name without its tag and its digest.
pub fn repository_of(image: &str) -> &str {
    let name = image.split('@').next().unwrap_or(image);
    tag_of(name).map_or(name, |tag| &name[..name.len() - tag.len() - 1])
}

/// Whether the effective pull policy is `Always`. Kubernetes defaults to that policy when the tag
/// is `latest`, whether written or implied.
pub fn is_always_pulled(image: &str, policy: Option<&str>) -> bool {
    match policy {
        None | Some("") => tag_of(&fully_qualified(image)) == Some("latest"),
        Some(policy) => policy == "Always",
    }
}

/// True for a registry host or a repository without a tag, such as
/// `mirror.example:5000/kubernetes`.
pub fn is_repository(text: &str) -> bool {
    let made_of = |part: &str, letter: fn(&u8) -> bool, others: &[u8]| {
        !part.is_empty() && part.bytes().all(|byte| letter(&byte) || others.contains(&byte))
    };
    let lower = |byte: &u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    let mut parts = text.split('/');
    let host = parts.next().unwrap_or_default();
    made_of(host, u8::is_ascii_alphanumeric, b".-_:[]")
        && parts.all(|part| made_of(part, lower, b".-_"))
}

/// True for the part of an image name after the colon: a tag, optionally followed by a digest.
pub fn is_tag(text: &str) -> bool {
    let (tag, digest) = text.split_once('@').map_or((text, None), |(tag, rest)| (tag, Some(rest)));
    let is_sha256 = |hex: &str| hex.len() == 64 && hex.bytes().all(|byte| byte.is_ascii_hexdigit());
    (1..=128).contains(&tag.len())
        && !tag.starts_with(['.', '-'])
        && tag.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
        && digest.is_none_or(|digest| digest.strip_prefix("sha256:").is_some_and(is_sha256))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_names_are_expanded() {
        for (short, full) in [
            ("busybox", "docker.io/library/busybox:latest"),
            ("docker.io/busybox:1", "docker.io/library/busybox:1"),
            ("grafana/grafana", "docker.io/grafana/grafana:latest"),
            ("localhost:5000/app", "localhost:5000/app:latest"),
            ("registry.k8s.io/pause@sha256:ab", "registry.k8s.io/pause@sha256:ab"),
        ] {
            assert_eq!(fully_qualified(short), full);
        }
    }
}
