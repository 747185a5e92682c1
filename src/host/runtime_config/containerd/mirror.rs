//! Fits the mirror's files to a node that has registry settings of its own. containerd reads only
//! kubekiln's folder while there is a mirror, so the node's own folders are never changed.

use toml_edit::{DocumentMut, Item};

use super::cri::{self, CRI, CriSettings, IMAGES};
use super::files::{ConfigFile, problem};
use crate::catalog::RuntimePaths;
use crate::diagnostic::{Diagnostic, Diagnostics, rule};
use crate::kube::command_line::base_name;
use crate::render::RenderedFile;
use crate::sys::fs::{self, Disk};

const HOSTS_FILE: &str = "hosts.toml";

pub fn is_among(files: &[RenderedFile], paths: &RuntimePaths) -> bool {
    files.iter().any(|file| paths.is_mirror_file(&file.path))
}

/// Reports each of the `configs` that still has the old `mirrors` table. containerd 2 merges it with
/// kubekiln's `config_path`, and CRI does not start with both.
pub fn conflicts(configs: &[ConfigFile]) -> impl Iterator<Item = Diagnostic> {
    let has_mirrors = |file: &&ConfigFile| {
        [CRI, IMAGES]
            .iter()
            .any(|it| cri::is_set(&file.values["plugins"][it]["registry"]["mirrors"]))
    };
    configs.iter().filter(has_mirrors).map(|file| {
        problem(
            format!(
                "/{} sets `registry.mirrors`, which cannot be combined with IMAGE_MIRROR",
                file.path
            ),
            "remove that table, or unset IMAGE_MIRROR",
        )
    })
}

/// Copies the node's own files for the registries in `exceptions` to kubekiln's folder. Warns of a
/// registry that the node has files for, and could no longer pull from.
pub fn keep_own_registries(
    disk: &dyn Disk,
    paths: &RuntimePaths,
    node: &CriSettings,
    exceptions: &[String],
    files: &mut Vec<RenderedFile>,
    problems: &mut Diagnostics,
) {
    let roots = cri::text(&node.all[IMAGES]["registry"]["config_path"]);
    let roots = roots.unwrap_or(&paths.containerd_hosts).split(':').map(|it| it.trim_matches('/'));
    let roots = roots.filter(|root| !root.is_empty() && !paths.is_mirror_file(root));
    let mut seen = Vec::new();
    for folder in roots.flat_map(|root| disk.paths_in(root)) {
        let (registry, own_files) = (registry_of(base_name(&folder)), disk.paths_in(&folder));
        if own_files.is_empty() || seen.contains(&registry) {
            continue;
        }
        let ours = format!("{}/{registry}", paths.containerd_mirror);
        match files.iter().position(|file| file.path == format!("{ours}/{HOSTS_FILE}")) {
            Some(at) if exceptions.contains(&registry) && files[at].yields => {
                let rendered = files.remove(at);
                for path in own_files {
                    let Some(text) = problems.keep(disk.text(&path)).flatten() else { continue };
                    let mut copy = rendered.clone();
                    copy.path = format!("{ours}/{}", base_name(&path));
                    // The folder may hold a client's key, or a login in a header.
                    (copy.contents, copy.mode, copy.origin.secret) = (text.into(), fs::PRIVATE, true);
                    files.push(copy);
                }
            }
            Some(at) if is_mirror_without_ca(&files[at], &registry) && sets_up_tls(disk, &own_files) => {
                problems.push(problem(
                    format!("this node reaches the mirror {registry} with the settings in /{folder}, which containerd would no longer read"),
                    "put the registry's CA into IMAGE_MIRROR_CA, or set IMAGE_MIRROR_PLAIN_HTTP if it has no TLS",
                ));
            }
            Some(_) => {}
            None => problems.push(
                Diagnostic::warning(format!(
                    "this node has settings for {registry} in /{folder}, but cannot pull from it while IMAGE_MIRROR is set"
                ))
                .rule(rule::DOUBTFUL_HOST)
                .hint("add it to IMAGE_MIRROR_EXCEPTIONS, or to IMAGE_MIRROR_EXTRA_SOURCES if the mirror has its images"),
            ),
        }
        seen.push(registry);
    }
}

/// True if `hosts` sends a registry's pulls to that same registry, and trusts only the system's CAs.
fn is_mirror_without_ca(hosts: &RenderedFile, registry: &str) -> bool {
    let hosts = hosts.contents.parse::<DocumentMut>().unwrap_or_default();
    let server = hosts.get("server").and_then(Item::as_str);
    server == Some(&format!("https://{registry}/v2")) && !hosts.contains_key("ca")
}

/// True if a registry's files bring a certificate, skip the check of one, or turn TLS off.
fn sets_up_tls(disk: &dyn Disk, own_files: &[String]) -> bool {
    own_files.iter().any(|path| {
        let text = disk.text(path).ok().flatten().unwrap_or_default();
        let mut lines = text.lines().map(|line| line.replace([' ', '\t'], ""));
        let is_for_tls = |line: String| {
            let is_insecure = !line.starts_with('#') && line.contains("http://");
            is_insecure
                || ["ca=", "client=", "skip_verify=true"].iter().any(|it| line.starts_with(it))
        };
        path.ends_with(".crt") || (base_name(path) == HOSTS_FILE && lines.any(is_for_tls))
    })
}

/// containerd also takes `HOST_PORT_` as the name of a registry's folder.
fn registry_of(folder: &str) -> String {
    let with_port = folder.strip_suffix('_').and_then(|name| name.rsplit_once('_'));
    with_port.map_or_else(|| folder.to_owned(), |(host, port)| format!("{host}:{port}"))
}
