//! Implements the command line, with one module per command. Each command parses its flags, calls
//! into the library (mostly `pipeline`), and prints the result. `run` is the entry point, and maps
//! the outcome to an exit code.

mod addon;
mod apply;
mod arguments;
mod boot;
mod bundle;
mod check;
mod completions;
mod diff;
mod env;
mod init;
mod list;
mod logger;
mod man_pages;
mod output;
mod render;
mod reset;
mod schema;
mod status;
mod stray_secrets;
mod token;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::diagnostic::Result;
use stray_secrets::StraySecrets;

/// The exit code for a negative result: a failed check, a difference, an unhealthy node, or a
/// refused bundle.
const EXIT_NEGATIVE: u8 = 1;
/// The exit code for a usage error, or a command that failed.
const EXIT_ERROR: u8 = 2;
/// The paragraph on exit codes in the man pages and the command reference.
pub const EXIT_CODES: &str = "\
The exit code is 0 for success; 1 when `check` finds an error, `diff` a difference or `status` a problem, or
`bundle verify` refuses a bundle; and 2 when a command fails. Data goes to standard output, and everything else
to standard error.";

/// Renders a Kubernetes node's static pods and addons from a kube-env, for the distro that it runs
#[derive(Parser)]
#[command(
    name = "kubekiln",
    version,
    max_term_width = 100,
    after_help = "\
Start with the files for a new cluster, and see what a worker would run:
  kubekiln init cluster/ --set KUBERNETES_VERSION=1.34.3 --set KUBERNETES_MASTER_NAME=192.0.2.10
  kubekiln render -e cluster/kube-env --distro flatcar

Or check an existing kube-env:
  kubekiln check -e kube-env --all-distros

`kubekiln COMMAND --help` has more examples."
)]
pub struct Cli {
    /// Log each step, each file and each program that is run, to standard error
    #[arg(short, long, global = true, display_order = 900)]
    verbose: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Init(init::InitCommand),
    Boot(boot::BootCommand),
    Apply(apply::ApplyCommand),
    Status(status::StatusCommand),
    Token(token::TokenCommand),
    Reset(reset::ResetCommand),
    Render(render::RenderCommand),
    Check(check::CheckCommand),
    #[command(subcommand)]
    Addon(addon::AddonAction),
    #[command(subcommand)]
    Bundle(bundle::BundleAction),
    Diff(diff::DiffCommand),
    Env(env::EnvCommand),
    List(list::ListCommand),
    Schema(schema::SchemaCommand),
    Completions(completions::CompletionsCommand),
    ManPages(man_pages::ManPagesCommand),
}

/// Runs the `kubekiln` program with the process's arguments, and returns its exit code.
pub fn run() -> ExitCode {
    let outcome = match Cli::try_parse() {
        Ok(cli) => {
            if cli.verbose {
                logger::start();
            }
            dispatch(cli.command)
        }
        Err(usage) if usage.use_stderr() => usage_error(&usage),
        Err(help) => {
            _ = help.print();
            Ok(ExitCode::SUCCESS)
        }
    };
    outcome.unwrap_or_else(|failure| {
        output::report(&StraySecrets::in_arguments().mask.diagnostics(failure));
        EXIT_ERROR.into()
    })
}

/// Prints clap's usage error, with any secret from the arguments masked.
fn usage_error(usage: &clap::Error) -> Result<ExitCode> {
    let stray = StraySecrets::in_arguments();
    stray.require_assignments()?;
    let text = usage.render().to_string();
    if stray.mask.finds(&text) {
        stray.mask.text(&text).lines().for_each(output::note);
    } else {
        _ = usage.print();
    }
    Ok(EXIT_ERROR.into())
}

fn dispatch(command: Command) -> Result<ExitCode> {
    match command {
        Command::Init(init) => init.run()?,
        Command::Boot(boot) => boot.run()?,
        Command::Apply(apply) => apply.run()?,
        Command::Status(status) => return status.run(),
        Command::Token(token) => token.run()?,
        Command::Reset(reset) => reset.run()?,
        Command::Render(render) => render.run()?,
        Command::Check(check) => return check.run(),
        Command::Addon(addon) => addon.run()?,
        Command::Bundle(bundle) => return bundle.run(),
        Command::Diff(diff) => return diff.run(),
        Command::Env(env) => env.run()?,
        Command::List(list) => list.run()?,
        Command::Schema(schema) => schema.run()?,
        Command::Completions(completions) => completions.run()?,
        Command::ManPages(pages) => pages.run()?,
    }
    Ok(ExitCode::SUCCESS)
}

#[cfg(test)]
#[test]
fn the_definitions_are_consistent() {
    <Cli as clap::CommandFactory>::command().debug_assert();
}
