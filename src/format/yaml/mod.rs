//! Parses and prints YAML the way Kubernetes reads it: version 1.1, with the quirks of Go's YAML
//! library.
//!
//! Text is parsed to a [`Raw`] tree whose scalars are still text. Manifests go on to become
//! [`Node`](crate::model::Node) trees, which are typed and know their origin.

mod emit;
mod fields;
mod libyaml;
mod quick;
mod quirks;
mod raw;
mod scalar;
#[cfg(test)]
mod tests;

pub use emit::{emit, emit_json, emit_string, flow, to_json};
pub use fields::{Field, Fields};
pub use raw::{Raw, RawValue, parse};
pub use scalar::{is_boolean_word, resolve};

/// Panics if the quick reader and libyaml produce different trees. Returns whether the quick reader
/// accepted the text.
#[cfg(any(test, feature = "fuzzing"))]
pub fn assert_readers_agree(text: &str) -> bool {
    let (by_quick_reader, by_libyaml) = (quick::documents(text), libyaml::documents(text).ok());
    assert!(by_quick_reader.is_none() || by_quick_reader == by_libyaml, "{text:?}");
    by_quick_reader.is_some()
}
