//! Collects the programs given with `bundle build --binary`. Each program is stored under
//! `bin/ARCH/`, according to the architecture in its ELF header.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::index::PROGRAMS;
use crate::bundle::oci::Platform;
use crate::diagnostic::{Diagnostic, Diagnostics, Result, quoted, rule};
use crate::sys::fs::{self, IoContext};
use crate::sys::stream::Slice;

/// Returns the programs, keyed by their paths in the bundle. Each entry of `given` is a name and a
/// path, which is either a program or a folder of programs.
pub fn collect(
    given: &[(String, PathBuf)],
    platforms: &[Platform],
    warnings: &mut Diagnostics,
) -> Result<BTreeMap<String, Slice>> {
    let wanted: BTreeSet<_> = platforms.iter().map(|it| it.architecture.as_str()).collect();
    let mut programs = BTreeMap::<String, BTreeMap<&str, Slice>>::new();
    for (name, path) in given {
        for (name, data, built_for) in programs_at(name, path)? {
            let source = data.name.display();
            if let Some(other) = built_for.filter(|built_for| !wanted.contains(built_for)) {
                let platforms = Platform::list(platforms);
                return Diagnostic::error(format!("{source} is for {other}, not {platforms}"))
                    .hint(
                        "use a build for the bundle's platform, or add this one with `--platform`",
                    )
                    .into();
            }
            let is_nested_with_name = |other: &String| {
                Path::new(other).starts_with(&name) != Path::new(&name).starts_with(other)
            };
            let clashes = programs.keys().any(is_nested_with_name);
            let builds = programs.entry(name.clone()).or_default();
            for architecture in wanted.iter().filter(|it| built_for.is_none_or(|own| own == **it)) {
                if builds.insert(architecture, data.clone()).is_some() || clashes {
                    return Diagnostic::error(format!(
                        "the name {} of {source} is taken",
                        quoted(&name)
                    ))
                    .hint("give each `--binary` for the same architecture a different name")
                    .into();
                }
            }
        }
    }
    let mut files = BTreeMap::new();
    for (name, builds) in programs {
        for missing in wanted.iter().filter(|wanted| !builds.contains_key(*wanted)) {
            let warning = Diagnostic::warning(format!("there is no {name} for {missing}"));
            let hint = format!("give `--binary {name}=PATH` once for each architecture");
            warnings.push(warning.rule(rule::DOUBTFUL_SOURCE).hint(hint));
        }
        files.extend(
            builds.into_iter().map(|(arch, data)| (format!("{PROGRAMS}{arch}/{name}"), data)),
        );
    }
    Ok(files)
}

/// Whether `given` has a program or a folder of this name that runs on `architecture`.
pub fn has_program(given: &[(String, PathBuf)], name: &str, architecture: &str) -> Result<bool> {
    for (_, path) in given.iter().filter(|(own, _)| own == name) {
        let mut built_for = programs_at(name, path)?.into_iter().map(|(.., built_for)| built_for);
        if built_for.all(|it| it.is_none_or(|it| it == architecture)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Finds the programs at `path`, each with its name, data and architecture. A script has no
/// architecture. Other files in a folder, such as a licence, are skipped.
fn programs_at(name: &str, path: &Path) -> Result<Vec<(String, Slice, Option<&'static str>)>> {
    let mut files = vec![(name.to_owned(), path.to_owned())];
    if path.is_dir() {
        files.clear();
        for entry in path.read_dir().cannot("read", path)? {
            let file = entry.cannot("read", path)?.path();
            files.push((format!("{name}/{}", fs::relative_name(path, &file)?), file));
        }
        files.sort();
    }
    let mut programs = Vec::new();
    for (name, file) in files {
        let metadata = file.metadata().cannot("read", &file)?;
        let data = Slice::of_path(&file, metadata.len());
        let start = if metadata.is_file() { data.start(20)? } else { Vec::new() };
        let built_for = Platform::architecture_of_program(&start);
        if built_for.is_none() && !start.starts_with(b"#!") {
            continue;
        }
        programs.push((name, data, built_for));
    }
    if programs.is_empty() {
        let path = path.display();
        return Diagnostic::error(format!(
            "{path} is neither a Linux program nor a folder of them"
        ))
        .hint("name an ELF program or a `#!` script; unpack an archive first")
        .into();
    }
    Ok(programs)
}
