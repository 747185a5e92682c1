//! Applies rendered addons to a cluster through kubectl, for `kubekiln apply`.
//!
//! The pipeline describes the work as a `Job` and calls `apply`. That takes a cluster-wide lock,
//! lists each addon's objects in an inventory ConfigMap, applies them server-side, and deletes the
//! objects that are no longer rendered.

mod api_server;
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

pub use api_server::{ApiServer, NodeCondition};
pub use apply::apply;
pub use change::{ApplyReport, ObjectEffect};
pub use job::{Job, Prune, Rendered};
pub use kubectl::Kubectl;
