//! The tests that need nothing but Rust. Most run the real `kubekiln` program in a scratch folder.

#[path = "../common/mod.rs"]
mod common;

mod addon_catalog;
mod addons;
mod agreement;
mod boot;
mod boot_credentials;
mod boot_host;
mod bundle;
mod bundle_damage;
mod bundle_images;
mod bundle_programs;
mod bundle_secrets;
mod bundle_trust;
mod catalog;
mod check;
mod check_rules;
mod cli;
mod components;
mod diff_causes;
mod diff_meaning;
mod diff_pairs;
mod diff_templates;
mod diff_views;
mod distros;
mod docs;
mod env;
mod env_forms;
mod env_keys;
mod fleet;
mod init;
mod interpolation;
mod invariants;
mod kubelet;
mod limits;
mod loose;
mod node_memory;
mod patches;
mod runtimes;
mod settings;
mod takeover;
mod templates;
mod writer;
