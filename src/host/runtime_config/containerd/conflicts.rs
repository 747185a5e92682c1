//! Finds the imported files that kubekiln cannot work around. It edits only `config.toml`, so the
//! user has to change these.

use super::cri;
use super::files::{ConfigFile, problem};
use crate::catalog::RuntimePaths;
use crate::diagnostic::Diagnostic;

/// Checks `files`, which are `config.toml` and its imports. `version` is that of kubekiln's drop-in.
pub fn find(files: &[ConfigFile], paths: &RuntimePaths, version: i64) -> Vec<Diagnostic> {
    let Some((main, imports)) = files.split_first() else { return Vec::new() };
    let imports = imports.iter().filter(|file| !paths.is_own_drop_in(&file.path));
    let mut found = Vec::from_iter(imports.filter_map(|file| check_import(file, main)));
    if let Some(last) = files.iter().rposition(|file| paths.is_own_drop_in(&file.path)) {
        for file in overriding(&files[last + 1..], version) {
            let (path, ours) = (&file.path, &files[last].path);
            found.push(problem(
                format!("containerd reads /{path} after /{ours}, and may drop the pause image, cgroup driver and CNI folders"),
                format!("rename the file so that it sorts earlier, or list it earlier in the `imports` of /{}", main.path),
            ));
        }
    }
    found
}

/// The files among `later` that can undo the settings of an earlier drop-in of config `version`.
/// containerd 1 keeps only the last CRI table, and containerd 2 goes by the last file's version.
pub fn overriding(later: &[ConfigFile], version: i64) -> impl Iterator<Item = &ConfigFile> {
    later.iter().filter(move |file| {
        cri::PLUGINS.iter().any(|name| !file.values["plugins"][name].is_null())
            || ![1, version].contains(&file.version().min(3))
            || (file.values["version"] == 1 && version == 2)
    })
}

fn check_import(file: &ConfigFile, main: &ConfigFile) -> Option<Diagnostic> {
    let (path, version, main_version) = (&file.path, file.version(), main.version().max(2));
    let tables = file.values["plugins"].as_object().into_iter().flatten();
    let listed = file.list("disabled_plugins").chain(file.list("required_plugins"));
    let short_name =
        tables.map(|(name, _)| name.as_str()).chain(listed).find(|it| !it.contains('.'));
    if file.list("disabled_plugins").any(|name| cri::PLUGINS.contains(&name)) {
        let message = format!("/{path} turns CRI off, which the kubelet needs");
        Some(problem(message, "remove the CRI plugin from its `disabled_plugins`"))
    } else if version > main_version {
        let main = &main.path;
        let message =
            format!("/{path} has config version {version}, which is higher than that of /{main}");
        let hint = format!(
            "most releases of containerd refuse that; write the file in version {main_version}, or replace /{main} with the output of `containerd config migrate`"
        );
        Some(problem(message, hint))
    } else {
        let name = short_name.filter(|_| main_version < 3)?;
        let message = format!(
            "/{path} uses the plugin name `{name}` of config version 1, which containerd 1 refuses beside version 2"
        );
        Some(problem(
            message,
            "write the file in version 2, with full names such as `io.containerd.grpc.v1.cri`",
        ))
    }
}
