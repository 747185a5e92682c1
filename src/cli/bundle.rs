//! `kubekiln bundle`

use std::path::PathBuf;
use std::process::ExitCode;

use super::arguments::{Format, GateArguments, InputArguments};
use super::output::{self, count};
use crate::bundle::{self, Bundle, Index, Kind, Options};
use crate::diagnostic::Result;

/// Pack a catalog into one file for offline use, or read such a file
#[derive(clap::Subcommand)]
pub enum Command {
    Build(Build),
    /// Show what a bundle holds
    #[command(after_help = "Example:\n  kubekiln bundle inspect cluster.tar.gz --format json")]
    Inspect {
        /// The bundle
        file: PathBuf,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Check every file of a bundle; exit 1 if it is damaged or altered
    #[command(after_help = "Example:\n  kubekiln bundle verify cluster.tar.gz")]
    Verify {
        /// The bundle
        file: PathBuf,
    },
    /// Check a bundle and unpack it
    #[command(after_help = "Example:\n  kubekiln bundle extract cluster.tar.gz -o unpacked/")]
    Extract {
        /// The bundle
        file: PathBuf,
        /// A new or empty folder
        #[arg(short, long, value_name = "DIR")]
        out: PathBuf,
    },
}

/// Pack the catalog, and what it renders from this kube-env, without any secret
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubekiln bundle build -e kube-env --distro flatcar -o cluster.tar.gz
  kubekiln bundle build -c my-catalog --addon grafana -o grafana.tar.gz")]
pub struct Build {
    #[command(flatten)]
    inputs: InputArguments,
    #[command(flatten)]
    gate: GateArguments,
    /// Make an addon bundle of this addon and what it needs; repeatable
    #[arg(long, value_name = "NAME")]
    addon: Vec<String>,
    /// Pack a catalog although a Secret or a private key is written into it
    #[arg(long)]
    include_literal_secrets: bool,
    /// The bundle to write
    #[arg(short, long, value_name = "FILE")]
    out: PathBuf,
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Build(build) => build.run()?,
            Self::Inspect { file, format } => {
                let index = Bundle::open(&file)?.index()?;
                output::print(&if format == Format::Json {
                    index.to_json()
                } else {
                    describe(&index)
                })?;
            }
            Self::Verify { file } => match Bundle::open(&file)?.verify() {
                Ok(index) => {
                    output::note(&format!("{}: {} verified", file.display(), files(&index)))
                }
                Err(refusal) => {
                    output::report(&refusal);
                    return Ok(super::NO.into());
                }
            },
            Self::Extract { file, out } => {
                let index = bundle::extract(Bundle::open(&file)?, &out)?;
                output::note(&format!(
                    "{}: {} verified and extracted",
                    out.display(),
                    files(&index)
                ));
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Build {
    fn run(self) -> Result<()> {
        let (mut inputs, policy) = self.gate.load(self.inputs)?;
        inputs.default_to_master()?;
        let options = Options {
            addons: &self.addon,
            include_literal_secrets: self.include_literal_secrets,
            policy,
        };
        let settings = inputs.settings().unchecked(policy.no_check);
        let (index, warnings) = bundle::pack(&settings, &inputs.warnings, &options, &self.out)?;
        output::report(&warnings);
        for left_out in &index.left_out {
            output::note(&format!(
                "left out of rendered/: {}, as {}",
                left_out.template, left_out.reason
            ));
        }
        output::note(&format!("{}: {} packed, and no images", self.out.display(), files(&index)));
        Ok(())
    }
}

fn files(index: &Index) -> String {
    count(index.files.len(), "file")
}

fn describe(index: &Index) -> String {
    let or_none = |text: String| if text.is_empty() { "none".to_owned() } else { text };
    let kind = if index.kind == Kind::Whole { "whole" } else { "addon" };
    let size = index.files.iter().fold(0, |sum, file| file.size.saturating_add(sum));
    let rows = [
        ("kind", format!("{kind} bundle, format {}", index.format)),
        ("Kubernetes", or_none(index.kubernetes_version.clone().unwrap_or_default())),
        ("distro", index.distro.clone()),
        ("addons", or_none(index.addons.join(", "))),
        ("images", index.images.len().to_string()),
        ("files", format!("{}, {} KiB unpacked", index.files.len(), size.div_ceil(1024))),
    ];
    let left_out =
        index.left_out.iter().map(|out| ("left out", format!("{}: {}", out.template, out.reason)));
    output::table(rows.into_iter().chain(left_out).map(|(label, text)| [label.to_owned(), text]))
}
