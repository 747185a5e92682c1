//! How a program has ended, and what it has said.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::Value;

use super::{documents, items};

#[derive(Debug)]
#[must_use]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command, input: &str) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child =
            piped.spawn().unwrap_or_else(|error| panic!("cannot run {piped:?}: {error}"));
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input.as_bytes()));
            child.wait_with_output().unwrap()
        });
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    /// Standard output, of a run that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{}\n{}", self.stdout, self.stderr);
        self.stdout
    }

    /// Standard error, of a run that must have succeeded and said each of `parts`.
    #[track_caller]
    pub fn warns(self, parts: &[&str]) -> String {
        self.exits(0, parts)
    }

    /// Standard error, of a run that must have been in trouble, printed no data, and said `parts`.
    #[track_caller]
    pub fn fails(self, parts: &[&str]) -> String {
        assert_eq!(self.stdout, "");
        self.exits(2, parts)
    }

    #[track_caller]
    pub fn exits(self, code: i32, parts: &[&str]) -> String {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        for part in parts {
            assert!(self.stderr.contains(part), "no {part:?} in:\n{}", self.stderr);
        }
        self.stderr
    }

    /// Standard output, of a `check` that must have exited with `code` and reported each of `parts`.
    #[track_caller]
    pub fn reports(self, code: i32, parts: &[&str]) -> String {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        for part in parts {
            assert!(self.stdout.contains(part), "no {part:?} in:\n{}", self.stdout);
        }
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.ok()).unwrap()
    }

    #[track_caller]
    pub fn objects(self) -> Vec<Value> {
        documents(&self.ok())
    }

    /// The report of a `diff --format json`, whose exit code must agree with it.
    #[track_caller]
    pub fn report(self) -> Value {
        let report: Value =
            serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:?}"));
        assert_eq!(self.code, Some(if report["same"] == true { 0 } else { 1 }));
        report
    }

    /// `SEVERITY RULE FILE:LINE` of each finding of a `check --format json`, whose exit code must agree.
    #[track_caller]
    pub fn findings(&self) -> Vec<String> {
        let report: Value =
            serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:?}"));
        assert_eq!(self.code, Some(if report["ok"] == true { 0 } else { 1 }));
        let line = |found: &Value| {
            assert!(found["hint"].is_string(), "{found}");
            ["severity", "rule", "place"]
                .map(|field| found[field].as_str().unwrap_or("-"))
                .join(" ")
        };
        items(&report["findings"]).iter().map(line).collect()
    }

    /// The one object that the run printed.
    #[track_caller]
    pub fn object(self) -> Value {
        let [object] = self.objects().try_into().unwrap();
        object
    }
}
