//! Container images for bundles: their names, the OCI format, and the sources that they come from.
//!
//! [`ImageCollector`] is the entry point. It looks up each image in local layouts and archives, and then
//! in registries if `--pull` is given.

mod assemble;
mod docker_save;
mod files;
mod gather;
mod image;
mod local;
mod name;
mod platform;
#[cfg(feature = "pull")]
mod registry;
mod sources;
mod spec;
mod store;

pub use docker_save::LIST as DOCKER_LIST;
pub use files::ImageFiles;
pub use gather::ImageCollector;
pub use image::{Image, LAYOUT, LAYOUT_FILE, LAYOUT_INDEX, Variant, layout_index};
pub use name::{Digest, ImageName};
pub use platform::{Platform, PlatformChoice};
#[cfg(feature = "pull")]
pub use registry::{
    Access, MirrorAccess, MirrorAnswer, MirrorClient, PushDestination, PushPlan, PushReport,
    TagChange, pull_missing,
};
pub use sources::archives;
#[cfg(feature = "pull")]
pub use store::Blob;
