//! Compares rendered files by their meaning to Kubernetes, and explains why they differ.
//!
//! `pipeline::diff` renders or reads each `Side` and passes the sides to `compare`. There,
//! `subjects` matches up objects and files, `meaning` normalises them, and `walk` finds where they
//! differ. `rows` turns each difference into a row of the `DiffReport`, and `cause` traces the row
//! to its settings, facts and catalog files. `summary` condenses the report, and `view`
//! formats it.

mod catalogs;
mod cause;
mod command_line;
mod compare;
mod flag_defaults;
mod forecast;
mod input_values;
mod lines;
mod meaning;
mod overrides;
mod payloads;
mod rbac;
mod report;
mod rows;
mod secret_data;
mod side;
mod side_findings;
mod sources;
mod subjects;
mod summary;
pub mod view;
mod walk;

pub use catalogs::{warn_of_ineffective_changes, with_distros};
pub use compare::{Case, compare};
pub use forecast::{CredentialChange, CredentialEffect, Forecast, RefusedStep};
pub use payloads::with_payloads;
pub use report::{Context, DiffReport, PodEffect};
pub use side::Side;
pub use sources::compare_sources;
