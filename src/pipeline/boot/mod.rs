//! What a boot needs from the machine that it runs on: the facts of the host, its programs and
//! images, and the flags of the last boot. `pipeline::boot` puts these together.

mod detect;
mod images;
mod invocation;
mod preflight;
mod programs;
mod run;
mod versions;

pub use detect::{PATH as HOST_ENV, detect, was_master};
pub use images::{missing as missing_images, runtime};
pub use invocation::{Invocation, PATH as INVOCATION, SavedInvocation};
pub use preflight::find as preflight;
pub use programs::Programs;
pub use run::{Boot, ReadyBoot, for_node};
pub use versions::{Answers, versions};
