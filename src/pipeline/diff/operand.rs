//! Classifies a `--from` or `--to` path by its contents, and turns it into the inputs for one side
//! of the diff.

use std::io::Read;
use std::path::Path;

use crate::bundle::{Bundle, BundleKind};
use crate::diagnostic::{Diagnostic, Result};
use crate::host;
use crate::pipeline::inputs::{EnvSource, Sources};
use crate::sys::fs::{self, IoContext};
use crate::sys::stream::GZIP;

#[derive(Clone)]
pub enum Operand<'a> {
    KubeEnv(EnvSource),
    Catalog(&'a Path),
    /// An empty folder, which means that this side adds no catalog.
    Nothing,
    Bundle(&'a Path),
    Tree(&'a Path),
}

impl<'a> Operand<'a> {
    pub fn of(path: &'a Path) -> Result<Self> {
        if path == "-" {
            return Ok(Self::KubeEnv(EnvSource::StandardInput.preloaded()?));
        }
        if !path.is_dir() {
            // Read the file only once, because it may be a pipe.
            let mut file = std::fs::File::open(path).cannot("read", path)?;
            let mut start = Vec::new();
            (&mut file).take(2).read_to_end(&mut start).cannot("read", path)?;
            if start == GZIP {
                return Ok(Self::Bundle(path));
            }
            let bytes = fs::read_all(start.chain(file), path)?;
            return Ok(Self::KubeEnv(EnvSource::Bytes { name: path.display().to_string(), bytes }));
        }
        if host::is_tree(path) {
            Ok(Self::Tree(path))
        } else if path.canonicalize().is_ok_and(|path| path.ends_with("etc/kubernetes")) {
            Diagnostic::error(format!("{} is only a part of a node's tree", path.display()))
                .hint("name the root of the tree, which is the folder that holds etc/")
                .into()
        } else if path.read_dir().cannot("read", path)?.next().is_none() {
            Ok(Self::Nothing)
        } else {
            Ok(Self::Catalog(path))
        }
    }

    /// Returns the inputs for this side: the `common` inputs with this operand on top. A side
    /// without a kube-env uses the kube-env of `other`, or else the example kube-env.
    pub fn sources(&self, common: &Sources, other: &Self) -> Result<Sources> {
        let mut sources = common.clone();
        match self {
            Self::KubeEnv(env) => sources.env.push(env.clone()),
            Self::Catalog(path) if is_complete_catalog(path) => sources.base = Some(path.into()),
            Self::Catalog(path) => sources.catalogs.push(path.into()),
            Self::Bundle(path) => {
                let kind =
                    |path: &Path| Bundle::open(path, &common.trust).map(|bundle| bundle.index.kind);
                if kind(path)? == BundleKind::Whole {
                    sources
                        .bundles
                        .retain(|path| kind(path).is_ok_and(|kind| kind == BundleKind::Addon));
                }
                sources.bundles.push(path.into());
            }
            Self::Nothing | Self::Tree(_) => {}
        }
        if let (true, Self::KubeEnv(env)) = (sources.env.is_empty(), other) {
            sources.env.push(env.clone());
        }
        sources.sample = sources.env.is_empty();
        Ok(sources)
    }

    pub fn is_catalog(&self) -> bool {
        matches!(self, Self::Catalog(_) | Self::Nothing)
    }
}

/// Whether a folder is a complete catalog, such as a checkout of kubekiln. A complete catalog
/// replaces the built-in one, because layering it on top would hide the files that it has removed.
fn is_complete_catalog(folder: &Path) -> bool {
    [
        "distros/generic/distro.yaml",
        "manifests/releases/flags.yaml",
        "manifests/settings/cluster.yaml",
    ]
    .iter()
    .all(|part| folder.join(part).exists())
}
