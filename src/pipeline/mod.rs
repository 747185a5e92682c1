//! What each command does, apart from its flags and its printing.
//!
//! Every use case builds a [`NodePlan`], and then prints, writes, compares, packs or applies it.
//! Those that change a node, or predict such a change, also work out a [`Transition`].

pub mod apply;
pub mod boot;
pub mod bundle;
pub mod check;
pub mod diff;
pub mod images;
pub mod init;
pub mod inputs;
mod plan;
mod pod_hash;
mod redirect_flags;
pub mod render;
pub mod renew;
mod transition;
mod trust;

pub use plan::{NodePlan, PlanRequest, Target};
pub use transition::{Restarts, Transition};
