//! Implements `kubekiln boot`, which sets up the machine that it runs on as a node.
//!
//! `run` plans and writes the node. Before that, `detect` reads the host's settings and `preflight`
//! checks that the host can run the plan. Afterwards, `follow_up` starts the services, `watch` waits
//! until they are healthy, and `rollback` restores the previous files if they are not.

mod cni;
mod data_folder;
mod detect;
mod follow_up;
mod images;
mod import;
mod invocation;
#[cfg(feature = "pull")]
mod mirror;
mod next_bundles;
mod platform;
mod preflight;
mod programs;
mod resolver;
mod rollback;
mod rolled_back;
mod run;
mod start;
mod versions;
mod watch;

pub use detect::{PATH as HOST_ENV, detect, recorded as recorded_settings, was_master};
pub use follow_up::{FollowUp, FollowUpOptions};
pub use images::{missing as missing_images, runtime};
pub use invocation::{Invocation, PATH as INVOCATION, SavedInput};
pub use next_bundles::add_bundles;
pub use programs::Programs;
pub use rollback::{Rollback, RollbackRequest};
pub use rolled_back::{PATH as ROLLED_BACK, RolledBackBoot};
pub use run::{Boot, BootMode, ReadyBoot, for_node, saved_inputs};
pub use versions::{ProgramVersions, versions};
