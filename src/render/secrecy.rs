//! Decides a rendered file's mode, and how much of it a diff may show.

use crate::catalog::{Group, ResolvedTemplate};
use crate::kube::{object, secrets};
use crate::model::{Node, Reads};
use crate::secret;
use crate::sys::fs::{PRIVATE, PUBLIC};

pub struct FileSecrecy {
    pub mode: u32,
    /// True if the mode is private although the file holds no secret.
    pub is_hardened: bool,
    /// True if the file holds secrets at unknown positions, so that all of it must be masked.
    pub is_opaque: bool,
}

impl FileSecrecy {
    /// Decides a file's mode and whether all of the file must be masked, and marks the secret values
    /// in `objects`. `read` lists the secret inputs that went into the file.
    pub fn of(
        resolved: &ResolvedTemplate,
        objects: &mut [Node],
        contents: &str,
        read: &Reads,
    ) -> Self {
        let header = &resolved.header;
        let is_searched = header.secret != Some(false);
        let mut holds_secret = false;
        for object in objects.iter_mut().filter(|it| is_searched || object::kind(it) == "Secret") {
            holds_secret |= secrets::mark(object);
        }
        // A manifest's secrets are all inside its objects, but a node file may be secret as a
        // whole.
        let is_node_file = matches!(resolved.id.group, Group::File | Group::Loose);
        let has_objects = resolved.id.group == Group::Loose
            && objects.iter().any(|it| !object::name(it).is_empty());
        // Search for passwords only in a file without secret inputs or objects. A password that a
        // secret input filled in can be masked without hiding the rest of the file.
        let find = || match read.is_empty() && !has_objects {
            true => secret::secret_in_file(&resolved.file.path, contents),
            false => secret::secret_in(contents),
        };
        let is_found = is_searched && is_node_file && find().is_some();
        let says_secret = header.secret == Some(true)
            || resolved
                .patches
                .iter()
                .any(|(_, it)| it.header().is_ok_and(|it| it.secret == Some(true)));
        let mode = header.mode.unwrap_or(PUBLIC);
        let is_private = holds_secret || is_found || says_secret || !read.is_empty();
        // If no secret input was read, the secret must be written in the file's own text.
        let is_opaque_file = is_found || (read.is_empty() && header.marks_secret());
        // Only the kubelet reads a static pod's manifest.
        let is_pod = resolved.id.group == Group::Pod && header.mode.is_none();
        let is_hardened = header.hardened.unwrap_or(is_pod) && !is_private && mode & 0o004 != 0;
        Self {
            mode: if is_private || is_hardened { mode & 0o700 | PRIVATE } else { mode },
            is_hardened,
            is_opaque: says_secret || (is_node_file && !has_objects && is_opaque_file),
        }
    }
}
