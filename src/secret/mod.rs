//! The one definition of "secret", which messages, listings, file modes, diffs and bundles share.
//!
//! This module judges a value by its name and by its content. `kube::secrets` adds the value's place
//! in a Kubernetes object, and `settings` adds declarations and the flow of a setting into a Secret.

mod content;
mod mask;
mod name;
mod password;

pub use content::{is_secret_value, may_be_in, secret_in, secret_in_file};
pub use mask::{MASK, Mask};
pub use name::{is_password_name, is_secret_name};
pub use password::{has_address_with_password, has_password, is_literal, password_values};
