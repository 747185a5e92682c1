//! Recovers a node's settings from its own files, for the commands that must work when the bundle
//! or the kube-env is gone or has changed: `status`, `reset` and a rollback.

use super::boot::HOST_ENV;
use super::inputs::{EnvSource, Inputs, Sources};
use super::transition::History;
use crate::catalog::GENERIC;
use crate::diagnostic::Result;
use crate::kube::Schema;
use crate::render::{RenderedFile, Stored};
use crate::sys::fs::{self, Disk};

/// Returns the built-in catalog, with the settings that the last boot detected and those that its
/// invariants remember.
pub fn inputs(disk: &dyn Disk, allow: &[String]) -> Result<Inputs> {
    let history = History::read(disk)?;
    let host_env =
        disk.read(HOST_ENV)?.map(|bytes| EnvSource::Bytes { name: format!("/{HOST_ENV}"), bytes });
    let sources = Sources {
        env: Vec::from_iter(host_env),
        allow: allow.to_vec(),
        // The node's distro may be from a catalog that is not at hand.
        distro: Some(GENERIC.into()),
        earlier_invariants: history.declarations(),
        ..Sources::default()
    };
    let mut inputs = sources.load()?;
    for invariant in inputs.catalog.invariants(&sources.earlier_invariants)? {
        if let Some((key, items)) =
            invariant.setting.as_ref().zip(history.values(&invariant.name).next())
        {
            inputs.env.set(key, &items.join(","), "the last boot")?;
        }
    }
    Ok(inputs)
}

/// Parses the files at `paths` as if they had just been rendered. A missing file is left out.
pub fn files<'a>(
    disk: &dyn Disk,
    paths: impl IntoIterator<Item = &'a str>,
    schema: &Schema,
) -> Result<Vec<RenderedFile>> {
    let mut files = Vec::new();
    for path in paths {
        let Some(bytes) = disk.read(path)? else { continue };
        let (name, mode) = (format!("/{path}"), disk.mode(path).unwrap_or(fs::PRIVATE));
        let stored = Stored {
            name,
            path: path.into(),
            bytes,
            mode,
            may_hold_secrets: disk.has_secret_mode(path),
        };
        files.push(stored.parse(None, schema));
    }
    Ok(files)
}
