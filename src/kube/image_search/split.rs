//! Joins an image reference that is split over several keys, such as `repository` and `tag`.

use super::key::{KeyHint, ReferencePart as Part};
use super::word::{self, ImageDoubt, JudgedWord, WrittenReference};
use super::{KeyedValue, scalar};
use crate::kube::image;
use crate::model::Node;

const GUESSED: ImageDoubt = "its name was put together from several values";

/// The registry and the tag that an enclosing map gives to the images inside it.
#[derive(Clone, Default)]
pub struct SharedParts {
    registry: Option<String>,
    tag: Option<String>,
}

impl SharedParts {
    /// Adds the parts among `values`, and those under `global`, where charts keep them.
    pub fn with(&self, values: &[KeyedValue]) -> Self {
        let global = values.iter().filter(|it| it.key == "global").flat_map(|it| it.node.entries());
        let global: Vec<_> = global.map(|(key, node)| KeyedValue::new(key, node)).collect();
        let find = |part| {
            let mut public = values.iter().chain(&global).filter(|it| !it.node.origin.secret);
            public.find_map(|it| it.as_part(part, "")).map(str::to_owned)
        };
        let registry = [Part::Registry, Part::Prefix].into_iter().find_map(|part| {
            let prefix = find(part)?.trim_end_matches('/').to_owned();
            has_host(&format!("{prefix}/name")).then_some(prefix)
        });
        Self {
            registry: registry.or_else(|| self.registry.clone()),
            tag: find(Part::Tag).filter(|it| image::is_tag(it)).or_else(|| self.tag.clone()),
        }
    }

    /// Adds the parts that `word` lacks. The result is a guess, unless `word` is a lone name whose
    /// tag was written beside it, which leaves only the registry to be given elsewhere.
    fn complete(&self, word: JudgedWord, is_split: bool) -> JudgedWord {
        let is_pinned = WrittenReference::parse(&word.text).is_some_and(|it| it.is_pinned());
        let mut text = word.text.clone();
        if let Some(registry) = self.registry.as_ref().filter(|_| !has_host(&text)) {
            text = format!("{registry}/{text}");
        }
        if let Some(tag) = self.tag.as_ref().filter(|_| !is_pinned) {
            text = format!("{text}:{tag}");
        }
        if image::fully_qualified(&text) == image::fully_qualified(&word.text) {
            return word;
        }
        let is_clear = is_split && is_pinned && !word.text.contains('/');
        JudgedWord { text, doubt: (!is_clear).then_some(GUESSED) }
    }
}

pub struct JoinedReference {
    pub word: JudgedWord,
    /// The positions of the values that went into the reference. The first holds its name.
    pub positions: Vec<usize>,
    pub pull_policy: Option<String>,
}

/// Joins the reference whose name is in `values[at]`, if there is one. `outer` is the hint of the
/// key that holds all the values.
pub fn join(
    values: &[KeyedValue],
    at: usize,
    outer: KeyHint,
    shared: &SharedParts,
) -> Option<JoinedReference> {
    let (own, subject) = values[at].part.as_ref()?;
    let mut name = values[at].as_part(*own, subject)?.to_owned();
    let written = WrittenReference::parse(name.strip_prefix("docker://").unwrap_or(&name))?;
    let (is_pinned, has_digest) = (written.is_pinned(), written.has_digest);
    let find =
        |part| values.iter().zip(0..).find_map(|(it, at)| Some((at, it.as_part(part, subject)?)));
    let prefixes: &[Part] = match own {
        Part::Image => &[Part::Repository, Part::Registry],
        Part::Name if outer == KeyHint::Names && find(Part::Image).is_none() => {
            // A repository with a path is complete, and `name` is then only a label.
            let is_complete = |(_, it): (usize, &str)| it.ends_with(&format!("/{name}"));
            if find(Part::Repository).is_some_and(is_complete) {
                return None;
            }
            &[Part::Repository, Part::Registry]
        }
        Part::Repository => &[Part::Registry],
        _ => return None,
    };
    let mut positions = vec![at];
    for (position, prefix) in prefixes.iter().filter_map(|part| find(*part)) {
        let prefix = prefix.trim_end_matches('/');
        if !has_host(&name) && image::is_repository(prefix) {
            name = format!("{prefix}/{name}");
            positions.push(position);
        }
    }
    let tag = find(Part::Tag).or(find(Part::Version)).filter(|_| !is_pinned);
    let digest = find(Part::Digest).filter(|_| !has_digest);
    for (position, text) in tag.into_iter().chain(digest) {
        let longer = format!("{name}{}", suffix(text));
        if WrittenReference::parse(&longer).is_some() {
            name = longer;
            positions.push(position);
        }
    }
    let is_named = outer == KeyHint::Names
        || positions.iter().any(|at| values[*at].words.hint() > KeyHint::None);
    let hint = if is_named { KeyHint::Names } else { KeyHint::None };
    let mut word = word::judge(&name, hint, true)?;
    let is_split = positions.len() > 1;
    // A lone name with a tag often has its registry elsewhere. A chart and a Git repository have a
    // name and a version too.
    let is_vague = match is_named {
        true => !name.contains('/') && *own != Part::Repository,
        false => !has_host(&name),
    };
    if is_vague && is_split {
        word.doubt = Some(GUESSED);
    }
    if is_named {
        word = shared.complete(word, is_split);
    }
    let pull_policy = find(Part::PullPolicy).map(|(_, policy)| policy.to_owned());
    Some(JoinedReference { word, positions, pull_policy })
}

fn has_host(name: &str) -> bool {
    name.starts_with("docker://")
        || WrittenReference::parse(name).is_some_and(|it| it.host.is_some())
}

/// A tag or a digest, with the sign that joins it to a name.
fn suffix(text: &str) -> String {
    let text = text.trim_start_matches([':', '@']);
    match text {
        _ if text.starts_with("sha256:") => format!("@{text}"),
        _ if text.len() == 64 && image::is_tag(&format!("tag@sha256:{text}")) => {
            format!("@sha256:{text}")
        }
        _ => format!(":{text}"),
    }
}

/// Reads the items of a list that have a key: flags, and variables or parameters with a `name`.
/// Returns them, and the other items.
pub fn keyed_items(items: &[Node]) -> (Vec<KeyedValue<'_>>, Vec<&Node>) {
    const FIELDS: [&str; 5] = ["name", "value", "default", "type", "description"];
    let (mut keyed, mut others, mut items) = (Vec::new(), Vec::new(), items.iter().peekable());
    while let Some(item) = items.next() {
        // A key is shown to the user, so it must not be secret.
        let word = public_text(item).unwrap_or_default();
        let is_flag = |word: &str| word.starts_with('-') && !word.contains(char::is_whitespace);
        let is_value = |next: &&Node| scalar(next).is_some_and(|it| !it.starts_with('-'));
        let is_variable = item.entries().iter().all(|(key, _)| FIELDS.contains(&key.as_str()));
        if let Some((flag, value)) = word.split_once('=').filter(|(flag, _)| is_flag(flag)) {
            keyed.push(KeyedValue::of_text(flag, value, item));
        } else if let Some(value) = items.next_if(|next| is_flag(word) && is_value(next)) {
            keyed.push(KeyedValue::new(word, value));
        } else if let Some(name) = item.get("name").and_then(public_text).filter(|_| is_variable)
            && let Some(value) = item.get("value").or(item.get("default"))
        {
            keyed.push(KeyedValue::new(name, value));
        } else {
            others.push(item);
        }
    }
    (keyed, others)
}

fn public_text(node: &Node) -> Option<&str> {
    node.as_str().filter(|_| !node.origin.secret)
}
