//! Remembers which command lines met their program's rules, and which files matched the schema.
//! Most programs start the same way on every distro, so a diff of all distros would otherwise run
//! the same checks a dozen times. A run that reports anything is never reused.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::locate::FileLocation;
use super::{FileIndex, ProgramStart};
use crate::catalog::RuleSet;
use crate::check::Check;
use crate::diagnostic::Result;
use crate::kube::Version;
use crate::model::{Input, Node};
use crate::render::RenderedFile;
use crate::template::{Binding, Scope};

/// The runs that passed. Share one among plans whose files come from one `RenderCache`.
#[derive(Default)]
pub struct PassedRuns {
    of_rules: Mutex<Vec<Arc<PassedRun>>>,
    /// The files whose objects passed, by the address of those objects. The render cache shares
    /// objects only within one catalog and release. Keeping the file keeps the address in use.
    of_objects: Mutex<HashMap<usize, RenderedFile>>,
}

impl PassedRuns {
    fn files(&self) -> MutexGuard<'_, HashMap<usize, RenderedFile>> {
        self.of_objects.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the very same objects have passed the checks of objects before.
    pub(in crate::check) fn has_passed(&self, file: &RenderedFile) -> bool {
        self.files().contains_key(&file.objects.as_ptr().addr())
    }

    pub(in crate::check) fn add_file(&self, file: &RenderedFile) {
        self.files().entry(file.objects.as_ptr().addr()).or_insert_with(|| file.clone());
    }
}

struct PassedRun {
    /// Identifies both the program and the catalog.
    rules: Arc<RuleSet>,
    situation: Situation,
    container: Node,
    /// Each setting that the rules read, and whether it had its example value.
    settings: Vec<(Input, Binding, bool)>,
    lookups: Vec<FileLookup>,
    /// The addresses of the documents that the run claimed. `lookups` keeps them alive.
    claimed: Vec<usize>,
}

/// What the rules can see beyond the container, the settings and the files.
#[derive(PartialEq)]
struct Situation {
    version: Option<Version>,
    /// For a pod: its number of containers, and whether it is a static pod.
    pod: Option<(usize, bool)>,
    is_like_boot: bool,
    has_example_values: bool,
    are_settings_loose: bool,
}

/// A question about the node's files that a run asked, with the answer.
pub enum FileLookup {
    Rendered(PathBuf, Box<RenderedFile>),
    Entry(PathBuf, Node),
    Unmounted(PathBuf),
    Unknown(PathBuf),
    DropIns(PathBuf, Vec<PathBuf>),
    /// The answer came from a disk, and may be different next time.
    Unrepeatable,
}

impl FileLookup {
    pub(super) fn of(path: PathBuf, location: &FileLocation) -> Self {
        match location {
            FileLocation::Rendered(file) => Self::Rendered(path, Box::new((*file).clone())),
            FileLocation::Entry(node) => Self::Entry(path, (*node).clone()),
            FileLocation::Unmounted => Self::Unmounted(path),
            FileLocation::Unknown => Self::Unknown(path),
            FileLocation::OnDisk(..) | FileLocation::Missing(_) => Self::Unrepeatable,
        }
    }

    fn has_same_answer(&self, start: &ProgramStart) -> bool {
        match self {
            Self::Rendered(path, was) => matches!(start.find(path), FileLocation::Rendered(file)
                if std::ptr::eq(&*file.objects, &*was.objects) && std::ptr::eq(&*file.contents, &*was.contents)),
            Self::Entry(path, was) => {
                matches!(start.find(path), FileLocation::Entry(node) if is_same(node, was))
            }
            Self::Unmounted(path) => matches!(start.find(path), FileLocation::Unmounted),
            Self::Unknown(path) => matches!(start.find(path), FileLocation::Unknown),
            Self::DropIns(folder, were) => start.find_drop_ins(folder) == *were,
            Self::Unrepeatable => false,
        }
    }
}

impl Check<'_> {
    /// Calls `evaluate`, unless an earlier run passed the same rules with the same inputs.
    pub(super) fn unless_passed(
        &self,
        start: &ProgramStart,
        container: &Node,
        rules: &Arc<RuleSet>,
        evaluate: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let FileIndex { node, lookups, claimed, .. } = start.files;
        let Some(passed) = node.passed_runs.filter(|_| node.disk.is_none()) else {
            return evaluate();
        };
        let (context, settings) = (self.context, &self.context.settings);
        let situation = Situation {
            version: self.version,
            pod: start.pod.map(|it| {
                (it.spec.items_at("containers").len(), it.object.file.static_pod().is_some())
            }),
            is_like_boot: node.is_like_boot,
            has_example_values: settings.has_example_values(),
            are_settings_loose: settings.are_loose(),
        };
        let is_example =
            |input: &Input| matches!(input, Input::Setting(key) if settings.is_example(key));
        let fits = |run: &&Arc<PassedRun>| {
            run.situation == situation
                && is_same_container(&run.container, container)
                && run.settings.iter().all(|(input, was, was_example)| {
                    context.lookup(input).is_same(was) && is_example(input) == *was_example
                })
                && run.lookups.iter().all(|lookup| lookup.has_same_answer(start))
        };
        let runs = || passed.of_rules.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier: Vec<_> =
            runs().iter().filter(|it| Arc::ptr_eq(&it.rules, rules)).cloned().collect();
        if let Some(run) = earlier.iter().find(fits) {
            claimed.borrow_mut().extend(&run.claimed);
            return Ok(());
        }

        let (drafts, claims) = (self.drafts.get(), claimed.borrow().len());
        lookups.replace(Some(Vec::new()));
        let (outcome, read) = context.recording_reads(evaluate);
        let lookups = lookups.take().unwrap_or_default();
        if outcome.is_ok() && self.drafts.get() == drafts {
            let setting = |input: &Input| (input.clone(), context.lookup(input), is_example(input));
            let run = PassedRun {
                rules: Arc::clone(rules),
                situation,
                container: container.clone(),
                settings: read.iter().map(setting).collect(),
                lookups,
                claimed: claimed.borrow()[claims..].to_vec(),
            };
            runs().push(Arc::new(run));
        }
        outcome
    }
}

/// Compares two containers, or two units' command lines. Mounts are left out, since the rules see
/// them only by looking up files.
fn is_same_container(left: &Node, right: &Node) -> bool {
    let fields = |node| Node::entries(node).iter().filter(|(key, _)| key != "volumeMounts");
    if left.entries().is_empty() {
        return is_same(left, right);
    }
    fields(left).count() == fields(right).count()
        && fields(left).zip(fields(right)).all(|(a, b)| a.0 == b.0 && is_same(&a.1, &b.1))
}

/// Whether two nodes are equal, and were decided by the same inputs.
fn is_same(left: &Node, right: &Node) -> bool {
    fn has_same_origins(left: &Node, right: &Node) -> bool {
        let mut fields = left.entries().iter().zip(right.entries());
        (left.origin.secret, &left.origin.reads) == (right.origin.secret, &right.origin.reads)
            && left.items().iter().zip(right.items()).all(|(a, b)| has_same_origins(a, b))
            && fields.all(|(a, b)| has_same_origins(&a.1, &b.1))
    }
    left == right && has_same_origins(left, right)
}
