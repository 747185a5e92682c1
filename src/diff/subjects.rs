//! Matches up what the sides hold: objects by kind and name, and other files by path.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::Side;
use super::meaning::{Interpreter, Meaning};
use crate::catalog::Group;
use crate::kube::object;
use crate::model::{Node, Origin, Value};
use crate::render::RenderedFile;
use crate::secret::{MASK, Mask};

pub struct DiffSubject<'a> {
    pub title: String,
    /// The title with any secret in it masked.
    pub masked_title: String,
    /// One for each side.
    pub instances: Vec<Option<Instance<'a>>>,
}

#[derive(Clone)]
pub struct Instance<'a> {
    pub file: &'a RenderedFile,
    pub node: Cow<'a, Node>,
}

impl Instance<'_> {
    /// Whether its file holds secrets, with no telling where.
    pub fn is_opaque(&self) -> bool {
        self.file.origin.secret
            || matches!(object::kind(&self.node), "EncryptionConfiguration" | "Config")
    }
}

impl DiffSubject<'_> {
    /// One for each side; or none at all where they are plainly equal, as most are.
    pub fn meanings(&self, interpreter: &Interpreter) -> Vec<Option<Meaning<'_>>> {
        let nodes: Vec<_> =
            self.instances.iter().map(|instance| Some(&*instance.as_ref()?.node)).collect();
        let differ = nodes.iter().any(|node| *node != nodes[0]);
        nodes.into_iter().filter(|_| differ).map(|node| Some(interpreter.object(node?))).collect()
    }

    /// Whether some sides lack a thing, and all that have it are opaque.
    pub fn is_only_in_opaque(&self, has_it: impl Fn(usize) -> bool) -> bool {
        let mut holders = self.instances.iter().enumerate().filter(|(side, _)| has_it(*side));
        !(0..self.instances.len()).all(&has_it)
            && holders.all(|(_, held)| held.as_ref().is_some_and(Instance::is_opaque))
    }
}

/// Static pods, then node files, then addons.
pub fn subjects<'a>(sides: &'a [Side], mask: &Mask) -> Vec<DiffSubject<'a>> {
    // The namespace tells objects apart only where it has to; else a move is a change like any other.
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
        // Of two files for one pod, the one that is not `.yaml` is the stray.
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
    subjects
}

/// A private file that was read back does not show whether a name in it was made from a secret. Such
/// a name changes with its secret, so it is masked if another doubtful name has taken its place.
fn mask_changing_names(subjects: &mut [DiffSubject]) {
    let doubtful = |subject: &DiffSubject| {
        let Instance { file, node } = subject.instances.iter().flatten().next()?;
        let side = subject.instances.iter().position(Option::is_none)?;
        let is_object = file.template.group != Group::File && !object::kind(node).is_empty();
        let is_secret = node.at(&["metadata", "name"]).is_some_and(|name| name.origin.secret);
        let place = format!("{} in {}", object::kind(node), file.path);
        (is_object && (is_secret || file.origin.secret)).then_some((place, side))
    };
    let all: HashSet<_> = subjects.iter().filter_map(doubtful).collect();
    for subject in subjects {
        if let Some((place, side)) = doubtful(subject)
            && (0..subject.instances.len())
                .any(|it| it != side && all.contains(&(place.clone(), it)))
        {
            subject.masked_title = place;
        }
    }
}

/// The objects of a file, or else its text as one string.
fn nodes(file: &RenderedFile) -> Vec<Cow<'_, Node>> {
    if !file.objects.is_empty() {
        return file.objects.iter().map(Cow::Borrowed).collect();
    }
    let origin =
        Origin { secret: file.origin.secret || !file.secrets.is_empty(), ..file.origin.clone() };
    vec![Cow::Owned(Node { value: Value::String(file.contents.to_string()), origin })]
}

/// The plain title and the masked one.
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
