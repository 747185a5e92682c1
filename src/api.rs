//! The library's public face.

use std::fmt;
use std::path::PathBuf;

use crate::bundle::Trust;
use crate::diagnostic::Diagnostics;
use crate::pipeline::inputs::{EnvSource, Sources};
use crate::pipeline::{NodePlan, PlanRequest};
use crate::render::{self, RenderedFile};

/// The inputs of a render. Each method does what the `kubekiln render` flag of that name does.
#[derive(Clone, Default)]
#[must_use]
pub struct Renderer {
    sources: Sources,
    trusted_keys: Vec<PathBuf>,
}

impl Renderer {
    /// Starts from the built-in catalog, the `generic` distro and no settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a kube-env file, which wins over those added before it.
    pub fn env(mut self, path: impl Into<PathBuf>) -> Self {
        self.sources.env.push(EnvSource::File(path.into()));
        self
    }

    /// Adds a kube-env that is already in memory; messages call it `name`.
    pub fn env_text(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.sources.env.push(EnvSource::Bytes { name: name.into(), bytes: text.into().into() });
        self
    }

    /// Sets one value, which wins over every kube-env.
    pub fn set(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.sources.set.push((key.into(), value.into()));
        self
    }

    /// Chooses the distro.
    pub fn distro(mut self, name: impl Into<String>) -> Self {
        self.sources.distro = Some(name.into());
        self
    }

    /// Lays a catalog folder on top.
    pub fn catalog(mut self, folder: impl Into<PathBuf>) -> Self {
        self.sources.catalogs.push(folder.into());
        self
    }

    /// Uses a whole bundle in place of the built-in catalog, or lays an addon bundle on top.
    pub fn bundle(mut self, path: impl Into<PathBuf>) -> Self {
        self.sources.bundles.push(path.into());
        self
    }

    /// Refuses a bundle that no key of this file, or of another given here, has signed.
    pub fn trust(mut self, public_keys: impl Into<PathBuf>) -> Self {
        self.trusted_keys.push(public_keys.into());
        self
    }

    /// Renders the node's whole tree, in memory.
    ///
    /// # Errors
    ///
    /// If an input cannot be read, a value or a template is bad, or a check finds an error. One
    /// error reports them all. The setting `KUBEKILN_ALLOW` silences the rules that it names.
    pub fn render(&self) -> Result<Rendering, Error> {
        let trust = Trust::load(&self.trusted_keys).map_err(Error)?;
        let inputs = Sources { trust, ..self.sources.clone() }.load().map_err(Error)?;
        let plan =
            NodePlan::new(&inputs, inputs.context(), PlanRequest::default()).map_err(Error)?;
        let warnings = plan.verdict().map_err(Error)?;
        Ok(Rendering(render::RenderOutput { warnings, ..plan.rendering }))
    }
}

/// The files of one node.
pub struct Rendering(render::RenderOutput);

impl Rendering {
    /// The static pods, then the node's other files, then the addons.
    pub fn files(&self) -> impl Iterator<Item = File<'_>> {
        self.0.files.iter().map(File)
    }

    /// The warnings, each as text for people.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.0.warnings.iter().map(|warning| Diagnostics::from(warning.clone()).to_string())
    }
}

/// One file of a [`Rendering`].
#[derive(Clone, Copy)]
pub struct File<'a>(&'a RenderedFile);

impl<'a> File<'a> {
    /// Where it goes, relative to the node's root: `etc/kubernetes/manifests/etcd.yaml`.
    pub fn path(self) -> &'a str {
        &self.0.path
    }

    /// Its permission bits, which are private if it holds a secret.
    pub fn mode(self) -> u32 {
        self.0.mode
    }

    /// Its text, secrets included.
    pub fn contents(self) -> &'a str {
        &self.0.contents
    }
}

// These show paths only, since contents and settings may be secret.
impl fmt::Debug for Renderer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Renderer").finish_non_exhaustive()
    }
}

impl fmt::Debug for Rendering {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_list().entries(self.files()).finish()
    }
}

impl fmt::Debug for File<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("File").field(&self.path()).finish()
    }
}

/// Why a render failed. It displays each problem with its place, its cause and a next step.
pub struct Error(Diagnostics);

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.0)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.0)
    }
}

impl std::error::Error for Error {}
