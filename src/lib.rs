//! Renders a Kubernetes node's static pods, addons and files from a kube-env.
//!
//! A [`Renderer`] takes the inputs of `kubekiln render`, and returns the node's files in memory
//! once they have passed the same checks. It writes nothing, and inspects neither the host nor the
//! network. Turn the default features off to leave out code that only the command line needs.
//!
//! ```
//! let rendering = kubekiln::Renderer::new()
//!     .env_text("kube-env", "KUBERNETES_VERSION: 1.34.3\nKUBERNETES_MASTER_NAME: 192.0.2.10")
//!     .distro("flatcar")
//!     .render()?;
//! let proxy = rendering.files().find(|file| file.path().ends_with("/kube-proxy.yaml")).unwrap();
//! assert!(proxy.contents().contains("--master=https://192.0.2.10:443"));
//! # Ok::<(), kubekiln::Error>(())
//! ```

// The layers, lowest first. A module may use only the modules that are listed before it.
// `tests/suite/structure.rs` enforces this.
mod diagnostic;

mod sys;

mod model;

mod secret;

mod format;

mod kube;

mod template;

mod catalog;

mod settings;

mod render;

mod check;

mod bundle;

mod pki;

mod diff;

mod cluster;

mod host;

mod pipeline;

mod api;

mod cli;

#[cfg(any(test, feature = "fuzzing"))]
#[doc(hidden)]
pub mod fuzzing;
#[cfg(test)]
mod reference;

pub use api::{Error, File, Renderer, Rendering};
// Exported only for the binary. This is not part of the API.
#[doc(hidden)]
pub use cli::run;
