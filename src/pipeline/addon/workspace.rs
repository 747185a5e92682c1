//! The catalog folder that is being changed. Its files are held in memory, so that the result can be
//! loaded and checked before anything is written.

use std::path::{Component, Path, PathBuf};

use super::changeset::{Changeset, read_if_present};
use super::source::is_local;
use crate::catalog::{Catalog, Layer, LayerKind, Part, Slot};
use crate::diagnostic::{Diagnostic, Result, quoted};
use crate::format::yaml::Field;
use crate::pipeline::inputs::{EnvSource, Inputs, Sources};
use crate::settings::known;
use crate::sys::fs::{self, IoContext};

pub struct Workspace {
    /// The folder as the user named it.
    pub folder: PathBuf,
    /// The folder's absolute path.
    pub root: PathBuf,
    pub changes: Changeset,
    layer: Layer,
    /// The inputs below the folder.
    below: Sources,
}

impl Workspace {
    /// Opens the last catalog folder of `sources`. With `may_be_new`, it need not exist yet.
    pub fn open(sources: &Sources, may_be_new: bool) -> Result<Self> {
        if let Some((key, _)) = sources.set.iter().find(|it| it.0.contains(char::is_lowercase)) {
            return Diagnostic::error(format!("{} is not a setting of the kube-env", quoted(key)))
                .hint("put a chart's values in a file, and pass that with `--values`")
                .into();
        }
        let mut below = sources.clone();
        let Some(folder) = below.catalogs.pop() else {
            let hint = "name it with `-c DIR`";
            return Diagnostic::error("an addon needs a catalog folder").hint(hint).into();
        };
        let env_files = sources.env.iter().filter_map(EnvSource::path);
        let others = sources.bundles.iter().chain(&sources.catalogs).map(PathBuf::as_path);
        let others = Vec::from_iter(others.chain(env_files));
        let is_catalog =
            ["addons", "manifests", "distros"].iter().any(|it| folder.join(it).exists());
        let layer = match may_be_new && !is_catalog && !folder.is_file() {
            true => {
                Layer::new(LayerKind::Folder, folder.join("").display().to_string(), Vec::new())
            }
            false => Layer::folder(&folder, &others)?,
        };
        // The inputs are loaded more than once, and a kube-env may be a pipe.
        below.env = below.env.iter().map(EnvSource::preloaded).collect::<Result<_>>()?;
        Ok(Self { root: absolute(&folder)?, folder, changes: Changeset::default(), layer, below })
    }

    pub fn addon_folder(&self, addon: &str) -> PathBuf {
        self.folder.join("addons").join(addon)
    }

    pub fn addons_with_source(&self) -> Result<Vec<String>> {
        let (mut alone, mut names) = (Catalog::default(), Vec::new());
        alone.push(self.layer.clone())?;
        for name in alone.addon_names() {
            let Some(file) = alone.addon_files(name).last() else { continue };
            if Field::read(&file.source()?, |it| Ok(it.raw.get("source").is_some()))? {
                names.push(name.to_owned());
            }
        }
        Ok(names)
    }

    /// The name and the stem of each of an addon's manifests.
    pub fn manifests<'a>(&'a self, addon: &'a str) -> impl Iterator<Item = (&'a str, String)> {
        self.layer.files.iter().filter_map(move |(path, _)| {
            let name = path.strip_prefix("addons/")?.strip_prefix(addon)?.strip_prefix('/')?;
            let Part::Template(id) = Slot::of(path)?.part else { return None };
            Some((name, id.stem))
        })
    }

    /// Loads the inputs with the changes so far. `kubernetes` overrides the kube-env's version.
    pub fn load(&self, kubernetes: Option<&str>) -> Result<Inputs> {
        let mut sources = self.below.clone();
        sources.set.extend(kubernetes.map(|it| (known::KUBERNETES_VERSION.into(), it.into())));
        sources.load_with(Some(self.layer.clone()))
    }

    /// Reads a file of an addon from the disk.
    pub fn read(&self, addon: &str, name: &str) -> Result<Option<Vec<u8>>> {
        read_if_present(&self.addon_folder(addon).join(name))
    }

    /// Plans to write a file of an addon, or to remove it. Returns whether that is a change.
    pub fn set(&mut self, addon: &str, name: &str, text: Option<String>) -> Result<bool> {
        let (path, bytes) = (format!("addons/{addon}/{name}"), text.map(String::into_bytes));
        self.layer.files.retain(|(own, _)| *own != path);
        // A catalog ignores hidden files.
        let visible = bytes.clone().filter(|_| !name.starts_with('.'));
        self.layer.files.extend(visible.map(|bytes| (path.clone(), bytes.into())));
        self.changes.set(self.folder.join(path), bytes, fs::PUBLIC)
    }

    /// Converts a path from the command line to the form that `source` records. That form is
    /// relative to the catalog folder, unless the user gave an absolute path outside it.
    pub fn recorded_path(&self, given: &Path) -> Result<String> {
        given.metadata().cannot("read", given)?;
        let path = absolute(given)?;
        if given.is_absolute() && !path.starts_with(&self.root) {
            return Ok(given.display().to_string());
        }
        let shared = path.components().zip(self.root.components()).take_while(|(a, b)| a == b);
        let shared = shared.count();
        let up = "../".repeat(self.root.components().count() - shared);
        let down = PathBuf::from_iter(path.components().skip(shared));
        Ok(format!("{}{}", if up.is_empty() { "./" } else { &up }, down.display()))
    }

    /// How a message names a source: as it was `typed`, or else by a path from the current folder.
    pub fn shown(&self, recorded: &str, typed: Option<&str>) -> String {
        match typed {
            Some(typed) => typed.to_owned(),
            None if is_local(recorded) => self.folder.join(recorded).display().to_string(),
            None => recorded.to_owned(),
        }
    }

    /// The reverse of [`Self::recorded_path`]. `flag` is the flag that names another path.
    pub fn locate(&self, recorded: &str, flag: &str) -> Result<PathBuf> {
        let path = absolute(&self.root.join(recorded))?;
        path.metadata().map(|_| path.clone()).map_err(|error| {
            let hint = format!("put the addon's source there, or name its new place with `{flag}`");
            Diagnostic::io("read", &path, &error).hint(hint).into()
        })
    }
}

/// Makes a path absolute and resolves its symlinks, even if its last parts do not exist.
pub fn absolute(path: &Path) -> Result<PathBuf> {
    let mut resolved = PathBuf::new();
    for part in std::path::absolute(path).cannot("find", path)?.components() {
        match part {
            Component::ParentDir => _ = resolved.pop(),
            _ => resolved.push(part),
        }
        resolved = resolved.canonicalize().unwrap_or(resolved);
    }
    Ok(resolved)
}
