//! Implements `kubekiln boot`, which sets up the machine that it runs on as a node.
//!
//! `run` drives the boot. The other modules detect the host's settings, check that the host can run
//! the plan, handle programs and images, and save the flags so that the boot can be repeated.

mod cni;
mod detect;
mod images;
mod invocation;
mod preflight;
mod programs;
mod run;
mod versions;

pub use detect::{PATH as HOST_ENV, detect, was_master};
pub use images::{missing as missing_images, runtime};
pub use invocation::{Invocation, PATH as INVOCATION, SavedInput};
pub use preflight::find as preflight;
pub use programs::Programs;
pub use run::{Boot, ReadyBoot, for_node};
pub use versions::{ProgramVersions, versions};
