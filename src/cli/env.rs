//! `kubekiln env`

use super::arguments::EnvArguments;
use super::output;
use crate::catalog::GENERIC;
use crate::diagnostic::Result;
use crate::format::env::EnvFormat;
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
    /// The form of the output
    #[arg(long, value_enum, default_value = "yaml")]
    format: EnvFormat,
}

impl EnvCommand {
    pub fn run(self) -> Result<()> {
        // HOST_DISTRO may name one of a catalog that this command does not take.
        let inputs = Sources { distro: Some(GENERIC.into()), ..self.env.sources()? }.load()?;
        output::report(&inputs.warnings);
        output::print(&inputs.env.print(self.format)?)
    }
}
