//! Applies one patch file to the objects of its template. `kube::patch` does the merging itself.

use std::collections::{BTreeSet, HashMap};

use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::format::yaml::{Raw, RawValue};
use crate::kube::object;
use crate::kube::patch::Patcher;
use crate::model::{Node, Reads};
use crate::template::{Expansion, Tokenized, Typing};

/// Applies each document of a patch to the object with the same kind and name. A document may omit
/// the kind or the name if its target is still unambiguous.
pub fn apply(
    objects: &mut Vec<Node>,
    expansion: &Expansion,
    condition: &Reads,
    patcher: &Patcher,
    warnings: &mut Diagnostics,
) -> Result<()> {
    let Some(text) = Tokenized::new(expansion)? else { return Ok(()) };
    let typing = Typing {
        text: &text,
        schema: patcher.schema,
        verbatim: false,
        warnings: Default::default(),
    };
    let mut targets = PatchTargets::default();
    objects.iter().enumerate().for_each(|(position, object)| targets.add(position, object));
    for raw in &text.documents()? {
        text.warn_about_shell_syntax(raw, warnings);
        let position = targets.find(raw, &text, objects)?;
        let target = &mut objects[position];
        targets.remove(position, target);
        if text.text_at(raw, &["$patch"]).as_deref() == Some("delete") {
            continue;
        }
        let shape =
            patcher.schema.kind_or_successor(object::api_version(target), object::kind(target));
        let mut patch = typing.document(raw, shape)?;
        patch.walk_mut(&mut |node| node.origin.reads = node.origin.reads.union(condition));
        let renames = !["", object::name(target)].contains(&object::name(&patch));
        patcher.misfire(
            renames,
            &patch,
            "no object has this name, so the patch renames the template's only object",
        );
        patcher.apply(target, patch, shape)?;
        targets.add(position, target);
    }
    let (remaining, mut positions) = (targets.0.remove(&(None, None)).unwrap_or_default(), 0..);
    objects.retain(|_| positions.next().is_some_and(|position| remaining.contains(&position)));
    warnings.append(typing.warnings.take());
    Ok(())
}

/// A kind and a name, either of which a patch may leave out.
type Selector = (Option<String>, Option<String>);

/// Maps each selector to the indexes of the objects that it matches.
#[derive(Default)]
struct PatchTargets(HashMap<Selector, BTreeSet<usize>>);

impl PatchTargets {
    fn selectors(object: &Node) -> [Selector; 4] {
        let [kind, name] =
            [object::kind(object), object::name(object)].map(|it| Some(it.to_owned()));
        [(None, None), (kind.clone(), None), (None, name.clone()), (kind, name)]
    }

    fn add(&mut self, position: usize, object: &Node) {
        for selector in Self::selectors(object) {
            self.0.entry(selector).or_default().insert(position);
        }
    }

    fn remove(&mut self, position: usize, object: &Node) {
        for selector in Self::selectors(object) {
            self.0.entry(selector).or_default().remove(&position);
        }
    }

    fn matching(&self, selector: &Selector) -> impl Iterator<Item = usize> + use<'_> {
        self.0.get(selector).into_iter().flatten().copied()
    }

    fn find(&self, patch: &Raw, text: &Tokenized, objects: &[Node]) -> Result<usize> {
        let has_several = self.matching(&(None, None)).nth(1).is_some();
        let name = text.text_at(patch, &["metadata", "name"]).filter(|_| has_several);
        let candidates =
            Vec::from_iter(self.matching(&(text.text_at(patch, &["kind"]), name)).take(2));
        let problem = match (&patch.value, &candidates[..]) {
            (RawValue::Map(_), [position]) => return Ok(*position),
            (RawValue::Map(_), []) => "this patch matches no object of its template",
            (RawValue::Map(_), _) => "this patch matches several objects of its template",
            _ => "a patch must be a partial object, as for `kubectl patch`",
        };
        let describe = |object| format!("{} {}", object::kind(object), object::name(object));
        let choices = self.matching(&(None, None)).map(|position| describe(&objects[position]));
        let lost_patch = !patch.pairs().is_empty() && candidates.is_empty();
        Diagnostic { lost_patch, ..Diagnostic::error(problem) }
            .at(text.place(&patch.span))
            .hint(format!(
                "give the patch the `kind` and `metadata.name` of one of these: {}",
                Vec::from_iter(choices).join(", ")
            ))
            .into()
    }
}
