//! Implements `kubekiln token`, which prints a `kube-node-certs` with a new join token.

use std::path::PathBuf;
use std::time::Duration;

use super::arguments::duration;
use super::output;
use crate::diagnostic::Result;
use crate::pipeline::token;

/// On a master, make a join token, and print a new kube-node-certs for workers
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubekiln token
  kubekiln token --ttl 1h")]
pub struct TokenCommand {
    /// How long the token lasts; 0 for a token that never expires
    #[arg(long, value_name = "DURATION", default_value = "24h", value_parser = duration)]
    ttl: Duration,
    /// The master's root folder
    #[arg(long, value_name = "DIR", default_value = "/")]
    root: PathBuf,
    /// How long to wait for the API server
    #[arg(long, value_name = "DURATION", default_value = "1m", value_parser = duration)]
    timeout: Duration,
}

impl TokenCommand {
    pub fn run(self) -> Result<()> {
        let token = token::create(&self.root, self.ttl, self.timeout, output::note)?;
        output::print(&token.node_certs)?;
        output::note(&match token.expires {
            Some(time) => format!("the join token {} expires at {time}", token.id),
            None => format!("the join token {} never expires", token.id),
        });
        Ok(())
    }
}
