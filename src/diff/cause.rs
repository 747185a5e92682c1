//! Explains why the sides differ. For each row that `rows` builds, this module finds the inputs and
//! catalog files that contributed to the value and are not the same on all sides.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Side;
use super::input_values::InputValues;
use super::meaning::{Meaning, MeaningForm};
use super::report::{Cause, CauseKind};
use super::subjects::DiffSubject;
use super::walk::Sides;
use crate::catalog::{CatalogFile, Part, TemplateId};
use crate::diagnostic::Place;
use crate::model::{Input, Node, Origin, Reads};
use crate::render::{Removal, RenderedFile};
use crate::settings::{NodeContext, Provenance, known};
use crate::template::{BindingState, Scope, renders_alike};

/// Traces a differing value back to its causes.
pub struct CauseFinder<'a> {
    sides: &'a [Side<'a>],
    values: &'a InputValues<'a>,
    /// The causes on each side for each set of inputs. Many rows read the same inputs.
    of_reads: RefCell<HashMap<Vec<Input>, Vec<Vec<Cause>>>>,
    /// The cause on each side for each template or partial.
    of_parts: RefCell<BTreeMap<Part, Vec<Option<Cause>>>>,
    /// The catalog files that have been found. Searching the whole catalog takes much longer.
    files: RefCell<Vec<(&'a Part, &'a CatalogFile)>>,
}

impl<'a> CauseFinder<'a> {
    pub fn new(sides: &'a [Side<'a>], values: &'a InputValues<'a>) -> Self {
        Self {
            sides,
            values,
            of_reads: RefCell::default(),
            of_parts: RefCell::default(),
            files: RefCell::default(),
        }
    }

    /// Returns, for each side, where its value was written and the causes on that side.
    /// `is_entire_object` is true if the row is about the object itself, and not about a field.
    pub fn explain(
        &self,
        subject: &DiffSubject,
        values: &Sides,
        is_entire_object: bool,
    ) -> Vec<(Option<String>, Vec<Cause>)> {
        let origins: Vec<_> =
            values.iter().map(|value| value.map(origins).unwrap_or_default()).collect();
        let templates: BTreeSet<_> =
            self.rendered(subject).map(|(_, file)| &file.template).collect();
        let removers = self.removers(subject, values);
        let all = || origins.iter().chain(&removers).flatten();
        let mut reads = all().fold(Reads::default(), |reads, origin| reads.union(&origin.reads));
        if is_entire_object && values.iter().any(Option::is_none) {
            reads = templates.iter().fold(reads, |reads, id| reads.union(&self.conditions(id)));
        }
        // A setting that provides an entire file also explains any value that the file lacks.
        let files = self.rendered(subject).map(|(_, file)| &file.origin.reads);
        let reads = files.fold(reads, |reads, of_file| reads.union(of_file));
        let mut of_reads = self.of_reads.borrow_mut();
        let inputs = of_reads.entry(reads.iter().cloned().collect()).or_insert_with(|| {
            let inputs = self.differing_inputs(&reads);
            let of_side = |side| inputs.iter().filter_map(|it| self.of_input(side, it)).collect();
            (0..self.sides.len()).map(of_side).collect()
        });
        let partials =
            all().filter_map(|origin| self.file_at(&origin.place)).map(|(part, _)| part.clone());
        let mut parts: BTreeSet<_> =
            partials.filter(|part| matches!(part, Part::Partial { .. })).collect();
        parts.extend(templates.into_iter().map(|id| Part::Template(id.clone())));

        let mut of_parts = self.of_parts.borrow_mut();
        let of_part =
            |part| of_parts.entry(part).or_insert_with_key(|it| self.of_sources(it)).clone();
        let sources: Vec<_> = parts.into_iter().map(of_part).collect();

        let explain = |side: usize| {
            let mut causes = inputs[side].clone();
            causes.extend(sources.iter().filter_map(|causes| causes.get(side)?.clone()));
            causes
                .extend(origins[side].iter().filter_map(|origin| self.of_patch(origin, &origins)));
            let patches = removers[side].iter().filter_map(|origin| self.patch_at(&origin.place));
            causes.extend(patches.map(|patch| by_patch(patch, patch.name())));
            causes.extend(self.of_history(side, subject));
            causes.dedup();
            (origins[side].first().map(|origin| origin.place.to_string()), causes)
        };
        (0..self.sides.len()).map(explain).collect()
    }

    /// Returns the subject's file on each side that was rendered, with the index of that side.
    fn rendered<'s>(
        &self,
        subject: &'s DiffSubject,
    ) -> impl Iterator<Item = (usize, &'s RenderedFile)> {
        let files = subject
            .instances
            .iter()
            .enumerate()
            .filter_map(|(side, instance)| Some((side, instance.as_ref()?.file)));
        files.filter(|(side, _)| self.sides[*side].context.is_some())
    }

    fn contexts(&self) -> impl Iterator<Item = &NodeContext<'a>> {
        self.sides.iter().filter_map(|side| side.context.as_ref())
    }

    /// Returns, for each side, the origins of the patches and extra flags that removed a value
    /// which another side has.
    fn removers(&self, subject: &DiffSubject, values: &Sides) -> Vec<Vec<&'a Origin>> {
        // Compare catalog paths, because two bundles each have their own copy of a template.
        let position =
            |place: &Place| self.file_at(place).map(|(_, file)| (&file.path, place.offset()));
        let removed_a_value = |removal: &&Removal| {
            values.iter().flatten().any(|value| {
                let place = &value.name.unwrap_or(&value.node).origin.place;
                place.offset() == removal.place.offset()
                    && position(place) == position(&removal.place)
                    && value.name.is_none_or(|name| name.as_str() == removal.text.as_deref())
            })
        };
        let of_side = |(index, side): (usize, &'a Side)| {
            let own = subject.instances[index].as_ref().map(|instance| &instance.file.template);
            let files =
                side.files.iter().filter(|file| own.is_none_or(|own| *own == file.template));
            let removals =
                files.filter(|_| values[index].is_none()).flat_map(|file| &file.removals);
            removals.filter(removed_a_value).map(|removal| &removal.by).collect()
        };
        self.sides.iter().enumerate().map(of_side).collect()
    }

    /// Returns the inputs that decide whether a template is rendered at all.
    fn conditions(&self, id: &TemplateId) -> Reads {
        let of_context = |context: &NodeContext| {
            let own =
                context.catalog.resolve(id, context.distro).ok().map(|resolved| resolved.header);
            let addon = id.group.addon().and_then(|name| context.catalog.addon(name).ok());
            let switches = addon.iter().flat_map(|_| [known::ADDONS, known::KUBERNETES_MASTER]);
            let content = own.iter().filter_map(|header| header.content_from.as_deref());
            let keys = Reads::of_settings(switches.chain(content));
            let conditions = own
                .into_iter()
                .flat_map(|header| header.when.into_iter().chain(header.for_each))
                .chain(addon.and_then(|addon| addon.when));
            conditions
                .filter_map(|when| when.inputs().ok())
                .fold(keys, |all, reads| all.union(&reads))
        };
        self.contexts().map(of_context).fold(Reads::default(), |all, reads| all.union(&reads))
    }

    /// Returns the inputs whose values differ between the sides. An input that is only derived from
    /// another differing input is left out.
    fn differing_inputs(&self, reads: &Reads) -> Vec<Input> {
        let via = |input: &Input| {
            self.contexts()
                .fold(Reads::default(), |all, context| all.union(&context.lookup(input).via))
        };
        let reads = reads.iter().fold(reads.clone(), |all, input| all.union(&via(input)));
        let differs = |input: &&Input| {
            let value = |context: &NodeContext| match context.lookup(input).state {
                BindingState::Set(value) => Some(value),
                _ => None,
            };
            let mut values = self.contexts().map(value);
            let is_same = |a: &Option<_>, b: &Option<_>| match (a, b) {
                (Some(a), Some(b)) => renders_alike(a, b),
                _ => a.is_none() && b.is_none(),
            };
            values.next().is_some_and(|first| values.any(|value| !is_same(&value, &first)))
        };
        let differing: Vec<_> = reads.iter().filter(differs).collect();
        let is_root = |input: &&&Input| {
            let is_given = |context: &NodeContext| match input {
                Input::Setting(key) => {
                    matches!(context.setting(key).provenance, Provenance::Given(_))
                }
                Input::Fact(_) | Input::Release(_) => false,
            };
            self.contexts().any(is_given)
                || !via(input).iter().any(|source| differing.contains(&source))
        };
        differing.iter().filter(is_root).map(|input| (*input).clone()).collect()
    }

    fn of_input(&self, side: usize, input: &Input) -> Option<Cause> {
        let context = self.sides[side].context.as_ref()?;
        let (kind, name, place) = match input {
            Input::Fact(name) => (
                CauseKind::Fact,
                name,
                context.distro.facts.get(&**name).map(|fact| fact.place.to_string()),
            ),
            Input::Setting(key) => (
                CauseKind::Setting,
                key,
                context.setting(key).provenance.place().map(Place::to_string),
            ),
            Input::Release(name) => (CauseKind::Release, name, None),
        };
        Some(Cause {
            kind,
            name: name.to_string(),
            place,
            value: self.values.shown(context, input),
        })
    }

    /// Returns each side's file for a template or partial as a cause, unless all sides use the same
    /// file.
    fn of_sources(&self, part: &Part) -> Vec<Option<Cause>> {
        let stack = |context: &NodeContext<'a>| -> Vec<&CatalogFile> {
            context.catalog.candidates(context.distro, part.clone()).map(|(_, file)| file).collect()
        };
        let stacks: Vec<_> =
            self.sides.iter().map(|side| side.context.as_ref().map(stack)).collect();
        let same = |a: &CatalogFile, b: &CatalogFile| std::ptr::eq(a, b) || a.bytes == b.bytes;
        let cause = |own: &Option<Vec<&CatalogFile>>| {
            let (file, beneath) = own.as_ref()?.split_last()?;
            if stacks
                .iter()
                .flatten()
                .all(|other| other.last().is_some_and(|used| same(used, file)))
            {
                return None;
            }
            // If another side overrides this file, the override is the cause and this file is not.
            let overrides_it = |other: &Vec<&CatalogFile>| {
                other.iter().rev().skip(1).any(|lower| same(lower, file))
            };
            let kind = match beneath {
                [] if stacks.iter().flatten().any(overrides_it) => return None,
                [] => CauseKind::Template,
                _ => CauseKind::Replacement,
            };
            Some(Cause { kind, name: file.path.clone(), place: Some(file.name()), value: None })
        };
        stacks.iter().map(cause).collect()
    }

    /// Returns the patch that wrote a value as a cause, unless the same patch wrote every side's
    /// value.
    fn of_patch(&self, origin: &Origin, origins: &[Vec<&Origin>]) -> Option<Cause> {
        let patch = self.patch_at(&origin.place)?;
        let is_from_patch = |origin: &&Origin| {
            self.patch_at(&origin.place).is_some_and(|own| own.bytes == patch.bytes)
        };
        let is_shared = origins.iter().all(|side| side.iter().any(is_from_patch));
        (!is_shared).then(|| by_patch(patch, origin.place.to_string()))
    }

    fn patch_at(&self, place: &Place) -> Option<&'a CatalogFile> {
        self.file_at(place).filter(|(part, _)| matches!(part, Part::Patch(_))).map(|(_, file)| file)
    }

    fn of_history(&self, side: usize, subject: &DiffSubject) -> Option<Cause> {
        let own = subject.instances[side].iter();
        let mut paths =
            own.chain(subject.instances.iter().flatten()).map(|instance| &instance.file.path);
        let history = paths.find_map(|path| self.sides[side].drift_notes.get(path))?;
        Some(Cause {
            kind: CauseKind::Drift,
            name: (*history).to_owned(),
            place: None,
            value: None,
        })
    }

    fn file_at(&self, place: &Place) -> Option<(&'a Part, &'a CatalogFile)> {
        let mut files = self.files.borrow_mut();
        files.iter().rev().copied().find(|(_, file)| file.holds(place)).or_else(|| {
            let found = self.contexts().find_map(|context| context.catalog.file_at(place));
            files.extend(found);
            found
        })
    }
}

fn by_patch(patch: &CatalogFile, place: String) -> Cause {
    Cause { kind: CauseKind::Patch, name: patch.path.clone(), place: Some(place), value: None }
}

/// Returns the origins that explain a value. For a leaf, these are its own and those of any list
/// items in it. For a map or a list, they are the origins of the node itself and of its name field.
fn origins<'m>(meaning: &'m Meaning) -> Vec<&'m Origin> {
    fn collect<'n>(node: &'n Node, all: &mut Vec<&'n Origin>) {
        all.push(&node.origin);
        node.items().iter().for_each(|item| collect(item, all));
    }
    let mut all = Vec::new();
    match meaning.form {
        MeaningForm::Leaf => collect(&meaning.node, &mut all),
        _ => all.extend(
            [&meaning.node.origin].into_iter().chain(meaning.name.map(|name| &name.origin)),
        ),
    }
    all
}
