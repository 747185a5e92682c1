//! Matches up the contents of the sides, so that `compare` knows what to compare with what. Objects
//! match by kind and name, and other files by path.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;

use super::meaning::{Interpreter, Meaning};
use super::{Side, secret_data};
use crate::catalog::Group;
use crate::kube::object;
use crate::model::{Node, Origin, Value};
use crate::render::RenderedFile;
use crate::secret::{MASK, Mask};

/// An object or a file, matched across all sides.
pub struct DiffSubject<'a> {
    pub title: String,
    /// The title with any secret in it masked.
    pub masked_title: String,
    /// One entry per side. `None` if that side lacks the object or file.
    pub instances: Vec<Option<Instance<'a>>>,
}

/// One side's copy of a `DiffSubject`, with the file that contains it.
#[derive(Clone)]
pub struct Instance<'a> {
    pub file: &'a RenderedFile,
    pub node: Cow<'a, Node>,
}

impl Instance<'_> {
    pub fn is_opaque(&self) -> bool {
        is_opaque(self.file, &self.node)
    }
}

/// True if an object contains secrets at unknown positions, so that every value must be masked.
pub fn is_opaque(file: &RenderedFile, object: &Node) -> bool {
    file.origin.secret || matches!(object::kind(object), "EncryptionConfiguration" | "Config")
}

impl DiffSubject<'_> {
    /// Returns each side's `Meaning`. Returns an empty list if the nodes are identical on all
    /// sides, which is the common case.
    pub fn meanings(&self, interpreter: &Interpreter) -> Vec<Option<Arc<Meaning<'_>>>> {
        let nodes: Vec<_> =
            self.instances.iter().map(|instance| Some(&*instance.as_ref()?.node)).collect();
        // Sides that share a cached render have the very same node.
        let is_first = |node: &Option<&Node>| {
            node.map(std::ptr::from_ref) == nodes[0].map(std::ptr::from_ref) || *node == nodes[0]
        };
        if nodes.iter().all(is_first) {
            return Vec::new();
        }
        // In a drop-in file, a default is not the same as no value: it overrides the main file.
        let is_drop_in = self.instances.iter().flatten().any(|it| it.file.path.ends_with(".conf"));
        let defaults = interpreter.defaults.filter(|_| !is_drop_in);
        let interpreter = Interpreter { defaults, ..*interpreter };
        let mut known = HashMap::new();
        let mut meaning = |node| {
            let entry = known.entry(std::ptr::from_ref(node));
            Arc::clone(entry.or_insert_with(|| Arc::new(interpreter.object(node))))
        };
        nodes.into_iter().map(|node| node.map(&mut meaning)).collect()
    }

    /// True if some sides lack a value, and every side that has the value is opaque. `has_value`
    /// takes the index of a side.
    pub fn is_only_in_opaque(&self, has_value: impl Fn(usize) -> bool) -> bool {
        let mut holders = self.instances.iter().enumerate().filter(|(side, _)| has_value(*side));
        !(0..self.instances.len()).all(&has_value)
            && holders.all(|(_, held)| held.as_ref().is_some_and(Instance::is_opaque))
    }
}

/// Matches objects and files across the sides. Static pods come first, then node files, then
/// addons.
pub fn subjects<'a>(sides: &'a [Side], mask: &Mask) -> Vec<DiffSubject<'a>> {
    // Match by namespace only if a side has the same kind and name in several namespaces. Otherwise
    // a move to another namespace shows as an ordinary field change.
    let mut namespaces: HashMap<(usize, &str, &str), Option<&str>> = HashMap::new();
    let mut ambiguous = Vec::new();
    for (index, side) in sides.iter().enumerate() {
        for node in side.files.iter().flat_map(|file| &file.objects) {
            let (kind, name, namespace) =
                (object::kind(node), object::name(node), object::namespace(node));
            if *namespaces.entry((index, kind, name)).or_insert(namespace) != namespace {
                ambiguous.push((kind, name));
            }
        }
    }
    let mut matched: IndexMap<(u8, String), DiffSubject> = IndexMap::new();
    for (index, side) in sides.iter().enumerate() {
        // If two files define the same pod, the `.yaml` file goes first. The other is the
        // duplicate.
        let mut files: Vec<_> = side.files.iter().collect();
        files
            .sort_by_key(|file| file.template.group == Group::Pod && !file.path.ends_with(".yaml"));
        for file in files {
            let rank = match file.template.group {
                Group::Pod => 0,
                Group::File | Group::Loose => 1,
                Group::Addon(_) => 2,
            };
            for (number, node) in nodes(file).into_iter().enumerate() {
                let mut titles = titles(file, &node, number, &ambiguous);
                while matched
                    .get(&(rank, titles[0].clone()))
                    .is_some_and(|taken| taken.instances[index].is_some())
                {
                    titles = titles.map(|title| format!("{title}, again in {}", file.path));
                }
                let [title, masked_title] = titles;
                let new = DiffSubject {
                    title: title.clone(),
                    masked_title: mask.text(&masked_title),
                    instances: vec![None; sides.len()],
                };
                matched.entry((rank, title)).or_insert(new).instances[index] =
                    Some(Instance { file, node });
            }
        }
    }
    matched.sort_by(|(a, _), _, (b, _), _| a.cmp(b));
    let mut subjects: Vec<_> = matched.into_values().collect();
    mask_changing_names(&mut subjects);
    subjects.iter_mut().for_each(secret_data::unify);
    subjects
}

/// Masks object names that may be derived from a secret.
///
/// A private file that was read from disk does not record which names came from a secret. Such a
/// name changes when its secret does. So a name is masked if it is missing on one side, and another
/// possibly secret name of the same kind and file has replaced it.
fn mask_changing_names(subjects: &mut [DiffSubject]) {
    let maybe_secret = |subject: &DiffSubject| {
        let Instance { file, node } = subject.instances.iter().flatten().next()?;
        let side = subject.instances.iter().position(Option::is_none)?;
        let is_object = file.template.group != Group::File && !object::kind(node).is_empty();
        let is_secret = node.at(&["metadata", "name"]).is_some_and(|name| name.origin.secret);
        let place = format!("{} in {}", object::kind(node), file.path);
        (is_object && (is_secret || file.origin.secret)).then_some((place, side))
    };
    let all: HashSet<_> = subjects.iter().filter_map(maybe_secret).collect();
    for subject in subjects {
        if let Some((place, side)) = maybe_secret(subject)
            && (0..subject.instances.len())
                .any(|it| it != side && all.contains(&(place.clone(), it)))
        {
            subject.masked_title = place;
        }
    }
}

/// Returns the objects of a file. A file without objects gives its text as a single string node.
fn nodes(file: &RenderedFile) -> Vec<Cow<'_, Node>> {
    if !file.objects.is_empty() {
        return file.objects.iter().map(Cow::Borrowed).collect();
    }
    let origin =
        Origin { secret: file.origin.secret || !file.secrets.is_empty(), ..file.origin.clone() };
    vec![Cow::Owned(Node { value: Value::String(file.contents.to_string()), origin })]
}

/// Returns the unmasked title and the masked title. `number` is the node's index in its file.
fn titles(
    file: &RenderedFile,
    node: &Node,
    number: usize,
    ambiguous: &[(&str, &str)],
) -> [String; 2] {
    let (kind, name) = (object::kind(node), object::name(node));
    if file.template.group == Group::File || kind.is_empty() {
        let suffix = if number > 0 { format!(", document {}", number + 1) } else { String::new() };
        return std::array::from_fn(|_| format!("{}{suffix}", file.path));
    }
    let namespace = object::namespace(node).filter(|_| ambiguous.contains(&(kind, name)));
    let namespace = namespace.map(|namespace| format!("{namespace}/")).unwrap_or_default();
    let names = node
        .get("metadata")
        .into_iter()
        .flat_map(|metadata| [metadata.get("name"), metadata.get("namespace")]);
    let title = format!("{kind} {namespace}{name}");
    let is_secret = names.flatten().any(|name| name.origin.secret);
    [title.clone(), if is_secret { format!("{kind} {MASK}") } else { title }]
}
