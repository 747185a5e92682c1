//! Loads the inputs of a render: the catalog, bundles, kube-envs and distro. Every command fills in
//! a [`Sources`] and loads it into [`Inputs`].

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::bundle::{BundleStack, StackedBundle, Trust};
use crate::catalog::{Catalog, Distro, GENERIC, Layer};
use crate::check::Policy;
use crate::diagnostic::{Diagnostics, Result, Source, rule};
use crate::format::env::{Env, EnvSyntax, KeySecrecy};
use crate::settings::{Declarations, NodeContext, RenderTarget, known};
use crate::sys::fs;

/// The inputs to load. In each list, later items override earlier ones.
#[derive(Clone, Default)]
pub struct Sources {
    pub env: Vec<EnvSource>,
    /// The format of every kube-env. If `None`, the format is detected from each file's contents.
    pub env_form: Option<EnvSyntax>,
    pub set: Vec<(String, String)>,
    /// Rules to silence, in addition to the rules in `KUBEKILN_ALLOW`.
    pub allow: Vec<String>,
    pub distro: Option<String>,
    pub bundles: Vec<PathBuf>,
    pub trust: Trust,
    pub catalogs: Vec<PathBuf>,
    /// A folder that replaces the built-in catalog.
    pub base: Option<PathBuf>,
    /// Whether to load the example master's kube-env first, with the lowest priority.
    pub sample: bool,
    /// The invariant files that the node stored at its last boot. Their rule ids are also valid in
    /// `allow`.
    pub earlier_invariants: Vec<Arc<Source>>,
}

#[derive(Clone)]
pub enum EnvSource {
    File(PathBuf),
    StandardInput,
    Bytes { name: String, bytes: Vec<u8> },
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Master,
    Worker,
}

impl Role {
    pub fn of(context: &NodeContext) -> Self {
        if context.setting(known::KUBERNETES_MASTER).is_on() { Self::Master } else { Self::Worker }
    }

    pub fn name(self) -> &'static str {
        if self == Self::Master { "master" } else { "worker" }
    }

    pub fn assign(self, env: &mut Env) -> Result<()> {
        env.set(known::KUBERNETES_MASTER, &(self == Self::Master).to_string(), "the command")
    }
}

/// The loaded form of [`Sources`], from which any number of plans can be built.
pub struct Inputs {
    pub catalog: Catalog,
    pub declarations: Declarations,
    pub distro: Distro,
    pub env: Env,
    pub bundles: Vec<StackedBundle>,
    pub trust: Trust,
    pub warnings: Diagnostics,
}

impl Sources {
    pub fn load(&self) -> Result<Inputs> {
        self.load_with(None)
    }

    /// Like [`Self::load`], with a layer that is not on disk on top of the catalog.
    pub fn load_with(&self, top: Option<Layer>) -> Result<Inputs> {
        let (mut catalog, mut env, mut warnings) =
            (Catalog::default(), Env::default(), Diagnostics::default());
        let BundleStack { bundles, whole_layer, addon_layers } =
            BundleStack::open(&self.bundles, &self.trust)?;
        if self.sample {
            let sample = include_str!("../../examples/kube-env");
            env.read(Source::new("built-in:examples/kube-env", sample), None, &|_| {
                KeySecrecy::Harmless
            })?;
        }
        let mut distro = GENERIC.to_owned();
        if let Some(StackedBundle { path, index, .. }) = bundles.iter().find(|it| it.is_whole()) {
            if let Some(version) = &index.kubernetes_version {
                env.set(known::KUBERNETES_VERSION, version, &path.display().to_string())?;
            }
            distro.clone_from(&index.distro);
        }
        let env_files = self.env.iter().filter_map(EnvSource::path);
        let paths = self.bundles.iter().chain(&self.catalogs).map(PathBuf::as_path);
        let paths: Vec<_> = paths.chain(env_files).collect();
        let read_folder = |folder: &Path| {
            log::info!("reading the catalog {}", folder.display());
            Layer::folder(folder, &paths)
        };
        let base = match whole_layer {
            Some(layer) => layer,
            None => self.base.as_deref().map_or_else(|| Ok(Layer::built_in()), read_folder)?,
        };
        for layer in std::iter::once(base).chain(addon_layers) {
            warnings.append(catalog.push(layer)?);
        }
        for folder in &self.catalogs {
            warnings.append(catalog.push(read_folder(folder)?)?);
        }
        if let Some(layer) = top {
            warnings.append(catalog.push(layer)?);
        }
        warnings.append(catalog.strays());
        let warnings = warnings.checked()?;
        let mut warnings = warnings.map(|stray| stray.rule(rule::STRAY_FILE));
        let declarations = Declarations::load(&catalog)?;
        warnings.append(
            declarations.misspelled_defaults(&catalog).map(|it| it.rule(rule::UNKNOWN_SETTING)),
        );
        warnings.append(
            self.load_env(&mut env, &declarations)?.map(|it| it.rule(rule::KUBE_ENV_SYNTAX)),
        );
        warnings.append(self.load_allowed(&mut env, &catalog, &declarations)?);
        let (trust, chosen) = (self.trust.clone(), Distro::default());
        let mut inputs =
            Inputs { declarations, catalog, distro: chosen, env, bundles, trust, warnings };
        let recorded = inputs.context().settings.as_written(known::HOST_DISTRO);
        inputs.distro = match (&self.distro, recorded.filter(|(name, _)| !name.is_empty())) {
            (None, Some((name, place))) => {
                inputs.distro_on_host(&name).map_err(|failure| failure.or_at(&place))?
            }
            (named, _) => inputs.distro_on_host(named.as_ref().unwrap_or(&distro))?,
        };
        Ok(inputs)
    }

    /// Validates the allowed rules and adds `--allow` to `KUBEKILN_ALLOW`. An unknown rule is an
    /// error in `--allow`. In a kube-env it is only a warning, because the file may be meant for a
    /// newer kubekiln.
    fn load_allowed(
        &self,
        env: &mut Env,
        catalog: &Catalog,
        declarations: &Declarations,
    ) -> Result<Diagnostics> {
        let invariants = || catalog.invariants(&self.earlier_invariants);
        let given = env
            .spellings(known::KUBEKILN_ALLOW)
            .map(|(_, entry)| entry)
            .max_by_key(|entry| entry.rank)
            .cloned();
        let listed = given.iter().flat_map(|entry| entry.value.split(',')).map(str::trim);
        let listed: Vec<_> = listed.filter(|id| !id.is_empty()).map(str::to_owned).collect();
        if !self.allow.is_empty() {
            Policy::require_known(&self.allow, declarations, invariants)?;
            env.set(
                known::KUBEKILN_ALLOW,
                &[&listed[..], &self.allow].concat().join(","),
                "--allow",
            )?;
        }
        let Some(entry) = given.filter(|entry| !entry.secret) else {
            return Ok(Diagnostics::default());
        };
        let unknown =
            Policy::require_known(&listed, declarations, invariants).err().unwrap_or_default();
        Ok(unknown
            .map(|it| it.rule(rule::DOUBTFUL_SETTING).at(entry.quotable_place()).into_warning()))
    }

    /// Reads the kube-env files into `env`, then applies the `--set` values. Returns the warnings.
    fn load_env(&self, env: &mut Env, declarations: &Declarations) -> Result<Diagnostics> {
        let mut found = Diagnostics::default();
        for source in &self.env {
            let read = |source| env.read(source, self.env_form, &|key| declarations.secrecy(key));
            let warnings = found.keep(source.read().and_then(read));
            found.append(warnings.unwrap_or_default());
        }
        for (key, value) in &self.set {
            found.keep(env.set(key, value, "--set"));
        }
        found.checked()
    }
}

impl EnvSource {
    /// Reads the source into memory, so that even a pipe can be read more than once.
    pub fn preloaded(&self) -> Result<Self> {
        self.name_and_bytes().map(|(name, bytes)| Self::Bytes { name, bytes })
    }

    /// The path of the kube-env file. A preloaded source has its path as its name.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Bytes { name, .. } => Some(Path::new(name)),
            Self::StandardInput => None,
        }
    }

    pub fn read(&self) -> Result<Source> {
        let (name, bytes) = self.name_and_bytes()?;
        log::info!("reading the kube-env {name}");
        Source::decode(&name, &bytes)
    }

    fn name_and_bytes(&self) -> Result<(String, Vec<u8>)> {
        const STANDARD_INPUT: &str = "standard input";
        Ok(match self {
            Self::File(path) => (path.display().to_string(), fs::read(path)?),
            Self::StandardInput => {
                (STANDARD_INPUT.into(), fs::read_all(std::io::stdin(), Path::new(STANDARD_INPUT))?)
            }
            Self::Bytes { name, bytes } => (name.clone(), bytes.clone()),
        })
    }
}

impl Inputs {
    pub fn context(&self) -> NodeContext<'_> {
        NodeContext::new(&self.catalog, &self.declarations, &self.distro, &self.env)
    }

    /// Looks up a distro, and turns on its `read_only_usr` fact if `HOST_READ_ONLY_USR` is on. A
    /// host may have a read-only /usr even if its distro normally does not.
    pub fn distro_on_host(&self, name: &str) -> Result<Distro> {
        let mut distro = self.catalog.distro(name)?;
        let read_only = self.context().setting(known::HOST_READ_ONLY_USR);
        if let (true, Some(place)) = (read_only.is_on(), read_only.provenance.place()) {
            distro.turn_on("read_only_usr", place.clone());
        }
        Ok(distro)
    }

    /// Returns a render target for a node of `distro`, with example values for unset per-node
    /// settings. If `role` is `None`, the kube-env decides the role.
    pub fn render_target(&self, distro: &str, role: Option<Role>) -> Result<RenderTarget<'_>> {
        let mut env = self.env.clone();
        role.map_or(Ok(()), |role| role.assign(&mut env))?;
        let Self { catalog, declarations, .. } = self;
        Ok(RenderTarget {
            catalog,
            declarations,
            distro: self.distro_on_host(distro)?,
            env,
            names: None,
            example_values: true,
        })
    }

    /// Sets the role to master if the kube-env has none, as is usual for a cluster-wide kube-env.
    /// Master is the default because that role renders the most files.
    pub fn default_to_master(&mut self) -> Result<()> {
        if self.has_role() { Ok(()) } else { Role::Master.assign(&mut self.env) }
    }

    pub fn has_role(&self) -> bool {
        self.env.spellings(known::KUBERNETES_MASTER).any(|(_, role)| !role.value.is_empty())
    }
}
