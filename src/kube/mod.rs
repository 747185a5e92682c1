//! Kubernetes' own formats: schemas, patches, command lines, versions and image names.

pub mod address;
pub mod flag_text;
pub mod flags;
pub mod go;
pub mod image;
pub mod mounts;
pub mod node_label;
pub mod object;
pub mod patch;
pub mod programs;
pub mod quantity;
mod schema;
mod version;

pub use schema::{Declared, ListMerge, Schema, Shape};
pub use version::Version;
