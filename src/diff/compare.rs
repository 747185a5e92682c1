//! Builds a `DiffReport` from the sides that `pipeline::diff` has rendered or read. A difference
//! that occurs in several cases is reported once.

use std::hash::Hash;

use indexmap::IndexMap;

use super::cause::CauseFinder;
use super::flag_defaults::FlagDefaults;
use super::forecast::{Consequences, Forecast, InCases, ServiceChange};
use super::input_values::InputValues;
use super::meaning::Interpreter;
use super::report::{Context, DiffReport, Difference, PodChange};
use super::rows::Rows;
use super::subjects::subjects;
use super::summary::DiffSummary;
use super::{Side, side_findings};
use crate::diagnostic::Result;
use crate::secret::Mask;
use crate::settings::NodeContext;
use crate::sys::parallel;

const SIDES_PER_THREAD: usize = 4;

/// The sides to compare for one distro and role.
pub struct Case<'a> {
    pub context: Context,
    pub sides: Vec<Side<'a>>,
    /// The effects of a boot from the first side to the second. `None` unless the second side could
    /// replace the first on one node.
    pub forecast: Option<Forecast>,
}

/// Compares the sides of each case, and merges the results into one report. `reference` provides
/// the schema and the flag rules that are used to interpret all sides.
pub fn compare(
    names: &[String],
    cases: &[Case],
    reference: &NodeContext,
    show_secrets: bool,
) -> Result<DiffReport> {
    let schema = reference.settings.schema()?;
    let (catalog, defaults) = (reference.catalog, &reference.catalog.defaults()?);
    let interpreter =
        Interpreter { schema, flags: &catalog.flag_rules()?, defaults: Some(defaults) };
    let flag_defaults = &FlagDefaults { catalog, defaults };
    let input_values = InputValues::new(cases, show_secrets);
    let (mut objects, mut pods) =
        (IndexMap::<_, Tally<_, _>>::new(), IndexMap::<_, Tally<_, _>>::new());
    let (mut checks, mut summary) = (Vec::new(), DiffSummary::default());
    for Case { context, sides, forecast } in cases {
        let cause_finder = &CauseFinder::new(sides, &input_values);
        let all_settings = sides.iter().filter_map(|side| side.context.as_ref()).chain([reference]);
        let rendered = sides.iter().filter(|side| side.context.is_some());
        let rendered = rendered.flat_map(|side| &side.files).flat_map(|file| &file.objects);
        let mask = Mask::new(all_settings.flat_map(|it| it.settings.given_secrets()))
            .without_public_names(rendered);
        summary.note_declared_images(sides, &mask);
        let subjects = subjects(sides, &mask);
        let workers = &mut vec![(); parallel::threads(sides.len() / SIDES_PER_THREAD)];
        let meanings =
            parallel::map(workers, &subjects.iter().collect::<Vec<_>>(), |(), subject| {
                subject.meanings(&interpreter)
            });
        for (subject, meanings) in subjects.iter().zip(&meanings) {
            let builder =
                Rows { names, subject, cause_finder, flag_defaults, mask: &mask, show_secrets };
            let mut rows = builder.differences(meanings);
            if !meanings.is_empty() {
                summary.note_object(&builder, rows.iter().map(|(_, row)| row));
            }
            for finding in side_findings::assign(
                subject,
                sides,
                names,
                rows.iter_mut().map(|(_, row)| row).collect(),
            ) {
                checks.extend((!checks.contains(&finding)).then_some(finding));
            }
            objects.entry(subject.title.clone()).or_default().add(context, rows);
        }
        for (name, effect) in forecast.iter().flat_map(|forecast| &forecast.pods) {
            pods.entry(name.clone()).or_default().add(context, effect.map(|it| (it, it)));
        }
    }
    let mut differences = Vec::new();
    for tally in objects.into_values() {
        let mut by_parent: IndexMap<String, Vec<Difference>> = IndexMap::new();
        for (row, only_in) in tally.finish() {
            by_parent
                .entry(row.split_path().0.to_owned())
                .or_default()
                .push(Difference { only_in, ..row });
        }
        differences.extend(by_parent.into_values().flatten());
    }
    let changes = pods.into_iter().flat_map(|(name, tally)| {
        tally.finish().map(move |(effect, only_in)| PodChange {
            name: name.clone(),
            effect,
            only_in,
        })
    });
    let has_forecast = cases.iter().any(|case| case.forecast.is_some());
    let consequences = has_forecast.then(|| consequences(cases));
    let (sides, cases) = (names.to_vec(), cases.iter().map(|case| case.context.clone()).collect());
    Ok(DiffReport {
        summary,
        sides,
        cases,
        differences,
        checks,
        pods: has_forecast.then(|| changes.collect()),
        consequences,
        ..DiffReport::default()
    }
    .finished())
}

fn consequences(cases: &[Case]) -> Consequences {
    let service =
        |(name, effect): &(String, _)| ServiceChange { name: name.clone(), effect: *effect };
    Consequences {
        services: in_cases(cases, |it| it.services.iter().map(service).collect()),
        credentials: in_cases(cases, |it| it.credentials.clone()),
        refusals: in_cases(cases, |it| it.refusals.clone()),
        follows_files: cases.iter().flat_map(|case| &case.forecast).any(|it| it.follows_files),
    }
}

/// Merges the items of all forecasts. Returns each distinct item once, with the cases that have it.
fn in_cases<T: Clone + Hash + Eq>(
    cases: &[Case],
    items: impl Fn(&Forecast) -> Vec<T>,
) -> Vec<InCases<T>> {
    let mut tally = Tally::default();
    for (case, forecast) in cases.iter().filter_map(|case| Some((case, case.forecast.as_ref()?))) {
        tally.add(&case.context, items(forecast).into_iter().map(|item| (item.clone(), item)));
    }
    tally.finish().map(|(item, only_in)| InCases { item, only_in }).collect()
}

/// Collects results across cases, such as one object's differences, and records which cases have
/// each result. `cases` counts the cases that were added.
struct Tally<K, T> {
    cases: usize,
    found: IndexMap<K, (T, Vec<Context>)>,
}

impl<K, T> Default for Tally<K, T> {
    fn default() -> Self {
        Self { cases: 0, found: IndexMap::new() }
    }
}

impl<K: Hash + Eq, T> Tally<K, T> {
    fn add(&mut self, context: &Context, found: impl IntoIterator<Item = (K, T)>) {
        self.cases += 1;
        for (key, item) in found {
            self.found.entry(key).or_insert((item, Vec::new())).1.push(context.clone());
        }
    }

    /// Returns each result with the cases that have it. The list is empty if all cases have it.
    fn finish(self) -> impl Iterator<Item = (T, Vec<Context>)> {
        let unless_all =
            move |cases: Vec<Context>| if cases.len() < self.cases { cases } else { Vec::new() };
        self.found.into_values().map(move |(item, cases)| (item, unless_all(cases)))
    }
}
