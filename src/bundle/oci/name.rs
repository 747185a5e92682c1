//! Validated image names and digests. They are checked when parsed, so other code can safely use
//! them in paths, URLs and command lines.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::diagnostic::quoted;
use crate::kube::image;
use crate::sys::fs;

/// A digest of the form `sha256:` plus 64 hex digits, which is safe to use in a path.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Digest(String);

const SHA256: &str = "sha256:";

impl Digest {
    pub const FOLDER: &str = "blobs/sha256/";

    pub fn of(bytes: &[u8]) -> Self {
        Self::of_hash(&fs::sha256(bytes))
    }

    pub fn of_hash(hex: &str) -> Self {
        Self(format!("{SHA256}{hex}"))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn hex(&self) -> &str {
        &self.0[SHA256.len()..]
    }

    /// The blob's path in an OCI layout.
    pub fn path(&self) -> String {
        format!("{}{}", Self::FOLDER, self.hex())
    }
}

impl TryFrom<String> for Digest {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let is_hex = |hex: &str| hex.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        match text.strip_prefix(SHA256) {
            Some(hex) if hex.len() == 64 && is_hex(hex) => Ok(Self(text)),
            _ => Err(format!("{} is not a SHA-256 digest", quoted(&text))),
        }
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// A fully qualified image name, with a tag, a digest or both.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ImageName {
    pub registry: String,
    pub path: String,
    pub tag: Option<String>,
    pub digest: Option<Digest>,
}

impl ImageName {
    pub fn parse(text: &str) -> Option<Self> {
        let full = image::fully_qualified(text);
        let (rest, digest) = match full.split_once('@') {
            Some((rest, digest)) => (rest, Some(digest.to_owned().try_into().ok()?)),
            None => (&full[..], None),
        };
        let (registry, rest) = rest.split_once('/')?;
        let (path, tag) =
            rest.split_once(':').map_or((rest, None), |(path, tag)| (path, Some(tag)));
        let is_word = |part: &str| {
            part.starts_with(char::is_alphanumeric) && part.ends_with(char::is_alphanumeric)
        };
        let is_valid = image::is_repository(&format!("{registry}/{path}"))
            && !registry.starts_with(['-', '.'])
            && path.split('/').all(is_word)
            && tag.is_none_or(image::is_tag);
        let tag = tag.map(str::to_owned);
        is_valid.then(|| Self { registry: registry.into(), path: path.into(), tag, digest })
    }

    /// What to ask a registry for: the digest, or else the tag.
    #[cfg(feature = "pull")]
    pub fn reference(&self) -> &str {
        self.digest.as_ref().map(Digest::as_str).or(self.tag.as_deref()).unwrap_or_default()
    }

    /// The name that a container runtime looks up. Runtimes ignore the tag if there is a digest.
    pub fn for_runtime(&self) -> String {
        let tag = self.tag.clone().filter(|_| self.digest.is_none());
        Self { tag, ..self.clone() }.to_string()
    }
}

impl fmt::Display for ImageName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.registry, self.path)?;
        self.tag.iter().try_for_each(|tag| write!(formatter, ":{tag}"))?;
        self.digest.iter().try_for_each(|digest| write!(formatter, "@{digest}"))
    }
}

impl TryFrom<String> for ImageName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(&text).ok_or_else(|| format!("{} is not an image name", quoted(&text)))
    }
}

impl From<ImageName> for String {
    fn from(name: ImageName) -> Self {
        name.to_string()
    }
}

#[cfg(test)]
#[test]
fn only_what_a_runtime_takes_is_a_name() {
    let digest = Digest::of(b"");
    for good in ["a.b:5000/c/d_e:V1.2", "[::1]:5000/a:1", &format!("a.b/c:1@{digest}")] {
        assert_eq!(ImageName::parse(good).unwrap().to_string(), good);
    }
    let pinned = ImageName::parse(&format!("c:1@{digest}")).unwrap();
    assert_eq!(pinned.for_runtime(), format!("docker.io/library/c@{digest}"));
    for bad in ["", "A", "a b", "a:", "a:b:c", "--a.b/c", "a.b/../c", "a@sha256:ab", "http://a/b"] {
        assert_eq!(ImageName::parse(bad), None, "{bad}");
    }
}
