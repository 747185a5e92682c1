//! Classifies the `--from` or `--to` paths by their contents, and turns them into the inputs for one
//! side of the diff.

use std::io::Read;
use std::path::{Path, PathBuf};

use crate::bundle::{Bundle, BundleKind};
use crate::diagnostic::{Diagnostic, Result};
use crate::host;
use crate::pipeline::inputs::{EnvSource, Sources};
use crate::sys::fs::{self, IoContext};
use crate::sys::stream::GZIP;

enum Operand<'a> {
    KubeEnv(EnvSource),
    Catalog(&'a Path),
    /// An empty folder, which means that this side adds no catalog.
    Nothing,
    Bundle(&'a Path),
    Tree(&'a Path),
}

impl<'a> Operand<'a> {
    fn of(path: &'a Path) -> Result<Self> {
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
}

/// The operands of one side. Later operands override earlier ones of the same kind.
pub struct Operands<'a>(Vec<Operand<'a>>);

impl<'a> Operands<'a> {
    pub fn of(paths: &'a [PathBuf]) -> Result<Self> {
        let operands = paths.iter().map(|path| Operand::of(path)).collect::<Result<_>>()?;
        let operands = Self(operands);
        match operands.tree() {
            Some(tree) if paths.len() > 1 => Diagnostic::error(format!(
                "{} is a node's tree, so it cannot share a side with other paths",
                tree.display()
            ))
            .hint("give the tree alone, and put the kube-envs and catalogs on the other side")
            .into(),
            _ => Ok(operands),
        }
    }

    /// Returns the inputs for this side: the `common` inputs with the operands on top. A side
    /// without a kube-env uses the kube-envs of `other`, or else the example kube-env.
    pub fn sources(&self, common: &Sources, other: &Self) -> Result<Sources> {
        let mut sources = common.clone();
        let kind = |path: &Path| Bundle::open(path, &common.trust).map(|bundle| bundle.index.kind);
        for operand in &self.0 {
            match *operand {
                Operand::Catalog(path) if is_complete_catalog(path) && sources.base.is_none() => {
                    sources.base = Some(path.into());
                }
                Operand::Catalog(path) => sources.catalogs.push(path.into()),
                Operand::Bundle(path) if kind(path)? == BundleKind::Whole => {
                    sources
                        .bundles
                        .retain(|path| kind(path).is_ok_and(|kind| kind == BundleKind::Addon));
                }
                _ => {}
            }
        }
        sources.bundles.extend(self.bundles().map(PathBuf::from));
        sources.env.extend(self.kube_envs().cloned());
        if sources.env.is_empty() {
            sources.env.extend(other.kube_envs().cloned());
        }
        sources.sample = sources.env.is_empty();
        Ok(sources)
    }

    pub fn kube_envs(&self) -> impl Iterator<Item = &EnvSource> {
        self.0.iter().filter_map(|it| if let Operand::KubeEnv(env) = it { Some(env) } else { None })
    }

    pub fn bundles(&self) -> impl Iterator<Item = &'a Path> {
        self.0.iter().filter_map(|it| if let Operand::Bundle(at) = it { Some(*at) } else { None })
    }

    pub fn tree(&self) -> Option<&'a Path> {
        self.0.iter().find_map(|it| if let Operand::Tree(root) = it { Some(*root) } else { None })
    }

    /// The side's bundle, if the side has no other operand.
    pub fn lone_bundle(&self) -> Option<&'a Path> {
        self.bundles().next().filter(|_| self.0.len() == 1)
    }

    pub fn has_catalog(&self) -> bool {
        self.0.iter().any(|it| matches!(it, Operand::Catalog(_) | Operand::Nothing))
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
