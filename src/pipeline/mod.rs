//! The logic of each command, without flag parsing and printing, which are in `cli`.
//!
//! A command builds a [`NodePlan`], and then prints, writes, compares, packs or applies it.
//! Commands that change a node, or predict such a change, also compute a [`Transition`].

pub mod addon;
pub mod apply;
pub mod bill_of_materials;
pub mod boot;
pub mod bundle;
mod catalog_images;
pub mod check;
pub mod delta;
pub mod diff;
mod downloads;
pub mod health;
pub mod images;
pub mod init;
pub mod inputs;
pub mod json_schema;
mod plan;
mod pod_hash;
mod program_releases;
#[cfg(feature = "pull")]
pub mod push;
mod redirect_flags;
pub mod render;
pub mod renew;
pub mod reset;
pub mod status;
mod stored;
pub mod token;
mod transition;
mod trust;

pub use plan::{NodePlan, PlanRequest, Target};
pub use transition::{Restarts, Transition};
