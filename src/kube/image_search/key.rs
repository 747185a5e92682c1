//! Reads what the name of a field, a flag or a variable says about its value.

/// How strongly a key suggests that its value is an image.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum KeyHint {
    None,
    /// The key has the word "image" somewhere, as in `RELATED_IMAGE_PROXY`.
    Mentions,
    /// The key ends in that word, as in `--solver-image`.
    Names,
}

impl KeyHint {
    pub fn or(self, other: Self) -> Self {
        if self > other { self } else { other }
    }

    /// The hint that a map's key gives to the values inside the map.
    pub fn inside(self) -> Self {
        if self == Self::Names { Self::Mentions } else { Self::None }
    }
}

/// The part of an image reference that a key holds.
#[derive(Clone, Copy, PartialEq)]
pub enum ReferencePart {
    Registry,
    /// A key such as `base`, which counts only if its value starts with a host.
    Prefix,
    Repository,
    Image,
    Name,
    Tag,
    Version,
    Digest,
    PullPolicy,
}

/// The words of a key in lower case, whether it is written in camel, snake or kebab case.
pub struct KeyWords(Vec<String>);

impl KeyWords {
    pub fn of(key: &str) -> Self {
        let (mut spaced, mut follows_lower) = (String::new(), false);
        for letter in key.chars() {
            spaced.extend((follows_lower && letter.is_ascii_uppercase()).then_some(' '));
            spaced.push(if letter.is_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
            follows_lower = letter.is_ascii_lowercase() || letter.is_ascii_digit();
        }
        let mut words: Vec<_> = spaced.split_whitespace().map(str::to_owned).collect();
        // `imageName` and `REPO_URL` mean the same as `image` and `REPO`.
        if let [.., noun, last] = &words[..]
            && ["name", "ref", "reference", "url", "uri", "override"].contains(&last.as_str())
            && (is_image(noun) || ["repo", "repository", "registry"].contains(&noun.as_str()))
        {
            words.pop();
        }
        Self(words)
    }

    pub fn hint(&self) -> KeyHint {
        match self.0.iter().rposition(|word| is_image(word)) {
            Some(position) if position + 1 == self.0.len() => KeyHint::Names,
            Some(_) => KeyHint::Mentions,
            None => KeyHint::None,
        }
    }

    /// True if the value is documentation, a query or a label. No program pulls an image from there.
    pub fn is_inert(&self) -> bool {
        const INERT: [&str; 12] = [
            "description",
            "documentation",
            "example",
            "examples",
            "expr",
            "help",
            "labels",
            "md",
            "message",
            "readme",
            "selector",
            "summary",
        ];
        let is_inert = self.0.last().is_some_and(|last| INERT.contains(&last.as_str()));
        is_inert && self.hint() == KeyHint::None
    }

    /// True if the value is something else that registries store, such as a chart.
    pub fn is_artifact(&self) -> bool {
        let is_artifact = |word: &String| ["artifact", "chart", "oci"].contains(&word.as_str());
        self.0.iter().any(is_artifact) && self.hint() == KeyHint::None
    }

    /// The part that the key holds, and its other words. The parts of one reference share those
    /// words, as `PROXY_IMAGE` and `PROXY_IMAGE_TAG` do.
    pub fn part(&self) -> Option<(ReferencePart, String)> {
        let (last, rest) = self.0.split_last()?;
        let part = match last.as_str() {
            "registry" | "hub" => ReferencePart::Registry,
            "base" | "prefix" => ReferencePart::Prefix,
            "repository" | "repo" => ReferencePart::Repository,
            "name" => ReferencePart::Name,
            "tag" => ReferencePart::Tag,
            "version" => ReferencePart::Version,
            "digest" | "sha" | "sha256" => ReferencePart::Digest,
            "policy" if rest.last().is_some_and(|it| it == "pull") => ReferencePart::PullPolicy,
            word if is_image(word) => ReferencePart::Image,
            _ => return None,
        };
        let is_filler = |word: &str| is_image(word) || matches!(word, "base" | "default" | "pull");
        let subject: Vec<_> = rest.iter().map(String::as_str).filter(|it| !is_filler(it)).collect();
        Some((part, subject.join(" ")))
    }
}

fn is_image(word: &str) -> bool {
    word == "img" || word.ends_with("image") || word.ends_with("images")
}
