//! Defines the result of a render, which the commands then print, write to disk or pack into a
//! bundle.

use super::ImageUse;
use super::shared::Shared;
use crate::catalog::{Group, TemplateId};
use crate::diagnostic::{Diagnostics, Place};
use crate::format::unit;
use crate::kube::patch::Miss;
use crate::model::{Node, Origin, Reads};

pub const STATIC_POD_DIR: &str = "etc/kubernetes/manifests";
pub const ADDON_DIR: &str = "etc/kubernetes/addons";

#[derive(Debug, Default)]
pub struct RenderOutput {
    /// Static pods first, then node files, then addons. Each group is sorted by path.
    pub files: Vec<RenderedFile>,
    /// True if this is everything that the node needs, so that any other previously rendered file
    /// is obsolete.
    pub whole: bool,
    /// The templates that were requested by name.
    pub named: Vec<TemplateId>,
    pub addons: Vec<String>,
    /// Images that are needed although no container names them.
    pub declared_images: Vec<ImageUse>,
    /// The templates that were skipped, each with the settings that it is missing.
    pub incomplete: Vec<(TemplateId, Vec<String>)>,
    /// All diagnostics from the render, including errors.
    pub diagnostics: Diagnostics,
}

#[derive(Clone, Debug)]
pub struct RenderedFile {
    /// Relative to the node's root.
    pub path: String,
    pub mode: u32,
    /// True if the mode is private although the file holds no secret.
    pub is_hardened: bool,
    pub contents: Shared<String>,
    pub template: TemplateId,
    /// Empty for a file that is not YAML or JSON.
    pub objects: Shared<Vec<Node>>,
    /// For a systemd unit that was generated from a static pod, the original pod.
    pub pod: Option<Node>,
    /// For a systemd unit that accepts extra flags, the words of its `ExecStart=` command, written
    /// as in a container.
    pub command: Option<Node>,
    /// True if another template with the same path, or an existing file that kubekiln does not own,
    /// takes precedence over this file.
    pub yields: bool,
    /// True if this is only the initial content of a file that then belongs to the node. Such a
    /// file is never replaced or removed.
    pub is_seed: bool,
    /// True for a loose file that its folder, or the user, declares to be a static pod.
    pub is_loose_static_pod: bool,
    /// The secret settings whose values went into the file.
    pub secrets: Reads,
    /// The origin of the entire file. If it is marked secret, any part of the file may be secret.
    pub origin: Origin,
    pub removals: Vec<Removal>,
    /// The parts of patches that matched nothing.
    pub misses: Vec<Miss>,
    pub warnings: Diagnostics,
}

/// A YAML node that was removed by a patch or an extra flag.
#[derive(Clone, Debug)]
pub struct Removal {
    pub place: Place,
    /// The node's text, which distinguishes nodes that a loop generated from the same place.
    pub text: Option<String>,
    /// The origin of the patch or flags that removed the node.
    pub by: Origin,
}

impl RenderedFile {
    /// For a systemd unit that was generated from a static pod, the path of its program. Returns
    /// `None` for other files, and for a path that contains escapes.
    pub fn program(&self) -> Option<String> {
        let command = unit::start_command(&self.contents).filter(|_| self.pod.is_some())?;
        unit::words(&self.contents[command]).into_iter().next().filter(|it| !it.contains('\\'))
    }

    /// The static pod that this file defines, whether it runs as a pod or as a systemd unit.
    pub fn static_pod(&self) -> Option<&Node> {
        self.objects.first().filter(|_| self.template.group == Group::Pod).or(self.pod.as_ref())
    }
}

impl RenderOutput {
    /// Joins the files into one YAML stream for printing. A complete render prints only what
    /// Kubernetes runs. Units made from pods, and node files that set `yields`, are printed only if
    /// they were requested by name.
    pub fn stream(&self) -> String {
        let shown = self.files.iter().filter(|file| match file.template.group {
            Group::File => !self.whole && (!file.yields || self.named.contains(&file.template)),
            Group::Pod if file.objects.is_empty() => {
                file.pod.is_some() && self.named.contains(&file.template)
            }
            _ => true,
        });
        shown.fold(String::new(), |mut out, RenderedFile { path, contents, .. }| {
            let contents = contents.strip_prefix("---\n").unwrap_or(contents);
            out.extend(["---\n# Source: ", path, "\n", contents]);
            if !out.ends_with('\n') {
                out.push('\n');
            }
            out
        })
    }
}
