//! Implements `kubekiln init`, which writes the kube-env and the secrets for a new cluster.

use std::path::PathBuf;

use super::{arguments, output};
use crate::diagnostic::Result;
use crate::pipeline::init::Starter;

/// Write a new cluster's kube-env, and the secrets for its masters and workers
#[derive(clap::Args)]
#[command(
    arg_required_else_help = true,
    after_help = "\
Example:
  kubekiln init cluster/ --set KUBERNETES_VERSION=1.34.3 --set KUBERNETES_MASTER_NAME=192.0.2.10"
)]
pub struct InitCommand {
    /// The folder in which to write kube-env, kube-master-certs, kube-node-certs and .gitignore
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// A setting for the kube-env, or for kube-master-certs if it is secret; repeatable
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl InitCommand {
    pub fn run(self) -> Result<()> {
        let starter = Starter::new(arguments::pairs(&self.set)?)?;
        starter.write(&self.folder)?;
        output::report(&starter.warnings);
        let [env, master, worker] =
            ["kube-env", "kube-master-certs", "kube-node-certs"].map(|name| self.folder.join(name));
        let [env, master, worker] = [&env, &master, &worker].map(|path| path.display());
        output::note(&format!(
            "wrote {env}, {master} and {worker}, and a .gitignore for the last two"
        ));
        output::note(&format!("on a master: kubekiln boot -e {env} -e {master} --start"));
        output::note(&format!("on a worker: kubekiln boot -e {env} -e {worker} --start"));
        Ok(())
    }
}
