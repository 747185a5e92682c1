//! The operating system and CPU architecture that an image or a program is built for. Bundles use
//! platforms to choose images and to sort programs into `bin/ARCH/`.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::diagnostic::quoted;

/// Each architecture's name in Go, its name in `uname -m`, and its machine number in ELF headers.
const ARCHITECTURES: [(&str, &str, u16); 8] = [
    ("amd64", "x86_64", 62),
    ("arm64", "aarch64", 183),
    ("arm", "armv7l", 40),
    ("386", "i686", 3),
    ("ppc64le", "ppc64le", 21),
    ("s390x", "s390x", 22),
    ("riscv64", "riscv64", 243),
    ("loong64", "loongarch64", 258),
];

/// A platform such as `linux/amd64`. Names are normalized, so equivalent platforms compare equal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Platform {
    pub os: String,
    pub architecture: String,
    pub variant: Option<String>,
}

/// The platforms that a bundle is built for.
#[derive(Clone)]
pub struct PlatformChoice {
    /// The platforms that every image must have.
    pub named: Vec<Platform>,
    /// Whether to take every other manifest of an image too.
    pub all: bool,
}

impl PlatformChoice {
    pub fn is_empty(&self) -> bool {
        self.named.is_empty() && !self.all
    }

    /// The named platforms, and with `all`, Linux on each of `architectures`.
    pub fn expanded(&self, architectures: &[impl AsRef<str>]) -> Vec<Platform> {
        let others = architectures.iter().filter(|_| self.all);
        let others = others.map(|it| Platform::new("linux", it.as_ref(), None));
        Vec::from_iter(BTreeSet::from_iter(self.named.iter().cloned().chain(others)))
    }
}

impl fmt::Display for PlatformChoice {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.named[..] {
            [] => formatter.write_str("all its platforms"),
            _ => formatter.write_str(&Platform::list(&self.named)),
        }
    }
}

impl Platform {
    pub fn new(os: &str, architecture: &str, variant: Option<&str>) -> Self {
        let known = ARCHITECTURES.iter().find(|(_, uname, _)| *uname == architecture);
        let architecture = known.map_or(architecture, |(name, ..)| name);
        let variant = match (architecture, variant.unwrap_or_default()) {
            ("arm", "") => Some("v7"),
            ("amd64", "v1") | ("arm64", "8" | "v8") | (_, "") => None,
            (_, variant) => Some(variant),
        };
        Self { os: os.into(), architecture: architecture.into(), variant: variant.map(Into::into) }
    }

    /// Parses a `--platform` argument. The `linux/` prefix is optional. Unknown architectures are
    /// rejected, to catch typos.
    pub fn parse_argument(text: &str) -> Result<Self, String> {
        let full = if text.contains('/') { text.to_owned() } else { format!("linux/{text}") };
        let names = Self::architectures();
        // Only arm may have a variant. containerd would never choose one such as amd64/v3.
        let is_known = |it: &Self| {
            it.os == "linux"
                && names.contains(&&it.architecture[..])
                && (it.variant.is_none() || it.architecture == "arm")
        };
        let platform = Self::try_from(full).ok().filter(is_known);
        platform.ok_or_else(|| {
            format!(
                "write `all`, or linux/ARCH with one of {}; only arm takes a variant",
                names.join(", ")
            )
        })
    }

    pub fn of_host() -> Self {
        let architecture = match std::env::consts::ARCH {
            "x86" => "386",
            "powerpc64" => "ppc64le",
            other => other,
        };
        Self::new("linux", architecture, None)
    }

    pub fn architectures() -> [&'static str; 8] {
        ARCHITECTURES.map(|(name, ..)| name)
    }

    pub fn is_linux(&self) -> bool {
        self.os == "linux"
    }

    /// True for `unknown/unknown`, under which an index lists a build's provenance and SBOM.
    pub fn is_attestation(&self) -> bool {
        self.os == "unknown"
    }

    pub fn may_run_on(&self, host: &Self) -> bool {
        let pair = (&self.architecture[..], &host.architecture[..]);
        self.os == host.os
            && (pair.0 == pair.1 || matches!(pair, ("386", "amd64") | ("arm", "arm64")))
    }

    /// Reads the architecture from the first 20 bytes of a program. Returns `None` unless it is ELF.
    pub fn architecture_of_program(start: &[u8]) -> Option<&'static str> {
        let [0x7f, b'E', b'L', b'F', _, order, _, _, _, _, _, _, _, _, _, _, _, _, one, other] =
            *start
        else {
            return None;
        };
        let machine = u16::from_le_bytes(if order == 1 { [one, other] } else { [other, one] });
        let known = ARCHITECTURES.iter().find(|(.., number)| *number == machine);
        Some(known.map_or("an unknown architecture", |(name, ..)| name))
    }

    /// Formats platforms for a message, as in `linux/amd64, linux/arm64`.
    pub fn list<'a>(platforms: impl IntoIterator<Item = &'a Self>) -> String {
        platforms.into_iter().map(Self::to_string).collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.os, self.architecture)?;
        self.variant.iter().try_for_each(|variant| write!(formatter, "/{variant}"))
    }
}

impl TryFrom<String> for Platform {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/._".contains(&byte);
        match text.split('/').collect::<Vec<_>>()[..] {
            [os, architecture, ref variant @ ..]
                if variant.len() <= 1 && text.bytes().all(is_plain) =>
            {
                Ok(Self::new(os, architecture, variant.first().copied()))
            }
            _ => Err(format!("{} is not a platform", quoted(&text))),
        }
    }
}

impl From<Platform> for String {
    fn from(platform: Platform) -> Self {
        platform.to_string()
    }
}
