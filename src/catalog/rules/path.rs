//! The paths with which a rule names a flag, a field, or something derived from one, such as
//! `--cluster-cidr.*.@prefix`.

use crate::sys::bytes;

/// A path whose syntax has been checked.
#[derive(Clone)]
pub struct OptionPath {
    text: Box<str>,
    /// Where the steps start in `text`.
    steps_start: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum PathRoot<'a> {
    Flag(&'a str),
    /// The value of the enclosing rule. For a rule at the top, that is the whole file.
    Scope,
    /// The whole file.
    File,
    Gate(&'a str),
    /// The names on a line of the program's table.
    Table(&'a str),
    /// The `host`, `port` or `path` of the HTTP probes that would restart the container.
    Probe(&'a str),
    Setting(&'a str),
}

#[derive(Clone, Copy, PartialEq)]
pub enum PathStep<'a> {
    Field(&'a str),
    Items,
    Keys,
    Values,
    First,
    Last,
    Count,
    Length,
    Base64Length,
    Lowercase,
    Prefix,
    HostBits,
    Family,
    Scheme,
    Host,
    Port,
    Before(&'a str),
    After(&'a str),
    Trim(&'a str),
}

impl OptionPath {
    /// Whether a rule means `text` as a path, and not as a literal value.
    pub fn is_meant(text: &str) -> bool {
        split_root(text).is_some()
    }

    pub fn parse(text: &str) -> Option<Self> {
        let (_, rest) = split_root(text).filter(|_| !text.contains(' '))?;
        let path = || Self { text: text.into(), steps_start: text.len() - rest.len() };
        words(rest).all(|word| step(word).is_some()).then(path)
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn root(&self) -> PathRoot<'_> {
        // The checks ask this thousands of times, mostly of flags and fields.
        match self.text.as_bytes() {
            [b'.', ..] => PathRoot::Scope,
            [b'-', ..] => PathRoot::Flag(self.text[2..self.steps_start].trim_end_matches('.')),
            _ => split_root(&self.text).map_or(PathRoot::Scope, |(root, _)| root),
        }
    }

    pub fn steps(&self) -> impl Iterator<Item = PathStep<'_>> {
        words(&self.text[self.steps_start..]).filter_map(step)
    }
}

fn split_root(text: &str) -> Option<(PathRoot<'_>, &str)> {
    let (first, rest) = cut_word(text);
    let (name, after_name) = cut_word(rest);
    Some(match first {
        "" if !text.is_empty() => (PathRoot::Scope, rest),
        "$" => (PathRoot::File, rest),
        _ if first.len() > 2 && first.starts_with("--") => (PathRoot::Flag(&first[2..]), rest),
        _ if name.is_empty() => return None,
        "gate" => (PathRoot::Gate(name), after_name),
        "table" => (PathRoot::Table(name), after_name),
        "probe" if matches!(name, "host" | "port" | "path") => (PathRoot::Probe(name), after_name),
        "setting" => (PathRoot::Setting(name), after_name),
        _ => return None,
    })
}

fn cut_word(text: &str) -> (&str, &str) {
    bytes::cut(text, b'.').unwrap_or((text, ""))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    bytes::split(text, b'.').filter(move |_| !text.is_empty())
}

fn step(word: &str) -> Option<PathStep<'_>> {
    let Some(name) = word.strip_prefix('@') else {
        return (!word.is_empty()).then_some(if word == "*" {
            PathStep::Items
        } else {
            PathStep::Field(word)
        });
    };
    let call = name.strip_suffix(')').and_then(|it| it.split_once('('));
    Some(match (name, call) {
        ("keys", _) => PathStep::Keys,
        ("values", _) => PathStep::Values,
        ("first", _) => PathStep::First,
        ("last", _) => PathStep::Last,
        ("count", _) => PathStep::Count,
        ("length", _) => PathStep::Length,
        ("base64_length", _) => PathStep::Base64Length,
        ("lowercase", _) => PathStep::Lowercase,
        ("prefix", _) => PathStep::Prefix,
        ("host_bits", _) => PathStep::HostBits,
        ("family", _) => PathStep::Family,
        ("scheme", _) => PathStep::Scheme,
        ("host", _) => PathStep::Host,
        ("port", _) => PathStep::Port,
        (_, Some(("before", text))) => PathStep::Before(text),
        (_, Some(("after", text))) => PathStep::After(text),
        (_, Some(("trim", text))) => PathStep::Trim(text),
        _ => return None,
    })
}
