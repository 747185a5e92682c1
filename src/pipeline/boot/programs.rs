//! Selects the bundled programs for the node's architecture, and decides where a boot installs
//! them.

use std::collections::BTreeMap;

use crate::bundle::StackedBundle;
use crate::bundle::oci::Platform;
use crate::diagnostic::{Diagnostic, Result};
use crate::host::{Body, Stage, WriteItem};
use crate::settings::{NodeContext, known};
use crate::sys::fs;

/// The bundled programs for the node, by name. A program in a later bundle replaces one of the
/// same name in an earlier bundle.
pub struct Programs {
    by_name: BTreeMap<String, BundledProgram>,
    pub platform: Platform,
}

struct BundledProgram {
    bundle: usize,
    entry: String,
    sha256: String,
}

impl Programs {
    pub fn of(bundles: &[StackedBundle]) -> Result<Self> {
        Self::for_platform(bundles, Platform::of_host())
    }

    pub fn for_platform(bundles: &[StackedBundle], host: Platform) -> Result<Self> {
        let mut all = BTreeMap::new();
        for (number, bundle) in bundles.iter().enumerate() {
            let for_host = bundle.index.programs().filter_map(|(path, file)| {
                let name = path.strip_prefix(&host.architecture)?.strip_prefix('/')?;
                let (entry, sha256) = (file.path.clone(), file.sha256.clone());
                Some((name.to_owned(), BundledProgram { bundle: number, entry, sha256 }))
            });
            let for_host: Vec<_> = for_host.collect();
            if for_host.is_empty() && bundle.index.programs().next().is_some() {
                let path = bundle.path.display();
                return Diagnostic::error(format!(
                    "the programs of {path} are not for {host}, the node's platform"
                ))
                .hint(format!("build the bundle with `--platform {host}`"))
                .into();
            }
            all.extend(for_host);
        }
        Ok(Self { by_name: all, platform: host })
    }

    pub fn has(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    pub fn cni_plugins(&self) -> Vec<&str> {
        self.by_name.keys().filter_map(|name| name.strip_prefix("cni/")).collect()
    }

    /// Returns the programs as files to write: CNI plugins in `CNI_BIN_DIR`, and the others in
    /// `KUBE_BIN_DIR`.
    pub fn items(&self, context: &NodeContext) -> Result<Vec<WriteItem<'static>>> {
        let item = |(name, program): (&String, &BundledProgram)| {
            let (key, name) = name
                .strip_prefix("cni/")
                .map_or((known::KUBE_BIN_DIR, &name[..]), |name| (known::CNI_BIN_DIR, name));
            let folder = context.setting(key).text()?.unwrap_or_default();
            let parts = folder.split('/').filter(|part| !matches!(*part, "" | "."));
            Ok(WriteItem {
                is_hardened: false,
                path: Vec::from_iter(parts.chain([name])).join("/"),
                mode: fs::EXECUTABLE,
                sha256: program.sha256.clone(),
                body: Body::Bundled(program.bundle, program.entry.clone()),
                stage: Stage::Persistent,
            })
        };
        self.by_name.iter().map(item).collect()
    }
}
