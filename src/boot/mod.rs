//! What a boot needs from the machine that it runs on: the facts of the host, its programs and
//! images, and the flags of the last boot. `pipeline::boot` puts these together.

mod doubts;
mod images;
mod invocation;
mod learn;
mod programs;
mod versions;

pub use doubts::find as doubts;
pub use images::{missing as missing_images, runtime};
pub use invocation::{Invocation, PATH as INVOCATION, Saved};
pub use learn::{PATH as HOST_ENV, learn, was_master};
pub use programs::Programs;
pub use versions::{Answers, versions};
