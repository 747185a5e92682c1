//! Implements `kubekiln completions`, which prints a shell completion script.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, output};
use crate::diagnostic::Result;

/// Print a shell completion script for kubekiln
#[derive(clap::Args)]
#[command(
    arg_required_else_help = true,
    after_help = "\
Examples:
  kubekiln completions bash >/etc/bash_completion.d/kubekiln
  kubekiln completions fish >~/.config/fish/completions/kubekiln.fish"
)]
pub struct CompletionsCommand {
    /// The shell to generate the script for
    shell: Shell,
}

impl CompletionsCommand {
    pub fn run(self) -> Result<()> {
        // Rebuild the command without its hidden subcommands, which `clap_complete` would offer
        // too.
        let all = Cli::command();
        let shown = all.get_subcommands().filter(|it| !it.is_hide_set()).cloned();
        let mut top =
            clap::Command::new("kubekiln").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
        // Generate into a buffer, because `clap_complete` panics on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut top, "kubekiln", &mut script);
        output::print(&String::from_utf8_lossy(&script))
    }
}
