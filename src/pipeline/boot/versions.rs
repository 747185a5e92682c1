//! Gets the versions of a node's programs by running them with `--version`, even if they are still
//! inside a bundle. The transition then checks those versions against the planned release.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{MemfdFlags, memfd_create};
use serde::{Deserialize, Serialize};

use super::Programs;
use crate::bundle::Sink;
use crate::diagnostic::Result;
use crate::host::{Body, Root, machine};
use crate::kube::mounts::clean;
use crate::pipeline::inputs::Inputs;
use crate::render::RenderOutput;
use crate::settings::{NodeContext, known};
use crate::sys::fs::IoContext;

/// The only programs that are run with `--version`. A user's own program might never exit.
const QUERIED_PROGRAMS: [&str; 5] =
    ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet"];

/// The reported versions, by program name.
pub type ProgramVersions = BTreeMap<String, ProgramVersion>;

#[derive(Clone, Serialize, Deserialize)]
pub struct ProgramVersion {
    pub version: String,
    /// The program's digest, or its size and mtime. While this is unchanged, the program need not
    /// be run again.
    stamp: String,
}

/// In-memory copies of bundled programs, each with its path in the bundle. They avoid writing to
/// disk before the boot has passed its checks.
struct Unpacked<'a>(Vec<(&'a str, File)>);

/// Returns the versions of the kubelet and of the programs that run as units. An unchanged program
/// keeps its version from `known`. Any other program is run if `may_run` is true, and left out
/// otherwise.
pub fn versions(
    inputs: &Inputs,
    programs: &Programs,
    rendering: &RenderOutput,
    context: &NodeContext,
    root: &Root,
    known: &ProgramVersions,
    may_run: bool,
) -> Result<ProgramVersions> {
    let unit_programs = rendering
        .files
        .iter()
        .filter_map(|file| Some((file.template.stem.as_str(), file.program()?)));
    let kubelet = context.setting(known::KUBELET_PATH).text()?.map(|path| ("kubelet", path));
    let (items, mut answers) = (programs.items(context)?, ProgramVersions::new());
    let mut bundled = BTreeMap::<usize, Vec<_>>::new();
    for (name, path) in
        unit_programs.chain(kubelet).filter(|(name, _)| QUERIED_PROGRAMS.contains(name))
    {
        let item = items.iter().find(|item| clean(&item.path) == clean(&path));
        let on_disk = || {
            root.place(&path).ok()?.metadata().ok().map(|it| format!("{} {}", it.len(), it.mtime()))
        };
        let Some(stamp) = item.map(|item| item.sha256.clone()).or_else(on_disk) else {
            continue;
        };
        match (known.get(name).filter(|it| it.stamp == stamp), item.map(|item| &item.body)) {
            (Some(answer), _) => _ = answers.insert(name.into(), answer.clone()),
            _ if !may_run => {}
            (_, Some(Body::Bundled(number, entry))) => {
                bundled.entry(*number).or_default().push((name, entry, stamp))
            }
            _ => answers.extend(query_version(name, &path, stamp)),
        }
    }
    for (number, programs) in bundled {
        let in_memory = |entry: &str| {
            memfd_create("program", MemfdFlags::empty())
                .map_err(Into::into)
                .cannot("unpack", Path::new(entry))
        };
        let files =
            programs.iter().map(|(_, entry, _)| Ok((entry.as_str(), in_memory(entry)?.into())));
        let mut unpacked = Unpacked(files.collect::<Result<_>>()?);
        inputs.bundles[number].reopen(&inputs.trust)?.read_programs(&mut unpacked)?;
        for ((name, _, stamp), (_, file)) in programs.iter().zip(&unpacked.0) {
            answers.extend(query_version(
                name,
                &format!("/proc/self/fd/{}", file.as_raw_fd()),
                stamp.clone(),
            ));
        }
    }
    Ok(answers)
}

fn query_version(name: &str, program: &str, stamp: String) -> Option<(String, ProgramVersion)> {
    let version = machine::version_of_program(program)?.to_string();
    Some((name.into(), ProgramVersion { version, stamp }))
}

impl Sink for Unpacked<'_> {
    fn create(&mut self, path: &str, _: u64) -> Result<Box<dyn Write + '_>> {
        Ok(match self.0.iter().find(|(entry, _)| *entry == path) {
            Some((_, file)) => Box::new(file),
            None => Box::new(std::io::sink()),
        })
    }
}
