//! All that touches a cluster, through kubectl.

mod apply;
mod change;
mod inventory;
mod job;
mod kinds;
mod kubectl;
mod lock;
mod ownership;
mod prune;
mod send;
#[cfg(test)]
mod tests;
mod wanted;

pub use apply::apply;
pub use change::{ApplyReport, ObjectEffect};
pub use job::{Job, Prune, Rendered};
pub use kubectl::Kubectl;
