//! Holds a transition to the invariants that the catalog declares.

use std::collections::HashSet;

use super::value::{Value, ValueReader, is_harmless};
use super::{History, Refusal, encryption, hint};
use crate::catalog::{Invariant, ProgramNotes, ValueType};
use crate::diagnostic::{Diagnostic, Place, Result, printable, rule};
use crate::kube::command_line::CommandLine;
use crate::kube::object;
use crate::node::{InstalledNode, Process};
use crate::pipeline::NodePlan;
use crate::settings::Provenance;
use crate::yaml::Node;

pub(super) struct Guard<'a> {
    before: ValueReader<'a>,
    after: ValueReader<'a>,
    plan: &'a NodePlan<'a>,
    notes: &'a ProgramNotes,
    is_node: bool,
}

/// A component before and after, or the node as a whole.
struct Subject<'a> {
    /// Empty for the node as a whole.
    component: &'a str,
    old: Option<&'a Process>,
    new: Option<&'a Process>,
}

impl<'a> Guard<'a> {
    pub fn new(
        before: &'a InstalledNode<'a>,
        after: &'a InstalledNode<'a>,
        plan: &'a NodePlan<'a>,
        is_node: bool,
    ) -> Result<Self> {
        let notes = plan.settings.catalog.program_notes()?;
        let [before, after] =
            [before, after].map(|node| ValueReader { node, wrappers: &notes.wrappers });
        Ok(Self { before, after, plan, notes, is_node })
    }

    /// Returns the refusals, and puts the new values into the history.
    pub fn run(&self, history: &mut History) -> Result<Vec<Refusal>> {
        let catalog = self.plan.settings.catalog;
        let mut invariants = catalog.invariants(&history.declarations())?;
        invariants.extend(self.further_lasting_flags(&invariants));
        let (mut refusals, mut reported) = (Vec::new(), HashSet::new());
        for invariant in invariants.iter().filter(|it| self.is_node || it.guards_output) {
            let remembered = history.remembered.values.entry(invariant.name.clone()).or_default();
            for subject in self.subjects(invariant) {
                let earlier = remembered.get(subject.component).cloned();
                let secret = earlier.as_ref().is_some_and(|it| it.secret);
                let old = self.before.read(invariant, subject.old)?;
                let old = old.map(|items| Value { items, secret }).or(earlier);
                let new = self.new_value(invariant, &subject)?;
                if let Some(new) = new.clone().filter(|_| invariant.remember) {
                    remembered.insert(subject.component.to_owned(), new);
                }
                // A file of keys that the program cannot read holds no keys.
                let reads_keys = matches!(
                    invariant.value_type,
                    ValueType::EncryptionKeys | ValueType::PublicKeys
                );
                let new = new.or((reads_keys && subject.new.is_some()).then(Value::default));
                if let Some((old, new)) = old.zip(new)
                    && let Some(refusal) = self.judge(invariant, &subject, &old, &new)
                    // Several components are often given one value.
                    && reported.insert((&invariant.rule, old.items, new.items))
                {
                    refusals.push(refusal);
                }
            }
        }
        history.remembered.values.retain(|_, values| !values.is_empty());
        let own = catalog.own_invariants()?.into_iter();
        history.remembered.declarations =
            own.map(|it| (it.name().into(), it.text().into())).collect();
        Ok(refusals)
    }

    /// The flags of the catalog's `lasting` list that no invariant covers.
    fn further_lasting_flags(&self, declared: &[Invariant]) -> Vec<Invariant> {
        let planned = self.after.node.processes.iter().filter(|it| self.is_planned(it));
        let invariant = |flag: &String| {
            let mut invariant = Invariant::new(flag);
            (invariant.source.flag, invariant.source.programs) =
                (Some(flag.clone()), planned.clone().map(|it| it.name.clone()).collect());
            (invariant.only_on_takeover, invariant.remember) = (true, false);
            invariant.what = "a flag that another tool has set".into();
            invariant.loses = "the running cluster relies on the old value".into();
            invariant
        };
        let is_declared =
            |flag: &String| declared.iter().any(|it| it.source.flag.as_ref() == Some(flag));
        self.notes.lasting.iter().filter(|flag| !is_declared(flag)).map(invariant).collect()
    }

    fn is_planned(&self, process: &Process) -> bool {
        self.plan.rendering.files.iter().any(|file| file.path == process.path)
    }

    fn subjects(&self, invariant: &Invariant) -> Vec<Subject<'a>> {
        // One for each component. kubekiln's own is the first, and takes the place of another tool's.
        let running = |side: &ValueReader<'a>, programs: &[String]| {
            let (mut seen, all) = (HashSet::new(), side.node.processes.iter());
            let all = all.filter(|it| it.command_line(programs, side.wrappers).is_some());
            Vec::from_iter(all.filter(|it| seen.insert(&it.component)))
        };
        let programs = &invariant.source.programs;
        if invariant.is_node_wide() {
            let [old, new] =
                [&self.before, &self.after].map(|it| running(it, programs).first().copied());
            return vec![Subject { component: "", old, new }];
        }
        let mut subjects = Vec::new();
        for program in programs.chunks(1) {
            let (old, new) = (running(&self.before, program), running(&self.after, program));
            let namesake =
                |new: &Process| old.iter().copied().find(|it| it.component == new.component);
            // A pod or unit of another name may take the place of the old one too.
            let mut planned = new.iter().filter(|it| self.is_planned(it));
            let mut renamed =
                old.first().copied().filter(|_| planned.all(|it| namesake(it).is_none()));
            for new in new {
                let old = namesake(new).or_else(|| renamed.take_if(|_| self.is_planned(new)));
                subjects.push(Subject { component: &new.component, old, new: Some(new) });
            }
        }
        subjects
    }

    /// From the files, or else from the invariant's setting.
    fn new_value(&self, invariant: &Invariant, subject: &Subject) -> Result<Option<Value>> {
        let is_secret = invariant.secret
            || self.planned_node(invariant, subject).is_some_and(|it| it.origin.secret);
        if let Some(items) = self.after.read(invariant, subject.new)? {
            return Ok(Some(Value { items, secret: is_secret }));
        }
        let is_planned = subject.new.map_or(self.plan.rendering.whole, |it| self.is_planned(it));
        let Some(key) = invariant.setting.as_ref().filter(|_| is_planned) else { return Ok(None) };
        let setting = self.plan.settings.get(key);
        let Ok(text) = setting.text() else { return Ok(None) };
        let items = self.after.meaning(invariant, None, Vec::from_iter(text))?;
        Ok(items.map(|items| Value { items, secret: is_secret || setting.binding.secret }))
    }

    /// The flag, the variable or the image that gives the value in the plan.
    fn planned_node(&self, invariant: &Invariant, subject: &Subject) -> Option<&'a Node> {
        let (process, source) = (subject.new?, &invariant.source);
        let file = self.plan.rendering.files.iter().find(|file| file.path == process.path)?;
        let mut containers = object::containers(object::pod_spec(file.static_pod()?)?);
        let container = containers
            .find(|it| file.pod.is_some() || it.text_at(&["name"]) == Some(&process.name))?;
        let words: Vec<_> = object::command_line(container).collect();
        let line = CommandLine::parse(&Vec::from_iter(
            words.iter().map(|it| it.as_str().unwrap_or_default()),
        ));
        let flag = source.flag.as_ref().and_then(|name| line.named(name).last());
        let mut variables = container.items_at("env").iter();
        let variable = variables.rfind(|it| it.text_at(&["name"]) == source.variable.as_deref());
        let image = container.get("image").filter(|_| invariant.value_type == ValueType::Version);
        let node =
            flag.map(|flag| words[flag.last_word()]).or(variable.and_then(|it| it.get("value")));
        node.or(image)
    }

    /// None if the step is harmless or allowed.
    fn judge(
        &self,
        invariant: &Invariant,
        subject: &Subject,
        old: &Value,
        new: &Value,
    ) -> Option<Refusal> {
        let is_takeover = subject.old.is_some_and(|it| !self.before.node.disk.owns(&it.path));
        let needs_both = invariant.only_on_takeover || invariant.only_with_several.is_some();
        let applies = if is_takeover { invariant.on_takeover } else { !invariant.only_on_takeover };
        if !applies
            || (needs_both && (old.items.is_empty() || new.items.is_empty()))
            || is_harmless(invariant, &old.items, &new.items)
        {
            return None;
        }
        let is_lasting =
            invariant.source.flag.as_ref().is_some_and(|it| self.notes.lasting.contains(it));
        let rule = if is_takeover && is_lasting { rule::TAKEOVER.id } else { &invariant.rule };
        let settings = &self.plan.settings;
        (!settings.allows(rule) && !settings.allows(&invariant.rule))
            .then(|| self.refusal(invariant, subject, rule, [old, new]))
    }

    fn refusal(
        &self,
        invariant: &Invariant,
        subject: &Subject,
        rule: &str,
        values: [&Value; 2],
    ) -> Refusal {
        let Invariant { what, loses, source, .. } = invariant;
        let is_of_keys = invariant.value_type == ValueType::EncryptionKeys;
        let shown = |value: &Value| match &value.items[..] {
            [] => "none".to_owned(),
            _ if values.iter().any(|it| it.secret) => "a secret value".into(),
            items if is_of_keys => format!("`{}`", encryption::describe(items)),
            items => format!("`{}`", items.join(",")),
        };
        let what = match (subject.new, &source.flag) {
            (Some(new), Some(flag)) if source.file.is_none() => {
                format!("{what} (--{flag} of {})", new.component)
            }
            (Some(new), _) if !what.contains(&new.component) && !invariant.is_node_wide() => {
                format!("{what} ({})", new.component)
            }
            _ => what.clone(),
        };
        let [old, new] = values.map(shown);
        let mut message = printable(&format!("{what} would change from {old} to {new}: {loses}"));
        for secret in self.plan.settings.given_secrets() {
            message = message.replace(secret, "(secret)");
        }
        let losses = is_of_keys.then(|| encryption::losses(&values[0].items, &values[1].items));
        let takeover = subject.old.filter(|it| !self.before.node.disk.owns(&it.path));
        let takeover = takeover.map(|it| {
            format!("the old value is that of /{}, which kubekiln did not write", it.path)
        });
        let node = self.planned_node(invariant, subject);
        let key =
            invariant.setting.as_deref().or(node.and_then(|it| it.origin.reads.settings().last()));
        let advice = invariant.hint.clone().unwrap_or_else(|| match key {
            Some(key) => format!("set {key} as it was"),
            None => "keep the old value with an extra flag or a patch".into(),
        });
        let error =
            Diagnostic::error(message).at(self.place(invariant, node)).hint(hint(&advice, rule));
        let error = error.notes(losses.into_iter().flatten().chain(takeover));
        Refusal {
            diagnostic: Diagnostic { rule: Some(rule.to_owned()), ..error },
            discreet_message: is_of_keys
                .then(|| format!("{what} would lose a key or a provider: {loses}")),
        }
    }

    /// The line of the kube-env that gives the new value, or else of the template or patch.
    fn place(&self, invariant: &Invariant, node: Option<&Node>) -> Option<Place> {
        let given = |key| {
            let setting = self.plan.settings.get(key);
            let Provenance::Given(place) = &setting.provenance else { return None };
            let text = setting.text().ok()??;
            node.is_none_or(|it| it.as_str().is_some_and(|it| it.contains(&text)))
                .then(|| place.clone())
        };
        let read = node.into_iter().flat_map(|node| node.origin.reads.settings());
        read.chain(invariant.setting.as_deref())
            .find_map(given)
            .or(node.map(|it| it.origin.place.clone()))
    }
}
