//! Words the part of the summary that says what a boot from one side to the other would do.

use super::Tone;
use super::overview::{SummaryTopic, TopicBody};
use super::prose::only_in;
use crate::diff::forecast::{CredentialEffect, InCases, RefusedStep};
use crate::diff::report::{Context, DiffReport, PodEffect};

const VERBS: [(PodEffect, &str); 3] =
    [(PodEffect::Restart, "restart"), (PodEffect::Start, "start"), (PodEffect::Stop, "stop")];

pub fn refusals(report: &DiffReport) -> Vec<SummaryTopic> {
    let topic = |InCases { item, only_in }: &InCases<RefusedStep>| {
        let rule = item.rule.as_ref().map(|rule| format!(" [{rule}]")).unwrap_or_default();
        let message = with_cases(report, &format!("{}{rule}", item.message), only_in);
        let notes = item.notes.iter().map(|note| format!("note: {note}"));
        let notes = notes.chain(item.hint.iter().map(|hint| format!("help: {hint}")));
        let body = TopicBody::Message(message, notes.collect());
        SummaryTopic { tone: Tone::Removed, title: "A boot would be refused".into(), body }
    };
    report.consequences.iter().flat_map(|it| &it.refusals).map(topic).collect()
}

/// Returns the effects on static pods, services and credentials.
pub fn effects(report: &DiffReport) -> Vec<SummaryTopic> {
    let Some((pods, consequences)) = report.pods.as_ref().zip(report.consequences.as_ref()) else {
        return Vec::new();
    };
    let mut topics = Vec::new();
    let mut list = |title, names| topics.extend(SummaryTopic::names(Tone::Changed, title, names));
    for (effect, verb) in VERBS {
        let matching = pods.iter().filter(|it| it.effect == effect);
        let names = matching.map(|it| with_cases(report, &it.name, &it.only_in));
        list(format!("Static pods that would {verb}"), names.collect());
    }
    for (effect, verb) in VERBS {
        let matching = consequences.services.iter().filter(|it| it.item.effect == effect);
        let names = matching.map(|it| with_cases(report, &it.item.name, &it.only_in));
        list(format!("Services to {verb}"), names.collect());
    }
    for (effect, verb) in
        [(CredentialEffect::Issue, "issued"), (CredentialEffect::Change, "changed")]
    {
        let matching = consequences.credentials.iter().filter(|it| it.item.effect == effect);
        let paths =
            matching.map(|it| with_cases(report, &format!("/{}", it.item.path), &it.only_in));
        list(format!("Credentials that would be {verb}"), paths.collect());
    }
    let renewals = consequences.credentials.iter().filter_map(|InCases { item, only_in }| {
        let text =
            format!("/{} would be renewed: the old one {}", item.path, item.reason.as_ref()?);
        Some(with_cases(report, &text, only_in))
    });
    topics.extend(SummaryTopic::lines(Tone::Changed, "Certificates", renewals.collect()));
    topics
}

fn with_cases(report: &DiffReport, text: &str, cases: &[Context]) -> String {
    match only_in(report, cases) {
        Some(cases) => format!("{text} ({cases})"),
        None => text.to_owned(),
    }
}
