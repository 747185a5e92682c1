//! Saves a boot's flags on the node and reads them back, so that `boot --again`, `apply` and the
//! node's units can reuse them.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::bundle::Trust;
use crate::bundle::oci::Platform;
use crate::check::Policy;
use crate::diagnostic::{Diagnostic, Result};
use crate::format::env::EnvSyntax;
use crate::pipeline::inputs::{EnvSource, Sources};
use crate::sys::fs::{self, IoContext};

pub const PATH: &str = crate::host::INVOCATION;
const FORMAT: u64 = 1;

/// The input flags of a boot, as stored in `boot.json`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Invocation {
    pub env: Vec<SavedInput>,
    pub env_format: Option<EnvSyntax>,
    pub set: Vec<(String, String)>,
    pub distro: Option<String>,
    pub catalogs: Vec<PathBuf>,
    pub bundles: Vec<PathBuf>,
    /// For each of `bundles`, the addons that it was built for, which are none for a whole bundle.
    /// This tells which bundle a newer one replaces, even after the file is gone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub built_for: Vec<Vec<String>>,
    pub trust: Vec<SavedInput>,
    pub allow: Vec<String>,
    /// Not saved, because a warning must not stop an unattended reboot.
    #[serde(skip)]
    pub strict: bool,
    pub no_check: bool,
    pub no_import: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub platform: Option<Platform>,
}

/// A kube-env or key file, saved by path. An input that cannot be read again, such as a pipe, is
/// saved as text.
#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum SavedInput {
    File(PathBuf),
    Stream { name: String, text: String },
}

impl SavedInput {
    pub fn of(path: PathBuf) -> Result<Self> {
        let source = match path.metadata() {
            _ if path == *"-" => EnvSource::StandardInput,
            Ok(metadata) if !metadata.is_file() || is_descriptor(&path) => EnvSource::File(path),
            _ => return Ok(Self::File(path)),
        };
        source
            .read()
            .map(|read| Self::Stream { name: read.name().into(), text: read.text().into() })
    }

    pub fn is_gone(&self) -> bool {
        matches!(self, Self::File(path) if !path.exists())
    }

    fn source(&self) -> EnvSource {
        match self.clone() {
            Self::File(path) => EnvSource::File(path),
            Self::Stream { name, text } => EnvSource::Bytes { name, bytes: text.into() },
        }
    }
}

impl Invocation {
    /// Reads the invocation that the last boot saved under `root`.
    pub fn last(root: &Path) -> Result<Self> {
        let place = fs::resolve_under(root, Path::new(PATH))?;
        let failure = |cause: String| {
            Diagnostic::error(format!("cannot repeat the last boot: {} {cause}", place.display()))
                .hint("run `kubekiln boot` with its kube-env and bundle")
        };
        if place.try_exists().is_ok_and(|exists| !exists) {
            return failure("does not exist".into()).into();
        }
        // Drop the parser's message, which could quote a secret.
        let damaged = |_| failure("is damaged".into());
        let json: serde_json::Value =
            serde_json::from_slice(&fs::read(&place)?).map_err(damaged)?;
        if json["format"] != FORMAT {
            return failure(format!(
                "is not in format {FORMAT}; a newer kubekiln may have written it"
            ))
            .into();
        }
        let mut invocation: Self = serde_json::from_value(json).map_err(damaged)?;
        for path in invocation.paths().filter(|_| root != "/") {
            let inside = fs::resolve_under(root, path)?;
            if inside.exists() {
                *path = inside;
            }
        }
        Ok(invocation)
    }

    /// Merges two invocations. The values of `top` take precedence.
    pub fn under(mut self, top: Self) -> Self {
        self.env.extend(top.env);
        self.set.extend(top.set);
        self.catalogs.extend(top.catalogs);
        self.bundles.extend(top.bundles);
        self.trust.extend(top.trust);
        self.allow.extend(top.allow);
        Self {
            env_format: top.env_format.or(self.env_format),
            distro: top.distro.or(self.distro),
            strict: top.strict,
            no_check: top.no_check || self.no_check,
            ..self
        }
    }

    /// Reads the keys in this invocation's `--trust` files.
    pub fn given_trust(&self) -> Result<Trust> {
        Trust::read(
            &self.trust.iter().map(|keys| keys.source().read()).collect::<Result<Vec<_>>>()?,
        )
    }

    pub fn sources(&self) -> Result<Sources> {
        let Self { set, allow, distro, catalogs, bundles, env_format: env_form, .. } = self.clone();
        let (env, trust) = (self.env.iter().map(SavedInput::source).collect(), self.given_trust()?);
        Ok(Sources {
            env,
            env_form,
            set,
            allow,
            distro,
            bundles,
            trust,
            catalogs,
            ..Sources::default()
        })
    }

    pub fn policy(&self) -> Policy {
        Policy { strict: self.strict, no_check: self.no_check, is_like_boot: true }
    }

    /// Serializes the invocation, with its paths as the node will see them.
    pub fn to_json(&self, root: &Path) -> Result<String> {
        let mut invocation = self.clone();
        for path in invocation.paths() {
            *path = on_node(root, path)?.into();
        }
        let mut json = serde_json::json!({"format": FORMAT});
        if let (Some(all), serde_json::Value::Object(fields)) =
            (json.as_object_mut(), serde_json::json!(invocation))
        {
            all.extend(fields);
        }
        Ok(format!("{json:#}\n"))
    }

    fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let files = self.env.iter_mut().chain(&mut self.trust).filter_map(|saved| match saved {
            SavedInput::File(path) => Some(path),
            SavedInput::Stream { .. } => None,
        });
        files.chain(&mut self.catalogs).chain(&mut self.bundles)
    }
}

/// Returns `path` as the node will see it: absolute, and without the `root` prefix if it has one.
/// Symlinks are not resolved, so that the user can repoint them later.
pub fn on_node(root: &Path, path: &Path) -> Result<String> {
    let [root, path] = [root, path].map(|path| std::path::absolute(path).cannot("find", path));
    let (root, path) = (root?, path?);
    let path = path.strip_prefix(root).map_or(path.clone(), |rest| Path::new("/").join(rest));
    path.into_os_string().into_string().map_err(|path| {
        let message =
            format!("the path {} is not UTF-8, and so cannot be recorded", path.display());
        Diagnostic::error(message).hint("rename it").into()
    })
}

fn is_descriptor(path: &Path) -> bool {
    ["/dev/stdin", "/dev/fd", "/proc"].iter().any(|folder| path.starts_with(folder))
}
