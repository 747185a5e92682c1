//! Checks a transition against the invariants that the catalog declares. It compares each
//! invariant's old and new value, and refuses harmful changes.

use std::collections::HashSet;

use super::explain::{HarmfulStep, planned_node};
use super::value::{InvariantValue, ValueReader, is_harmless};
use super::{History, Refusal};
use crate::catalog::{Invariant, ProgramNotes};
use crate::diagnostic::{Result, rule};
use crate::host::{InstalledNode, Process};
use crate::pipeline::NodePlan;

pub(super) struct Guard<'a> {
    before: ValueReader<'a>,
    after: ValueReader<'a>,
    plan: &'a NodePlan<'a>,
    notes: &'a ProgramNotes,
    is_node: bool,
}

/// The subject of an invariant: a component with its old and new process, or the node itself.
struct GuardedComponent<'a> {
    /// Empty for a node-wide invariant.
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
        let notes = plan.context.catalog.program_notes()?;
        let is_moved_aside = |it: &&Process| {
            before.disk.owns(&it.path) && before.processes.iter().all(|old| old.path != it.path)
        };
        let moved_aside = after.processes.iter().filter(is_moved_aside).collect();
        let before = ValueReader { node: before, wrappers: &notes.wrappers, moved_aside };
        let after = ValueReader { node: after, wrappers: &notes.wrappers, moved_aside: Vec::new() };
        Ok(Self { before, after, plan, notes, is_node })
    }

    /// Returns the refusals, and records the new values in `history`.
    pub fn run(&self, history: &mut History) -> Result<Vec<Refusal>> {
        let catalog = self.plan.context.catalog;
        let mut invariants = catalog.invariants(&history.declarations())?;
        invariants.extend(self.implicit_invariants(&invariants));
        let (mut refusals, mut reported) = (Vec::new(), HashSet::new());
        for invariant in invariants.iter().filter(|it| self.is_node || it.guards_output) {
            let remembered = history.remembered.values.entry(invariant.name.clone()).or_default();
            for subject in self.subjects(invariant) {
                let old = self.old_value(invariant, &subject, remembered.get(subject.component))?;
                let new = self.new_value(invariant, &subject)?;
                let latest = new.clone().or(old.clone()).filter(|_| invariant.remember);
                remembered.extend(latest.map(|value| (subject.component.to_owned(), value)));
                let new = match (&old, new) {
                    (Some(old), _) if old.is_as_given => {
                        let items = self.after.as_given(invariant, subject.new)?;
                        items.map(|items| InvariantValue { items, ..InvariantValue::default() })
                    }
                    // Treat a key file that the program cannot read as having no keys.
                    (_, None) if invariant.reads_keys() && subject.new.is_some() => {
                        Some(InvariantValue::default())
                    }
                    (_, new) => new,
                };
                if let Some((old, new)) = old.zip(new)
                    && let Some(refusal) = self.check_change(invariant, &subject, &old, &new)
                    // Report a change once, even if several components share the value.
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

    /// Builds an invariant for each flag in the catalog's `lasting` list that no declared invariant
    /// covers. These invariants apply only when kubekiln takes over from another tool.
    fn implicit_invariants(&self, declared: &[Invariant]) -> Vec<Invariant> {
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
        self.notes.persistent.iter().filter(|flag| !is_declared(flag)).map(invariant).collect()
    }

    fn is_planned(&self, process: &Process) -> bool {
        self.plan.rendering.files.iter().any(|file| file.path == process.path)
    }

    /// Pairs the old and new processes to which an invariant applies.
    fn subjects(&self, invariant: &Invariant) -> Vec<GuardedComponent<'a>> {
        // Keep one process per component. kubekiln's own process is listed first, so it wins over
        // another tool's.
        let running = |side: &ValueReader<'a>, programs: &[String]| {
            let (mut seen, all) = (HashSet::new(), side.node.processes.iter());
            let all = all.filter(|it| it.command_line(programs, side.wrappers).is_some());
            Vec::from_iter(all.filter(|it| seen.insert(&it.component)))
        };
        let programs = &invariant.source.programs;
        if invariant.is_node_wide() {
            let [old, new] =
                [&self.before, &self.after].map(|it| running(it, programs).first().copied());
            return vec![GuardedComponent { component: "", old, new }];
        }
        let mut subjects = Vec::new();
        for program in programs.chunks(1) {
            let (old, new) = (running(&self.before, program), running(&self.after, program));
            let same_component =
                |new: &Process| old.iter().copied().find(|it| it.component == new.component);
            // The old process may also be replaced by a pod or unit with a different name.
            let mut planned = new.iter().filter(|it| self.is_planned(it));
            let mut renamed =
                old.first().copied().filter(|_| planned.all(|it| same_component(it).is_none()));
            for new in new {
                let old = same_component(new).or_else(|| renamed.take_if(|_| self.is_planned(new)));
                subjects.push(GuardedComponent { component: &new.component, old, new: Some(new) });
            }
            // Include components that are being turned off, so that their values are remembered.
            let is_removed = |old: &&&Process| {
                subjects.iter().all(|it| it.old.is_none_or(|it| it.component != old.component))
            };
            let removed: Vec<_> = old.iter().filter(is_removed).copied().collect();
            subjects.extend(removed.into_iter().map(|old| GuardedComponent {
                component: &old.component,
                old: Some(old),
                new: None,
            }));
        }
        subjects
    }

    /// Reads the old value from the node's files, falling back to the remembered value.
    fn old_value(
        &self,
        invariant: &Invariant,
        subject: &GuardedComponent,
        remembered: Option<&InvariantValue>,
    ) -> Result<Option<InvariantValue>> {
        let items = self.before.read(invariant, subject.old)?;
        let secret = remembered.is_some_and(|it| it.secret) || self.is_in_private_file(invariant);
        Ok(items
            .map(|items| InvariantValue { items, secret, is_as_given: false })
            .or(remembered.cloned()))
    }

    fn is_in_private_file(&self, invariant: &Invariant) -> bool {
        let file = invariant.source.file.as_ref().filter(|_| invariant.source.field.is_some());
        let is_private = |side: &&ValueReader| {
            file.is_some_and(|it| side.node.disk.owns(it) && side.node.disk.has_secret_mode(it))
        };
        [&self.before, &self.after].iter().any(is_private)
    }

    /// Reads the new value from the planned files, falling back to the invariant's setting.
    fn new_value(
        &self,
        invariant: &Invariant,
        subject: &GuardedComponent,
    ) -> Result<Option<InvariantValue>> {
        if subject.new.is_none() && !invariant.is_node_wide() {
            return Ok(None);
        }
        let is_secret = invariant.secret
            || self.is_in_private_file(invariant)
            || planned_node(self.plan, invariant, subject.new).is_some_and(|it| it.origin.secret);
        let value = |items, secret| InvariantValue { items, secret, is_as_given: false };
        if let Some(items) = self.after.read(invariant, subject.new)? {
            return Ok(Some(value(items, is_secret)));
        }
        let is_planned = subject.new.map_or(self.plan.rendering.whole, |it| self.is_planned(it));
        let Some(key) = invariant.setting.as_ref().filter(|_| is_planned) else { return Ok(None) };
        let setting = self.plan.context.setting(key);
        let Ok(text) = setting.text() else { return Ok(None) };
        let items = self.after.meaning(invariant, None, Vec::from_iter(text))?;
        Ok(items.map(|items| value(items, is_secret || setting.binding.secret)))
    }

    /// Returns the refusal for a change of value, or `None` if the change is harmless or allowed.
    fn check_change(
        &self,
        invariant: &Invariant,
        subject: &GuardedComponent,
        old: &InvariantValue,
        new: &InvariantValue,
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
        let mut flags = invariant.source.flag.iter().chain(&invariant.source.default_flag);
        let is_persistent = flags.any(|flag| self.notes.persistent.contains(flag));
        let rule = if is_takeover && is_persistent { rule::TAKEOVER.id } else { &invariant.rule };
        let context = &self.plan.context;
        let foreign_file = subject.old.filter(|_| is_takeover).map(|it| it.path.as_str());
        let step = HarmfulStep { invariant, process: subject.new, rule, old, new, foreign_file };
        (!context.allowed.contains(rule) && !context.allowed.contains(&invariant.rule))
            .then(|| step.refusal(self.plan))
    }
}
