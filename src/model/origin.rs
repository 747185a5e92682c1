//! Where a value was written, and which settings and facts decided it.

use std::sync::Arc;

use crate::diagnostic::{Place, quoted};

/// Something that a template can read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Input {
    Setting(String),
    /// `distro.NAME`
    Fact(String),
    /// `release.NAME`
    Release(String),
}

/// A sorted set of inputs. Most nodes of a template share one, so it is cheap to clone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reads(Option<Arc<[Input]>>);

impl Reads {
    pub fn of_settings(keys: impl IntoIterator<Item = impl Into<String>>) -> Self {
        keys.into_iter().map(|key| Input::Setting(key.into())).collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Input> {
        self.0.as_deref().unwrap_or_default().iter()
    }

    pub fn settings(&self) -> impl Iterator<Item = &str> {
        self.iter().filter_map(|input| match input {
            Input::Setting(name) => Some(name.as_str()),
            _ => None,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    fn has(&self, input: &Input) -> bool {
        self.0.as_deref().unwrap_or_default().binary_search(input).is_ok()
    }

    pub fn union(&self, other: &Self) -> Self {
        if other.is_empty() || self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
        {
            self.clone()
        } else if self.iter().all(|input| other.has(input)) {
            other.clone()
        } else if other.iter().all(|input| self.has(input)) {
            self.clone()
        } else {
            self.iter().chain(other.iter()).cloned().collect()
        }
    }
}

impl FromIterator<Input> for Reads {
    fn from_iter<I: IntoIterator<Item = Input>>(inputs: I) -> Self {
        let mut inputs: Vec<_> = inputs.into_iter().collect();
        inputs.sort();
        inputs.dedup();
        Self((!inputs.is_empty()).then(|| inputs.into()))
    }
}

#[derive(Clone, Debug)]
pub struct Origin {
    /// The span in a template, partial or patch; for an extra flag, in the kube-env.
    pub place: Place,
    /// What decided the node's value, and what decided that it is there at all.
    pub reads: Reads,
    pub secret: bool,
    /// Whether the key that it stands under is a secret too.
    pub secret_key: bool,
}

impl Origin {
    /// A part of the node's text, as a message may show it.
    pub fn shown(&self, text: &str) -> String {
        if self.secret { "a secret value".into() } else { quoted(text) }
    }

    /// Records that `other` has a share in the value.
    pub fn absorb(&mut self, other: &Self) {
        self.reads = self.reads.union(&other.reads);
        self.secret |= other.secret;
    }
}

impl From<Place> for Origin {
    fn from(place: Place) -> Self {
        Self { place, reads: Reads::default(), secret: false, secret_key: false }
    }
}
