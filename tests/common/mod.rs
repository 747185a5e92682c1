//! A scratch folder in which to run the real `kubekiln` program.

#![allow(dead_code, reason = "each test program uses its own part")]

pub mod addons;
pub mod guide;
pub mod images;
mod inputs;
pub mod manual;
pub mod node;
mod objects;
mod outcome;
pub mod startup;
pub mod steps;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use inputs::*;
pub use objects::*;
pub use outcome::Outcome;

pub const KUBEKILN: &str = env!("CARGO_BIN_EXE_kubekiln");
pub const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/kube-env");

/// Has the example master as `kube-env`.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        std::fs::copy(EXAMPLE, sandbox.path("kube-env")).unwrap();
        sandbox
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
        self
    }

    pub fn read(&self, relative: &str) -> String {
        std::fs::read_to_string(self.path(relative)).unwrap()
    }

    /// Runs kubekiln with a line of arguments that is split at spaces.
    pub fn run(&self, line: &str) -> Outcome {
        self.run_with(line, &[])
    }

    /// Also passes each of `settings` whole, after a `--set`.
    pub fn run_with(&self, line: &str, settings: &[&str]) -> Outcome {
        let mut command = self.command(KUBEKILN);
        command.env_clear().args(line.split_whitespace());
        command.args(settings.iter().flat_map(|setting| ["--set", setting]));
        let outcome = Outcome::of(&mut command, "");
        for error in format!("\n{}", outcome.stderr).split("\nerror: ").skip(1) {
            let says_more = ["= help: ", "try '--help'"].iter().any(|step| error.contains(step));
            assert!(says_more, "an error without a next step: {error}");
        }
        outcome
    }

    /// Runs nothing: an unknown flag at the end is the first thing wrong with a line that parses.
    #[track_caller]
    pub fn parses(&self, line: &str) {
        self.run(&format!("{line} --unknown")).fails(&["unexpected argument '--unknown'"]);
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.0.path());
        command
    }

    /// Every file under a folder, by its relative path.
    pub fn tree(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let root = self.path(folder);
        let entries = walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap);
        let file = |entry: walkdir::DirEntry| {
            let relative = entry.path().strip_prefix(&root).unwrap().display().to_string();
            (relative, std::fs::read(entry.path()).unwrap())
        };
        entries.filter(|entry| entry.file_type().is_file()).map(file).collect()
    }

    pub fn distros(&self) -> Vec<String> {
        let rows = self.run("list distros --format json").json();
        rows.as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap().into()).collect()
    }
}
