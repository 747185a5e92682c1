//! Searches an object for the images that its programs start by themselves. Their names are in
//! flags, variables, ConfigMaps, annotations and custom resources.
//!
//! No schema marks these values, so the search goes by a value's form and by its key. It knows
//! nothing about any particular program.

mod key;
mod split;
mod text;
mod word;

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{image, object};
use crate::model::{Node, Origin, Value};
use crate::secret;
use key::{KeyHint, KeyWords, ReferencePart};
use split::SharedParts;
pub use word::ImageDoubt;
use word::JudgedWord;

/// How many levels of files inside strings are parsed.
const DEEPEST_EMBEDDING: usize = 4;
/// kubectl's copy of an object, which may be out of date.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// A text that is an image, or may be one.
pub struct ImageMention {
    /// Must not be shown if `origin` is secret. The same goes for `field`.
    pub text: String,
    /// `None` if the text is clearly an image.
    pub doubt: Option<ImageDoubt>,
    /// The keys that lead to the text, joined with dots.
    pub field: String,
    /// Whether the last of those keys is one for a password or a token.
    pub has_secret_key: bool,
    pub origin: Origin,
    pub is_always_pulled: bool,
}

/// Returns every mention of an image in `object`, including those in its containers' `image`.
pub fn search(object: &Node) -> Vec<ImageMention> {
    let mut search = ObjectScan::default();
    let shared = &SharedParts::default();
    if object::kind(object) == "CustomResourceDefinition" {
        search.schema_defaults("", object);
        return search.found;
    }
    let fields = object.entries().iter().filter(|(key, _)| key != "status");
    let fields: Vec<_> = fields.map(|(key, node)| KeyedValue::new(key, node)).collect();
    search.values(&fields, KeyHint::None, shared);
    let encoded = object.get("data").filter(|_| object::kind(object) == "Secret");
    for (key, node) in encoded.map_or(&[][..], Node::entries) {
        let Ok(bytes) = STANDARD.decode(node.as_str().unwrap_or_default()) else { continue };
        let decoded = String::from_utf8_lossy(&bytes);
        search.values(&[KeyedValue::of_text(key, &decoded, node)], KeyHint::None, shared);
    }
    search.found
}

/// A field of a map, a flag, a variable, or a line of a configuration file.
struct KeyedValue<'a> {
    key: &'a str,
    words: KeyWords,
    part: Option<(ReferencePart, String)>,
    /// `None` for a map or a list.
    text: Option<Cow<'a, str>>,
    node: &'a Node,
}

impl<'a> KeyedValue<'a> {
    fn new(key: &'a str, node: &'a Node) -> Self {
        let words = KeyWords::of(key);
        Self { key, part: words.part(), words, text: scalar(node), node }
    }

    /// A value that is only a piece of the string in `node`.
    fn of_text(key: &'a str, text: &'a str, node: &'a Node) -> Self {
        Self { text: Some(text.trim().into()), ..Self::new(key, node) }
    }

    /// The value's text, if it is this part of the reference to `subject` and is not empty.
    fn as_part(&self, part: ReferencePart, subject: &str) -> Option<&str> {
        self.part.as_ref().filter(|own| own.0 == part && own.1 == subject)?;
        self.text.as_deref().filter(|text| !text.is_empty())
    }
}

fn scalar(node: &Node) -> Option<Cow<'_, str>> {
    node.as_str().map(|text| text.trim().into()).or_else(|| node.scalar_text().map(Cow::Owned))
}

#[derive(Default)]
struct ObjectScan {
    found: Vec<ImageMention>,
    path: Vec<String>,
    embedding: usize,
}

impl ObjectScan {
    /// Searches only the defaults in a CRD's schema. Its descriptions are full of examples.
    fn schema_defaults(&mut self, property: &str, schema: &Node) {
        if let Some(default) = schema.get("default").filter(|_| schema.get("type").is_some()) {
            let value = KeyedValue::new(property, default);
            self.values(&[value], KeyHint::None, &SharedParts::default());
        }
        schema.entries().iter().for_each(|(key, inner)| self.schema_defaults(key, inner));
        schema.items().iter().for_each(|inner| self.schema_defaults(property, inner));
    }

    fn node(&mut self, node: &Node, hint: KeyHint, shared: &SharedParts) {
        match &node.value {
            Value::String(text) => self.text(text.trim(), node, hint),
            Value::Map(entries) => {
                let values = entries.iter().map(|(key, node)| KeyedValue::new(key, node));
                self.values(&Vec::from_iter(values), hint, shared);
            }
            Value::List(items) => {
                let (keyed, others) = split::keyed_items(items);
                self.values(&keyed, hint, shared);
                others.into_iter().for_each(|item| self.node(item, hint, shared));
            }
            _ => {}
        }
    }

    /// Searches values that stand side by side, and may be the parts of one reference.
    fn values(&mut self, values: &[KeyedValue], outer: KeyHint, shared: &SharedParts) {
        let (shared, mut is_joined) = (shared.with(values), vec![false; values.len()]);
        // A repository is a name of its own only if it is not the prefix of an image.
        for part in [ReferencePart::Image, ReferencePart::Name, ReferencePart::Repository] {
            for (at, value) in values.iter().enumerate() {
                let is_open = !is_joined[at] && value.part.as_ref().is_some_and(|it| it.0 == part);
                let joined = is_open.then(|| split::join(values, at, outer, &shared));
                let Some(joined) = joined.flatten() else { continue };
                let mut origin = value.node.origin.clone();
                for position in joined.positions {
                    origin.absorb(&values[position].node.origin);
                    is_joined[position] = true;
                }
                self.under(value, |it| it.add(joined.word, origin, joined.pull_policy.as_deref()));
            }
        }
        for (value, is_joined) in values.iter().zip(is_joined) {
            if is_joined || value.words.is_inert() || value.key == LAST_APPLIED {
                continue;
            }
            let hint = value.words.hint().or(outer.inside());
            self.under(value, |search| match &value.text {
                Some(text) => search.text(text, value.node, hint),
                None => search.node(value.node, hint, &shared),
            });
        }
    }

    fn under(&mut self, value: &KeyedValue, search: impl FnOnce(&mut Self)) {
        self.path.push(if value.node.origin.secret_key { "*" } else { value.key }.to_owned());
        let earlier = self.found.len();
        search(self);
        if value.text.as_ref().is_some_and(|it| !it.contains('\n')) && value.words.is_artifact() {
            self.found[earlier..].iter_mut().for_each(|it| it.doubt = Some(word::ARTIFACT));
        }
        self.path.pop();
    }

    /// Searches `text`, which is the string in `node` or a piece of it.
    fn text(&mut self, text: &str, node: &Node, hint: KeyHint) {
        if text::is_dashboard(text) {
            return;
        }
        let (shared, may_embed) = (&SharedParts::default(), self.embedding < DEEPEST_EMBEDDING);
        self.embedding += 1;
        match may_embed.then(|| text::documents(text, &node.origin)).flatten() {
            Some(documents) => documents.iter().for_each(|it| self.node(it, hint, shared)),
            None if text.contains('\n') => self.lines(text, node, hint),
            None => self.words(text, node, hint),
        }
        self.embedding -= 1;
    }

    fn lines(&mut self, text: &str, node: &Node, hint: KeyHint) {
        for paragraph in text::paragraphs(text) {
            let mut values = Vec::new();
            for line in paragraph {
                match text::assignment(line) {
                    Some((key, value)) => values.push(KeyedValue::of_text(key, value, node)),
                    None => self.words(line, node, hint),
                }
            }
            self.values(&values, hint, &SharedParts::default());
        }
    }

    fn words(&mut self, line: &str, node: &Node, hint: KeyHint) {
        let words = text::words(line);
        for (at, word) in words.iter().enumerate() {
            // The word before may be a key, as in `--image busybox:1.37`.
            let key = words[..at].last().filter(|it| word.contains(':') && !it.contains('/'));
            let hint = key.map_or(hint, |key| KeyWords::of(key).hint().or(hint));
            if let Some(judged) = word::judge(word, hint, words.len() == 1) {
                self.add(judged, node.origin.clone(), None);
            }
        }
    }

    fn add(&mut self, word: JudgedWord, origin: Origin, pull_policy: Option<&str>) {
        let JudgedWord { text, doubt } = word;
        let is_always_pulled = image::is_always_pulled(&text, pull_policy);
        let field = self.path.join(".");
        let is_secret = |key: &String| secret::is_secret_name(key) || secret::is_password_name(key);
        let has_secret_key = self.path.last().is_some_and(is_secret);
        self.found.push(ImageMention {
            text,
            doubt,
            field,
            has_secret_key,
            origin,
            is_always_pulled,
        });
    }
}
