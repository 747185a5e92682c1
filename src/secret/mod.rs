//! The single definition of "secret", shared by messages, listings, file modes, diffs and bundles.
//!
//! This module classifies a value by its name and its content. `kube::secrets` also considers where
//! the value is in a Kubernetes object. `settings` also considers declarations, and whether a
//! setting flows into a Secret.

mod content;
mod mask;
mod name;
mod password;

pub use content::{is_secret_value, may_contain_secret, secret_in, secret_in_file};
pub use mask::{MASK, Mask, may_be_encryption_key};
pub use name::{is_password_name, is_secret_name};
pub use password::{has_address_with_password, has_password, is_literal, password_values};
