//! Implements `boot --renew`, which reissues certificates and updates the file hashes of the pods
//! that read them. It works from a list that the last boot stored, and renders nothing. An edited
//! or deleted input therefore cannot block a renewal.

use super::plan::credential_items;
use super::{Restarts, pod_hash};
use crate::catalog::{Catalog, GENERIC, Layer};
use crate::diagnostic::{Diagnostics, Result};
use crate::host::{self, InstalledNode, Overlay, Root, StoredJson, WriteItem, WriteKind, systemd};
use crate::pipeline::boot::{self, Invocation};
use crate::pipeline::inputs::EnvSource;
use crate::pki::{self, Authorities, RenewalList};
use crate::sys::fs::Disk;

/// The list of credentials to renew, which every boot writes.
pub const LIST: StoredJson = StoredJson {
    path: "var/lib/kubekiln/renewal.json",
    format: 1,
    hint: "run `kubekiln boot --again`, which writes it again",
};

pub struct Renewal {
    pub credentials: pki::NodeCredentials,
    /// `None` if no certificate was due for renewal.
    pub written: Option<host::WriteReport>,
    pub restarts: Restarts,
    /// The services that systemd was told to restart. Services that still need a restart are in
    /// `restarts`.
    pub restarted: Vec<String>,
}

pub fn run(root: &Root) -> Result<Renewal> {
    let (list, warnings) = match LIST.read(root)? {
        Some(list) => (list, Diagnostics::default()),
        None => list_from_inputs(root)?,
    };
    log::info!("looking for certificates that are due for renewal");
    let mut credentials = pki::renew(&list, root)?;
    credentials.warnings.append(warnings);
    if credentials.issued.is_empty() && !root.is_unfinished() {
        return Ok(Renewal {
            credentials,
            written: None,
            restarts: Restarts::default(),
            restarted: Vec::new(),
        });
    }
    let mut catalog = Catalog::default();
    catalog.push(Layer::built_in())?;
    let schema = catalog.release(None)?.schema;
    let stored = host::read_tree(&root.path, [])?.files.into_iter();
    let own = stored.filter(|file| root.owns(&file.path));
    let mut files: Vec<_> = own.map(|file| file.parse(None, &schema)).collect();
    let rehashed = pod_hash::add(&mut files, &credentials, root);
    files.retain(|file| rehashed.contains(&file.path));

    let mut items = credential_items(&credentials, root);
    items.extend(files.iter().map(WriteItem::rendered));
    let overlay = Overlay::new(root, &items, false);
    let before = InstalledNode::read(root, &[], &schema)?;
    let after = InstalledNode::read(&overlay, &files, &schema)?;
    let mut restarts = Restarts::between(&before, &after, &overlay.changed_paths()?, None)?;
    let written = host::commit(root, &root.plan(&items, false)?, Vec::new(), WriteKind::Update)?;
    // Restart the services here: a timer runs the renewal, so nobody would read an instruction.
    let has_restarted = root.is_live()
        && !restarts.services.is_empty()
        && systemd::run(&["try-restart", "--no-block"], &restarts.services).is_ok();
    let restarted = if has_restarted { std::mem::take(&mut restarts.services) } else { Vec::new() };
    Ok(Renewal { credentials, written: Some(written), restarts, restarted })
}

/// Rebuilds the renewal list from the last boot's inputs, for a node that has no stored list. If
/// those inputs fail to load, retries without bundles, using the built-in credential declarations.
fn list_from_inputs(root: &Root) -> Result<(RenewalList, Diagnostics)> {
    let invocation = Invocation::last(&root.path)?;
    let host_env = root.place(boot::HOST_ENV)?;
    let load = |invocation: &Invocation| {
        let mut sources = invocation.sources()?;
        sources.env.splice(..0, host_env.exists().then(|| EnvSource::File(host_env.clone())));
        sources.load()
    };
    let mut warnings = Diagnostics::default();
    let inputs = load(&invocation).or_else(|failure| {
        let mut reduced =
            Invocation { bundles: Vec::new(), trust: Vec::new(), ..invocation.clone() };
        reduced.catalogs.retain(|folder| folder.exists());
        reduced.distro = Some(GENERIC.into());
        let hint = "only the built-in certificates are renewed until the node has booted again";
        warnings.append(failure.map(|error| error.into_warning().hint(hint)));
        load(&reduced)
    })?;
    let (declared, context) = (inputs.catalog.credentials()?, inputs.context().unchecked(true));
    Ok((pki::provide(&declared, &context, root, Authorities::Real)?.renewal, warnings))
}
