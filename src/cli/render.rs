//! `kubekiln render`

use std::path::{Path, PathBuf};

use super::arguments::{GateArguments, InputArguments, LooseArguments};
use super::output;
use crate::diagnostic::{Diagnostic, Result};
use crate::render::{Request, attempt, attempt_loose};
use crate::settings::known;
use crate::{boot, fs, node};

/// Print the node's static pods and addons, or write its whole tree
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubekiln render -e kube-env --distro flatcar --out out/
  kubekiln render -e kube-env kube-apiserver --set APISERVER_EXTRA_ARGS=--v=4
  kubekiln render -b cluster.tar.gz -e kube-env addons/
  kubekiln render -e kube-env -f old-templates/ --syntax envsubst --out out/")]
pub struct Render {
    /// Only these templates or addons; `addons/` is every enabled addon
    #[arg(value_name = "NAME", conflicts_with = "file")]
    names: Vec<String>,
    #[command(flatten)]
    inputs: InputArguments,
    #[command(flatten)]
    loose: LooseArguments,
    #[command(flatten)]
    gate: GateArguments,
    /// Write the node's tree, or the loose files, under this folder instead of printing
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Render {
    pub fn run(self) -> Result<()> {
        // kubectl's habits, which would make a folder of that name.
        if let Some(out) = self
            .out
            .as_ref()
            .filter(|out| matches!(out.to_str(), Some("-" | "yaml" | "json")) && !out.is_dir())
        {
            return Diagnostic::error(format!(
                "`--out` takes a folder, and {} is none",
                out.display()
            ))
            .hint(format!("leave it out to print YAML, or write `--out ./{}`", out.display()))
            .into();
        }
        let loose = self.loose.load(&self.inputs, self.out.as_deref(), false)?;
        let (inputs, policy) = self.gate.load(self.inputs)?;
        let settings = inputs.settings().unchecked(policy.no_check);
        let settings = if loose.is_some() { settings.for_loose_files() } else { settings };
        let rendering = match &loose {
            Some(loose) => attempt_loose(&settings, loose)?,
            None => attempt(&settings, &Request { names: &self.names, ..Request::default() })?,
        };
        output::report(&policy.judge(policy.gather(&inputs.warnings, &rendering, &settings))?);
        let Some(root) = self.out else {
            let printed = output::print(&rendering.stream());
            // The process is about to end, and freeing all this would take a tenth of its time.
            drop(settings);
            std::mem::forget((rendering, inputs, loose));
            return printed;
        };
        let is_booted = fs::resolve_under(&root, Path::new(boot::INVOCATION))?.exists();
        let report = match &loose {
            Some(loose) => node::write_loose(&root, &rendering, &loose.paths)?,
            None if is_booted && !settings.is_given(known::KUBEKILN_PATH) => {
                return Diagnostic::error(format!(
                    "{} was set up by `kubekiln boot`, whose units this would undo",
                    root.display()
                ))
                .hint("use `kubekiln boot`, or `kubekiln boot --again`")
                .into();
            }
            None => node::write(&root, rendering)?,
        };
        output::written(&root, &report);
        Ok(())
    }
}
