//! Implements `kubekiln list`. Each submodule builds the rows for one kind of item and formats them
//! as text. The JSON output is the same rows, serialised.

mod addons;
mod distros;
mod images;
mod settings;
mod templates;

use serde::Serialize;

use super::arguments::{InputArguments, OutputFormat};
use super::output::{self, titled};
use crate::diagnostic::{Diagnostic, Result};

/// List settings, templates, addons, distros or images, and where they come from
#[derive(clap::Args)]
#[command(
    arg_required_else_help = true,
    after_help = "\
Examples:
  kubekiln list settings -e kube-env
  kubekiln list templates --distro flatcar
  kubekiln list images -e kube-env
  kubekiln list images -c my-catalog grafana --format json"
)]
pub struct ListCommand {
    /// What to list
    what: ListKind,
    /// With `images`: list only the images of these addons or templates
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    #[command(flatten)]
    inputs: InputArguments,
    /// The output format
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
    /// With `images`: list the images of every distro, as a bundle includes them
    #[arg(long, conflicts_with = "distro")]
    all_distros: bool,
    /// Show the values of secret settings
    #[arg(long)]
    show_secrets: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ListKind {
    /// Each setting's value, type, origin and meaning
    Settings,
    /// Each template, with the file, patches and facts that it uses on this distro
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
        if self.all_distros && !matches!(self.what, ListKind::Images) {
            return Diagnostic::error("only `list images` takes --all-distros")
                .hint("name one distro with `--distro`")
                .into();
        }
        if !self.names.is_empty() && !matches!(self.what, ListKind::Images) {
            return Diagnostic::error("only `list images` takes names")
                .hint("remove them; a kube-env goes after `-e`")
                .into();
        }
        let inputs = self.inputs.load()?;
        let text = match self.what {
            ListKind::Settings => {
                show(&settings::list(&inputs, self.show_secrets), self.format, settings::text)
            }
            ListKind::Templates => show(&templates::list(&inputs)?, self.format, templates::text),
            ListKind::Addons => show(&addons::list(&inputs)?, self.format, addons::text),
            ListKind::Distros => {
                show(&distros::list(&inputs, self.show_secrets)?, self.format, distros::text)
            }
            ListKind::Images => {
                let rows = images::list(&inputs, &self.names, self.all_distros, self.show_secrets)?;
                show(&rows, self.format, images::text)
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
