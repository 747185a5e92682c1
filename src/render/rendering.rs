//! The result of a render, which every command prints, writes or packs.

use super::shared::Shared;
use crate::catalog::{Group, TemplateId};
use crate::diagnostic::{Diagnostics, Place};
use crate::format::unit;
use crate::kube::patch::Miss;
use crate::kube::{image, object};
use crate::model::{Node, Origin, Reads};

pub const STATIC_POD_DIR: &str = "etc/kubernetes/manifests";
pub const ADDON_DIR: &str = "etc/kubernetes/addons";

#[derive(Debug, Default)]
pub struct RenderOutput {
    /// Static pods, then node files, then addons; each by path.
    pub files: Vec<RenderedFile>,
    /// Whether this is all that the node needs, so that whatever else it had is obsolete.
    pub whole: bool,
    /// The templates that were asked for by their own name.
    pub named: Vec<TemplateId>,
    pub addons: Vec<String>,
    /// Images that are needed although no container names them.
    pub declared_images: Vec<ImageUse>,
    /// The templates that were left out, each with the settings that it lacks.
    pub incomplete: Vec<(TemplateId, Vec<String>)>,
    pub warnings: Diagnostics,
}

#[derive(Clone, Debug)]
pub struct RenderedFile {
    /// Relative to the node's root.
    pub path: String,
    pub mode: u32,
    pub contents: Shared<String>,
    pub template: TemplateId,
    /// Empty for a file that is not YAML or JSON.
    pub objects: Shared<Vec<Node>>,
    /// Of a unit that was made from a static pod, that pod.
    pub pod: Option<Node>,
    /// Of a unit that takes extra flags, the words that start its program.
    pub command: Option<Node>,
    /// Whether it gives way to someone else's file or template for its path.
    pub yields: bool,
    /// Whether it only starts a file of the node's own, which is never replaced or removed.
    pub is_seed: bool,
    /// The secret settings whose values went into it.
    pub secrets: Reads,
    /// Of the file as a whole. If that is secret, there is no telling which parts are.
    pub origin: Origin,
    pub removals: Vec<Removal>,
    pub misses: Vec<Miss>,
    pub warnings: Diagnostics,
}

/// An image's name, where it is written.
#[derive(Clone, Debug)]
pub struct ImageUse {
    pub name: String,
    pub origin: Origin,
    /// Whether the kubelet would ask a registry for it even if the runtime has it.
    pub is_always_pulled: bool,
}

/// A node that a patch or an extra flag took away.
#[derive(Clone, Debug)]
pub struct Removal {
    pub place: Place,
    /// Tells apart the nodes that a loop made at one place.
    pub text: Option<String>,
    pub by: Origin,
}

impl RenderedFile {
    /// Of a unit that was made from a pod, unless its path needs escaping.
    pub fn program(&self) -> Option<String> {
        let command = unit::start_command(&self.contents).filter(|_| self.pod.is_some())?;
        unit::words(&self.contents[command]).into_iter().next().filter(|it| !it.contains('\\'))
    }

    /// Whether it runs as one, or as a unit.
    pub fn static_pod(&self) -> Option<&Node> {
        self.objects.first().filter(|_| self.template.group == Group::Pod).or(self.pod.as_ref())
    }
}

impl RenderOutput {
    /// One YAML stream. A whole rendering shows only what Kubernetes runs, and a file that yields,
    /// such as a unit, only when it is named.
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

    pub fn images(&self) -> Vec<ImageUse> {
        let mut images = self.declared_images.clone();
        let mut add = |node: Option<&Node>, policy: Option<&str>| {
            let Some((node, name)) = node.zip(node.and_then(Node::as_str)) else { return };
            let is_always_pulled = image::is_always_pulled(name, policy);
            images.push(ImageUse {
                name: name.to_owned(),
                origin: node.origin.clone(),
                is_always_pulled,
            });
        };
        for object in self.files.iter().flat_map(|file| &file.objects) {
            object.walk(&mut |node| {
                for container in object::containers(node) {
                    add(container.get("image"), container.text_at(&["imagePullPolicy"]));
                }
                for volume in node.items_at("volumes") {
                    add(
                        volume.at(&["image", "reference"]),
                        volume.text_at(&["image", "pullPolicy"]),
                    );
                }
            });
        }
        images
    }
}
