//! Implements `kubekiln check`, which runs `pipeline::check` and prints the findings as text,
//! JSON or SARIF.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use indexmap::IndexMap;

use super::arguments::{CheckArguments, InputArguments, LooseArguments};
use super::output::{self, count};
use super::stray_secrets::StraySecrets;
use crate::diagnostic::{Diagnostic, Diagnostics, Place, Result, SarifLog, Severity};
use crate::pipeline::check::{self, CheckReport, CheckRequest, CheckedNode};
use crate::pipeline::inputs::{Inputs, Role, Sources};

/// Report problems that would keep the node from booting; exit 1 if there is an error
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubekiln check -e kube-env --distro flatcar
  kubekiln check --all-distros --all-addons -c my-catalog --strict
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
    /// Also check each addon that is off, with example values for its required settings
    #[arg(long, conflicts_with_all = ["names", "file"])]
    all_addons: bool,
    #[command(flatten)]
    checks: CheckArguments,
    /// The output format
    #[arg(long, value_enum, default_value_t)]
    format: CheckFormat,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum CheckFormat {
    #[default]
    Text,
    Json,
    /// SARIF 2.1.0, which GitHub and editors show as annotations
    Sarif,
}

impl CheckCommand {
    pub fn run(self) -> Result<ExitCode> {
        let (format, strict, has_names) = (self.format, self.checks.strict, !self.names.is_empty());
        let (all_distros, is_loose) = (self.all_distros, !self.loose.files().is_empty());
        let given = [self.loose.files(), self.inputs.env_files(), self.inputs.catalogs()].concat();
        let (inputs, report) = match self.check() {
            Ok(checked) => checked,
            Err(failure) if format == CheckFormat::Sarif => {
                // An input that does not load needs an annotation most of all.
                let masked = StraySecrets::in_arguments().mask.diagnostics(failure.clone());
                print_sarif(masked.iter().cloned(), &BTreeSet::new(), &given, false)?;
                return Err(failure);
            }
            Err(failure) => return Err(failure),
        };
        let CheckReport { cases: all, findings: found, objects, unchecked_addons, notes } = report;
        let errors = found.iter().filter(|(it, _)| it.severity == Severity::Error).count();
        let warnings = found.len() - errors;
        let ok = errors == 0 && !(strict && warnings > 0);
        let noted = || found.iter().map(|(it, cases)| it.clone().notes(only_in(cases, &all)));
        match format {
            CheckFormat::Json => {
                let findings: Vec<_> = found.iter().map(|(it, cases)| as_json(it, cases)).collect();
                let report = serde_json::json!({"ok": ok, "errors": errors, "warnings": warnings, "findings": findings, "notes": notes});
                output::print(&format!("{report:#}\n"))?;
            }
            CheckFormat::Sarif => print_sarif(noted(), &notes, &given, true)?,
            CheckFormat::Text => {
                // Report each severity separately, because the same finding may be a warning on one
                // distro and an error on another.
                for severity in [Severity::Warning, Severity::Error] {
                    let matching = noted().filter(|it| it.severity == severity);
                    let text = matching.collect::<Diagnostics>().report(true);
                    output::print_coloured(&if text.is_empty() { text } else { text + "\n\n" })?;
                }
                notes.iter().for_each(|note| output::note(note));
                let scope = describe_scope(&all, &inputs, is_loose);
                let [errors, warnings, objects] =
                    [count(errors, "error"), count(warnings, "warning"), count(objects, "object")];
                output::note(&format!("{errors} and {warnings} in {objects}{scope}"));
                if !is_loose && !has_names {
                    report_unchecked(all_distros || inputs.has_role(), &unchecked_addons);
                }
            }
        }
        Ok(if ok { ExitCode::SUCCESS } else { super::EXIT_NEGATIVE.into() })
    }

    fn check(self) -> Result<(Inputs, CheckReport)> {
        let Self { all_distros, all_addons, .. } = self;
        let loose = self.loose.load(&self.inputs, None, true)?;
        let sources = self.inputs.sources()?;
        let sample = (all_distros || all_addons) && sources.env.is_empty() && loose.is_none();
        let inputs = Sources { sample, allow: self.checks.allow, ..sources }.load()?;
        let (names, loose) = (&self.names, loose.as_ref());
        let report = check::run(&inputs, CheckRequest { names, loose, all_distros, all_addons })?;
        Ok((inputs, report))
    }
}

fn print_sarif(
    findings: impl Iterator<Item = Diagnostic>,
    notes: &BTreeSet<String>,
    inputs: &[PathBuf],
    is_complete: bool,
) -> Result<()> {
    let (findings, notes) = (&Vec::from_iter(findings), &Vec::from_iter(notes.iter().cloned()));
    let log = SarifLog { findings, notes, inputs, is_complete };
    output::print(&format!("{:#}\n", log.to_json()))
}

fn describe_scope(all: &[CheckedNode], inputs: &Inputs, is_loose: bool) -> String {
    let nodes = match Vec::from_iter(all.iter().filter(|case| case.addon.is_none()))[..] {
        [_] if is_loose => String::new(),
        [only] => format!(" of a {} on {}", Role::of(&inputs.context()).name(), only.distro),
        ref nodes => format!(" of {}", count(nodes.len(), "node")),
    };
    match BTreeSet::from_iter(all.iter().filter_map(|case| case.addon.as_ref())).len() {
        0 => nodes,
        addons => format!("{nodes} and {}", count(addons, "more addon")),
    }
}

fn report_unchecked(has_role: bool, addons: &BTreeSet<String>) {
    if !has_role {
        output::note("no role is given; `--all-distros` checks a master too");
    } else if !addons.is_empty() {
        let names = Vec::from_iter(addons.iter().cloned()).join(" ");
        output::note(&format!(
            "these addons are off, and are checked only if you name them or pass `--all-addons`: {names}"
        ));
    }
}

/// Describes the cases that have a finding, as in `only on flatcar, coreos as a master`. Returns
/// `None` if all cases have it.
fn only_in(cases: &[CheckedNode], all: &[CheckedNode]) -> Option<String> {
    let [nodes, all_nodes] =
        [cases, all].map(|it| Vec::from_iter(it.iter().filter(|case| case.addon.is_none())));
    if !nodes.is_empty() {
        return only_on_nodes(&nodes, &all_nodes);
    }
    let addons = BTreeSet::from_iter(cases.iter().filter_map(|case| case.addon.as_deref()));
    let [distros, all_distros] =
        [cases, all].map(|it| BTreeSet::from_iter(it.iter().map(|case| case.distro.as_str())));
    let on = match distros == all_distros {
        true => String::new(),
        false => format!(" on {}", Vec::from_iter(distros).join(", ")),
    };
    Some(format!("only{on} with the addon {}", Vec::from_iter(addons).join(" or ")))
}

fn only_on_nodes(cases: &[&CheckedNode], all: &[&CheckedNode]) -> Option<String> {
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
