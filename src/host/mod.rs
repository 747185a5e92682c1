//! Reads and changes a node: its filesystem, its kernel and its container runtime.
//!
//! To write files, the pipeline locks a `Root`, computes a `WritePlan` and passes it to `commit`.
//! To preview a write, it reads an `InstalledNode` from the disk and another from an `Overlay`.
//! `Images` loads a bundle's images into the container runtime.

mod batch;
pub mod containers;
pub mod firewall;
mod generations;
mod installed;
pub mod kernel;
pub mod listeners;
mod listing;
mod loose;
pub mod machine;
mod overlay;
mod plan;
mod previous;
pub mod probe;
mod process;
mod procfs;
mod record;
mod root;
mod runtime;
pub mod runtime_config;
mod services;
mod shadows;
mod stored;
pub mod systemd;
mod tree;
mod writer;

use std::path::{Path, PathBuf};

use crate::diagnostic::Result;
pub use generations::holds_key;
pub use installed::InstalledNode;
pub use listing::{FileRole, WriteKind};
pub use loose::write as write_loose;
pub use overlay::Overlay;
pub use plan::{Body, Stage, WriteItem, WritePlan};
pub use previous::{PreviousBoot, PreviousFile};
pub use process::Process;
pub use root::Root;
pub use runtime::{Images, Imported, Runtime};
pub use shadows::{overriding_drop_ins, stray_pods, yield_to_node_files};
pub use stored::StoredJson;
pub use tree::{is_tree, read as read_tree};
pub use writer::{WriteReport, commit};

/// The folder for kubekiln's own state, relative to the node's root.
pub const STATE_DIR: &str = "var/lib/kubekiln";
/// The file with the flags of the last boot. Only a node that has booted has it.
pub const INVOCATION: &str = "var/lib/kubekiln/boot.json";

fn record_path(root: &Path) -> Result<PathBuf> {
    plan::locate(root, &format!("{STATE_DIR}/record.json"))
}

/// Where a write keeps a file that kubekiln had not written, by the file's path and hash.
fn backup_path(path: &str, sha256: &str) -> String {
    format!("{STATE_DIR}/backups/{path}.{}", sha256.get(..8).unwrap_or(sha256))
}
