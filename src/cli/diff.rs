//! Implements `kubekiln diff`, which runs a comparison through `pipeline::diff` and prints the
//! report.

use std::path::PathBuf;
use std::process::ExitCode;

use super::arguments::InputArguments;
use super::output;
use crate::diagnostic::{Diagnostics, Result};
use crate::diff::view::{self, ViewFormat};
use crate::pipeline::diff::{self, DiffOptions};

/// Show what differs between distros, or between two inputs, and why; exit 1 if anything does
#[derive(clap::Args)]
#[command(
    arg_required_else_help = true,
    after_help = "\
Without a kube-env, the example master's settings are used.

Examples:
  kubekiln diff flatcar ubuntu
  kubekiln diff --all-distros --format html >distros.html
  kubekiln diff --templates -c my-catalog
  kubekiln diff --from kube-env.old --to kube-env -d flatcar
  kubekiln diff --from old/kube-env --from old/catalog --to kube-env --to catalog
  kubekiln diff --from / --to kube-env -d flatcar"
)]
#[command(group = clap::ArgGroup::new("what").args(["distros", "all_distros", "templates", "from"]).multiple(true).required(true))]
pub struct DiffCommand {
    /// Two distros to compare, or more for a matrix
    #[arg(value_name = "DISTRO", conflicts_with_all = ["all_distros", "from", "distro"])]
    distros: Vec<String>,
    /// Compare every distro, both as a master and as a worker
    #[arg(long, conflicts_with = "distro")]
    all_distros: bool,
    /// Compare the templates instead of their output, and report stale or ineffective overrides
    #[arg(long, conflicts_with = "from")]
    templates: bool,
    /// The old side: a kube-env, a catalog folder, a bundle, or a root folder that kubekiln has
    /// written. Repeat it to combine kube-envs, catalogs and bundles; later ones override earlier
    /// ones
    #[arg(long, value_name = "PATH", requires = "to")]
    from: Vec<PathBuf>,
    /// The new side, given in the same way as --from
    #[arg(long, value_name = "PATH", requires = "from")]
    to: Vec<PathBuf>,
    #[command(flatten)]
    inputs: InputArguments,
    /// The output format
    #[arg(long, value_enum, default_value_t)]
    format: ViewFormat,
    /// Show secret values, which are otherwise masked
    #[arg(long)]
    show_secrets: bool,
}

impl DiffCommand {
    pub fn run(self) -> Result<ExitCode> {
        let sources = self.inputs.sources()?;
        let options =
            DiffOptions { all_distros: self.all_distros, show_secrets: self.show_secrets };
        let warnings = &mut Diagnostics::default();
        let report = if !self.from.is_empty() {
            diff::compare_pair(&sources, [&self.from, &self.to], options, warnings)
        } else if self.templates {
            diff::compare_templates(sources, &self.distros, options, warnings)
        } else {
            diff::compare_distros(sources, &self.distros, options, warnings)
        };
        output::report(warnings);
        let report = report?;
        let shown = view::show(&report, self.format);
        if self.format == ViewFormat::Text {
            output::print_coloured(&shown)
        } else {
            output::print(&shown)
        }?;
        Ok(if report.same { ExitCode::SUCCESS } else { super::EXIT_NEGATIVE.into() })
    }
}
