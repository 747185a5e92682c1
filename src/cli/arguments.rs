//! Defines the flags that several commands share, and converts them into inputs for `pipeline`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, ValueEnum};

use super::output;
use crate::bundle::Trust;
use crate::catalog::Loose;
use crate::check::Policy;
use crate::diagnostic::{Diagnostic, Result};
use crate::format::env::EnvSyntax;
use crate::kube::quantity;
use crate::pipeline::boot::{self, Invocation, SavedInput};
use crate::pipeline::inputs::{EnvSource, Inputs, Sources};
use crate::template::Syntax;

#[derive(Args)]
pub struct EnvArguments {
    /// A kube-env file, or `-` for standard input; repeatable, and later files win
    #[arg(short, long, value_name = "FILE")]
    env: Vec<PathBuf>,
    /// The format of the kube-env files, if it cannot be detected from their contents
    #[arg(long, value_enum, value_name = "FORM")]
    env_format: Option<EnvSyntax>,
    /// A setting that overrides every kube-env file; repeatable
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

#[derive(Args)]
pub struct InputArguments {
    #[command(flatten)]
    env: EnvArguments,
    /// The node's distro [default: the host's for a boot; otherwise the bundle's, or generic]
    #[arg(short, long, value_name = "NAME")]
    distro: Option<String>,
    /// A catalog folder to layer on top of the built-in or bundled catalog; repeatable
    #[arg(short, long, value_name = "DIR")]
    catalog: Vec<PathBuf>,
    /// A bundle that replaces the built-in catalog, or an addon bundle that adds to it; repeatable
    #[arg(short, long, value_name = "FILE")]
    bundle: Vec<PathBuf>,
    #[command(flatten)]
    trust: TrustArguments,
}

#[derive(Args)]
pub struct TrustArguments {
    /// Accept only bundles that are signed by an SSH key in this file; repeatable
    #[arg(id = "trust", long = "trust", value_name = "PUBKEYFILE")]
    files: Vec<PathBuf>,
}

#[derive(Args)]
pub struct LooseArguments {
    /// A template file or folder to use instead of the catalog's templates, or `-` for standard
    /// input; repeatable
    #[arg(short, long, value_name = "PATH")]
    file: Vec<PathBuf>,
    /// The syntax of loose files whose name does not end in `.tera` or `.envsubst` [default: plain]
    #[arg(long, value_enum, requires = "file")]
    syntax: Option<Syntax>,
    /// Check the loose files as static pods, although they are not in a folder
    /// `kubernetes/manifests`
    #[arg(long, requires = "file")]
    static_pods: bool,
}

#[derive(Args)]
pub struct CheckArguments {
    /// Silence a rule, or permit a step that it refuses; repeatable, and KUBEKILN_ALLOW in the
    /// kube-env does the same
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    pub allow: Vec<String>,
    /// Fail on warnings as well as errors
    #[arg(long)]
    pub strict: bool,
}

/// The check flags of commands that check their output before they write it.
#[derive(Args)]
pub struct GateArguments {
    #[command(flatten)]
    checks: CheckArguments,
    /// Skip the checks
    #[arg(long)]
    no_check: bool,
}

/// The flags of the commands that run on a node: `boot` and `apply`.
#[derive(Args)]
pub struct NodeArguments {
    #[command(flatten)]
    inputs: InputArguments,
    #[command(flatten)]
    gate: GateArguments,
    /// Reuse the files and settings that were passed to the last boot; a bundle that is given too
    /// is added, or replaces its older version
    #[arg(long, conflicts_with_all = [
        "env", "env_format", "set", "distro", "catalog", "trust", "strict", "no_check",
    ])]
    pub again: bool,
    /// The node's root folder
    #[arg(long, value_name = "DIR", default_value = "/")]
    pub root: PathBuf,
    /// Show what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Show secret values, which are otherwise masked
    #[arg(long)]
    pub show_secrets: bool,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum OutputFormat {
    #[default]
    Text,
    Json,
}

impl EnvArguments {
    pub fn sources(self) -> Result<Sources> {
        let source = |path: PathBuf| {
            if path == *"-" { EnvSource::StandardInput } else { EnvSource::File(path) }
        };
        Ok(Sources {
            env: self.env.into_iter().map(source).collect(),
            env_form: self.env_format,
            set: pairs(&self.set)?,
            ..Sources::default()
        })
    }
}

/// Splits each `--set` argument into its key and value. This is not left to clap, whose error
/// message would quote an argument that may be a secret.
pub fn pairs(texts: &[String]) -> Result<Vec<(String, String)>> {
    let pair = |(index, text): (usize, &String)| match text.split_once('=') {
        Some((key, value)) => Ok((key.to_owned(), value.to_owned())),
        None => Diagnostic::error(format!("--set argument number {} has no `=`", index + 1))
            .hint("write `--set KEY=VALUE`, or `--set KEY=` to unset a key")
            .into(),
    };
    texts.iter().enumerate().map(pair).collect()
}

impl NodeArguments {
    pub fn allowed(&self) -> &[String] {
        &self.gate.checks.allow
    }

    /// Converts the flags into an `Invocation`. With `--again`, returns the last boot's invocation
    /// plus any new `--allow` rules and bundles.
    pub fn invocation(self) -> Result<Invocation> {
        if self.again {
            let mut last = Invocation::last(&self.root)?;
            for rule in self.gate.checks.allow {
                last.allow.extend((!last.allow.contains(&rule)).then_some(rule));
            }
            for (old, new) in boot::add_bundles(&mut last, &self.inputs.bundle, &self.root)? {
                output::note(&format!("{} takes the place of {}", new.display(), old.display()));
            }
            return Ok(last);
        }
        let InputArguments { env, distro, catalog: catalogs, bundle: bundles, trust } = self.inputs;
        let GateArguments { checks: CheckArguments { allow, strict }, no_check } = self.gate;
        let saved =
            |paths: Vec<PathBuf>| paths.into_iter().map(SavedInput::of).collect::<Result<_>>();
        Ok(Invocation {
            set: pairs(&env.set)?,
            env: saved(env.env)?,
            env_format: env.env_format,
            trust: saved(trust.files)?,
            distro,
            catalogs,
            bundles,
            allow,
            strict,
            no_check,
            ..Invocation::default()
        })
    }
}

impl InputArguments {
    pub fn sources(self) -> Result<Sources> {
        let Self { env, distro, catalog: catalogs, bundle: bundles, trust } = self;
        Ok(Sources { distro, catalogs, bundles, trust: trust.load()?, ..env.sources()? })
    }

    pub fn env_files(&self) -> &[PathBuf] {
        &self.env.env
    }

    pub fn catalogs(&self) -> &[PathBuf] {
        &self.catalog
    }

    /// Loads the inputs, and reports their warnings.
    pub fn load(self) -> Result<Inputs> {
        let inputs = self.sources()?.load()?;
        output::report(&inputs.warnings);
        Ok(inputs)
    }
}

impl TrustArguments {
    /// Reads the trusted keys. Call this only once per command, because a key file may be a pipe.
    pub fn load(&self) -> Result<Trust> {
        Trust::load(&self.files)
    }
}

impl LooseArguments {
    pub fn files(&self) -> &[PathBuf] {
        &self.file
    }

    /// Loads the loose files, or returns `None` without `--file`. The kube-env files and `out` are
    /// skipped, because they may be inside a folder that is loaded.
    pub fn load(
        &self,
        inputs: &InputArguments,
        out: Option<&Path>,
        as_kubelet: bool,
    ) -> Result<Option<Loose>> {
        if self.file.is_empty() {
            return Ok(None);
        }
        if self.file.iter().chain(inputs.env_files()).filter(|path| *path == "-").count() > 1 {
            return Diagnostic::error("standard input is named twice")
                .hint("use `-` only once, and pass the other input as a file")
                .into();
        }
        let skipped: Vec<_> = inputs.env_files().iter().map(PathBuf::as_path).chain(out).collect();
        let mut loose =
            Loose::load(&self.file, self.syntax.unwrap_or(Syntax::Plain), &skipped, as_kubelet)?;
        loose.are_static_pods = self.static_pods;
        loose.paths.extend_from_slice(inputs.env_files());
        Ok(Some(loose))
    }
}

impl GateArguments {
    pub fn sources(self, inputs: InputArguments) -> Result<(Sources, Policy)> {
        let sources = Sources { allow: self.checks.allow, ..inputs.sources()? };
        Ok((
            sources,
            Policy { strict: self.checks.strict, no_check: self.no_check, is_like_boot: false },
        ))
    }
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let seconds = quantity::seconds(text).filter(|seconds| *seconds < 1e8);
    seconds
        .and_then(|it| Duration::try_from_secs_f64(it).ok())
        .ok_or("expected a duration such as 90s or 10m")
}
