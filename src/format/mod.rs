//! Parsers and printers for the text formats that kubekiln reads and writes: YAML, the kube-env and
//! systemd units.

pub mod env;
pub mod toml;
pub mod unit;
pub mod yaml;
