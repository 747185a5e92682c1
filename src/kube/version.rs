//! Parses and compares the version numbers of Kubernetes and etcd. They select a release's schema
//! and program tables, among other things.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
    pub patch: u32,
}

impl Version {
    /// Means "the newest release" when no version is given. It sorts after every real version.
    pub const NEWEST: Self = Self { major: u32::MAX, minor: 0, patch: 0 };

    /// Parses `1.34.3`, with an optional leading `v` and an optional suffix such as `-gke.1`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.strip_prefix('v').unwrap_or(text);
        let (numbers, suffix) = text.split_once(['-', '+']).unwrap_or((text, "0"));
        let is_suffix = |byte: u8| byte.is_ascii_alphanumeric() || b".-+".contains(&byte);
        if suffix.is_empty() || !suffix.bytes().all(is_suffix) {
            return None;
        }
        let mut numbers = numbers.split('.').map(|number| number.parse().ok());
        let mut next = || numbers.next().flatten();
        let version = Self { major: next()?, minor: next()?, patch: next()? };
        numbers.next().is_none().then_some(version)
    }

    /// Like [`Self::parse`], but also accepts `1.34`, which means `1.34.0`.
    pub fn parse_minor(text: &str) -> Option<Self> {
        Self::parse(text).or_else(|| Self::parse(&format!("{text}.0")))
    }

    /// Parses the numbers at the start of a distro's version, such as `4.18.0-553.el8` or
    /// `v1.7.24~ds1`. There must be at least two.
    pub fn parse_start(text: &str) -> Option<Self> {
        let text = text.strip_prefix('v').unwrap_or(text);
        let start = text.split(|it: char| !it.is_ascii_digit() && it != '.').next()?;
        let mut numbers = start.split('.').map_while(|number| number.parse().ok());
        Some(Self {
            major: numbers.next()?,
            minor: numbers.next()?,
            patch: numbers.next().unwrap_or(0),
        })
    }

    pub fn without_patch(self) -> Self {
        Self { patch: 0, ..self }
    }

    /// The version without its patch number, such as `1.34`.
    pub fn minor_name(self) -> String {
        format!("{}.{}", self.major, self.minor)
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}.{}.{}", self.major, self.minor, self.patch)
    }
}
