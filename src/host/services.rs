//! Reads a node's systemd services, with their drop-ins, variables and bind mounts. Each service
//! becomes a `Process` of the `InstalledNode`.

use std::collections::{BTreeMap, BTreeSet};

use super::process::Process;
use crate::diagnostic::{Result, Source};
use crate::format::env::{Env, EnvSyntax, KeySecrecy, is_key};
use crate::format::unit;
use crate::kube::command_line::base_name;
use crate::kube::mounts::clean;
use crate::sys::fs::Disk;

/// Returns the services that are defined or enabled in `/etc/systemd/system`. A service that a
/// package only installed does not run, so it is skipped.
pub(super) fn processes(disk: &dyn Disk) -> Result<Vec<Process>> {
    let own = disk.paths_in(unit::FOLDERS[0]);
    let enabled = own.iter().filter(|it| it.ends_with(".wants")).flat_map(|it| disk.paths_in(it));
    let paths: Vec<_> = enabled.chain(own.iter().cloned()).collect();
    let names: BTreeSet<_> =
        paths.iter().filter_map(|it| base_name(it).strip_suffix(".service")).collect();
    let mut processes = Vec::new();
    for name in names {
        let path = format!("{}/{name}.service", unit::FOLDERS[0]);
        // A unit in /etc hides a package's unit of the same name, even if it is only a mask.
        let folders = if own.contains(&path) { &unit::FOLDERS[..1] } else { &unit::FOLDERS[1..] };
        for path in folders.iter().map(|folder| format!("{folder}/{name}.service")) {
            // Ignore read errors on units that are not ours: most have nothing to do with
            // Kubernetes.
            let text =
                if disk.owns(&path) { disk.text(&path)? } else { text_if_readable(disk, &path) };
            if let Some(text) = text {
                processes.push(process(disk, name, path, text));
                break;
            }
        }
    }
    Ok(processes)
}

/// The paths of a unit's drop-ins, in the order in which systemd reads them.
pub(super) fn drop_ins(disk: &dyn Disk, unit_name: &str) -> Vec<String> {
    let mut by_name = BTreeMap::new();
    for path in unit::FOLDERS.iter().flat_map(|it| disk.paths_in(&format!("{it}/{unit_name}.d"))) {
        // If several folders have a drop-in with the same name, systemd reads only the first.
        by_name.entry(base_name(&path).to_owned()).or_insert(path);
    }
    by_name.into_values().filter(|path| path.ends_with(".conf")).collect()
}

fn text_if_readable(disk: &dyn Disk, path: &str) -> Option<String> {
    disk.text(path.trim_start_matches('/')).ok().flatten()
}

fn process(disk: &dyn Disk, name: &str, path: String, text: String) -> Process {
    let drop_ins = drop_ins(disk, &format!("{name}.service"));
    let texts =
        std::iter::once(text).chain(drop_ins.iter().filter_map(|it| text_if_readable(disk, it)));
    let settings: Vec<_> = texts.flat_map(|text| unit::settings(&text)).collect();
    // An empty value resets the earlier values of that key.
    let values = |key: &str| -> Vec<&str> {
        let all = settings.iter().filter(|(own, _)| own == key).map(|(_, value)| value.as_str());
        Vec::from_iter(all).rsplit(|value| value.is_empty()).next().unwrap_or_default().to_vec()
    };
    let words = |key: &str| Vec::from_iter(values(key).into_iter().flat_map(unit::unescaped_words));
    let mut process = Process {
        component: name.to_owned(),
        name: name.to_owned(),
        path,
        working_folder: values("WorkingDirectory").pop().unwrap_or_default().into(),
        probe: words(unit::PROBE_KEY).pop(),
        mounts: vec![("/".into(), Some("/".into()))],
        ..Process::default()
    };
    for pair in words("Environment") {
        process.variables.extend(pair.split_once('=').map(|(key, it)| (key.into(), it.into())));
    }
    for file in values("EnvironmentFile") {
        let (mut env, path) = (Env::default(), file.trim_start_matches('-'));
        let source = Source::new(path, text_if_readable(disk, path).unwrap_or_default());
        if env.read(source, Some(EnvSyntax::Systemd), &|_| KeySecrecy::Unknown).is_ok() {
            process.variables.extend(env.iter().map(|(key, it)| (key.into(), it.value.clone())));
        }
    }
    for bind in [words("BindPaths"), words("BindReadOnlyPaths")].concat() {
        if let [host, inside, ..] = Vec::from_iter(bind.trim_start_matches('-').split(':'))[..] {
            process.mounts.push((clean(inside), Some(clean(host))));
        }
    }
    let command = values("ExecStart").pop().unwrap_or_default();
    let command = unit::unescaped_words(command.trim_start_matches(['-', '+', '!', ':', '@']));
    process.words = command.iter().flat_map(|word| expanded(word, &process)).collect();
    process
}

/// Expands variables as systemd does. A word that is exactly `$NAME` is split into the words of the
/// value, while `${NAME}` is replaced inside its word.
fn expanded(word: &str, process: &Process) -> Vec<String> {
    if let Some(name) = word.strip_prefix('$').filter(|name| is_key(name)) {
        return unit::unescaped_words(process.variable(name).unwrap_or_default());
    }
    let (mut done, mut rest) = (String::new(), word);
    while let Some((before, after)) = rest.split_once('$') {
        let value;
        (value, rest) = match after.strip_prefix('{').and_then(|it| it.split_once('}')) {
            Some((name, after)) => (process.variable(name).unwrap_or_default(), after),
            None => ("$", after.strip_prefix('$').unwrap_or(after)),
        };
        done.extend([before, value]);
    }
    vec![done + rest]
}
