//! Reads a rendering for what would keep a node from booting. It needs no network and no host.

mod cluster;
mod command;
mod finding;
mod flags;
mod host;
mod lifetime;
mod ports;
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
pub use verdict::Policy;

/// With fewer, starting a thread costs more than it saves.
const OBJECTS_PER_BATCH: usize = 64;

struct Check<'a> {
    context: &'a NodeContext<'a>,
    schema: &'a Schema,
    notes: &'a ProgramNotes,
    limits: &'a Limits,
    /// None if it is not set, or is older than the catalog's releases.
    version: Option<Version>,
    /// Whether the schema is of that very release.
    schema_is_exact: bool,
    /// The object that findings are about, and the path of its file.
    subject: RefCell<Option<(String, ObjectId)>>,
    /// Whether the API server takes that object without a look at its values.
    subject_is_unvalidated: Cell<bool>,
    only_warns: Cell<bool>,
    found: RefCell<Vec<Finding>>,
}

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
    /// For each container that runs a known program.
    commands: Vec<ContainerCommand<'a>>,
}

/// Fails only if the catalog's own data is bad. What the kube-env allows is left out.
pub fn findings(files: &[RenderedFile], context: &NodeContext) -> Result<Vec<Finding>> {
    // A bad version has been reported, and without one there is nothing to check against.
    let Ok(release) = context.settings.release() else { return Ok(Vec::new()) };
    let (schema, notes) = (context.settings.schema()?, context.catalog.program_notes()?);
    let limits = &context.catalog.limits(release.version)?;
    let check = Check::new(context, schema, notes, limits, release);
    let objects = files.iter().flat_map(|file| {
        file.objects.iter().chain(&file.pod).map(move |node| Object { file, node })
    });
    let objects: Vec<_> = objects.collect();
    let definitions = schema::definitions(&objects);
    let batches: Vec<_> = objects.chunks(OBJECTS_PER_BATCH).collect();
    for found in map_on_threads(context, batches.len(), &batches, |context, batch| {
        let check = Check::new(context, schema, notes, limits, release);
        check.objects(batch, &definitions).map(|()| check.found.take())
    }) {
        check.found.borrow_mut().extend(found?);
    }
    check.duplicates(&objects, &definitions);
    let pods = objects.iter().filter_map(|object| check.pod(*object).transpose());
    let pods = pods.collect::<Result<Vec<_>>>()?;
    for pod in &pods {
        check.turn_to(pod.object);
        pod.commands.iter().try_for_each(|command| check.flags(command))?;
        // A unit sees the host as it is.
        if !pod.is_for_windows() && pod.object.file.pod.is_none() {
            check.host(pod);
        }
    }
    for object in objects.iter().filter(|it| object::kind(it.node) == "KubeletConfiguration") {
        check.turn_to(*object);
        check.kubelet_gates(object.node)?;
        check.kubelet_host(object.node);
    }
    check.host_ports(&objects, &check.static_pods(files, &pods));
    check.cluster(&objects, &pods);
    check.units(files);
    // An old kube-env has flags of its time, which matter only once `boot` starts the program.
    check.only_warns.set(!context.settings.is_given(known::KUBEKILN_PATH));
    for command in files.iter().filter_map(|file| file.command.as_ref()) {
        check.command_of_unit(command)?.map_or(Ok(()), |command| check.flags(&command))?;
    }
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
            subject_is_unvalidated: Cell::new(false),
            only_warns: Cell::new(false),
            found: RefCell::default(),
        }
    }

    fn turn_to(&self, object: Object) {
        self.subject.replace(Some((object.file.path.clone(), ObjectId::of(object.node))));
        let kind = object::kind(object.node);
        self.subject_is_unvalidated.set(self.limits.unvalidated.iter().any(|it| it == kind));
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
