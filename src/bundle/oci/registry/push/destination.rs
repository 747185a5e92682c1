//! The `HOST[/PREFIX]` that `bundle push` copies images to, and each image's repository there.

use crate::bundle::oci::ImageName;
use crate::diagnostic::{Diagnostic, Result, quoted};
use crate::kube::image::mirror_folder;

pub struct PushDestination {
    pub registry: String,
    /// Empty, or a path that ends with a slash.
    prefix: String,
}

impl PushDestination {
    pub fn parse(text: &str) -> Result<Self> {
        let trimmed = text.trim_end_matches('/');
        let (registry, prefix) = trimmed.split_once('/').unwrap_or((trimmed, ""));
        let prefix = if prefix.is_empty() { String::new() } else { format!("{prefix}/") };
        // An image name also shows whether a runtime would take the first part for a host.
        let example = ImageName::parse(&format!("{registry}/{prefix}a/b"));
        if example.is_some_and(|it| it.registry == registry && it.path == format!("{prefix}a/b")) {
            return Ok(Self { registry: registry.into(), prefix });
        }
        let shown = quoted(text.rsplit('@').next().unwrap_or_default());
        let hint = match text {
            _ if text.contains('@') => "leave out the login, and store it with `docker login`",
            _ if text.contains("://") => "leave out the scheme; `--plain-http` turns TLS off",
            _ => "write HOST[:PORT][/PREFIX] in lower case; a host without a dot needs its port",
        };
        Diagnostic::error(format!("{shown} is not a registry's address")).hint(hint).into()
    }

    /// The path of the repository that holds `name`.
    pub fn repository_of(&self, name: &ImageName) -> String {
        format!("{}{}/{}", self.prefix, mirror_folder(&name.registry), name.path)
    }
}
