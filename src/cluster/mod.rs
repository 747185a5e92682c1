//! Applies rendered addons to a cluster, for `kubekiln apply`.
//!
//! The pipeline describes the work as a `Job` and calls `apply`. That takes a cluster-wide lock,
//! dry-runs the objects, lists them in an inventory ConfigMap for each addon, applies them between
//! their Helm hooks, and deletes the objects that are no longer rendered.

mod api_server;
mod apply;
mod change;
mod client;
mod failure;
mod fields;
mod hook;
mod inventory;
mod job;
mod kinds;
mod kubeconfig;
mod lock;
mod ownership;
mod progress;
mod proxy;
mod prune;
mod ready;
mod rehearse;
mod repair;
mod request;
mod rollout;
mod send;
#[cfg(test)]
mod tests;
mod token;
mod view;
mod wanted;
mod write;

pub use api_server::{ApiServer, NodeCondition};
pub use apply::apply;
pub use change::{ApplyReport, ObjectEffect};
pub use client::ClusterClient;
pub use job::{Job, Prune, Rendered};
pub use token::create_token;
