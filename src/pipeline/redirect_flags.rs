//! Rewrites file paths in the flags of static pods, and of the units made from them, as the node's
//! credentials require. `NodePlan` does this after rendering, because only a boot knows whether the
//! node's CA file holds a certificate chain.

use crate::format::yaml::emit;
use crate::kube::command_line::CommandLine;
use crate::kube::object;
use crate::model::{Node, Value};
use crate::pki::FlagRedirect;
use crate::render::RenderedFile;

pub fn apply(files: &mut [RenderedFile], redirect: &FlagRedirect) {
    for file in files.iter_mut().filter(|file| file.static_pod().is_some()) {
        let mut changes = Vec::new();
        for pod in file.objects.iter_mut().chain(&mut file.pod) {
            object::visit_containers(pod, &mut |container| {
                for field in ["command", "args"] {
                    let words = container.get_mut(field).and_then(Node::items_mut);
                    changes.extend(words.into_iter().flat_map(|it| redirect_words(it, redirect)));
                }
            });
        }
        for (old, new) in changes {
            *file.contents = match file.objects.is_empty() {
                true => file.contents.replace(&old, &new),
                false => emit(&file.objects),
            };
        }
    }
}

/// Redirects the matching flags in `nodes`. Returns the old and new text of each changed flag,
/// formatted as in a unit file.
fn redirect_words(nodes: &mut [Node], redirect: &FlagRedirect) -> Vec<(String, String)> {
    let owned: Vec<_> = nodes.iter().map(|node| node.scalar_text().unwrap_or_default()).collect();
    let words: Vec<_> = owned.iter().map(String::as_str).collect();
    let (line, mut changes) = (CommandLine::parse(&words), Vec::new());
    let flags = redirect.flags.iter().flat_map(|name| line.named(name));
    for flag in flags.filter(|flag| flag.value == Some(&redirect.from)) {
        let last = flag.last_word();
        nodes[last].value = Value::String(words[last].replace(&redirect.from, &redirect.to));
        let old = words[flag.words.clone()].join(" \\\n  ");
        changes.push((old.clone(), old.replace(&redirect.from, &redirect.to)));
    }
    changes
}
