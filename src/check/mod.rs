//! Checks rendered files for problems that would keep a node from booting. The pipeline calls
//! [`findings`] after rendering, and [`Policy`] decides whether the results stop the command. The
//! checks never use the network, and read from the node only the files that flags name.

mod cluster;
mod command;
mod finding;
mod flags;
mod host;
mod lifetime;
mod ports;
mod rules;
mod schema;
mod static_pods;
mod verdict;

use std::cell::{Cell, RefCell};

use crate::catalog::{Limits, ProgramNotes, Release};
use crate::diagnostic::Result;
use crate::kube::mounts::Volumes;
use crate::kube::{ObjectId, Schema, Shape, Version, object};
use crate::model::Node;
use crate::render::RenderedFile;
use crate::settings::{NodeContext, known, map_on_threads};
use command::ContainerCommand;
pub use finding::Finding;
pub use lifetime::missing_tables;
pub use ports::needed_ports;
use rules::FileIndex;
pub use rules::{NodeFiles, PassedRuns};
pub use verdict::Policy;

/// The number of objects that a thread checks at a time. For fewer, starting a thread costs more
/// than it saves.
const OBJECTS_PER_BATCH: usize = 64;

/// The state of one run of the checks. The submodules implement the rules as methods on this type.
struct Check<'a> {
    context: &'a NodeContext<'a>,
    schema: &'a Schema,
    notes: &'a ProgramNotes,
    limits: &'a Limits,
    /// The Kubernetes version. `None` if it is not set, or is older than the catalog's releases.
    version: Option<Version>,
    /// Whether the schema belongs to that exact release, and not to an earlier one.
    schema_is_exact: bool,
    /// The file path and identity of the object being checked. New findings are attributed to it.
    subject: RefCell<Option<(String, ObjectId)>>,
    /// While true, the values at hand are ones that the API server stores without validating them.
    is_unvalidated: Cell<bool>,
    /// While true, every new finding is downgraded to a warning.
    only_warns: Cell<bool>,
    /// The number of findings so far, including those of allowed rules.
    drafts: Cell<usize>,
    found: RefCell<Vec<Finding>>,
}

/// A rendered object and the file that contains it.
#[derive(Clone, Copy)]
struct Object<'a> {
    file: &'a RenderedFile,
    node: &'a Node,
}

/// A pod, or the pod template of a workload.
struct Pod<'a> {
    object: Object<'a>,
    spec: &'a Node,
    volumes: Volumes<'a>,
    /// The parsed command line of each container that runs a known program.
    commands: Vec<ContainerCommand<'a>>,
}

/// Runs every check on the rendered files. Findings of rules that the user has allowed are left
/// out. Returns an error only if the catalog's own data is invalid.
pub fn findings(
    files: &[RenderedFile],
    context: &NodeContext,
    node: NodeFiles,
) -> Result<Vec<Finding>> {
    // An invalid version has already been reported, and leaves no release to check against.
    let Ok(release) = context.settings.release() else { return Ok(Vec::new()) };
    let (schema, notes) = (context.settings.schema()?, context.catalog.program_notes()?);
    let limits = &context.catalog.limits(release.version)?;
    let check = Check::new(context, schema, notes, limits, release);
    let objects = files.iter().flat_map(|file| {
        file.objects.iter().chain(&file.pod).map(move |node| Object { file, node })
    });
    let objects: Vec<_> = objects.collect();
    let definitions = schema::definitions(&objects);
    // With a CRD at hand, the result for an object also depends on other files.
    let passed = node.passed_runs.filter(|_| definitions.is_empty() && node.disk.is_none());
    let is_known =
        |it: &Object| it.file.pod.is_none() && passed.is_some_and(|runs| runs.has_passed(it.file));
    let unchecked: Vec<_> = objects.iter().copied().filter(|it| !is_known(it)).collect();
    let batches: Vec<_> = unchecked.chunks(OBJECTS_PER_BATCH).collect();
    for found in map_on_threads(context, batches.len(), &batches, |context, batch| {
        let check = Check::new(context, schema, notes, limits, release);
        check.objects(batch, &definitions).map(|()| (check.drafts.get(), check.found.take()))
    }) {
        let (drafts, found) = found?;
        check.drafts.set(check.drafts.get() + drafts);
        check.found.borrow_mut().extend(found);
    }
    if let Some(passed) = passed.filter(|_| check.drafts.get() == 0) {
        unchecked.iter().for_each(|object| passed.add_file(object.file));
    }
    check.duplicates(&objects, &definitions);
    let pods = objects.iter().filter_map(|object| check.pod(*object).transpose());
    let pods = pods.collect::<Result<Vec<_>>>()?;
    // An old kube-env may hold flags that have since been removed. They matter only if the unit is
    // started, so they are just warnings otherwise.
    let is_like_boot = node.is_like_boot || context.settings.is_given(known::KUBEKILN_PATH);
    let index = FileIndex::new(files, &objects, NodeFiles { is_like_boot, ..node });
    context.catalog.review_rules()?;
    for pod in &pods {
        check.set_subject(pod.object);
        for command in &pod.commands {
            check.flags(command)?;
            check.program_rules(command, Some(pod), &index)?;
        }
        // Skip pods that run as systemd units: they see the host's files directly, without mounts.
        if !pod.is_for_windows() && pod.object.file.pod.is_none() {
            check.host(pod);
        }
    }
    for object in objects.iter().filter(|it| object::kind(it.node) == "KubeletConfiguration") {
        check.set_subject(*object);
        check.kubelet_host(object.node);
    }
    check.host_ports(&objects, &check.static_pods(files, &pods));
    check.cluster(&objects, &pods);
    check.units(files);
    for line in files.iter().filter_map(|file| file.command.as_ref()) {
        let Some(command) = check.command_of_unit(line)? else { continue };
        check.only_warns.set(!is_like_boot);
        check.flags(&command)?;
        check.only_warns.set(false);
        check.program_rules(&command, None, &index)?;
    }
    check.unclaimed_configs(&index)?;
    Ok(check.found.take())
}

impl<'a> Pod<'a> {
    fn command_of(&self, container: &Node) -> Option<&ContainerCommand<'a>> {
        self.commands.iter().find(|command| std::ptr::eq(command.container, container))
    }

    fn is_static(&self) -> bool {
        object::kind(self.object.node) == "Pod" && static_pods::is_static(self.object.file)
    }

    fn is_for_windows(&self) -> bool {
        [["nodeSelector", "kubernetes.io/os"], ["os", "name"]]
            .iter()
            .any(|path| self.spec.text_at(path) == Some("windows"))
    }
}

impl<'a> Check<'a> {
    fn new(
        context: &'a NodeContext,
        schema: &'a Schema,
        notes: &'a ProgramNotes,
        limits: &'a Limits,
        release: &Release,
    ) -> Self {
        Self {
            context,
            schema,
            notes,
            limits,
            version: release.version,
            schema_is_exact: release.schema_is_exact,
            subject: RefCell::default(),
            is_unvalidated: Cell::new(false),
            only_warns: Cell::new(false),
            drafts: Cell::new(0),
            found: RefCell::default(),
        }
    }

    /// Attributes the findings that follow to `object`.
    fn set_subject(&self, object: Object) {
        self.subject.replace(Some((object.file.path.clone(), ObjectId::of(object.node))));
    }

    /// Runs checks on the templates inside a workload of the given kind.
    fn in_template(&self, kind: &str, check: impl FnOnce()) {
        let before = self.is_unvalidated.get();
        self.is_unvalidated.set(before || self.limits.unvalidated.iter().any(|it| it == kind));
        check();
        self.is_unvalidated.set(before);
    }

    fn pod(&self, object: Object<'a>) -> Result<Option<Pod<'a>>> {
        let (api_version, kind) = (object::api_version(object.node), object::kind(object.node));
        let is_built_in = || self.schema.kind_or_successor(api_version, kind) != Shape::Any;
        let Some(spec) = object::pod_spec(object.node).filter(|_| is_built_in()) else {
            return Ok(None);
        };
        let commands = object::containers(spec).filter_map(|it| self.command(it).transpose());
        Ok(Some(Pod {
            object,
            spec,
            volumes: Volumes::of(spec),
            commands: commands.collect::<Result<_>>()?,
        }))
    }
}
