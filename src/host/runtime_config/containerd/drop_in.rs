//! Adapts kubekiln's containerd drop-in to the config version and the CRI settings of the node.

use serde_json::{Value as Json, json};

use super::cri::{self, CRI, CriSettings, RUNTIME, merge, remove};
use crate::format::toml;
use crate::render::RenderedFile;
use crate::sys::fs::PRIVATE;

const RUNC: &str = "io.containerd.runc.v2";
const REPEATS: &str = "\
# This repeats the node's own CRI settings, which containerd would otherwise drop.
# After changing those, run `kubekiln boot --again`.
";

/// Rewrites `drop_in`, whose values are `rendered`, in config `version`. `cni` holds the CNI
/// settings to add, in which a null removes a key.
pub fn adapt(
    drop_in: &mut RenderedFile,
    rendered: &Json,
    node: &CriSettings,
    cni: &Json,
    version: i64,
) {
    let mut needs = rendered["plugins"][CRI].clone();
    if !needs.is_object() {
        return;
    }
    if cri::is_set(cni) {
        merge(&mut needs, &json!({"cni": cni}));
    }
    fit_handlers(&mut needs, &node.all[RUNTIME]["containerd"]["runtimes"]);
    let plugins = if version < 3 { in_version_2(needs, node) } else { in_version_3(needs, node) };
    let mut config = rendered.clone();
    remove(&mut config, "/plugins", CRI);
    merge(&mut config, &json!({"version": version, "plugins": plugins}));
    if !node.version_2.is_null() {
        *drop_in.contents = format!("{REPEATS}{}", toml::print(&config));
        // The node's CRI settings may contain a registry password.
        (drop_in.mode, drop_in.is_hardened, drop_in.origin.secret) = (PRIVATE, false, true);
    } else if config != *rendered {
        *drop_in.contents = toml::print(&config);
    }
}

/// Keeps the node's values for the plain fields of handlers that it already defines. Gives the
/// kubelet's cgroup driver to the node's other handlers that work like runc, such as crun.
fn fit_handlers(needs: &mut Json, own: &Json) {
    for (name, handler) in cri::handlers(needs) {
        let fields = handler.as_object_mut().into_iter().flatten();
        for (key, value) in fields.filter(|(_, value)| !value.is_object()) {
            if !own[name][key].is_null() && own[name][key] != "" {
                *value = own[name][key].clone();
            }
        }
    }
    let is_systemd = &needs["containerd"]["runtimes"]["runc"]["options"]["SystemdCgroup"];
    let Some(is_systemd) = is_systemd.as_bool() else { return };
    let handlers = own.as_object().into_iter().flatten();
    for (name, _) in handlers.filter(|(_, handler)| handler["runtime_type"] == RUNC) {
        let handler = json!({"runtime_type": RUNC, "options": {"SystemdCgroup": is_systemd}});
        merge(needs, &json!({"containerd": {"runtimes": {name: handler}}}));
    }
}

/// containerd 1 reads only the last CRI table, so ours must repeat the node's settings.
fn in_version_2(needs: Json, node: &CriSettings) -> Json {
    let mut table = node.version_2.clone();
    merge(&mut table, &needs);
    // containerd 1 refuses a registry's `tls` table beside `config_path`.
    if cri::is_set(&needs["registry"]["config_path"]) {
        let configs = table.pointer_mut("/registry/configs").and_then(Json::as_object_mut);
        configs.into_iter().flatten().for_each(|(_, registry)| _ = remove(registry, "", "tls"));
    }
    // CRI does not start with this option unless the first runtime interface is in use.
    if table["systemd_cgroup"] == true
        && !table.to_string().contains("io.containerd.runtime.v1.linux")
    {
        remove(&mut table, "", "systemd_cgroup");
    }
    // In containerd 2, the handlers and CNI folders of a version 3 table win over a version 2 table,
    // so the node's version 3 table needs our values too.
    let (own, mut runtime) = (&node.version_3[RUNTIME], Json::Null);
    if own["containerd"].is_object() {
        let handlers = json!({"containerd": {"runtimes": table["containerd"]["runtimes"]}});
        merge(&mut runtime, &handlers);
        merge(&mut runtime, &json!({"containerd": own["containerd"]}));
        merge(&mut runtime, &json!({"containerd": needs["containerd"]}));
    }
    for key in ["bin_dir", "bin_dirs", "conf_dir"] {
        if cri::is_set(&own["cni"][key]) && cri::is_set(&needs["cni"][key]) {
            merge(&mut runtime, &json!({"cni": {key: remove(&mut table, "/cni", key)}}));
        }
    }
    let mut plugins = json!({CRI: table});
    if !runtime.is_null() {
        merge(&mut plugins, &json!({RUNTIME: runtime}));
    }
    plugins
}

/// containerd 2 merges version 3 tables. Before 2.3, it ignores all version 2 tables if the last
/// file has version 3, so ours must then repeat the node's settings.
fn in_version_3(needs: Json, node: &CriSettings) -> Json {
    let mut plugins = if node.version_2.is_null() { Json::Null } else { node.all.clone() };
    // CRI does not start with both `bin_dir` and `bin_dirs`. containerd 2.3 turns the `bin_dir` of a
    // version 2 file into `bin_dirs`.
    let cni = &needs["cni"];
    let other_key = if cri::is_set(&cni["bin_dirs"]) {
        Some(json!({"bin_dir": ""}))
    } else {
        let both = cri::is_set(&cni["bin_dir"]) && cri::is_set(&node.version_2["cni"]["bin_dir"]);
        both.then(|| json!({"bin_dirs": []}))
    };
    merge(&mut plugins, &cri::to_version_3(needs));
    other_key.into_iter().for_each(|cni| merge(&mut plugins, &json!({RUNTIME: {"cni": cni}})));
    plugins
}
