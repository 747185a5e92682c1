//! `kubekiln list`

mod addons;
mod distros;
mod images;
mod settings;
mod templates;

use serde::Serialize;

use super::arguments::{InputArguments, OutputFormat};
use super::output::{self, titled};
use crate::diagnostic::{Diagnostic, Result};

/// Show what there is, and where each thing comes from
#[derive(clap::Args)]
#[command(
    arg_required_else_help = true,
    after_help = "\
Examples:
  kubekiln list settings -e kube-env
  kubekiln list templates --distro flatcar
  kubekiln list images -e kube-env"
)]
pub struct ListCommand {
    /// What to list
    what: What,
    #[command(flatten)]
    inputs: InputArguments,
    /// The form of the output
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    /// With `images`: those of every distro, as a bundle carries them
    #[arg(long, conflicts_with = "distro")]
    all_distros: bool,
    /// Show the values of secret settings
    #[arg(long)]
    show_secrets: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum What {
    /// Each setting's value, type, origin and meaning
    Settings,
    /// Each template, with the file, patches and facts that make it on this distro
    Templates,
    /// Each addon, and why it is on
    Addons,
    /// Each distro, and its facts
    Distros,
    /// The images that masters and workers need, fully qualified
    Images,
}

impl ListCommand {
    pub fn run(self) -> Result<()> {
        if self.all_distros && !matches!(self.what, What::Images) {
            return Diagnostic::error("only `list images` takes --all-distros")
                .hint("name one distro with `--distro`")
                .into();
        }
        let inputs = self.inputs.load()?;
        let text = match self.what {
            What::Settings => {
                show(&settings::list(&inputs, self.show_secrets), self.format, settings::text)
            }
            What::Templates => show(&templates::list(&inputs)?, self.format, templates::text),
            What::Addons => show(&addons::list(&inputs)?, self.format, addons::text),
            What::Distros => {
                show(&distros::list(&inputs, self.show_secrets)?, self.format, distros::text)
            }
            What::Images => {
                show(&images::list(&inputs, self.all_distros)?, self.format, images::text)
            }
        };
        output::print(&text)
    }
}

fn show<Row: Serialize>(rows: &[Row], format: OutputFormat, text: fn(&[Row]) -> String) -> String {
    match format {
        OutputFormat::Text => text(rows),
        OutputFormat::Json => format!("{:#}\n", serde_json::json!(rows)),
    }
}
