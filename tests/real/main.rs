//! Tests against the real programs, which `scripts/install-tools` fetches. They need root.
//!
//!     cargo test --test real -- --test-threads=1

#[path = "../common/mod.rs"]
mod common;

mod addons;
mod apply;
mod authorities;
mod backup;
mod boot;
mod bundle;
mod charts;
mod check_flags;
mod check_kubeadm;
mod check_objects;
mod check_startup;
mod cluster;
mod control_plane;
mod credentials;
mod diff_views;
mod editors;
mod env_readers;
mod hooks;
mod host;
mod host_preparation;
mod import;
mod install;
mod kube_proxy;
mod kubectl;
mod machine;
mod masters;
mod mirror;
mod mutations;
mod oidc;
mod owners;
mod pins;
mod preflight;
mod prune;
mod pull;
mod refusals;
mod runtimes;
mod score;
mod security;
mod starter;
mod stock_machine;
mod stored_data;
mod upgrade;
mod validation;
mod vm;
mod writer;
