//! Describes what a boot from one side to the other would do. These sentences end the report's
//! summary.

use super::prose::only_in;
use crate::diff::forecast::{CredentialEffect, InCases};
use crate::diff::report::{Context, DiffReport, PodEffect};

const VERBS: [(PodEffect, &str); 3] =
    [(PodEffect::Restart, "restart"), (PodEffect::Start, "start"), (PodEffect::Stop, "stop")];

/// Returns the forecast as lines. Refusals come last, so that they do not scroll off the screen.
pub fn lines(report: &DiffReport) -> Vec<String> {
    let Some((pods, consequences)) = report.pods.as_ref().zip(report.consequences.as_ref()) else {
        return Vec::new();
    };
    let with_cases = |text: &str, cases: &[Context]| match only_in(report, cases) {
        Some(cases) => format!("{text} ({cases})"),
        None => text.to_owned(),
    };
    let listing = |title: String, names: Vec<String>| {
        (!names.is_empty()).then(|| format!("{title}: {}.", names.join(", ")))
    };
    let mut lines = Vec::new();
    for (effect, verb) in
        [(CredentialEffect::Issue, "issued"), (CredentialEffect::Change, "changed")]
    {
        let matching = consequences.credentials.iter().filter(|it| it.item.effect == effect);
        let paths = matching.map(|it| with_cases(&format!("/{}", it.item.path), &it.only_in));
        lines.extend(listing(format!("Credentials that would be {verb}"), paths.collect()));
    }
    for InCases { item, only_in } in &consequences.credentials {
        let renewal = item
            .reason
            .as_ref()
            .map(|it| format!("/{} would be renewed: the old one {it}", item.path));
        lines.extend(renewal.map(|text| with_cases(&text, only_in) + "."));
    }
    for (effect, verb) in VERBS {
        let matching = consequences.services.iter().filter(|it| it.item.effect == effect);
        let names = matching.map(|it| with_cases(&it.item.name, &it.only_in));
        lines.extend(listing(format!("Services to {verb}"), names.collect()));
    }
    for (effect, verb) in VERBS {
        let names = pods
            .iter()
            .filter(|it| it.effect == effect)
            .map(|it| with_cases(&it.name, &it.only_in));
        lines.extend(listing(format!("Static pods that would {verb}"), names.collect()));
    }
    lines.extend(pods.is_empty().then(|| "No static pod would restart.".into()));
    for InCases { item, only_in } in &consequences.refusals {
        let rule = item.rule.as_ref().map(|rule| format!(" [{rule}]")).unwrap_or_default();
        lines.push(format!(
            "{}: {}{rule}",
            with_cases("A boot would be refused", only_in),
            item.message
        ));
        lines.extend(item.notes.iter().map(|note| format!("  note: {note}")));
        lines.extend(item.hint.iter().map(|hint| format!("  help: {hint}")));
    }
    lines
}
