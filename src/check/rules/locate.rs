//! Finds the file behind a path that a program opens: through its pod's mounts, among the rendered
//! files, in a ConfigMap, or on the node's disk.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use super::ProgramStart;
use super::passed::{FileLookup, PassedRuns};
use crate::check::Object;
use crate::kube::mounts::{Mount, holder, on_host};
use crate::kube::object;
use crate::model::Node;
use crate::render::RenderedFile;
use crate::sys::fs::Disk;

/// What the checks may know of the node, beyond the rendered files.
#[derive(Clone, Copy, Default)]
pub struct NodeFiles<'a> {
    pub disk: Option<&'a dyn Disk>,
    /// The credentials that a boot will write. If `Some`, a file that is neither here, nor
    /// rendered, nor on the disk, will not exist.
    pub credentials: Option<&'a [(String, String)]>,
    /// Whether the rendered units will be started, so that a mistake in their flags is an error.
    pub is_like_boot: bool,
    /// The runs of program rules that passed on similar nodes.
    pub passed_runs: Option<&'a PassedRuns>,
}

pub struct FileIndex<'a> {
    pub files: &'a [RenderedFile],
    pub objects: &'a [Object<'a>],
    pub node: NodeFiles<'a>,
    /// The addresses of the rendered documents that a flag has named.
    pub(super) claimed: RefCell<Vec<usize>>,
    /// The lookups of the current run of rules. `None` unless the run may be reused.
    pub(super) lookups: RefCell<Option<Vec<FileLookup>>>,
}

pub(super) enum FileLocation<'a> {
    Rendered(&'a RenderedFile),
    /// The text of an entry in a ConfigMap.
    Entry(&'a Node),
    /// A path from the node's root.
    OnDisk(&'a dyn Disk, String),
    /// The host will not have this path.
    Missing(PathBuf),
    /// No mount of the container provides the path.
    Unmounted,
    Unknown,
}

impl<'a> FileIndex<'a> {
    pub fn new(files: &'a [RenderedFile], objects: &'a [Object<'a>], node: NodeFiles<'a>) -> Self {
        Self { files, objects, node, claimed: RefCell::default(), lookups: RefCell::default() }
    }

    pub(super) fn claim(&self, document: &Node) {
        self.claimed.borrow_mut().push(std::ptr::from_ref(document).addr());
    }

    pub(super) fn is_claimed(&self, document: &Node) -> bool {
        self.claimed.borrow().contains(&std::ptr::from_ref(document).addr())
    }

    fn record(&self, lookup: impl FnOnce() -> FileLookup) {
        if let Some(lookups) = self.lookups.borrow_mut().as_mut() {
            lookups.push(lookup());
        }
    }

    fn on_node(&self, path: PathBuf) -> FileLocation<'a> {
        let relative = path.to_str().unwrap_or_default().trim_start_matches('/');
        if let Some(file) = self.files.iter().find(|file| file.path == relative) {
            return FileLocation::Rendered(file);
        }
        match (self.node.disk, self.node.credentials) {
            (Some(disk), _) if disk.mode(relative).is_some() => {
                FileLocation::OnDisk(disk, relative.into())
            }
            (_, Some(issued)) if issued.iter().all(|it| it.0 != relative) => {
                FileLocation::Missing(path)
            }
            _ => FileLocation::Unknown,
        }
    }
}

impl<'a> ProgramStart<'a> {
    /// `path` is absolute, as the program sees it.
    pub(super) fn locate(&self, path: &Path) -> FileLocation<'a> {
        let location = self.find(path);
        self.files.record(|| FileLookup::of(path.into(), &location));
        location
    }

    /// Like [`Self::locate`], but does not record the lookup.
    pub(super) fn find(&self, path: &Path) -> FileLocation<'a> {
        let Some((pod, command)) = self.pod.zip(self.command) else {
            return match self.command {
                Some(_) => self.files.on_node(path.into()),
                None => FileLocation::Unknown,
            };
        };
        let mounts = pod.volumes.mounts(command.container);
        let is_on_this_node = pod.object.file.static_pod().is_some() || pod.is_static();
        match (holder(&mounts, path), on_host(&mounts, path)) {
            (Some(mount), _) if mount.node.get("subPathExpr").is_some() => FileLocation::Unknown,
            (_, Some(path)) => match self.files.on_node(path) {
                FileLocation::Missing(_) if !is_on_this_node => FileLocation::Unknown,
                location => location,
            },
            (Some(mount), None) => self
                .config_map_entry(mount, path)
                .map_or(FileLocation::Unknown, FileLocation::Entry),
            // A pod that runs as a unit sees all of the host.
            (None, _) if pod.object.file.pod.is_some() => self.files.on_node(path.into()),
            (None, _) => FileLocation::Unmounted,
        }
    }

    /// The `.conf` files under a folder of the host, in the order in which they apply.
    pub(super) fn drop_ins(&self, folder: &Path) -> Vec<PathBuf> {
        let paths = self.find_drop_ins(folder);
        self.files.record(|| FileLookup::DropIns(folder.into(), paths.clone()));
        paths
    }

    /// Like [`Self::drop_ins`], but does not record the lookup.
    pub(super) fn find_drop_ins(&self, folder: &Path) -> Vec<PathBuf> {
        let relative = folder.to_str().unwrap_or_default().trim_start_matches('/');
        let rendered = self.files.files.iter().map(|file| file.path.clone());
        let stored = self.files.node.disk.into_iter().flat_map(|disk| disk.paths_in(relative));
        let paths = rendered.chain(stored).map(|path| Path::new("/").join(path));
        let is_drop_in =
            |it: &PathBuf| it.starts_with(folder) && it.extension().is_some_and(|it| it == "conf");
        let mut paths: Vec<_> = paths.filter(is_drop_in).collect();
        paths.sort();
        paths.dedup();
        paths
    }

    fn config_map_entry(&self, mount: &Mount, path: &Path) -> Option<&'a Node> {
        let pod = self.pod?;
        let source = pod.volumes.0.get(mount.node.text_at(&["name"])?)?.get("configMap")?;
        let inner = path.strip_prefix(&mount.path).ok()?.to_str();
        let inner = mount.node.text_at(&["subPath"]).or(inner)?;
        let key = match source.items_at("items") {
            [] => inner,
            items => {
                items.iter().find(|it| it.text_at(&["path"]) == Some(inner))?.text_at(&["key"])?
            }
        };
        let is_it = |node: &&Node| {
            object::kind(node) == "ConfigMap"
                && Some(object::name(node)) == source.text_at(&["name"])
                && object::namespace(node) == object::namespace(pod.object.node)
        };
        self.files.objects.iter().map(|it| it.node).find(is_it)?.at(&["data", key])
    }
}
