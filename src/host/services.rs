//! Reads the systemd services of a node as processes: with their drop-ins, variables and mounts.

use std::collections::{BTreeMap, BTreeSet};

use super::process::Process;
use crate::diagnostic::{Result, Source};
use crate::format::env::{Env, EnvForm, KeySecrecy, is_key};
use crate::format::unit;
use crate::kube::command_line::base_name;
use crate::kube::mounts::clean;
use crate::sys::fs::Disk;

/// The services that the administrator's folder defines or enables. Those that only a package has
/// put on the disk do not run.
pub(super) fn processes(disk: &dyn Disk) -> Result<Vec<Process>> {
    let own = disk.paths_in(unit::FOLDERS[0]);
    let enabled = own.iter().filter(|it| it.ends_with(".wants")).flat_map(|it| disk.paths_in(it));
    let paths: Vec<_> = enabled.chain(own.iter().cloned()).collect();
    let names: BTreeSet<_> =
        paths.iter().filter_map(|it| base_name(it).strip_suffix(".service")).collect();
    let mut processes = Vec::new();
    for name in names {
        let path = format!("{}/{name}.service", unit::FOLDERS[0]);
        // A unit in the administrator's folder hides a package's, even when it is masked.
        let folders = if own.contains(&path) { &unit::FOLDERS[..1] } else { &unit::FOLDERS[1..] };
        for path in folders.iter().map(|folder| format!("{folder}/{name}.service")) {
            // Most services have nothing to do with Kubernetes, and may well be unreadable.
            let text = if disk.owns(&path) { disk.text(&path)? } else { readable(disk, &path) };
            if let Some(text) = text {
                processes.push(process(disk, name, path, text));
                break;
            }
        }
    }
    Ok(processes)
}

/// The paths of a unit's drop-ins, in the order that systemd reads them.
pub(super) fn drop_ins(disk: &dyn Disk, unit_name: &str) -> Vec<String> {
    let mut by_name = BTreeMap::new();
    for path in unit::FOLDERS.iter().flat_map(|it| disk.paths_in(&format!("{it}/{unit_name}.d"))) {
        // Of several with one name, systemd reads the first.
        by_name.entry(base_name(&path).to_owned()).or_insert(path);
    }
    by_name.into_values().filter(|path| path.ends_with(".conf")).collect()
}

fn readable(disk: &dyn Disk, path: &str) -> Option<String> {
    disk.text(path.trim_start_matches('/')).ok().flatten()
}

fn process(disk: &dyn Disk, name: &str, path: String, text: String) -> Process {
    let drop_ins = drop_ins(disk, &format!("{name}.service"));
    let texts = std::iter::once(text).chain(drop_ins.iter().filter_map(|it| readable(disk, it)));
    let context: Vec<_> = texts.flat_map(|text| unit::settings(&text)).collect();
    // An empty value takes back the earlier ones.
    let values = |key: &str| -> Vec<&str> {
        let all = context.iter().filter(|(own, _)| own == key).map(|(_, value)| value.as_str());
        Vec::from_iter(all).rsplit(|value| value.is_empty()).next().unwrap_or_default().to_vec()
    };
    let words = |key: &str| Vec::from_iter(values(key).into_iter().flat_map(unit::unescaped_words));
    let mut process = Process {
        component: name.to_owned(),
        name: name.to_owned(),
        path,
        working_folder: values("WorkingDirectory").pop().unwrap_or_default().into(),
        mounts: vec![("/".into(), Some("/".into()))],
        ..Process::default()
    };
    for pair in words("Environment") {
        process.variables.extend(pair.split_once('=').map(|(key, it)| (key.into(), it.into())));
    }
    for file in values("EnvironmentFile") {
        let (mut env, path) = (Env::default(), file.trim_start_matches('-'));
        let source = Source::new(path, readable(disk, path).unwrap_or_default());
        if env.read(source, Some(EnvForm::Systemd), &|_| KeySecrecy::Unknown).is_ok() {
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

/// A word that is only `$NAME` becomes the words of the value, and `${NAME}` stays within its word.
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
