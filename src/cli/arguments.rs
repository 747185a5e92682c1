//! The flags that several commands share.

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::output;
use crate::diagnostic::{Diagnostic, Result};
use crate::env::Form;
use crate::inputs::{EnvSource, Inputs, Sources};

#[derive(Args)]
pub struct EnvArguments {
    /// A kube-env; repeatable, and the later wins; `-` is standard input
    #[arg(short, long, value_name = "FILE")]
    env: Vec<PathBuf>,
    /// The form of the kube-envs, where their contents leave doubt
    #[arg(long, value_enum, value_name = "FORM")]
    env_format: Option<Form>,
    /// A value that wins over every file; repeatable
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

#[derive(Args)]
pub struct InputArguments {
    #[command(flatten)]
    env: EnvArguments,
    /// The node's distro [default: the bundle's, or else generic]
    #[arg(short, long, value_name = "NAME")]
    distro: Option<String>,
    /// A catalog of your own, laid on top; repeatable
    #[arg(short, long, value_name = "DIR")]
    catalog: Vec<PathBuf>,
    /// A whole bundle in place of the built-in catalog, or an addon bundle on top; repeatable
    #[arg(short, long, value_name = "FILE")]
    bundle: Vec<PathBuf>,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

impl EnvArguments {
    pub fn sources(self) -> Result<Sources> {
        let source = |path: PathBuf| {
            if path == *"-" { EnvSource::StandardInput } else { EnvSource::File(path) }
        };
        // Not left to clap, whose message would quote what may be a secret.
        let pair = |(index, text): (usize, &String)| match text.split_once('=') {
            Some((key, value)) => Ok((key.to_owned(), value.to_owned())),
            None => Diagnostic::error(format!("--set number {} has no `=`", index + 1))
                .hint("write `--set KEY=VALUE`, or `--set KEY=` to unset a key")
                .into(),
        };
        Ok(Sources {
            env: self.env.into_iter().map(source).collect(),
            env_form: self.env_format,
            set: self.set.iter().enumerate().map(pair).collect::<Result<_>>()?,
            ..Sources::default()
        })
    }
}

impl InputArguments {
    pub fn sources(self) -> Result<Sources> {
        let Self { env, distro, catalog: catalogs, bundle: bundles } = self;
        Ok(Sources { distro, catalogs, bundles, ..env.sources()? })
    }

    /// Loads the inputs, and reports their warnings.
    pub fn load(self) -> Result<Inputs> {
        let inputs = self.sources()?.load()?;
        output::report(&inputs.warnings);
        Ok(inputs)
    }
}
