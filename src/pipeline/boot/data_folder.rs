//! Makes etcd's data folder private. The kubelet would create it with mode 0755.

use std::fs::{DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::Path;

use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::host::{InstalledNode, Root};
use crate::pipeline::NodePlan;
use crate::sys::fs::{self, Disk};

const PROGRAM: &str = "etcd";
const PRIVATE_FOLDER: u32 = 0o700;

/// Creates or restricts the data folder of each etcd that kubekiln has written. Returns a warning for
/// each folder that could not be changed.
pub(super) fn protect(root: &Root, plan: &NodePlan) -> Result<Diagnostics> {
    let (files, context) = (&plan.rendering.files, &plan.context);
    let node = InstalledNode::read(root, files, context.settings.schema()?)?;
    let wrappers = &context.catalog.program_notes()?.wrappers;
    let mut warnings = Diagnostics::default();
    for process in node.processes.iter().filter(|it| files.iter().any(|file| file.path == it.path))
    {
        let line = process.command_line(&[PROGRAM.into()], wrappers);
        let folder = line.and_then(|it| process.on_host(it.named("data-dir").last()?.value?));
        // A folder that is not named after etcd may hold other programs' files too.
        let is_named =
            |it: &Path| it.file_name().is_some_and(|it| it.to_string_lossy().contains(PROGRAM));
        let Some(folder) = folder.filter(|it| is_named(&root.real_path(it))) else { continue };
        if let Err(error) = make_private(&root.place(&folder)?) {
            let message = format!("cannot make {} private: {error}", folder.display());
            warnings.push(Diagnostic::warning(message).hint("give the folder mode 0700 yourself"));
        }
    }
    Ok(warnings)
}

/// Leaves a folder alone if etcd may run as a user who does not own it, and so needs its mode.
fn make_private(folder: &Path) -> io::Result<()> {
    if !folder.exists() {
        DirBuilder::new().recursive(true).mode(0o755).create(fs::folder_of(folder))?;
        return DirBuilder::new().recursive(true).mode(PRIVATE_FOLDER).create(folder);
    }
    let own = folder.metadata()?;
    let has_other_owner = folder.join("member").metadata().is_ok_and(|it| it.uid() != own.uid());
    let is_shared = own.mode() & 0o022 != 0 || has_other_owner;
    if is_shared || own.mode() & 0o077 == 0 {
        return Ok(());
    }
    log::info!("{} will get mode {PRIVATE_FOLDER:04o}", folder.display());
    std::fs::set_permissions(folder, Permissions::from_mode(PRIVATE_FOLDER))
}
