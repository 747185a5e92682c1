//! Implements `kubekiln env`, which merges the kube-env files and prints the result.

use super::arguments::EnvArguments;
use super::output;
use crate::catalog::GENERIC;
use crate::diagnostic::Result;
use crate::format::env::EnvOutputFormat;
use crate::pipeline::inputs::Sources;

/// Print the merged kube-env as it was read, secrets included
#[derive(clap::Args)]
#[command(
    arg_required_else_help = true,
    after_help = "\
Examples:
  kubekiln env -e kube-env -e kube-master-certs --format json
  kubekiln env -e /etc/kube-env --env-format systemd --format shell"
)]
pub struct EnvCommand {
    #[command(flatten)]
    env: EnvArguments,
    /// The output format
    #[arg(long, value_enum, default_value = "yaml")]
    format: EnvOutputFormat,
}

impl EnvCommand {
    pub fn run(self) -> Result<()> {
        // Use the generic distro. `HOST_DISTRO` may name a distro from a custom catalog, and this
        // command takes no catalogs.
        let inputs = Sources { distro: Some(GENERIC.into()), ..self.env.sources()? }.load()?;
        output::report(&inputs.warnings);
        output::print(&inputs.env.print(self.format)?)
    }
}
