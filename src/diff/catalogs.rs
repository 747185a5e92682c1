//! Reports the differences between two catalogs that their rendered output does not show.
//! `diff --from --to` adds them to its report and warnings.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::report::{Cell, DiffReport, Difference};
use crate::catalog::{Catalog, CatalogFile, Part, Slot};
use crate::diagnostic::{Diagnostic, Diagnostics, Source};
use crate::model::{Node, Value};
use crate::secret::MASK;

/// Warns about changed catalog files that caused no difference in the report. Without the warning,
/// a reviewer would assume that those changes are safe.
pub fn warn_of_ineffective_changes([old, new]: [&Catalog; 2], report: &DiffReport) -> Diagnostics {
    let cells = || report.differences.iter().flat_map(|row| &row.values);
    let of_causes = cells().flat_map(|cell| &cell.causes).map(|cause| &cause.place);
    let places: BTreeSet<_> = cells().map(|cell| &cell.place).chain(of_causes).flatten().collect();
    let is_seen = |file: &CatalogFile| {
        let name = file.name();
        places.iter().any(|place| {
            place.strip_prefix(&name).is_some_and(|line| line.is_empty() || line.starts_with(':'))
        })
    };
    let changed: Vec<_> = old.files_not_in(new).chain(new.files_not_in(old)).collect();
    let seen: BTreeSet<_> =
        changed.iter().filter(|(_, file)| is_seen(file)).map(|(_, file)| &file.path).collect();
    let renders = |slot: &Slot| {
        !matches!(slot.part, Part::Schema(_) | Part::Release(_) | Part::Addon(_) | Part::Invariants)
    };
    let unseen = changed.iter().filter(|(slot, file)| renders(slot) && !seen.contains(&file.path));
    let unseen: BTreeSet<_> = unseen.map(|(_, file)| file.path.as_str()).collect();
    if unseen.is_empty() {
        return Diagnostics::default();
    }
    Diagnostic::warning(format!("these files changed, but caused no difference: {}", Vec::from_iter(unseen).join(", ")))
        .hint("the change may show with other settings, distros or roles; choose them with -e, --set and -d")
        .into()
}

/// Adds a row for each distro that only one of the catalogs has.
pub fn with_distros(mut report: DiffReport, catalogs: [&Catalog; 2]) -> DiffReport {
    for name in catalogs.iter().flat_map(|catalog| catalog.distro_names()) {
        let sources = catalogs.map(|catalog| catalog.distro_source(name));
        if sources.iter().all(Option::is_some) {
            continue;
        }
        let cell = |(side, source): (&String, Option<Arc<Source>>)| Cell {
            side: side.clone(),
            variant: source.as_ref().map(|_| 0),
            place: source.as_ref().map(|source| source.start().to_string()),
            value: source.map(|source| Node {
                value: Value::String(
                    if source.is_confidential() { MASK } else { source.text() }.into(),
                ),
                origin: source.start().into(),
            }),
            ..Cell::default()
        };
        let values = report.sides.iter().zip(sources).map(cell).collect();
        let object = format!("the distro {name}");
        report.differences.push(Difference::without_case(object, String::new(), values));
    }
    report.finished()
}
