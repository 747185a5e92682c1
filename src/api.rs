//! The public library API, which `lib.rs` re-exports. It wraps the pipeline that the commands use,
//! and exposes no internal types.

use std::fmt;
use std::path::PathBuf;

use crate::bundle::Trust;
use crate::diagnostic::Diagnostics;
use crate::pipeline::inputs::{EnvSource, Sources};
use crate::pipeline::{NodePlan, PlanRequest};
use crate::render::{self, RenderedFile};

/// A builder for the inputs of a render. Each method corresponds to the `kubekiln render` flag of
/// the same name.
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

    /// Adds a kube-env file. Its values override the kube-envs that were added earlier.
    pub fn env(mut self, path: impl Into<PathBuf>) -> Self {
        self.sources.env.push(EnvSource::File(path.into()));
        self
    }

    /// Adds a kube-env that is already in memory. Errors and warnings refer to it as `name`.
    pub fn env_text(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.sources.env.push(EnvSource::Bytes { name: name.into(), bytes: text.into().into() });
        self
    }

    /// Sets one value, overriding every kube-env.
    pub fn set(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.sources.set.push((key.into(), value.into()));
        self
    }

    /// Chooses the distro.
    pub fn distro(mut self, name: impl Into<String>) -> Self {
        self.sources.distro = Some(name.into());
        self
    }

    /// Adds a catalog folder as the top layer of the catalog.
    pub fn catalog(mut self, folder: impl Into<PathBuf>) -> Self {
        self.sources.catalogs.push(folder.into());
        self
    }

    /// Adds a bundle. A whole bundle replaces the built-in catalog, and an addon bundle is layered
    /// on top of the catalog.
    pub fn bundle(mut self, path: impl Into<PathBuf>) -> Self {
        self.sources.bundles.push(path.into());
        self
    }

    /// Adds a file of trusted public keys. Once a file is added, every bundle must be signed by one
    /// of the trusted keys.
    pub fn trust(mut self, public_keys: impl Into<PathBuf>) -> Self {
        self.trusted_keys.push(public_keys.into());
        self
    }

    /// Renders all of the node's files in memory.
    ///
    /// # Errors
    ///
    /// Fails if an input cannot be read, a value or a template is invalid, or a check finds an
    /// error. The returned error lists all of the problems. The setting `KUBEKILN_ALLOW` silences
    /// the rules that it names.
    pub fn render(&self) -> Result<Rendering, Error> {
        let trust = Trust::load(&self.trusted_keys).map_err(Error)?;
        let inputs = Sources { trust, ..self.sources.clone() }.load().map_err(Error)?;
        let plan =
            NodePlan::new(&inputs, inputs.context(), PlanRequest::default()).map_err(Error)?;
        let warnings = plan.verdict().map_err(Error)?;
        Ok(Rendering(render::RenderOutput { diagnostics: warnings, ..plan.rendering }))
    }
}

/// The rendered files of one node, and any warnings.
pub struct Rendering(render::RenderOutput);

impl Rendering {
    /// Returns the files in order: static pods, then the node's other files, then addons.
    pub fn files(&self) -> impl Iterator<Item = File<'_>> {
        self.0.files.iter().map(File)
    }

    /// Returns the warnings as human-readable text.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.0.diagnostics.iter().map(|warning| Diagnostics::from(warning.clone()).to_string())
    }
}

/// One file of a [`Rendering`].
#[derive(Clone, Copy)]
pub struct File<'a>(&'a RenderedFile);

impl<'a> File<'a> {
    /// The file's path relative to the node's root, such as `etc/kubernetes/manifests/etcd.yaml`.
    pub fn path(self) -> &'a str {
        &self.0.path
    }

    /// The file's permission bits. A file that holds a secret gets a private mode.
    pub fn mode(self) -> u32 {
        self.0.mode
    }

    /// The file's text. Secrets are not masked.
    pub fn contents(self) -> &'a str {
        &self.0.contents
    }
}

// The `Debug` output shows only paths, because file contents and settings may be secret.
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

/// The error of a failed render. It displays each problem with its location, its cause and a hint.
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
