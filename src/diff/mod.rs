//! Compares renderings by what they mean, and says why they differ.

mod catalogs;
mod cause;
mod command_line;
mod compare;
mod forecast;
mod lines;
mod meaning;
mod overrides;
mod payloads;
mod report;
mod rows;
mod side;
mod side_findings;
mod sources;
mod subjects;
pub mod view;
mod walk;

pub use catalogs::{unseen_changes, with_distros};
pub use compare::{Case, compare};
pub use forecast::{CredentialChange, CredentialEffect, Forecast, RefusedStep};
pub use payloads::with_payloads;
pub use report::{Context, DiffReport, PodEffect};
pub use side::Side;
pub use sources::compare_sources;
