//! Makes the smallest edit to `config.toml` with which containerd runs CRI and reads the drop-ins.
//! Comments, order and layout are kept. Each function returns a description of its change, or `None`
//! if no change was needed.

use toml_edit::{Array, DocumentMut, Item, TableLike, Value, value};

use super::cri::{self, CRI, IMAGES};
use crate::catalog::RuntimePaths;

pub fn enable_cri(config: &mut DocumentMut) -> Option<String> {
    let disabled = config.get_mut("disabled_plugins")?.as_array_mut()?;
    let (count, first) = (disabled.len(), disabled.get(0)?.decor().clone());
    disabled.retain(|name| !name.as_str().is_some_and(|name| cri::PLUGINS.contains(&name)));
    if let Some(name) = disabled.get_mut(0) {
        *name.decor_mut() = first;
    }
    (disabled.len() < count).then(|| "remove CRI from `disabled_plugins`".into())
}

/// containerd 1 exits if a drop-in raises the version of a file with short plugin names, and
/// containerd 2.3 exits if a drop-in has a higher version than `config.toml`.
pub fn leave_version_1(config: &mut DocumentMut, paths: &RuntimePaths) -> Option<String> {
    // containerd 2 also takes an unknown short name for a gRPC plugin.
    let full_name = |name: &str| {
        let known = paths.containerd_plugin_names.get(name).cloned();
        (!name.contains('.')).then(|| known.unwrap_or(format!("io.containerd.grpc.v1.{name}")))
    };
    let mut has_renamed = false;
    for key in ["disabled_plugins", "required_plugins"] {
        for name in
            config.get_mut(key).and_then(Item::as_array_mut).into_iter().flat_map(Array::iter_mut)
        {
            if let Some(full) = name.as_str().and_then(full_name) {
                replace(name, full.into());
                has_renamed = true;
            }
        }
    }
    if let Some(plugins) = config.get_mut("plugins").and_then(Item::as_table_like_mut) {
        for name in Vec::from_iter(plugins.iter().map(|(name, _)| name.to_owned())) {
            has_renamed |=
                full_name(&name).and_then(|full| rename(plugins, &name, &full)).is_some();
        }
    }
    let version = config.get("version").and_then(Item::as_integer);
    if version.map_or(has_renamed, |version| version < 2) {
        set_version(config, 2);
        return Some("convert it to config version 2".into());
    }
    has_renamed.then(|| "give plugins their full names".into())
}

pub fn set_version(config: &mut DocumentMut, version: i64) {
    match config.get_mut("version").and_then(Item::as_value_mut) {
        Some(old) => replace(old, version.into()),
        None => _ = config.insert("version", value(version)),
    }
}

/// Adds `pattern` as the last import, so that the drop-ins win over the file's other imports.
pub fn add_import(config: &mut DocumentMut, pattern: &str) -> Option<String> {
    let imports = config.entry("imports").or_insert(value(Array::new())).as_array_mut()?;
    if imports.iter().any(|import| import.as_str() == Some(pattern)) {
        return None;
    }
    imports.push(pattern);
    Some(format!("import {pattern}"))
}

/// Turns `bin_dir` into the list `bin_dirs`, to which a drop-in can then add a folder.
pub fn list_cni_folder(config: &mut DocumentMut) -> Option<String> {
    let plugins = config.get_mut("plugins")?.as_table_like_mut()?;
    let cni = plugins.get_mut(CRI)?.as_table_like_mut()?.get_mut("cni")?.as_table_like_mut()?;
    let folder = cni.get_mut("bin_dir")?.as_value_mut()?;
    let list = Value::from_iter([folder.as_str()?]);
    replace(folder, list);
    rename(cni, "bin_dir", "bin_dirs")?;
    Some("turn the CNI option `bin_dir` into `bin_dirs`".into())
}

/// CRI does not start with both the old `mirrors` table and the `config_path` that IMAGE_MIRROR needs.
/// So that table has a name that containerd ignores for as long as `has_mirror` is true.
pub fn suspend_own_mirrors(config: &mut DocumentMut, has_mirror: bool) -> Option<String> {
    const NAMES: (&str, &str) = ("mirrors", "mirrors_suspended_by_kubekiln");
    let (old, new) = if has_mirror { NAMES } else { (NAMES.1, NAMES.0) };
    let plugins = config.get_mut("plugins")?.as_table_like_mut()?;
    let mut rename_in = |plugin| {
        let cri = plugins.get_mut(plugin)?.as_table_like_mut()?;
        let registry = cri.get_mut("registry")?.as_table_like_mut()?;
        let is_empty =
            |name| registry.get(name).and_then(Item::as_table_like).is_none_or(|it| it.is_empty());
        // If the node has both tables, a rename would lose one.
        (!is_empty(old) && is_empty(new)).then(|| rename(registry, old, new))?
    };
    rename_in(CRI).or(rename_in(IMAGES))?;
    Some(format!("rename `registry.{old}` to `registry.{new}`"))
}

/// Replaces a value, and keeps the comments and spaces around it.
fn replace(old: &mut Value, mut new: Value) {
    *new.decor_mut() = old.decor().clone();
    *old = new;
}

/// Renames a key, and keeps the comments and spaces around it.
fn rename(table: &mut dyn TableLike, old: &str, new: &str) -> Option<()> {
    let decor = table.key(old)?.leaf_decor().clone();
    let item = table.remove(old)?;
    table.insert(new, item);
    *table.key_mut(new)?.leaf_decor_mut() = decor;
    Some(())
}
