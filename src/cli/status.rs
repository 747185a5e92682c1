//! Implements `kubekiln status`, which prints the report of `pipeline::status`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::arguments::OutputFormat;
use super::{EXIT_NEGATIVE, output};
use crate::diagnostic::Result;
use crate::pipeline::status::{self, CertificateStatus, NodeStatus};

const OK: &str = "ok";
const WRONG: &str = "WRONG";
/// Longer lists and log lines are cut, so that the report fits one screen.
const MAX_FILES: usize = 5;
const MAX_LOG_LINE: usize = 200;
const CERTIFICATES_PER_LINE: usize = 4;

/// Show what this node runs, whether it is healthy, what has drifted, and when its certificates expire
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubekiln status
  kubekiln status --root /mnt/node --format json")]
pub struct StatusCommand {
    /// The node's root folder; in any other than /, only the files are checked
    #[arg(long, value_name = "DIR", default_value = "/")]
    root: PathBuf,
    /// The output format
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

impl StatusCommand {
    pub fn run(self) -> Result<ExitCode> {
        let status = status::read(&self.root)?;
        output::print(&match self.format {
            OutputFormat::Text => text(&status),
            OutputFormat::Json => format!("{:#}\n", serde_json::json!(status)),
        })?;
        Ok(if status.ok { ExitCode::SUCCESS } else { EXIT_NEGATIVE.into() })
    }
}

fn text(status: &NodeStatus) -> String {
    let NodeStatus { node, role, distro, kubernetes, bundles, .. } = status;
    let mut rows = Vec::new();
    let mut row =
        |name: &str, state: &str, detail: String| rows.push([name.into(), state.into(), detail]);
    let release = kubernetes.as_deref().unwrap_or("of an unknown version");
    let source = if bundles.is_empty() { "no bundle".into() } else { bundles.join(", ") };
    row("node", "", format!("{node}, a {role} on {distro}"));
    row("release", "", format!("Kubernetes {release}, from {source}"));
    if let Some(reason) = &status.rolled_back {
        row("last boot", "", format!("was rolled back {reason}; `--again` refuses to repeat it"));
    }
    for check in &status.checks {
        let name = match check.kind {
            "runtime" | "pod" | "unit" => format!("{} {}", check.kind, check.name),
            _ => check.name.clone(),
        };
        let good = if check.kind == "cluster" { "the node has joined, and is Ready" } else { "" };
        row(
            &name,
            if check.ok { OK } else { WRONG },
            check.problem.as_deref().unwrap_or(good).into(),
        );
        check.log.iter().for_each(|line| {
            row("", "", format!("| {}", String::from_iter(line.chars().take(MAX_LOG_LINE))))
        });
    }
    if !status.is_running_machine {
        row("programs", "", "not checked, since this is not the running machine".into());
    }
    if status.drift.is_empty() {
        row("files", OK, "as kubekiln wrote them".into());
    }
    for file in status.drift.iter().take(MAX_FILES) {
        row("files", WRONG, format!("{} {}", file.path, file.change));
    }
    if status.drift.len() > MAX_FILES {
        row(
            "",
            "",
            format!(
                "and {} more; `kubekiln boot --again --dry-run` shows them",
                status.drift.len() - MAX_FILES
            ),
        );
    }
    let is_alike = |one: &CertificateStatus, other: &CertificateStatus| {
        (&one.expires, &one.problem) == (&other.expires, &other.problem)
    };
    for group in status.certificates.chunk_by(is_alike) {
        let Some(CertificateStatus { expires, problem, .. }) = group.first() else { continue };
        let state = if problem.is_some() { WRONG } else { OK };
        row(
            "certificates",
            state,
            format!(
                "each of these {}:",
                problem.clone().unwrap_or(format!("expires on {expires}"))
            ),
        );
        for line in group.chunks(CERTIFICATES_PER_LINE) {
            let names = line.iter().map(|it| {
                it.path.trim_start_matches("/etc/kubernetes/").trim_start_matches("pki/")
            });
            row("", "", format!("  {}", Vec::from_iter(names).join(" ")));
        }
    }
    output::table(rows)
}
