//! Merges the CRI settings of containerd's configuration files, and converts them between config
//! versions. Version 2 has one table of CRI settings, and version 3 splits it in two.

use serde_json::{Value as Json, json};

use super::files::ConfigFile;

/// The table of config version 2. Version 1 calls it `cri`.
pub const CRI: &str = "io.containerd.grpc.v1.cri";
pub const RUNTIME: &str = "io.containerd.cri.v1.runtime";
pub const IMAGES: &str = "io.containerd.cri.v1.images";
/// Every name under which a file can configure or disable CRI.
pub const PLUGINS: [&str; 4] = ["cri", CRI, RUNTIME, IMAGES];

/// The keys of `CRI` that move to `IMAGES`.
const IMAGE_KEYS: [&str; 6] = [
    "registry",
    "image_decryption",
    "max_concurrent_downloads",
    "image_pull_progress_timeout",
    "image_pull_with_sync_fs",
    "stats_collect_period",
];
/// The keys of `CRI.containerd` that move to `IMAGES`.
const SNAPSHOT_KEYS: [&str; 3] =
    ["snapshotter", "disable_snapshot_annotations", "discard_unpacked_layers"];
/// The keys that stay in `CRI`.
const SERVER_KEYS: [&str; 6] = [
    "disable_tcp_service",
    "stream_server_address",
    "stream_server_port",
    "stream_idle_timeout",
    "enable_tls_streaming",
    "x509_key_pair_streaming",
];

/// The CRI settings of several files. A later file wins.
#[derive(Default)]
pub struct CriSettings {
    /// The merged version 2 tables. Null if no file has one.
    pub version_2: Json,
    /// The merged version 3 tables, by plugin name. Null if no file has one.
    pub version_3: Json,
    /// All settings, converted to version 3.
    pub all: Json,
}

impl CriSettings {
    pub fn of<'a>(files: impl IntoIterator<Item = &'a ConfigFile>) -> Self {
        let mut settings = Self::default();
        for file in files {
            let plugins = &file.values["plugins"];
            let tables = [&plugins["cri"], &plugins[CRI]].into_iter();
            for table in tables.filter(|table| table.is_object() && file.version() < 3) {
                // CRI does not start with both `mirrors` and `config_path`, so the later file's
                // choice replaces the earlier one.
                for (key, rival) in [("mirrors", "config_path"), ("config_path", "mirrors")] {
                    if is_set(&table["registry"][key]) {
                        remove(&mut settings.version_2, "/registry", rival);
                        remove(&mut settings.all, &format!("/{IMAGES}/registry"), rival);
                    }
                }
                merge(&mut settings.version_2, table);
                merge(&mut settings.all, &to_version_3(table.clone()));
            }
            for name in [RUNTIME, IMAGES].into_iter().filter(|name| plugins[name].is_object()) {
                let table = json!({name: plugins[name]});
                merge(&mut settings.version_3, &table);
                merge(&mut settings.all, &table);
            }
        }
        settings
    }

    /// The folders of CNI plugins that the files name.
    pub fn cni_bin_dirs(&self) -> Vec<&str> {
        let cni = &self.all[RUNTIME]["cni"];
        let folders =
            [&cni["bin_dir"]].into_iter().chain(cni["bin_dirs"].as_array().into_iter().flatten());
        folders.filter_map(text).collect()
    }

    pub fn cni_conf_dir(&self) -> Option<&str> {
        text(&self.all[RUNTIME]["cni"]["conf_dir"])
    }
}

/// Converts a version 2 table to the version 3 tables, by plugin name.
pub fn to_version_3(mut table: Json) -> Json {
    let mut plugins = Json::Null;
    if let Some(image) = remove(&mut table, "", "sandbox_image") {
        merge(&mut plugins, &json!({IMAGES: {"pinned_images": {"sandbox": image}}}));
    }
    let moves = [
        ("", &IMAGE_KEYS[..], IMAGES),
        ("/containerd", &SNAPSHOT_KEYS, IMAGES),
        ("", &SERVER_KEYS, CRI),
    ];
    for (parent, keys, plugin) in moves {
        for key in keys {
            if let Some(value) = remove(&mut table, parent, key) {
                merge(&mut plugins, &json!({plugin: {*key: value}}));
            }
        }
    }
    for (_, handler) in handlers(&mut table) {
        if let Some(mode) = remove(handler, "", "sandbox_mode") {
            merge(handler, &json!({"sandboxer": mode}));
        }
    }
    merge(&mut plugins, &json!({RUNTIME: table}));
    plugins
}

/// The runtime handlers in a `CRI` or `RUNTIME` table, by name.
pub fn handlers(table: &mut Json) -> impl Iterator<Item = (&String, &mut Json)> {
    table.pointer_mut("/containerd/runtimes").and_then(Json::as_object_mut).into_iter().flatten()
}

/// Merges tables key by key. Any other value in `top` replaces the one in `base`.
pub fn merge(base: &mut Json, top: &Json) {
    match (base, top) {
        (Json::Object(base), Json::Object(top)) => {
            top.iter().for_each(|(key, value)| merge(base.entry(key).or_insert(Json::Null), value));
        }
        (base, top) => *base = top.clone(),
    }
}

/// Removes `key` from the table at the JSON pointer `parent`.
pub fn remove(table: &mut Json, parent: &str, key: &str) -> Option<Json> {
    table.pointer_mut(parent)?.as_object_mut()?.shift_remove(key)
}

/// The value as a string, unless it is empty. containerd prints unset options as empty strings.
pub fn text(value: &Json) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

/// True for a string, list or table that is not empty.
pub fn is_set(value: &Json) -> bool {
    text(value).is_some()
        || value.as_array().is_some_and(|list| !list.is_empty())
        || value.as_object().is_some_and(|table| !table.is_empty())
}
