//! `kubekiln check`

use std::collections::BTreeSet;
use std::process::ExitCode;

use indexmap::IndexMap;
use serde::Serialize;

use super::arguments::{CheckArguments, Format, InputArguments, LooseArguments};
use super::output::{self, count};
use crate::catalog::{File, LayerKind, Loose};
use crate::check::Policy;
use crate::diagnostic::{Diagnostic, Diagnostics, Place, Result, Severity, rule};
use crate::inputs::{Inputs, Role, Sources};
use crate::parallel;
use crate::render::{self, Memo, Request};
use crate::settings::{Scene, Settings};

/// Report what would keep the node from booting; exit 1 if there is an error
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubekiln check -e kube-env --distro flatcar
  kubekiln check --all-distros -c my-catalog --strict
  kubekiln check -f /etc/kubernetes/manifests -d flatcar --set KUBERNETES_VERSION=1.34.3")]
pub struct Check {
    /// Only these templates or addons; `addons/` is every enabled addon
    #[arg(value_name = "NAME", conflicts_with = "file")]
    names: Vec<String>,
    #[command(flatten)]
    inputs: InputArguments,
    #[command(flatten)]
    loose: LooseArguments,
    /// Every distro, as a master and as a worker; without a kube-env, of the example cluster
    #[arg(long, conflicts_with = "distro")]
    all_distros: bool,
    #[command(flatten)]
    checks: CheckArguments,
    /// The form of the output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Serialize)]
struct Case {
    distro: String,
    /// None where the kube-env decides.
    role: Option<&'static str>,
}

impl Check {
    pub fn run(self) -> Result<ExitCode> {
        let loose = self.loose.load(&self.inputs, None, true)?;
        let sources = self.inputs.sources()?;
        let sample = self.all_distros && sources.env.is_empty() && loose.is_none();
        let inputs = Sources { sample, allow: self.checks.allow, ..sources }.load()?;
        let policy = Policy { strict: self.checks.strict, no_check: false };
        let scenes = scenes(&inputs, self.all_distros, loose.is_some())?;
        let memo = Memo::default();
        let outcomes = parallel::map(
            &mut vec![(); parallel::threads(scenes.len())],
            &scenes,
            |(), (_, scene)| {
                let request = Request {
                    names: &self.names,
                    memo: self.all_distros.then_some(&memo),
                    ..Request::default()
                };
                inspect(scene.settings(), loose.as_ref(), &request, &inputs.warnings, policy)
            },
        );
        let mut found: IndexMap<Diagnostic, Vec<&Case>> = IndexMap::new();
        let (mut objects, mut unchecked) = (0, own_addons(&inputs));
        for ((case, _), outcome) in scenes.iter().zip(outcomes) {
            let (diagnostics, checked, addons) = outcome?;
            objects += checked;
            unchecked.retain(|own| !addons.iter().any(|on| on == own));
            diagnostics.iter().for_each(|one| found.entry(one.clone()).or_default().push(case));
        }
        let errors = found.keys().filter(|one| one.severity == Severity::Error).count();
        let warnings = found.len() - errors;
        let ok = errors == 0 && !(policy.strict && warnings > 0);
        if self.format == Format::Json {
            let findings: Vec<_> = found.iter().map(|(one, cases)| as_json(one, cases)).collect();
            let report = serde_json::json!({"ok": ok, "errors": errors, "warnings": warnings, "findings": findings});
            output::print(&format!("{report:#}\n"))?;
        } else {
            let noted = found.into_iter().map(|(one, cases)| one.notes(only_in(&cases, &scenes)));
            let text = noted.collect::<Diagnostics>().report(true);
            output::print_coloured(&if text.is_empty() { text } else { text + "\n\n" })?;
            let scope = match &scenes[..] {
                [_] if loose.is_some() => String::new(),
                [(case, only)] => {
                    format!(" of a {} on {}", Role::of(&only.settings()).name(), case.distro)
                }
                all => format!(" of {}", count(all.len(), "node")),
            };
            let [errors, warnings, objects] =
                [count(errors, "error"), count(warnings, "warning"), count(objects, "object")];
            output::note(&format!("{errors} and {warnings} in {objects}{scope}"));
            if loose.is_none() && self.names.is_empty() {
                tell_what_was_left_out(self.all_distros || inputs.has_role(), &unchecked);
            }
        }
        Ok(if ok { ExitCode::SUCCESS } else { super::NO.into() })
    }
}

/// Those that a catalog folder has files for.
fn own_addons(inputs: &Inputs) -> BTreeSet<&str> {
    let is_own = |files: &[File]| files.iter().any(|file| file.layer_kind() == LayerKind::Folder);
    let own = inputs.catalog.slots().filter(|(_, files)| is_own(files));
    own.filter_map(|(slot, _)| slot.part.addon()).collect()
}

fn tell_what_was_left_out(has_role: bool, addons: &BTreeSet<&str>) {
    if !has_role {
        output::note("no role is given; `--all-distros` checks a master too");
    } else if !addons.is_empty() {
        let names = Vec::from_iter(addons.iter().copied()).join(" ");
        output::note(&format!(
            "these addons are off, and are checked only if you name them: {names}"
        ));
    }
}

/// Loose files have no role.
fn scenes(inputs: &Inputs, all_distros: bool, are_loose: bool) -> Result<Vec<(Case, Scene<'_>)>> {
    let distros = if all_distros {
        inputs.catalog.distro_names().collect()
    } else {
        vec![inputs.distro.name.as_str()]
    };
    let roles: &[_] =
        if all_distros && !are_loose { &[Some(Role::Master), Some(Role::Worker)] } else { &[None] };
    let cases =
        distros.into_iter().flat_map(|distro| roles.iter().map(move |role| (distro, *role)));
    let scene = |(distro, role): (&str, Option<Role>)| {
        let scene = Scene { stand_ins: all_distros, ..inputs.scene(distro, role)? };
        Ok((Case { distro: distro.to_owned(), role: role.map(Role::name) }, scene))
    };
    cases.map(scene).collect()
}

/// All that is wrong with one node, the number of objects that could be checked, and its addons.
fn inspect(
    settings: Settings,
    loose: Option<&Loose>,
    request: &Request,
    said: &Diagnostics,
    policy: Policy,
) -> Result<(Diagnostics, usize, Vec<String>)> {
    let settings = if loose.is_some() { settings.for_loose_files() } else { settings };
    let rendering = match loose {
        Some(loose) => render::attempt_loose(&settings, loose)?,
        None => render::attempt(&settings, request)?,
    };
    let found = policy.gather(said, &rendering, &settings);
    // `render` only warns of a bad value that this node does not need.
    let graded = found.map(|one| match one.rule_id() == rule::BAD_SETTING.id && loose.is_none() {
        true => Diagnostic { severity: Severity::Error, ..one },
        false => one,
    });
    let filed = graded.map(|one| Diagnostic { rule: Some(one.rule_id().into()), ..one });
    Ok((filed, rendering.files.iter().map(|file| file.objects.len()).sum(), rendering.addons))
}

/// `only on flatcar, coreos as a master`
fn only_in(cases: &[&Case], all: &[(Case, Scene)]) -> Option<String> {
    let mut by_distros: IndexMap<String, Vec<&str>> = IndexMap::new();
    for role in
        [None, Some("master"), Some("worker")].into_iter().filter(|_| cases.len() < all.len())
    {
        let distros: Vec<_> =
            cases.iter().filter(|case| case.role == role).map(|case| &case.distro[..]).collect();
        let is_everywhere =
            distros.len() == all.iter().filter(|(case, _)| case.role == role).count();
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

fn as_json(diagnostic: &Diagnostic, cases: &[&Case]) -> serde_json::Value {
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
