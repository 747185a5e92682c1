//! Compares renderings by what they mean, and says why they differ.

mod catalogs;
mod cause;
mod command_line;
mod compare;
mod harm;
mod lines;
mod meaning;
mod overrides;
mod payloads;
mod pods;
mod report;
mod rows;
mod side;
mod sources;
mod subjects;
pub mod view;
mod walk;

pub use catalogs::{unseen_changes, with_distros};
pub use compare::{Case, compare};
pub use payloads::with_payloads;
pub use report::{Context, Report};
pub use side::{Side, render_all};
pub use sources::compare_sources;
