//! Decides whether one word is an image reference, from its form and from its key.

use std::net::Ipv4Addr;

use super::key::KeyHint;
use crate::kube::image;

/// The reason why a text that looks like an image is not packed.
pub type ImageDoubt = &'static str;

const NO_TAG: ImageDoubt = "it has no tag";
const AMBIGUOUS: ImageDoubt = "other things are written in the same way";
const TEMPLATED: ImageDoubt = "a part of its name is filled in later";
pub const ARTIFACT: ImageDoubt = "it may be a chart or another artifact";

const PLACEHOLDER_SIGNS: [char; 4] = ['$', '{', '}', '%'];

pub struct JudgedWord {
    pub text: String,
    pub doubt: Option<ImageDoubt>,
}

/// Returns `None` if `word` is not an image. `is_whole` says that the word is an entire value, and
/// not a part of a script or a sentence.
pub fn judge(word: &str, hint: KeyHint, is_whole: bool) -> Option<JudgedWord> {
    if word.contains(PLACEHOLDER_SIGNS) {
        return literal_part(word, hint)
            .map(|text| JudgedWord { text: text.into(), doubt: Some(TEMPLATED) });
    }
    let artifact = word.strip_prefix("oci://");
    let text = artifact.or(word.strip_prefix("docker://")).unwrap_or(word);
    let reference = WrittenReference::parse(text)?;
    let doubt = match reference.tag {
        _ if artifact.is_some() => reference.is_pinned().then_some(Some(ARTIFACT))?,
        _ if reference.has_digest => None,
        Some(tag) => reference.judge_tagged(tag, hint, is_whole)?,
        None => (is_whole && reference.may_be_repository(hint)).then_some(Some(NO_TAG))?,
    };
    Some(JudgedWord { text: text.into(), doubt })
}

/// The part of a name such as `quay.io/a/b:$(TAG)` or `$(REGISTRY)/b:1` that is written out.
fn literal_part(word: &str, hint: KeyHint) -> Option<&str> {
    fn start(text: &str) -> Option<(&str, WrittenReference<'_>)> {
        let text = text.split(PLACEHOLDER_SIGNS).next()?.trim_end_matches([':', '@', '/', '-']);
        let repository = text.rsplit_once(':').filter(|_| text.ends_with(":v"));
        let text = repository.map_or(text, |(repository, _)| repository);
        Some((text, WrittenReference::parse(text)?))
    }
    let is_named = hint == KeyHint::Names;
    let head = start(word).filter(|(_, it)| is_named || it.host.is_some_and(is_registry));
    let tail = || start(word.rsplit_once('/')?.1).filter(|_| is_named);
    head.or_else(tail).map(|(text, _)| text)
}

/// A text that has the syntax of an image reference.
pub struct WrittenReference<'a> {
    pub host: Option<&'a str>,
    path: &'a str,
    pub tag: Option<&'a str>,
    pub has_digest: bool,
}

impl<'a> WrittenReference<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (name, digest) = text.split_once('@').map_or((text, None), |(a, b)| (a, Some(b)));
        let (host, rest) = match name.split_once('/') {
            Some((host, rest)) if host.contains(['.', ':']) || host == "localhost" => {
                (Some(host), rest)
            }
            _ => (None, name),
        };
        let (path, tag) = rest.split_once(':').map_or((rest, None), |(a, b)| (a, Some(b)));
        let is_valid = host.is_none_or(is_host)
            && path.split('/').all(is_name)
            && path.contains(|it: char| it.is_ascii_lowercase())
            && !is_file_name(path)
            && tag.is_none_or(image::is_tag)
            && digest.is_none_or(|digest| image::is_tag(&format!("tag@{digest}")));
        is_valid.then_some(Self { host, path, tag, has_digest: digest.is_some() })
    }

    pub fn is_pinned(&self) -> bool {
        self.tag.is_some() || self.has_digest
    }

    fn may_be_repository(&self, hint: KeyHint) -> bool {
        const SWITCHES: [&str; 9] =
            ["true", "false", "yes", "no", "on", "off", "none", "null", "default"];
        match self.host {
            // An API version, such as `registry.example.com/v1`.
            Some(_) if is_version(self.path) => false,
            Some(host) => is_registry(host) || hint > KeyHint::None,
            None => hint == KeyHint::Names && !SWITCHES.contains(&self.path),
        }
    }

    /// Returns `None` for something else, and otherwise the doubt if there is one.
    fn judge_tagged(&self, tag: &str, hint: KeyHint, is_whole: bool) -> Option<Option<ImageDoubt>> {
        let (clear, doubtful) = (Some(None), Some(Some(AMBIGUOUS)));
        let is_port = tag.parse::<u16>().is_ok_and(|it| it >= 80 || it == 53);
        let is_taint = matches!(tag, "NoSchedule" | "PreferNoSchedule" | "NoExecute");
        let (is_version, is_hinted) = (is_version(tag), hint > KeyHint::None);
        match self.host {
            _ if is_taint => None,
            Some(host) if is_registry(host) || is_hinted => clear,
            Some(host) if host.ends_with("kubernetes.io") || host.ends_with("k8s.io") => None,
            Some(_) if is_version => clear,
            Some(_) => doubtful,
            None if self.path.contains('/') => match hint {
                KeyHint::Names => clear,
                _ if is_port => None,
                KeyHint::Mentions => clear,
                _ if is_version && is_whole => clear,
                _ if is_version || (is_whole && may_be_tag(tag)) => doubtful,
                _ => None,
            },
            None if is_port && (self.path.contains('.') || self.path == "localhost") => None,
            None => match hint {
                KeyHint::Names => clear,
                KeyHint::Mentions if is_version => clear,
                KeyHint::Mentions if !is_port => doubtful,
                _ if is_version && is_whole => doubtful,
                _ => None,
            },
        }
    }
}

fn is_name(part: &str) -> bool {
    let is_letter = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit();
    part.starts_with(is_letter)
        && part.ends_with(is_letter)
        && part.chars().all(|it| is_letter(it) || "._-".contains(it))
}

fn is_host(host: &str) -> bool {
    let (name, port) = host.split_once(':').unwrap_or((host, "0"));
    is_name(name) && port.parse::<u16>().is_ok()
}

/// True for pictures, disk images and source files, as in `image: logo.png` or `cmd/main.go:12`.
fn is_file_name(path: &str) -> bool {
    const ENDINGS: [&str; 16] = [
        "gif", "go", "gz", "ico", "img", "iso", "jpeg", "jpg", "json", "png", "py", "qcow2",
        "sock", "svg", "tar", "yaml",
    ];
    path.rsplit_once('.').is_some_and(|(_, ending)| ENDINGS.contains(&ending))
}

/// Whether a host is named as registries are, such as `ghcr.io` or `registry.example.com`.
fn is_registry(host: &str) -> bool {
    const WORDS: [&str; 5] = ["docker", "harbor", "quay", "registry", "artifactory"];
    let mut words = host.split(['.', '-', ':']);
    !host.ends_with("kubernetes.io") && words.any(|it| it.ends_with("cr") || WORDS.contains(&it))
}

/// True for `latest`, `v2` and `1.2-alpine`, but not for a lone number or an address.
fn is_version(tag: &str) -> bool {
    let number = tag.strip_prefix('v').or(Some(tag).filter(|it| it.contains('.')));
    let is_number = number.is_some_and(|it| it.starts_with(|it: char| it.is_ascii_digit()));
    tag == "latest" || (is_number && tag.parse::<Ipv4Addr>().is_err())
}

fn may_be_tag(tag: &str) -> bool {
    const FLOATING: [&str; 7] = ["alpine", "dev", "edge", "main", "master", "nightly", "stable"];
    tag.contains(|it: char| it.is_ascii_digit()) || FLOATING.contains(&tag)
}
