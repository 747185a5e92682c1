//! Implements `kubekiln bundle` and its subcommands, which build, inspect, verify, extract, push
//! and import bundles.

mod build;
mod delta;
mod images;
mod inspect;
mod push;

use std::path::PathBuf;
use std::process::ExitCode;

use super::arguments::TrustArguments;
use super::output::{self, count};
use crate::bundle::{self, Bundle, BundleOrDelta, Index, Signature};
use crate::catalog::Catalog;
use crate::diagnostic::Result;
use crate::host::runtime_config::ImageSettings;
use crate::host::{Images, Runtime};

/// Pack a catalog, programs and images into one file for offline use, or read such a file
#[derive(clap::Subcommand)]
#[command(after_help = "\
Examples:
  kubekiln bundle build -e kube-env --pull -o cluster.tar.gz
  kubekiln bundle inspect cluster.tar.gz")]
pub enum BundleAction {
    Build(Box<build::Build>),
    /// Show a bundle's index and signer; use `verify` to check its files
    #[command(after_help = "Example:\n  kubekiln bundle inspect cluster.tar.gz --format json")]
    Inspect {
        #[command(flatten)]
        bundle: BundleArguments,
        /// The output format
        #[arg(long, value_enum, default_value_t)]
        format: inspect::InspectFormat,
    },
    /// Check every file of a bundle or a delta; exit 1 if it is damaged, altered or not trusted
    #[command(after_help = "Example:\n  kubekiln bundle verify cluster.tar.gz --trust release.pub")]
    Verify(BundleArguments),
    Delta(delta::DeltaCommand),
    Merge(delta::MergeCommand),
    Push(push::PushCommand),
    /// Check a bundle and unpack it
    #[command(after_help = "Example:\n  kubekiln bundle extract cluster.tar.gz -o unpacked/")]
    Extract {
        #[command(flatten)]
        bundle: BundleArguments,
        /// A new or empty folder
        #[arg(short, long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Load a bundle's images into this machine's container runtime, and pin them
    #[command(after_help = "Example:\n  kubekiln bundle import cluster.tar.gz --trust release.pub")]
    Import {
        #[command(flatten)]
        bundle: BundleArguments,
        /// The container runtime
        #[arg(long, value_enum, default_value_t)]
        runtime: Runtime,
    },
}

#[derive(clap::Args)]
pub struct BundleArguments {
    /// The bundle
    file: PathBuf,
    #[command(flatten)]
    trust: TrustArguments,
}

impl BundleAction {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Build(build) => build.run()?,
            Self::Inspect { bundle, format } => {
                let (trust, file) = (bundle.trust.load()?, Bundle::file(&bundle.file)?);
                inspect::show(BundleOrDelta::of_file(file, &bundle.file, &trust)?, format)?
            }
            Self::Delta(delta) => delta.run()?,
            Self::Merge(merge) => merge.run()?,
            Self::Push(push) => push.run()?,
            Self::Verify(bundle) => return bundle.verify(),
            Self::Extract { bundle, out } => {
                let files = files(&bundle::extract(bundle.open()?, &out)?);
                output::note(&format!("{}: {files} verified and extracted", out.display()));
            }
            Self::Import { bundle, runtime } => {
                let paths = Catalog::default().runtime_paths()?;
                let settings = ImageSettings::of_this_machine(&paths);
                let imported = Images::of(runtime, None, paths, settings)
                    .import(bundle.open()?, &Default::default())?;
                imported.loaded.iter().for_each(|name| output::note(&format!("imported {name}")));
                let (loaded, skipped) = (count(imported.loaded.len(), "image"), imported.skipped);
                let file = bundle.file.display();
                output::note(&format!("{file}: {loaded} imported, {skipped} already there"));
                imported.next_step.iter().for_each(|step| output::note(step));
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl BundleArguments {
    fn open(&self) -> Result<Bundle> {
        Bundle::open(&self.file, &self.trust.load()?)
    }

    fn verify(&self) -> Result<ExitCode> {
        let (trust, file) = (self.trust.load()?, Bundle::file(&self.file)?);
        let verified = BundleOrDelta::of_file(file, &self.file, &trust).and_then(|opened| {
            let signer = signed_by(opened.bundle().signature.as_ref());
            let files = match opened {
                BundleOrDelta::Bundle(it) => {
                    files(&it.read_all("verifying", &mut std::io::sink())?)
                }
                BundleOrDelta::Delta(it) => count(it.verify()?, "file") + " of a delta",
            };
            Ok(format!("{}: {files} verified{signer}", self.file.display()))
        });
        verified.as_deref().map_or_else(output::report, output::note);
        Ok(if verified.is_ok() { ExitCode::SUCCESS } else { super::EXIT_NEGATIVE.into() })
    }
}

fn files(index: &Index) -> String {
    count(index.files.len(), "file")
}

fn signed_by(signature: Option<&Signature>) -> String {
    signature.map(|it| format!(", signed by {}", inspect::signer(it))).unwrap_or_default()
}
