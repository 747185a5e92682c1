//! Builds the error for a change that `guard` refuses. The error shows the old and new values, what
//! would be lost, and how to proceed.

use std::path::Path;

use super::value::{InvariantValue, minors_between};
use super::{Refusal, encryption, hint};
use crate::catalog::{Invariant, ValueType};
use crate::diagnostic::{Diagnostic, Place, printable};
use crate::host::Process;
use crate::kube::command_line::CommandLine;
use crate::kube::object;
use crate::model::Node;
use crate::pipeline::NodePlan;
use crate::render::RenderedFile;
use crate::settings::Provenance;

/// A change of value that breaks an invariant.
pub(super) struct HarmfulStep<'a> {
    pub invariant: &'a Invariant,
    /// The process that would get the new value.
    pub process: Option<&'a Process>,
    pub rule: &'a str,
    pub old: &'a InvariantValue,
    pub new: &'a InvariantValue,
    /// The file that holds the old value, if another tool wrote that file.
    pub foreign_file: Option<&'a str>,
}

impl HarmfulStep<'_> {
    pub fn refusal(&self, plan: &NodePlan) -> Refusal {
        let Self { invariant, rule, old, new, .. } = *self;
        let (subject, loses) = (self.subject(), &invariant.loses);
        let message = printable(&match old.secret || new.secret {
            true => format!("{subject}, which is secret, would change: {loses}"),
            false => format!(
                "{subject} would change from {} to {}: {loses}",
                self.shown(old),
                self.shown(new)
            ),
        });
        let message = plan.mask().text(&message);
        let is_encryption = invariant.value_type == ValueType::EncryptionKeys;
        let losses = is_encryption.then(|| encryption::losses(&old.items, &new.items));
        let foreign = self
            .foreign_file
            .map(|path| format!("the old value comes from /{path}, which kubekiln did not write"));
        let node = self.volume(plan).or_else(|| planned_node(plan, invariant, self.process));
        let key =
            invariant.setting.as_deref().or(node.and_then(|it| it.origin.reads.settings().last()));
        let advice = invariant.hint.clone().unwrap_or_else(|| match key {
            Some(key) => format!("set {key} back to its old value"),
            None => "keep the old value with an extra flag or a patch".into(),
        });
        let error = Diagnostic::error(message).at(self.place(plan, node)).hint(hint(&advice, rule));
        let error =
            error.notes(losses.into_iter().flatten().chain(self.earlier_upgrades()).chain(foreign));
        Refusal {
            diagnostic: Diagnostic { rule: Some(rule.to_owned()), ..error },
            redacted_message: is_encryption
                .then(|| format!("{subject} would lose a key or a provider: {loses}")),
        }
    }

    /// Names the version that must run before each minor release that this step upgrades to.
    fn earlier_upgrades(&self) -> Vec<String> {
        let versions = self.old.items.first().zip(self.new.items.first());
        let is_reached = |(minor, _): &&(String, String)| {
            versions.is_some_and(|(old, new)| {
                minors_between(old, minor) > 0 && minors_between(minor, new) >= 0
            })
        };
        let reached = self.invariant.upgrade_from.iter().filter(is_reached);
        reached
            .map(|(minor, first)| {
                format!("upgrade every member to {first} or later before {minor}")
            })
            .collect()
    }

    /// Names the changed value, for example `etcd's data folder (--data-dir of etcd)`.
    fn subject(&self) -> String {
        let Invariant { what, source, .. } = self.invariant;
        match (self.process, source.flag.as_ref().filter(|_| source.field.is_none())) {
            (Some(process), Some(flag)) => format!("{what} (--{flag} of {})", process.component),
            (Some(process), None)
                if !what.contains(&process.component) && !self.invariant.is_node_wide() =>
            {
                format!("{what} ({})", process.component)
            }
            _ => what.clone(),
        }
    }

    fn shown(&self, value: &InvariantValue) -> String {
        match (&value.items[..], self.invariant.value_type) {
            ([], _) => "none".to_owned(),
            (items, ValueType::EncryptionKeys) => format!("`{}`", encryption::describe(items)),
            (items, ValueType::HostPath) => format!("`{}`", items.join(", with ")),
            (items, _) => format!("`{}`", items.join(",")),
        }
    }

    /// Finds the planned `hostPath` that equals the new folder. If there is one, the change most
    /// likely came from that volume and not from the flag.
    fn volume<'p>(&self, plan: &'p NodePlan) -> Option<&'p Node> {
        let folder =
            self.new.items.first().filter(|_| self.invariant.value_type == ValueType::HostPath)?;
        let spec = object::pod_spec(planned_file(plan, self.process?)?.static_pod()?)?;
        let mut paths =
            spec.items_at("volumes").iter().filter_map(|it| it.at(&["hostPath", "path"]));
        paths.find(|path| path.as_str().map(Path::new) == Some(Path::new(folder)))
    }

    /// Returns the kube-env line that sets the new value, or else the line in the template or
    /// patch.
    fn place(&self, plan: &NodePlan, node: Option<&Node>) -> Option<Place> {
        let given = |key| {
            let setting = plan.context.setting(key);
            let Provenance::Given(place) = &setting.provenance else { return None };
            let text = setting.text().ok()??;
            // The flag for a key file holds the file's path, so it never contains the setting's
            // text.
            let gives_value = self.invariant.reads_keys()
                || node.and_then(Node::as_str).is_none_or(|it| it.contains(&text));
            gives_value.then(|| place.clone())
        };
        let read = node.into_iter().flat_map(|node| node.origin.reads.settings());
        read.chain(self.invariant.setting.as_deref())
            .find_map(given)
            .or(node.map(|it| it.origin.place.clone()))
    }
}

fn planned_file<'p>(plan: &'p NodePlan, process: &Process) -> Option<&'p RenderedFile> {
    plan.rendering.files.iter().find(|file| file.path == process.path)
}

/// Finds the flag, environment variable or image that sets an invariant's value in the plan.
pub(super) fn planned_node<'p>(
    plan: &'p NodePlan,
    invariant: &Invariant,
    process: Option<&Process>,
) -> Option<&'p Node> {
    let (process, source) = (process?, &invariant.source);
    let file = planned_file(plan, process)?;
    let mut containers = object::containers(object::pod_spec(file.static_pod()?)?);
    let container =
        containers.find(|it| file.pod.is_some() || it.text_at(&["name"]) == Some(&process.name))?;
    let words: Vec<_> = object::command_line(container).collect();
    let line =
        CommandLine::parse(&Vec::from_iter(words.iter().map(|it| it.as_str().unwrap_or_default())));
    let flag = source.flag.as_ref().and_then(|name| line.named(name).last());
    let mut variables = container.items_at("env").iter();
    let variable = variables.rfind(|it| it.text_at(&["name"]) == source.variable.as_deref());
    let image = container.get("image").filter(|_| invariant.value_type == ValueType::Version);
    flag.map(|flag| words[flag.last_word()]).or(variable.and_then(|it| it.get("value"))).or(image)
}
