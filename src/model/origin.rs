//! Records where a value was written, and which settings and facts decided it. Diagnostics use the
//! origin to point at a line and to mask secrets, and diffs use it to name causes.

use std::sync::Arc;

use crate::diagnostic::{Place, quoted};

/// A setting or a fact that a template can read. Clones share the name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Input {
    Setting(Arc<str>),
    /// A fact of the distro, which templates read as `distro.NAME`.
    Fact(Arc<str>),
    /// A fact of the Kubernetes release, which templates read as `release.NAME`.
    Release(Arc<str>),
}

/// A sorted set of inputs. Cloning is cheap, because most nodes of a template share the same set.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reads(Option<Arc<[Input]>>);

impl Reads {
    pub fn of_settings(keys: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        keys.into_iter().map(|key| Input::Setting(key.as_ref().into())).collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Input> {
        self.0.as_deref().unwrap_or_default().iter()
    }

    pub fn settings(&self) -> impl Iterator<Item = &str> {
        self.iter().filter_map(|input| match input {
            Input::Setting(name) => Some(&**name),
            _ => None,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn has(&self, input: &Input) -> bool {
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
        let mut inputs = inputs.into_iter();
        let Some(first) = inputs.next() else { return Self(None) };
        let Some(second) = inputs.next() else { return Self(Some(Arc::new([first]))) };
        let mut all: Vec<_> = [first, second].into_iter().chain(inputs).collect();
        all.sort();
        all.dedup();
        Self(Some(all.into()))
    }
}

#[derive(Clone, Debug)]
pub struct Origin {
    /// The node's span in a template, partial or patch. For an extra flag, the span is in the
    /// kube-env.
    pub place: Place,
    /// The inputs that decided the node's value, or that decided whether the node exists at all.
    pub reads: Reads,
    pub secret: bool,
    /// Whether the node's key in its parent map is secret.
    pub secret_key: bool,
}

impl Origin {
    /// Quotes `text`, a part of the node's value, for use in a message. If the node is secret,
    /// returns a placeholder instead.
    pub fn shown(&self, text: &str) -> String {
        if self.secret { "a secret value".into() } else { quoted(text) }
    }

    /// Records that `other` contributed to the value, by merging in its inputs and its secrecy.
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
