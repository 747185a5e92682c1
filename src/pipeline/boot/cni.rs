//! Detects `CNI_BIN_DIR`, the folder in which the container runtime will look for CNI plugins.

use super::images;
use super::programs::Programs;
use crate::diagnostic::Result;
use crate::host::runtime_config::CniSearch;
use crate::host::{Root, Runtime};
use crate::settings::{NodeContext, known};

/// Returns `None` if the distro's default folder is right.
pub fn bin_dir(context: &NodeContext, root: &Root, programs: &Programs) -> Result<Option<String>> {
    let default = context.setting(known::CNI_BIN_DIR).text().ok().flatten();
    let (Runtime::Containerd, Some(default)) = (images::kind(context), default) else {
        return Ok(None);
    };
    let search = CniSearch {
        default: &default,
        networks: context.distro.text("cni_conf_dir"),
        bundled: programs.cni_plugins(),
        configures_runtime: context.setting(known::CONFIGURE_RUNTIME).is_on(),
    };
    let found = search.plugin_folder(root, &context.catalog.runtime_paths()?);
    Ok(found.filter(|folder| *folder != default))
}
