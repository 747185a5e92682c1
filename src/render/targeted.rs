//! Applies a patch that has a `target` to every object that matches, and reports a patch that
//! matched nothing in its addon, or whose container pattern matched nothing.
//!
//! The objects differ in kind and in their containers' names. So such a patch may use `$podSpec`
//! for an object's pod spec, wherever that is, and `*` in a container's name.

use crate::catalog::ObjectSelector;
use crate::diagnostic::{Diagnostic, Diagnostics, Place, Result, rule};
use crate::format::yaml::{Raw, RawValue};
use crate::kube::patch::Patcher;
use crate::kube::{Shape, object};
use crate::model::{Node, Reads, Value};
use crate::settings::NodeContext;
use crate::sys::bytes;
use crate::template::{Expansion, Tokenized, Typing};

const POD_SPEC: &str = "$podSpec";
const CONTAINER_LISTS: [&str; 2] = ["containers", "initContainers"];

/// What a patch found in the objects of one template.
#[derive(Clone)]
pub struct TargetOutcome {
    target: Place,
    has_applied: bool,
    patterns: Vec<ContainerPattern>,
}

/// A name in a patch that selects containers, and adds none.
#[derive(Clone)]
struct ContainerPattern {
    name: Node,
    has_matched: bool,
}

impl ContainerPattern {
    fn is(&self, name: &Node) -> bool {
        self.name == *name && self.name.origin.place == name.origin.place
    }
}

/// Applies each document of a patch to each object that `target` selects.
pub fn apply(
    objects: &mut Vec<Node>,
    target: &ObjectSelector,
    (expansion, condition): (&Expansion, &Reads),
    patcher: &Patcher,
    warnings: &mut Diagnostics,
) -> Result<TargetOutcome> {
    let outcome = |has_applied, patterns| {
        Ok(TargetOutcome { target: target.place.clone(), has_applied, patterns })
    };
    let Some(text) = Tokenized::new(expansion)? else { return outcome(true, Vec::new()) };
    let schema = patcher.schema;
    let typing = Typing { text: &text, schema, verbatim: false, warnings: Default::default() };
    let typed = |raw: &Raw, shape| -> Result<Node> {
        let mut patch = typing.document(raw, shape)?;
        patch.walk_mut(&mut |node| node.origin.reads = node.origin.reads.union(condition));
        Ok(patch)
    };
    let pod_shape = schema.field(schema.kind("v1", "Pod"), "spec");
    let container_shape = schema.item(schema.field(pod_shape, "containers"));
    let mut merger =
        WildcardMerger { patcher, container_shape, has_applied: false, patterns: Vec::new() };
    let (documents, earlier_misses) = (text.documents()?, patcher.misses.borrow().len());
    for raw in &documents {
        text.warn_about_shell_syntax(raw, warnings);
        require_partial_object(raw, &text)?;
        if text.text_at(raw, &["$patch"]).as_deref() == Some("delete") {
            objects.retain(|object| !target.matches(object));
            merger.has_applied = true;
            continue;
        }
        let pod_patch = raw.get(POD_SPEC).map(|raw| typed(raw, pod_shape)).transpose()?;
        pod_patch.iter().for_each(|patch| merger.note_patterns(patch));
        let rest = raw.pairs().iter().filter(|(key, _)| key.scalar() != Some(POD_SPEC));
        let rest = Raw { value: RawValue::Map(rest.cloned().collect()), span: raw.span.clone() };
        for object in objects.iter_mut().filter(|object| target.matches(object)) {
            let shape = schema.kind_or_successor(object::api_version(object), object::kind(object));
            let typed_as = if shape == Shape::Any { schema.custom_resource() } else { shape };
            let patch = typed(&rest, typed_as)?;
            merger.note_patterns(&patch);
            merger.merge(object, patch, shape)?;
            if let Some(pod_patch) = &pod_patch {
                merger.merge_into_pod_specs(object, pod_patch, pod_shape)?;
            }
        }
    }
    // Among many objects, it is normal that some lack a field that the patch removes.
    let own_misses = patcher.misses.borrow_mut().split_off(earlier_misses);
    patcher.misses.borrow_mut().extend(own_misses.into_iter().filter(|miss| miss.harmful));
    warnings.append(typing.warnings.take());
    outcome(merger.has_applied || documents.is_empty(), merger.patterns)
}

fn require_partial_object(patch: &Raw, text: &Tokenized) -> Result<()> {
    let is_not_map = |raw: &&Raw| !matches!(raw.value, RawValue::Map(_));
    if let Some(stray) = [Some(patch), patch.get(POD_SPEC)].into_iter().flatten().find(is_not_map) {
        return Diagnostic::error("a patch must be a partial object, as for `kubectl patch`")
            .at(text.place(&stray.span))
            .hint("write the fields to change as `name: value` lines")
            .into();
    }
    let name = patch.get("metadata").and_then(|metadata| metadata.get("name"));
    let Some(identity) = patch.get("kind").or(name) else { return Ok(()) };
    Diagnostic::error("a patch with a `target` cannot have a `kind` or a `metadata.name`")
        .at(text.place(&identity.span))
        .hint("select the objects with `kind` and `name` in the header's `target`")
        .into()
}

/// Merges patches in which a container's name may have a `*`.
struct WildcardMerger<'p, 'a> {
    patcher: &'p Patcher<'a>,
    container_shape: Shape<'a>,
    has_applied: bool,
    patterns: Vec<ContainerPattern>,
}

impl<'a> WildcardMerger<'_, 'a> {
    /// Remembers the patterns that must match. A bare `*` need not, as a list may be empty.
    fn note_patterns(&mut self, patch: &Node) {
        patch.walk(&mut |node| {
            let items = CONTAINER_LISTS.iter().flat_map(|list| node.items_at(list));
            let selectors = items.filter(|it| is_selector(it) && name_of(it) != "*");
            for name in selectors.filter_map(|it| it.get("name")) {
                if !self.patterns.iter().any(|it| it.is(name)) {
                    self.patterns.push(ContainerPattern { name: name.clone(), has_matched: false });
                }
            }
        });
    }

    fn merge(&mut self, target: &mut Node, mut patch: Node, shape: Shape<'a>) -> Result<()> {
        self.take_wildcards(Some(&mut *target), &mut patch)?;
        if patch.is_empty() {
            return Ok(());
        }
        self.has_applied = true;
        self.patcher.apply(target, patch, shape)
    }

    /// A pod spec is any map with a container that has an image, so custom resources count too.
    fn merge_into_pod_specs(
        &mut self,
        node: &mut Node,
        patch: &Node,
        shape: Shape<'a>,
    ) -> Result<()> {
        if object::containers(node).any(|container| container.get("image").is_some()) {
            return self.merge(node, patch.clone(), shape);
        }
        let merge = |child: &mut Node| self.merge_into_pod_specs(child, patch, shape);
        match &mut node.value {
            Value::Map(entries) => entries.iter_mut().map(|(_, child)| child).try_for_each(merge),
            Value::List(items) => items.iter_mut().try_for_each(merge),
            _ => Ok(()),
        }
    }

    /// Applies the containers of `patch` that are selectors, and removes them from it.
    /// Fields that held nothing else go too, so that they are not added to an object without pods.
    fn take_wildcards(&mut self, mut target: Option<&mut Node>, patch: &mut Node) -> Result<()> {
        let Value::Map(entries) = &mut patch.value else { return Ok(()) };
        for (key, mut change) in std::mem::take(entries) {
            let (was_empty, own) =
                (change.is_empty(), target.as_deref_mut().and_then(|it| it.get_mut(&key)));
            match change.items_mut() {
                Some(items) if CONTAINER_LISTS.contains(&key.as_str()) => {
                    let mut containers = own.and_then(Node::items_mut);
                    for wildcard in items.extract_if(.., |item| is_selector(item)) {
                        if let Some(containers) = &mut containers {
                            self.merge_into_containers(containers, wildcard)?;
                        }
                    }
                }
                _ => self.take_wildcards(own, &mut change)?,
            }
            if was_empty || !change.is_empty() {
                entries.push((key, change));
            }
        }
        Ok(())
    }

    fn merge_into_containers(&mut self, containers: &mut Vec<Node>, mut patch: Node) -> Result<()> {
        let pattern = name_of(&patch).to_owned();
        let matches = |container: &Node| bytes::has_pattern(name_of(container), &pattern);
        if containers.iter().any(matches) {
            self.has_applied = true;
            let is_own =
                |it: &&mut ContainerPattern| patch.get("name").is_some_and(|name| it.is(name));
            self.patterns.iter_mut().filter(is_own).for_each(|it| it.has_matched = true);
        }
        if patch.text_at(&["$patch"]) == Some("delete") {
            containers.retain(|container| !matches(container));
            return Ok(());
        }
        patch.remove("name");
        let mut matching = containers.iter_mut().filter(|container| matches(container));
        matching.try_for_each(|it| self.patcher.apply(it, patch.clone(), self.container_shape))
    }
}

/// Whether a container of a patch only selects others: its name has a `*`, or it deletes.
fn is_selector(container: &Node) -> bool {
    let deletes = container.text_at(&["$patch"]) == Some("delete");
    name_of(container).contains('*') || (deletes && !name_of(container).is_empty())
}

fn name_of(container: &Node) -> &str {
    container.text_at(&["name"]).unwrap_or_default()
}

/// Warns about each of the addon's patches that is on and applied nowhere, and about each
/// container pattern that matched nothing in a patch that did apply.
pub fn unmatched(
    addon: &str,
    outcomes: &[TargetOutcome],
    context: &NodeContext,
) -> Result<Diagnostics> {
    let mut found = Diagnostics::default();
    for (_, file) in context.catalog.targeted_patches(addon, context.distro) {
        let Some(target) = file.target() else { continue };
        let own = outcomes.iter().filter(|it| it.target == target.place);
        if own.clone().any(|it| it.has_applied) {
            let patterns = own.flat_map(|it| &it.patterns);
            let is_lost = |one: &&ContainerPattern| {
                !patterns.clone().any(|it| it.has_matched && it.is(&one.name))
            };
            found.extend(patterns.clone().filter(is_lost).map(|it| lost_pattern(addon, &it.name)));
        } else if file.header()?.when.as_ref().map_or(Ok(true), |when| when.holds(context))? {
            let hint = format!(
                "compare its target, and the names of its containers, with `kubekiln render addons/{addon}`"
            );
            let lost =
                Diagnostic::warning(format!("this patch matches nothing in the addon {addon}"));
            found.push(lost.rule(rule::LOST_PATCH).at(target.place.clone()).hint(hint));
        }
    }
    Ok(found)
}

fn lost_pattern(addon: &str, name: &Node) -> Diagnostic {
    let pattern = name.origin.shown(name.as_str().unwrap_or_default());
    Diagnostic::warning(format!("{pattern} matches no container that this patch targets"))
        .rule(rule::LOST_PATCH)
        .at(name.origin.place.clone())
        .hint(format!("compare it with the containers' names in `kubekiln render addons/{addon}`"))
}
