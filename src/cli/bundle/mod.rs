//! Implements `kubekiln bundle` and its subcommands, which build, inspect, verify, extract and
//! import bundles.

mod build;
mod images;
mod inspect;

use std::path::PathBuf;
use std::process::ExitCode;

use super::arguments::{OutputFormat, TrustArguments};
use super::output::{self, count};
use crate::bundle::{self, Bundle, Index};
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
        format: OutputFormat,
    },
    /// Check every file of a bundle; exit 1 if it is damaged, altered or not trusted
    #[command(after_help = "Example:\n  kubekiln bundle verify cluster.tar.gz --trust release.pub")]
    Verify(BundleArguments),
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
                output::print(&inspect::show(&bundle.open()?, format))?
            }
            Self::Verify(bundle) => return bundle.verify(),
            Self::Extract { bundle, out } => {
                let files = files(&bundle::extract(bundle.open()?, &out)?);
                output::note(&format!("{}: {files} verified and extracted", out.display()));
            }
            Self::Import { bundle, runtime } => {
                let paths = Catalog::default().runtime_paths()?;
                let settings = ImageSettings::of_this_machine(&paths);
                let imported = Images::of(runtime, None, paths, settings).import(bundle.open()?)?;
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
        let verified = Bundle::of_file(file, &self.file, &trust).and_then(|bundle| {
            let signer = bundle.signature.as_ref().map(inspect::signer);
            let signer = signer.map(|signer| format!(", signed by {signer}")).unwrap_or_default();
            let files = files(&bundle.read_all("verifying", &mut std::io::sink())?);
            Ok(format!("{}: {files} verified{signer}", self.file.display()))
        });
        verified.as_deref().map_or_else(output::report, output::note);
        Ok(if verified.is_ok() { ExitCode::SUCCESS } else { super::EXIT_NEGATIVE.into() })
    }
}

fn files(index: &Index) -> String {
    count(index.files.len(), "file")
}
