//! The one definition of "secret", which messages, listings, file modes, diffs and bundles share.
//!
//! A value is secret by its name, by its content, or by where it stands in a Kubernetes object. This
//! module decides those three. `settings` adds declarations, and the flow of a setting into a Secret.

mod content;
mod mask;
mod name;
mod object;
mod password;

pub use content::{is_secret_value, may_be_in, secret_in, secret_in_file};
pub use mask::{MASK, Mask};
pub use name::is_secret_name;
pub use object::{Reason, mark, visit};
pub use password::password_values;
