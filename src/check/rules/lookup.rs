//! Works out the values that a program would use for a rule's path: from its flags, its
//! configuration file or its defaults, in the program's order of precedence.

use super::value::{OptionContent, OptionValue};
use super::{Evaluator, FieldSource};
use crate::catalog::{FlagRole, OptionPath, OptionSource, PathRoot, PathStep};
use crate::check::command::GivenFlag;
use crate::kube::{go, object};
use crate::model::{Node, Value};

/// The probes whose failure restarts a container.
const FATAL_PROBES: [&str; 2] = ["startupProbe", "livenessProbe"];

impl<'a> Evaluator<'a> {
    /// `scope` is the value of the enclosing rule, if there is one.
    pub(super) fn values(
        &self,
        path: &OptionPath,
        scope: Option<&OptionValue<'a>>,
    ) -> Vec<OptionValue<'a>> {
        let (mut values, taken) = match (path.root(), scope) {
            (PathRoot::Scope, Some(scope)) => (vec![scope.clone()], 0),
            (PathRoot::Scope | PathRoot::File, _) => {
                let (value, taken) = self.field(path);
                (vec![value], taken)
            }
            (PathRoot::Flag(name), _) => (vec![self.flag(name)], 0),
            (PathRoot::Gate(name), _) => (vec![self.gate(name)], 0),
            (PathRoot::Table(line), _) => (self.table(line), 0),
            (PathRoot::Probe(part), _) => (self.probes(part), 0),
            (PathRoot::Setting(key), _) => (vec![self.setting(key)], 0),
        };
        for step in path.steps().skip(taken) {
            std::mem::take(&mut values).into_iter().for_each(|it| it.step(step, &mut values));
        }
        values
    }

    /// Whether anyone may have written a value on this path. A program's defaults meet its rules,
    /// so a rule that reads only defaults need not run.
    pub(super) fn is_written(&self, path: &OptionPath) -> bool {
        let has_flag = |name: &str| self.start.flags.contains_key(name);
        match path.root() {
            PathRoot::Flag(name) => has_flag(name),
            PathRoot::Gate(name) => self.written_gate(name).is_some(),
            PathRoot::Probe(_) => true,
            PathRoot::Table(_) | PathRoot::Setting(_) => false,
            PathRoot::Scope | PathRoot::File => {
                let (source, keys) = self.source_of(path);
                let is_in_file = matches!(self.fields, FieldSource::Documents(documents)
                    if documents.iter().any(|it| it.at(&keys).is_some()));
                is_in_file || source.and_then(|it| it.flag.as_deref()).is_some_and(has_flag)
            }
        }
    }

    /// Finds the longest start of the path that has a source. Returns the source and the keys of
    /// that start, or else all leading keys.
    fn source_of<'p>(&self, path: &'p OptionPath) -> (Option<&'a OptionSource>, Vec<&'p str>) {
        let key = |step| if let PathStep::Field(key) = step { Some(key) } else { None };
        let mut keys: Vec<_> = path.steps().map_while(key).collect();
        let text = path.text().trim_start_matches('$');
        for count in (1..=keys.len()).rev() {
            let length = keys[..count].iter().map(|key| key.len() + 1).sum();
            if let Some(source) = self.rules.source(&text[..length]) {
                keys.truncate(count);
                return (Some(source), keys);
            }
        }
        (None, keys)
    }

    /// Returns the value at the start of the path, and the number of steps that it covers.
    fn field(&self, path: &OptionPath) -> (OptionValue<'a>, usize) {
        let (source, keys) = self.source_of(path);
        let flag = source.and_then(|it| it.flag.as_deref());
        let is_obeyed = |flag: &&str| {
            matches!(self.fields, FieldSource::Flags)
                || self.rules.config.as_ref().is_some_and(|it| it.is_overridden_by(flag))
        };
        if let Some(given) = flag.filter(is_obeyed).and_then(|flag| self.given_flag(flag)) {
            return (given, keys.len());
        }
        let (mut name, mut near) = (keys.join("."), self.start.anchor);
        let written = match self.fields {
            FieldSource::Unseen => {
                return (OptionValue::unwritten(name, OptionContent::Unknown, near), keys.len());
            }
            FieldSource::Flags => {
                name = flag.map_or(name, |flag| ["--", flag].concat());
                None
            }
            FieldSource::Documents(documents) => {
                near = documents.first().copied().unwrap_or(near);
                let nodes = documents.iter().rev().filter_map(|it| it.at(&keys));
                // A drop-in's map is merged into the earlier ones, key by key.
                let is_merged = nodes.clone().filter(|it| !it.entries().is_empty()).count() > 1;
                let value =
                    nodes.map(|it| OptionValue::written(&name, it)).find(|it| it.is_written);
                let unknown = || OptionValue::unwritten(&name, OptionContent::Unknown, near);
                if is_merged && !keys.is_empty() { Some(unknown()) } else { value }
            }
        };
        let default = || match (source.and_then(|it| it.default.as_deref()), flag) {
            (Some(default), _) => OptionContent::Text(default.into()),
            (None, Some(flag)) => self.default_of_flag(flag),
            (None, None) => OptionContent::Absent,
        };
        (or_default(written, source, || OptionValue::unwritten(name, default(), near)), keys.len())
    }

    fn flag(&self, name: &str) -> OptionValue<'a> {
        let label = ["--", name].concat();
        let source = self.rules.source(&label);
        let default = || match source.and_then(|it| it.default.as_deref()) {
            _ if self.start.command.is_none() => OptionContent::Unknown,
            Some(default) => OptionContent::Text(default.into()),
            None => self.default_of_flag(name),
        };
        let unwritten = || OptionValue::unwritten(&label, default(), self.start.anchor);
        or_default(self.given_flag(name), source, unwritten)
    }

    /// The value of a flag that is, or may be, on the command line. The values of a repeatable flag
    /// are joined with commas.
    fn given_flag(&self, name: &str) -> Option<OptionValue<'a>> {
        let (label, start) = (|| ["--", name].concat(), self.start);
        let Some(last) = start.flags.get(name).copied() else {
            let unknown = || OptionValue::unwritten(label(), OptionContent::Unknown, start.anchor);
            return start.has_hidden_flags.then(unknown);
        };
        let is_list = last.details.as_deref().is_some_and(|it| it.contains(";list"));
        let all = start.command?.flags.iter().filter(|it| it.name == name);
        let all: Vec<_> = if is_list { all.collect() } else { vec![last] };
        let content = match all.iter().map(|it| text_of(it)).collect::<Option<Vec<_>>>() {
            Some(texts) if texts.len() == 1 => OptionContent::Text(texts[0].into()),
            Some(texts) => OptionContent::Text(texts.join(",").into()),
            None => OptionContent::Unknown,
        };
        let node_of = |flag: &&GivenFlag<'a>| flag.value.unwrap_or(flag.word).node;
        let node = all.iter().map(node_of).min_by_key(|it| !it.origin.secret)?;
        // Each node will have a value of its own in place of an example.
        let is_example =
            matches!(&content, OptionContent::Text(it) if self.check.has_example(node, it));
        let content = if is_example { OptionContent::Unknown } else { content };
        Some(OptionValue { is_written: true, ..OptionValue::unwritten(label(), content, node) })
    }

    fn default_of_flag(&self, name: &str) -> OptionContent<'a> {
        let default = self.start.default_table.map(|defaults| defaults.get(name));
        if let Some(Some(default)) = default {
            return if default == "?" {
                OptionContent::Unknown
            } else {
                OptionContent::Text(default.into())
            };
        }
        let details = match self.start.flag_table.map(|flags| flags.get(name)) {
            Some(Some(details)) => details,
            None if self.rules.needs_table => return OptionContent::Unknown,
            _ => return OptionContent::Absent,
        };
        match details.split(';').next() {
            _ if default.is_none() => OptionContent::Unknown,
            Some("boolean") => OptionContent::Text("false".into()),
            Some("text" | "ip" | "urls") => OptionContent::Absent,
            _ => OptionContent::Text("0".into()),
        }
    }

    fn written_gate(&self, name: &str) -> Option<OptionValue<'a>> {
        if !self.start.has_gate_flag && self.start.gate_maps.as_ref().is_none_or(Vec::is_empty) {
            return None;
        }
        let obeys_flags = !matches!(self.fields, FieldSource::Documents(_))
            || self
                .rules
                .config
                .as_ref()
                .is_none_or(|it| it.gates.is_none() || it.is_overridden_by("feature-gates"));
        let flags = self.start.command.into_iter().filter(|_| obeys_flags);
        let items = flags.flat_map(|it| it.values(FlagRole::Gates)).flat_map(|it| it.1.items());
        let by_flag = items.filter_map(|item| {
            let (key, value) = item.text.trim_start_matches("kube:").split_once('=')?;
            (key.trim() == name).then_some((item.node, go::boolean(value.trim())?))
        });
        let by_file = self.start.gate_maps.iter().flatten().filter_map(|gates| {
            gates.get(name).map(|node| (node, node.value == Value::Boolean(true)))
        });
        let (node, is_on) = by_file.chain(by_flag).last()?;
        let content = OptionContent::Text(is_on.to_string().into());
        let value = OptionValue::unwritten(format!("the feature gate {name}"), content, node);
        Some(OptionValue { is_written: true, ..value })
    }

    fn gate(&self, name: &str) -> OptionValue<'a> {
        if let Some(written) = self.written_gate(name) {
            return written;
        }
        let start = self.start;
        let changes_defaults = start.gate_maps.is_none()
            || start.has_hidden_flags
            || start.command.is_some_and(|it| it.values(FlagRole::Emulates).next().is_some())
            || ["AllAlpha", "AllBeta"].iter().any(|it| self.written_gate(it).is_some());
        let listed = start.program.and_then(|it| it.words("gates")?.get(name));
        let content = match listed.filter(|_| !changes_defaults) {
            Some("on" | "true") => OptionContent::Text("true".into()),
            Some("off" | "false") => OptionContent::Text("false".into()),
            _ => OptionContent::Unknown,
        };
        let value =
            OptionValue::unwritten(format!("the feature gate {name}"), content, start.anchor);
        OptionValue { is_uncertain: self.has_older_table(), ..value }
    }

    fn table(&self, line: &str) -> Vec<OptionValue<'a>> {
        let value = |content| OptionValue {
            is_uncertain: self.has_older_table(),
            ..OptionValue::unwritten("", content, self.start.anchor)
        };
        match self.start.program.and_then(|it| it.words(line)) {
            Some(words) => words.names().map(|it| value(OptionContent::Text(it.into()))).collect(),
            None => vec![value(OptionContent::Unknown)],
        }
    }

    fn has_older_table(&self) -> bool {
        self.start.program.is_some_and(|it| !it.is_exact())
    }

    /// With a second container, a probe may be meant for that one, so its target is unknown.
    fn probes(&self, part: &str) -> Vec<OptionValue<'a>> {
        let is_alone = self.start.pod.is_some_and(|it| it.spec.items_at("containers").len() == 1);
        let container = self.start.command.map(|it| it.container).filter(|_| is_alone);
        let value = |probe: &&str| {
            // With headers, a probe may have credentials, and so may reach any path.
            let is_anonymous = |it: &&Node| part != "path" || it.items_at("httpHeaders").is_empty();
            let node = container?.at(&[probe, "httpGet"]).filter(is_anonymous)?.get(part)?;
            let node = if part == "port" { object::port_number(container?, node)? } else { node };
            let value = OptionValue::written(format!("the {part} of the {probe}"), node);
            let text = value.text().split('?').next()?.to_owned();
            let is_known = part != "host" || text.parse::<std::net::IpAddr>().is_ok();
            is_known.then_some(OptionValue { content: OptionContent::Text(text.into()), ..value })
        };
        let values: Vec<_> = FATAL_PROBES.iter().filter_map(value).collect();
        let unknown = OptionValue::unwritten("", OptionContent::Unknown, self.start.anchor);
        if values.is_empty() { vec![unknown] } else { values }
    }

    /// Whether the program is one of the node's own static pods or units.
    pub(super) fn is_on_the_node(&self) -> bool {
        !self.check.context.settings.are_loose()
            && self.start.pod.is_none_or(|it| it.object.file.static_pod().is_some())
    }

    fn setting(&self, key: &str) -> OptionValue<'a> {
        let setting = self.is_on_the_node().then(|| self.check.context.setting(key));
        let setting = setting.filter(|it| !it.binding.secret);
        let content = match setting.map(|it| it.text()) {
            Some(Ok(Some(text))) => OptionContent::Text(text.into()),
            Some(Ok(None)) => OptionContent::Absent,
            _ => OptionContent::Unknown,
        };
        OptionValue::unwritten(format!("the setting {key}"), content, self.start.anchor)
    }
}

/// The text of a flag, with one spelling for each boolean. `None` if it is only known at run time.
fn text_of<'a>(flag: &GivenFlag<'a>) -> Option<&'a str> {
    let is_boolean = flag.details.as_deref().is_some_and(|it| it.starts_with("boolean"));
    match flag.value {
        Some(value) if is_boolean => {
            go::boolean(value.text).map(|it| if it { "true" } else { "false" })
        }
        Some(value) => Some(value.text),
        None => flag.is_bare.then_some("true"),
    }
}

/// Replaces a missing value with the default. So it does with a zero or an empty text that has a
/// source, unless the source keeps it.
fn or_default<'a>(
    written: Option<OptionValue<'a>>,
    source: Option<&OptionSource>,
    default: impl FnOnce() -> OptionValue<'a>,
) -> OptionValue<'a> {
    let is_replaced = |value: &OptionValue| {
        let is_empty = matches!(&value.content, OptionContent::Text(text) if text.is_empty());
        let is_number = !matches!(&value.node.value, Value::String(text) if text == "0");
        source.is_some_and(|it| !it.keeps_zero)
            && (is_empty || (is_number && value.is_zero_number()))
    };
    written.filter(|value| !is_replaced(value)).unwrap_or_else(default)
}
