//! Implements `kubekiln schema`, which prints a JSON Schema from `pipeline::json_schema`.

use std::path::PathBuf;

use super::output;
use crate::diagnostic::Result;
use crate::pipeline::inputs::Sources;
use crate::pipeline::json_schema;

/// Print a JSON Schema, with which an editor completes and checks a file as you type
#[derive(clap::Args)]
#[command(
    arg_required_else_help = true,
    after_help = "\
Examples:
  kubekiln schema kube-env -c my-catalog >kube-env.schema.json
  kubekiln schema addon >addon.schema.json"
)]
pub struct SchemaCommand {
    /// The kind of file
    file: SchemaFile,
    /// A catalog folder whose settings, addons and distros the schema should know; repeatable
    #[arg(short, long, value_name = "DIR")]
    catalog: Vec<PathBuf>,
    /// A bundle whose catalog the schema should know; repeatable
    #[arg(short, long, value_name = "FILE")]
    bundle: Vec<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SchemaFile {
    /// A kube-env in YAML or JSON
    KubeEnv,
    /// An addon.yaml
    Addon,
    /// A distro.yaml
    Distro,
}

impl SchemaCommand {
    pub fn run(self) -> Result<()> {
        let Self { file, catalog: catalogs, bundle: bundles } = self;
        let inputs = Sources { catalogs, bundles, ..Sources::default() }.load()?;
        output::report(&inputs.warnings);
        let schema = match file {
            SchemaFile::KubeEnv => json_schema::kube_env(&inputs.declarations),
            SchemaFile::Addon => json_schema::addon(&inputs.catalog),
            SchemaFile::Distro => json_schema::distro(&inputs.catalog)?,
        };
        output::print(&format!("{schema:#}\n"))
    }
}
