//! Replaces the secret and generated strings of a source's objects with settings. The result is the
//! same in every run, and holds no secret.
//!
//! A generated text gets one setting, wherever it recurs: a CA in a Secret and in a webhook's
//! `caBundle`, or a password inside a connection string.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::checksums::{self, is_annotation};
use super::holes::{self, token};
use super::leaves::{self, Leaf, LeafForm};
use super::objects::stable_name;
use super::setting::{SecretSetting, setting_name};
use super::upstream::Renders;
use crate::diagnostic::{Diagnostic, Result};
use crate::kube::object;
use crate::model::{Node, Value};
use crate::secret;
use crate::sys::fs;

/// A shorter generated text is not searched for inside other strings.
const SHORTEST_PART: usize = 6;

pub struct SecretExtractor<'a> {
    addon: &'a str,
    objects: Vec<Node>,
    settings: Vec<SecretSetting>,
    /// Each text that varies: its form in the three runs, and what takes its place.
    known: Vec<([String; 3], String)>,
}

impl<'a> SecretExtractor<'a> {
    /// `settings` are those of the chart's values.
    pub fn new(addon: &'a str, renders: Renders, settings: Vec<SecretSetting>) -> Self {
        let mut extractor = Self { addon, objects: renders.first, settings, known: Vec::new() };
        for (name, [first, second]) in renders.stand_ins {
            let real = extractor
                .settings
                .iter()
                .find(|it| it.name == name)
                .and_then(|it| it.value.clone());
            let real = real.filter(|_| renders.real.is_some()).unwrap_or(first.clone());
            extractor.learn([first, second, real], &name);
        }
        extractor
    }

    /// Returns the objects, with tokens in place of the leaves, and the settings that they read.
    /// Where several places could name a setting, a name from `earlier` wins.
    pub fn run(
        mut self,
        mut leaves: Vec<Leaf>,
        earlier: &[String],
    ) -> Result<(Vec<Node>, Vec<SecretSetting>)> {
        // Short texts come first, because longer ones may contain them.
        leaves.sort_by_cached_key(|leaf| {
            let is_new = !earlier.contains(&self.name_for(leaf, |_| false));
            (leaf.path != ["metadata", "name"], !leaf.is_secret, leaf.texts[0].len(), is_new)
        });
        let mut checksums = Vec::new();
        for leaf in &leaves {
            match self.replacement(leaf) {
                Some(text) if self.gives_real_text(leaf, &text) => self.put(leaf, text),
                Some(_) => return self.rewritten_value_error(leaf).into(),
                None => checksums.push((leaf.object, leaf.path.clone())),
            }
        }
        self.settings.sort_by(|a, b| a.name.cmp(&b.name));
        checksums::replace(&mut self.objects, checksums, &self.settings);
        Ok((self.objects, self.settings))
    }

    /// Whether filling the real values into `text` gives what the chart made of them. That fails if
    /// the chart escapes a value, which a stand-in of letters and digits does not reveal.
    fn gives_real_text(&self, leaf: &Leaf, text: &str) -> bool {
        let fill = |text: String, (known, replacement): &([String; 3], String)| {
            text.replace(replacement, &known[2])
        };
        let tokens =
            self.known.iter().filter(|(_, replacement)| replacement.starts_with(holes::TOKEN));
        let is_renamed = |(known, replacement): &([String; 3], String)| {
            !replacement.starts_with(holes::TOKEN) && leaf.texts[0].contains(&known[0])
        };
        !leaf.varies()
            || self.known.iter().any(is_renamed)
            || tokens.fold(text.to_owned(), fill).trim_end() == leaf.texts[2].trim_end()
    }

    fn rewritten_value_error(&self, leaf: &Leaf) -> Diagnostic {
        let (owner, path) = (&self.objects[leaf.object], leaf.path.join("."));
        let (kind, name) = (object::kind(owner), object::name(owner));
        Diagnostic::error(format!(
            "the chart escapes or rewrites a secret value in `{path}` of the {kind} {name}"
        ))
        .hint("choose a value of letters and digits, or let the chart use an existing Secret")
    }

    /// The text to write in place of a leaf. `None` for an annotation that exists to restart pods.
    fn replacement(&mut self, leaf: &Leaf) -> Option<String> {
        if !leaf.varies() {
            // Keep the name of a flag, so that a patch can still match it.
            let flag = leaf.texts[0]
                .split_once('=')
                .filter(|(flag, _)| flag.starts_with("--") && !flag.contains(' '));
            let start =
                flag.filter(|_| leaf.form == LeafForm::Plain).map_or(0, |(flag, _)| flag.len() + 1);
            let value = leaf.texts.each_ref().map(|it| it[start..].to_owned());
            return Some(leaf.texts[0][..start].to_owned() + &self.add(leaf, value));
        }
        let texts = self.with_known(leaf);
        if texts[0] == texts[1] && !has_fixed_secret(leaf, &texts[0]) {
            return Some(texts[0].clone());
        } else if leaf.path == ["metadata", "name"] {
            let shared =
                &leaf.texts[0][..shared_start(&leaf.texts[0], &leaf.texts[1], &['-', '.'])];
            let name = format!(
                "{shared}{}",
                &fs::sha256(format!("{}/{shared}", self.addon).as_bytes())[..5]
            );
            let name =
                if shared.is_empty() { format!("{}-{}", self.addon, leaf.object) } else { name };
            self.known.push((leaf.texts.clone(), name.clone()));
            return Some(name);
        } else if is_annotation(&leaf.path) && !leaf.is_secret && leaf.form == LeafForm::Plain {
            return None;
        }
        Some(self.by_lines(leaf, &texts).unwrap_or_else(|| self.add(leaf, leaf.texts.clone())))
    }

    /// The leaf's texts, with every known text replaced.
    fn with_known(&self, leaf: &Leaf) -> [String; 3] {
        let mut texts = leaf.texts.clone();
        for (known, replacement) in self.known.iter().rev() {
            let is_in = |run: usize| {
                texts[run] == known[run]
                    || (known[run].len() >= SHORTEST_PART && texts[run].contains(&known[run]))
            };
            if is_in(0) && is_in(1) {
                texts = std::array::from_fn(|run| texts[run].replace(&known[run], replacement));
            }
        }
        texts
    }

    /// Makes settings of only the generated parts of a configuration file, so that the rest of it
    /// follows the chart. `None` if the leaf must become a setting as a whole.
    fn by_lines(&mut self, leaf: &Leaf, texts: &[String; 3]) -> Option<String> {
        let lines = texts.each_ref().map(|it| Vec::from_iter(it.split_inclusive('\n')));
        if lines[0].len() < 2
            || texts[0].contains("-----BEGIN")
            || lines.iter().any(|it| it.len() != lines[0].len())
        {
            return None;
        }
        let mut parts = Vec::new();
        for at in 0..lines[0].len() {
            let line = lines.each_ref().map(|it| it[at]);
            if line[0] == line[1] {
                parts.push((line[0], None, ""));
                continue;
            }
            let start = &line[0][..shared_start(line[0], line[1], &[' ', '"', '\'', '=', ':'])];
            let end = &line[0][line[0].trim_end_matches(['\n', ' ', '"', '\'', ',', ';']).len()..];
            let [a, b, c] =
                line.map(|it| Some(it.strip_prefix(start)?.strip_suffix(end)?.to_owned()));
            let middle = [a?, b?, c?];
            if middle.iter().any(|it| it.is_empty() || it.contains(holes::TOKEN)) {
                return None;
            }
            parts.push((start, Some(middle), end));
        }
        let mut join = |adds: bool| {
            let mut text = String::new();
            for (start, middle, end) in &parts {
                let hole =
                    middle.clone().map(|it| if adds { self.add(leaf, it) } else { token("") });
                text.extend([*start, &hole.unwrap_or_default(), *end]);
            }
            text
        };
        (!has_fixed_secret(leaf, &join(false))).then(|| join(true))
    }

    /// Adds a setting for a leaf or a part of it, and returns the token that reads the setting.
    fn add(&mut self, leaf: &Leaf, texts: [String; 3]) -> String {
        if let Some((_, known)) = self.known.iter().find(|(known, _)| known[..2] == texts[..2]) {
            return known.clone();
        }
        let name = self.name_for(leaf, |name| self.settings.iter().any(|it| it.name == name));
        let (owner, is_generated) = (&self.objects[leaf.object], leaf.varies());
        let meaning = format!(
            "The {}value for `{}` of the {} {}.",
            if is_generated { "generated " } else { "" },
            leaf.path.join("."),
            object::kind(owner),
            stable_name(owner)
        );
        let (value, is_binary) = (Some(texts[2].clone()), leaf.form == LeafForm::Binary);
        self.settings.push(SecretSetting {
            name: name.clone(),
            meaning,
            value,
            is_generated,
            is_binary,
        });
        if is_generated {
            self.learn(texts, &name);
        }
        token(&name)
    }

    fn learn(&mut self, texts: [String; 3], name: &str) {
        let encoded = texts.each_ref().map(|it| BASE64_STANDARD.encode(it));
        self.known.extend([(texts, token(name)), (encoded, token(&format!("{name} | base64")))]);
    }

    fn name_for(&self, leaf: &Leaf, is_taken: impl Fn(&str) -> bool) -> String {
        let owner = &self.objects[leaf.object];
        let (key, parent) =
            leaf.path.split_last().map_or(("", &[][..]), |(key, parent)| (key, parent));
        let variable = leaves::at(owner, parent)
            .filter(|_| key == "value")
            .and_then(|it| it.text_at(&["name"]));
        let is_position = key.parse::<usize>().is_ok();
        let field =
            variable.or(parent.last().filter(|_| is_position).map(String::as_str)).unwrap_or(key);
        setting_name(self.addon, [stable_name(owner), field].into_iter(), is_taken)
    }

    fn put(&mut self, leaf: &Leaf, text: String) {
        let owner = &mut self.objects[leaf.object];
        let is_data = object::kind(owner) == "Secret" && leaf.path[0] == "data";
        let (text, path) = match holes::concatenation(&text) {
            _ if leaf.form != LeafForm::Encoded => (text, leaf.path.clone()),
            (expression, 1) => (token(&format!("{expression} | base64")), leaf.path.clone()),
            // Longer text stays readable in `stringData`.
            _ if is_data => {
                owner.get_mut("data").and_then(|data| data.remove(&leaf.path[1]));
                if owner.get("data").is_some_and(Node::is_empty) {
                    owner.remove("data");
                }
                owner.entry_at(&["stringData", &leaf.path[1]]);
                (text, vec!["stringData".into(), leaf.path[1].clone()])
            }
            (expression, _) => (token(&format!("({expression}) | base64")), leaf.path.clone()),
        };
        if let Some(node) = leaves::at_mut(owner, &path) {
            node.value = Value::String(text);
        }
    }
}

/// Whether a secret leaf would still show a password or a key if it were written as `text`.
fn has_fixed_secret(leaf: &Leaf, text: &str) -> bool {
    leaf.is_secret && secret::is_secret_value(text)
}

/// The length of the start that two texts share, up to and including the last of `separators`.
fn shared_start(one: &str, other: &str, separators: &[char]) -> usize {
    let shared = one.char_indices().zip(other.chars()).take_while(|((_, own), other)| own == other);
    shared.filter(|((_, own), _)| separators.contains(own)).last().map_or(0, |((at, _), _)| at + 1)
}
