//! Adapts kubekiln's containerd drop-in to the version and the CRI settings of the node's own
//! `config.toml`.

use toml::{Table, Value};

use crate::catalog::RuntimePaths;
use crate::diagnostic::Diagnostic;
use crate::render::RenderedFile;
use crate::sys::fs::{Disk, PRIVATE};

const CRI: &str = "io.containerd.grpc.v1.cri";
/// Config version 3 splits the `CRI` table into `RUNTIME` and `IMAGES`.
const RUNTIME: &str = "io.containerd.cri.v1.runtime";
const IMAGES: &str = "io.containerd.cri.v1.images";

/// Rewrites `drop_in` to suit `main`, the node's `config.toml`. `is_seeded` is true if kubekiln
/// wrote all of `main`. Returns a warning if `main` has a problem.
pub fn fit(
    disk: &dyn Disk,
    paths: &RuntimePaths,
    main: &Table,
    is_seeded: bool,
    drop_in: &mut RenderedFile,
) -> Option<Diagnostic> {
    let mut ours = cri_table(&drop_in.contents.parse().ok()?)?;
    let imports = imports(disk, paths, main);
    let drop_ins = paths.containerd_drop_in.rsplit_once('/').unwrap_or_default().0;
    let how_to_import = format!(
        "put `imports = [\"/{drop_ins}/*.toml\"]` at the top of the file, and restart containerd; or set CONFIGURE_RUNTIME=false"
    );
    let position = imports.iter().position(|path| *path == paths.containerd_drop_in);
    let earlier = imports[..position.unwrap_or(imports.len())].iter();
    let earlier = earlier.filter_map(|path| disk.text(path).ok()??.parse().ok());
    let own: Vec<Table> = (!is_seeded).then(|| main.clone()).into_iter().chain(earlier).collect();
    let theirs = own.iter().rev().find_map(cri_table);
    let v3_tables: Vec<_> = own.iter().filter_map(|config| plugin(config, RUNTIME)).collect();
    theirs
        .iter()
        .chain(v3_tables.iter().copied())
        .for_each(|theirs| keep_node_handler_fields(&mut ours, theirs));
    let mut merged = theirs.clone().unwrap_or_default();
    overlay(&mut merged, &ours);

    if version(main) >= 3 || v3_tables.iter().any(|it| it.contains_key("containerd")) {
        *drop_in.contents = in_version_3(ours, &v3_tables).to_string();
    } else if theirs.is_some() || has_short_names(main) {
        let (version, name) = if has_short_names(main) { (1, "cri") } else { (2, CRI) };
        *drop_in.contents = format!(
            "# This repeats the node's own CRI settings, since containerd 1 reads only the last such table.\n\
             # After changing those, run `kubekiln boot --again`.\n{}",
            config(version, [(name, merged.clone().into())])
        );
        // The node's CRI settings may contain a registry password.
        (drop_in.mode, drop_in.origin.secret) = (PRIVATE, true);
    }
    let (problem, hint) = if names(main, "disabled_plugins").any(|name| matches!(name, "cri" | CRI))
    {
        (
            "turns CRI off, which the kubelet needs",
            "remove the CRI plugin from `disabled_plugins`, and restart containerd",
        )
    } else if position.is_none() && theirs != Some(merged) {
        (
            "does not import the pause image, cgroup driver and sandboxes that kubekiln sets",
            how_to_import.as_str(),
        )
    } else if has_short_names(main) {
        (
            "uses config version 1, in which containerd 2 ignores all CRI settings",
            "migrate it to version 2 before you upgrade containerd",
        )
    } else {
        return None;
    };
    Some(Diagnostic::warning(format!("/{} {problem}", paths.containerd_config)).hint(hint))
}

/// If the node already defines a runtime handler, uses the node's values for the handler's plain
/// fields. Nested tables such as `options` keep our values.
fn keep_node_handler_fields(ours: &mut Table, theirs: &Table) {
    let handlers = ours.get_mut("containerd").and_then(|it| it.get_mut("runtimes")?.as_table_mut());
    for (name, handler) in handlers.into_iter().flatten() {
        let own = theirs.get("containerd").and_then(|it| it.get("runtimes")?.get(name));
        for (key, value) in
            handler.as_table_mut().into_iter().flatten().filter(|(_, it)| !it.is_table())
        {
            own.and_then(|own| own.get(key)).into_iter().for_each(|own| *value = own.clone());
        }
    }
}

/// Converts our CRI table to config version 3. containerd 2 can convert an older table itself, but
/// never lets it override a version 3 table.
fn in_version_3(mut runtime: Table, theirs: &[&Table]) -> Table {
    let table = |key: &str, value: Value| Value::from(Table::from_iter([(key.to_owned(), value)]));
    let pause =
        runtime.remove("sandbox_image").map(|it| table("pinned_images", table("sandbox", it)));
    // containerd 2.1 replaces `bin_dir` with the list `bin_dirs`, and rejects a config with both.
    let has_list =
        theirs.iter().any(|it| it.get("cni").is_some_and(|it| it.get("bin_dirs").is_some()));
    if let Some(Value::Table(cni)) = runtime.get_mut("cni").filter(|_| has_list)
        && let Some(folder) = cni.remove("bin_dir")
    {
        cni.insert("bin_dirs".into(), vec![folder].into());
    }
    config(3, [(RUNTIME, runtime.into())].into_iter().chain(pause.map(|it| (IMAGES, it))))
}

fn config(version: i64, plugins: impl IntoIterator<Item = (&'static str, Value)>) -> Table {
    let plugins: Table = plugins.into_iter().map(|(name, it)| (name.to_owned(), it)).collect();
    Table::from_iter([
        ("version".to_owned(), version.into()),
        ("plugins".to_owned(), plugins.into()),
    ])
}

fn version(config: &Table) -> i64 {
    config.get("version").and_then(Value::as_integer).unwrap_or(1)
}

/// True if the config uses short plugin names such as `cri`, which only version 1 allows.
/// containerd exits if a drop-in raises the version of such a config.
fn has_short_names(config: &Table) -> bool {
    let tables = config.get("plugins").and_then(Value::as_table).into_iter().flat_map(Table::keys);
    let listed = names(config, "disabled_plugins").chain(names(config, "required_plugins"));
    version(config) < 2 && tables.map(String::as_str).chain(listed).any(|name| !name.contains('.'))
}

fn names<'a>(config: &'a Table, list: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    config.get(list).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
}

fn plugin<'a>(config: &'a Table, name: &str) -> Option<&'a Table> {
    config.get("plugins")?.get(name)?.as_table()
}

fn cri_table(config: &Table) -> Option<Table> {
    plugin(config, CRI).or(plugin(config, "cri")).cloned()
}

/// The files that containerd reads after `main`, in order. Our drop-in is included if an import
/// matches it, even if it has not been written yet.
fn imports(disk: &dyn Disk, known: &RuntimePaths, main: &Table) -> Vec<String> {
    let (own_folder, _) = known.containerd_config.rsplit_once('/').unwrap_or_default();
    let expand = |pattern: &str| {
        let path =
            pattern.strip_prefix('/').map_or(format!("{own_folder}/{pattern}"), str::to_owned);
        let (folder, name) = path.rsplit_once('/').unwrap_or_default();
        let Some((start, end)) = name.split_once('*') else { return vec![path] };
        let mut paths = disk.paths_in(folder);
        paths.push(known.containerd_drop_in.clone());
        paths.retain(|path| path.starts_with(&format!("{folder}/{start}")) && path.ends_with(end));
        paths.sort();
        paths
    };
    names(main, "imports")
        .flat_map(expand)
        .filter(|path| *path != known.containerd_config)
        .collect()
}

fn overlay(base: &mut Table, top: &Table) {
    for (key, value) in top {
        match (base.get_mut(key), value) {
            (Some(Value::Table(base)), Value::Table(top)) => overlay(base, top),
            _ => _ = base.insert(key.clone(), value.clone()),
        }
    }
}
