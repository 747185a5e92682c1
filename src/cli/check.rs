//! Implements `kubekiln check`, which runs `pipeline::check` and prints the findings as text or
//! JSON.

use std::collections::BTreeSet;
use std::process::ExitCode;

use indexmap::IndexMap;

use super::arguments::{CheckArguments, InputArguments, LooseArguments, OutputFormat};
use super::output::{self, count};
use crate::diagnostic::{Diagnostic, Diagnostics, Place, Result, Severity};
use crate::pipeline::check::{self, CheckReport, CheckedNode};
use crate::pipeline::inputs::{Role, Sources};

/// Report problems that would keep the node from booting; exit 1 if there is an error
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubekiln check -e kube-env --distro flatcar
  kubekiln check --all-distros -c my-catalog --strict
  kubekiln check -f /etc/kubernetes/manifests -d flatcar --set KUBERNETES_VERSION=1.34.3")]
pub struct CheckCommand {
    /// Check only these templates or addons; `addons/` means every enabled addon
    #[arg(value_name = "NAME", conflicts_with = "file")]
    names: Vec<String>,
    #[command(flatten)]
    inputs: InputArguments,
    #[command(flatten)]
    loose: LooseArguments,
    /// Check every distro, both as a master and as a worker; uses the example cluster if no
    /// kube-env is given
    #[arg(long, conflicts_with = "distro")]
    all_distros: bool,
    #[command(flatten)]
    checks: CheckArguments,
    /// The output format
    #[arg(long, value_enum, default_value_t)]
    format: OutputFormat,
}

impl CheckCommand {
    pub fn run(self) -> Result<ExitCode> {
        let loose = self.loose.load(&self.inputs, None, true)?;
        let sources = self.inputs.sources()?;
        let sample = self.all_distros && sources.env.is_empty() && loose.is_none();
        let inputs = Sources { sample, allow: self.checks.allow, ..sources }.load()?;
        let CheckReport { cases: all, findings: found, objects, unchecked_addons, notes } =
            check::run(&inputs, &self.names, loose.as_ref(), self.all_distros)?;
        let errors = found.iter().filter(|(it, _)| it.severity == Severity::Error).count();
        let warnings = found.len() - errors;
        let ok = errors == 0 && !(self.checks.strict && warnings > 0);
        if self.format == OutputFormat::Json {
            let findings: Vec<_> = found.iter().map(|(it, cases)| as_json(it, cases)).collect();
            let report = serde_json::json!({"ok": ok, "errors": errors, "warnings": warnings, "findings": findings, "notes": notes});
            output::print(&format!("{report:#}\n"))?;
        } else {
            // Report each severity separately, because the same finding may be a warning on one
            // distro and an error on another.
            for severity in [Severity::Warning, Severity::Error] {
                let matching = found.iter().filter(|(it, _)| it.severity == severity);
                let noted = matching.map(|(it, cases)| it.clone().notes(only_in(cases, &all)));
                let text = noted.collect::<Diagnostics>().report(true);
                output::print_coloured(&if text.is_empty() { text } else { text + "\n\n" })?;
            }
            notes.iter().for_each(|note| output::note(note));
            let scope = match &all[..] {
                [_] if loose.is_some() => String::new(),
                [only] => {
                    format!(" of a {} on {}", Role::of(&inputs.context()).name(), only.distro)
                }
                all => format!(" of {}", count(all.len(), "node")),
            };
            let [errors, warnings, objects] =
                [count(errors, "error"), count(warnings, "warning"), count(objects, "object")];
            output::note(&format!("{errors} and {warnings} in {objects}{scope}"));
            if loose.is_none() && self.names.is_empty() {
                report_unchecked(self.all_distros || inputs.has_role(), &unchecked_addons);
            }
        }
        Ok(if ok { ExitCode::SUCCESS } else { super::EXIT_NEGATIVE.into() })
    }
}

fn report_unchecked(has_role: bool, addons: &BTreeSet<String>) {
    if !has_role {
        output::note("no role is given; `--all-distros` checks a master too");
    } else if !addons.is_empty() {
        let names = Vec::from_iter(addons.iter().cloned()).join(" ");
        output::note(&format!(
            "these addons are off, and are checked only if you name them: {names}"
        ));
    }
}

/// Describes the cases that have a finding, as in `only on flatcar, coreos as a master`. Returns
/// `None` if all cases have it.
fn only_in(cases: &[CheckedNode], all: &[CheckedNode]) -> Option<String> {
    let mut by_distros: IndexMap<String, Vec<&str>> = IndexMap::new();
    for role in
        [None, Some("master"), Some("worker")].into_iter().filter(|_| cases.len() < all.len())
    {
        let distros: Vec<_> =
            cases.iter().filter(|case| case.role == role).map(|case| &case.distro[..]).collect();
        let is_everywhere = distros.len() == all.iter().filter(|case| case.role == role).count();
        if !distros.is_empty() {
            let on =
                if is_everywhere { String::new() } else { format!(" on {}", distros.join(", ")) };
            by_distros.entry(on).or_default().extend(role);
        }
    }
    let parts = by_distros.iter().map(|(on, roles)| match roles[..] {
        [role] => format!("{on} as a {role}"),
        _ => on.clone(),
    });
    (!by_distros.is_empty()).then(|| format!("only{}", parts.collect::<Vec<_>>().join(", and")))
}

fn as_json(diagnostic: &Diagnostic, cases: &[CheckedNode]) -> serde_json::Value {
    let place = diagnostic.place.as_ref();
    let related = diagnostic.related.iter();
    let related = related
        .map(|(place, label)| serde_json::json!({"label": label, "place": place.to_string()}));
    serde_json::json!({
        "rule": diagnostic.rule_id(),
        "severity": diagnostic.severity.name(),
        "message": diagnostic.message,
        "hint": diagnostic.hint,
        "place": place.map(Place::to_string),
        "file": place.map(Place::file),
        "line": place.map(Place::line),
        "column": place.map(Place::column),
        "related": related.collect::<Vec<_>>(),
        "cases": cases,
    })
}
