//! The value that a rule's path leads to, and the steps that derive one value from another.

use std::borrow::Cow;

use ipnet::IpNet;

use crate::catalog::PathStep;
use crate::kube::{address, go};
use crate::model::{Node, Value};

#[derive(Clone)]
pub struct OptionValue<'a> {
    pub content: OptionContent<'a>,
    /// The flag, such as `--v`, or the field, such as `rules[0].level`.
    pub name: String,
    /// How the value derives from the named one, such as "the length of".
    pub derivation: &'static str,
    /// Where the value is written, or else the nearest place to it.
    pub node: &'a Node,
    pub is_written: bool,
    /// Whether the value comes from the table of an earlier release.
    pub is_uncertain: bool,
}

#[derive(Clone, PartialEq)]
pub enum OptionContent<'a> {
    /// The check cannot know the value, so no rule that depends on it may fail.
    Unknown,
    Absent,
    Text(Cow<'a, str>),
    /// A list or a map, which is the value's `node`.
    Collection,
}

impl<'a> OptionValue<'a> {
    pub fn unwritten(name: impl Into<String>, content: OptionContent<'a>, near: &'a Node) -> Self {
        let name = name.into();
        Self { content, name, derivation: "", node: near, is_written: false, is_uncertain: false }
    }

    pub fn written(name: impl Into<String>, node: &'a Node) -> Self {
        let content = match &node.value {
            Value::Null => return Self::unwritten(name, OptionContent::Absent, node),
            Value::List(_) | Value::Map(_) => OptionContent::Collection,
            Value::String(text) => OptionContent::Text(text.into()),
            Value::Boolean(truth) => OptionContent::Text(truth.to_string().into()),
            _ => OptionContent::Text(node.scalar_text().unwrap_or_default().into()),
        };
        Self { is_written: true, ..Self::unwritten(name, content, node) }
    }

    pub fn text(&self) -> &str {
        match &self.content {
            OptionContent::Text(text) => text,
            _ => "",
        }
    }

    pub fn is_flag(&self) -> bool {
        self.name.starts_with("--")
    }

    /// An empty map does not count, because it turns a feature on, as in `identity: {}`.
    pub fn is_empty(&self) -> bool {
        match self.content {
            OptionContent::Collection => {
                matches!(&self.node.value, Value::List(it) if it.is_empty())
            }
            _ => self.text().is_empty(),
        }
    }

    pub fn is_zero_number(&self) -> bool {
        self.text().starts_with('0') && go::number(self.text()) == Some(0.0)
    }

    /// Whether the value differs from Go's zero value.
    pub fn is_set(&self) -> bool {
        !self.is_empty() && self.text() != "false" && !self.is_zero_number()
    }

    /// The value as messages name it.
    pub fn label(&self) -> String {
        let name = match self.name.as_str() {
            "" => "the file".into(),
            name if self.is_flag() || name.contains(' ') => name.into(),
            name => format!("`{name}`"),
        };
        [self.derivation, &name].join(" ").trim_start().into()
    }

    /// Appends the values that `step` leads to.
    pub fn step(self, step: PathStep, into: &mut Vec<Self>) {
        match (&self.content, step) {
            (OptionContent::Unknown, _) => into.push(self),
            (OptionContent::Collection, _) => self.step_into_collection(step, into),
            _ => self.step_into_text(step, into),
        }
    }

    fn step_into_collection(self, step: PathStep, into: &mut Vec<Self>) {
        let (items, entries) = (self.node.items(), self.node.entries());
        let item = |(index, node): (usize, &'a Node)| {
            let item = Self::written(format!("{}[{index}]", self.name), node);
            // Go decodes a bare `-` as an empty object.
            match node.value {
                Value::Null => Self { content: OptionContent::Collection, ..item },
                _ => item,
            }
        };
        let mut numbered = items.iter().enumerate();
        match step {
            PathStep::Field(key) => {
                let name = format!("{}.{key}", self.name).trim_start_matches('.').to_owned();
                into.push(match self.node.get(key) {
                    Some(node) => Self::written(name, node),
                    None => Self::unwritten(name, OptionContent::Absent, self.node),
                });
            }
            PathStep::Items => into.extend(numbered.map(item)),
            PathStep::First => into.extend(numbered.next().map(item)),
            PathStep::Last => into.extend(numbered.next_back().map(item)),
            PathStep::Keys => into.extend(
                entries.iter().map(|(key, node)| Self { node, ..self.derived("a key of", key) }),
            ),
            PathStep::Values => into.extend(entries.iter().map(|(_, node)| Self {
                derivation: "a value of",
                ..Self::written(&self.name, node)
            })),
            PathStep::Count => {
                let given = entries.iter().filter(|(_, node)| node.value != Value::Null);
                into.push(self.derived("the number of items in", items.len() + given.count()));
            }
            _ => into.push(Self { content: OptionContent::Unknown, ..self }),
        }
    }

    /// As a list, a text is split at commas. As a map, each item is `KEY=VALUE` or `KEY<VALUE`.
    fn step_into_text(self, step: PathStep, into: &mut Vec<Self>) {
        let text = self.text();
        let mut items = text.split(',').filter(|_| !text.is_empty());
        let pairs = items.clone().filter(|it| !it.is_empty()).map(|item| {
            let (key, value) = item.split_once(['=', '<']).unwrap_or((item, ""));
            (key.trim(), value.trim())
        });
        let range = || text.trim().parse::<IpNet>().ok();
        let measured = |derivation, number: Option<usize>| match number {
            Some(number) => self.derived(derivation, number),
            None if text.is_empty() => self.clone(),
            None => Self { content: OptionContent::Unknown, ..self.clone() },
        };
        let part =
            |derivation, part: Option<&str>| self.derived(derivation, part.unwrap_or_default());
        let one = match step {
            PathStep::Items => return into.extend(items.map(|it| self.derived("an item of", it))),
            PathStep::Keys => return into.extend(pairs.map(|it| self.derived("a key of", it.0))),
            PathStep::Values => {
                return into.extend(pairs.map(|it| self.derived("a value of", it.1)));
            }
            PathStep::Field(key) if !self.is_flag() => {
                Self::unwritten(format!("{}.{key}", self.name), OptionContent::Absent, self.node)
            }
            PathStep::Field(key) => {
                part("a value of", pairs.clone().rfind(|it| it.0 == key).map(|it| it.1))
            }
            PathStep::First => part("the first item of", items.next()),
            PathStep::Last => part("the last item of", items.next_back()),
            PathStep::Count => self.derived("the number of items in", items.count()),
            PathStep::Length => self.derived("the length of", text.len()),
            PathStep::Base64Length => measured(
                "the decoded length of",
                go::base64(text).map(|it| it.len()).filter(|_| !text.is_empty()),
            ),
            PathStep::Prefix => {
                measured("the prefix length of", range().map(|it| it.prefix_len().into()))
            }
            PathStep::HostBits => measured(
                "the number of host bits in",
                range().map(|it| (it.max_prefix_len() - it.prefix_len()).into()),
            ),
            PathStep::Family => {
                match range().map(|it| it.addr()).or_else(|| text.trim().parse().ok()) {
                    Some(it) => {
                        self.derived("the IP family of", if it.is_ipv6() { "IPv6" } else { "IPv4" })
                    }
                    None => measured("", None),
                }
            }
            PathStep::Scheme => part("the scheme of", text.split_once("://").map(|it| it.0)),
            PathStep::Host => part("the host in", Some(address::split_authority(text).0)),
            PathStep::Port => part("the port in", address::split_authority(text).1),
            PathStep::Lowercase => self.derived(self.derivation, text.to_lowercase()),
            PathStep::Before(mark) => part("a part of", text.split(mark).next()),
            PathStep::After(mark) => part("a part of", text.split_once(mark).map(|it| it.1)),
            PathStep::Trim(start) => {
                self.derived(self.derivation, text.strip_prefix(start).unwrap_or(text))
            }
        };
        into.push(one);
    }

    fn derived(&self, derivation: &'static str, text: impl ToString) -> Self {
        let content = OptionContent::Text(text.to_string().into());
        Self { content, derivation, name: self.name.clone(), ..*self }
    }
}
