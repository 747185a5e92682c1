//! Implements `kubekiln render`, which prints a node's rendered files or writes them to a folder.

use std::path::PathBuf;

use super::arguments::{GateArguments, InputArguments, LooseArguments};
use super::output;
use crate::diagnostic::{Diagnostic, Result};
use crate::pipeline::{self, NodePlan, PlanRequest};

/// Print the node's static pods and addons, or write all of its files to a folder
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubekiln render -e kube-env --distro flatcar --out out/
  kubekiln render -e kube-env kube-apiserver --set APISERVER_EXTRA_ARGS=--v=4
  kubekiln render -b cluster.tar.gz -e kube-env addons/
  kubekiln render -e kube-env -f old-templates/ --syntax envsubst --out out/")]
pub struct RenderCommand {
    /// Render only these templates or addons; `addons/` means every enabled addon
    #[arg(value_name = "NAME", conflicts_with = "file")]
    names: Vec<String>,
    #[command(flatten)]
    inputs: InputArguments,
    #[command(flatten)]
    loose: LooseArguments,
    #[command(flatten)]
    gate: GateArguments,
    /// Write the node's files, or the rendered --file templates, under this folder instead of
    /// printing them
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl RenderCommand {
    pub fn run(self) -> Result<()> {
        // Catch `-o yaml`, `-o json` and `-o -`, typed out of habit from kubectl and similar tools.
        // They would create a folder with that name.
        if let Some(out) = self
            .out
            .as_ref()
            .filter(|out| matches!(out.to_str(), Some("-" | "yaml" | "json")) && !out.is_dir())
        {
            return Diagnostic::error(format!(
                "`--out` takes a folder, and {} is not a folder",
                out.display()
            ))
            .hint(format!("leave it out to print YAML, or write `--out ./{}`", out.display()))
            .into();
        }
        let loose = self.loose.load(&self.inputs, self.out.as_deref(), false)?;
        let (sources, policy) = self.gate.sources(self.inputs)?;
        let request = PlanRequest {
            names: &self.names,
            loose: loose.as_ref(),
            policy,
            ..PlanRequest::default()
        };
        if let Some(folder) = self.out {
            output::written(&folder, &pipeline::render::write(sources, request, &folder)?);
            return Ok(());
        }
        let inputs = sources.load()?;
        let plan = NodePlan::new(&inputs, inputs.context(), request)?;
        output::report(&plan.verdict()?);
        let printed = output::print(&plan.rendering.stream());
        // Skip the destructors. The process is about to exit, and freeing this memory would take a
        // tenth of its run time.
        std::mem::forget(plan);
        std::mem::forget((inputs, loose));
        printed
    }
}
