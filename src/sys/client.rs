//! Runs the command-line client of a runtime or a cluster.

use std::io::{self, Write};
use std::process::{ChildStdin, Command, Output, Stdio};

use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::sys::parallel;

pub struct ClientProgram {
    pub program: String,
    /// The arguments that every call starts with.
    pub options: Vec<String>,
    pub variables: Vec<(&'static str, String)>,
    pub hints: Hints,
}

/// What to do about each way in which a client fails.
pub struct Hints {
    pub missing: &'static str,
    pub no_access: &'static str,
    pub other: &'static str,
}

/// A client's standard input.
pub struct Pipe {
    input: ChildStdin,
    is_broken: bool,
}

impl ClientProgram {
    /// Its standard output.
    pub fn run(&self, arguments: &[&str]) -> Result<String> {
        self.judge(arguments, self.output(arguments)?)
    }

    /// Its standard output, however it ends: asked about what it lacks, a client fails.
    pub fn ask(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.output(arguments)?.stdout).into_owned())
    }

    /// If `send` fails, the input ends there, and the client is left to clean up after itself.
    pub fn feed(
        &self,
        arguments: &[&str],
        send: impl FnOnce(&mut Pipe) -> Result<()>,
    ) -> Result<String> {
        let mut command = self.command(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().map_err(|error| self.cannot_run(&error))?;
        let input =
            child.stdin.take().ok_or_else(|| self.cannot_run(&io::ErrorKind::BrokenPipe.into()))?;
        std::thread::scope(|scope| {
            let waiter =
                std::thread::Builder::new().spawn_scoped(scope, || child.wait_with_output());
            let waiter = waiter.map_err(|error| self.cannot_run(&error))?;
            let mut pipe = Pipe { input, is_broken: false };
            let sent = send(&mut pipe);
            drop(pipe.input);
            let output = parallel::join(waiter);
            let said = self.judge(arguments, output.map_err(|error| self.cannot_run(&error))?);
            // Whichever side stopped first knows why.
            if pipe.is_broken { said.and_then(|said| sent.map(|()| said)) } else { sent.and(said) }
        })
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.options).args(arguments).envs(self.variables.iter().cloned());
        log_run(&command);
        command
    }

    fn output(&self, arguments: &[&str]) -> Result<Output> {
        self.command(arguments).output().map_err(|error| self.cannot_run(&error))
    }

    fn judge(&self, arguments: &[&str], output: Output) -> Result<String> {
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        let said = String::from_utf8_lossy(&output.stderr);
        let lacks_access = ["connect", "dial", "socket", "denied", "not permitted", "policy"]
            .iter()
            .any(|word| said.contains(word));
        let start = std::iter::once(&self.program).chain(&self.options).map(String::as_str);
        let line = Vec::from_iter(start.chain(arguments.iter().copied())).join(" ");
        Diagnostic::error(format!("`{line}` failed ({})", output.status))
            .notes(gist(&said))
            .hint(if lacks_access { self.hints.no_access } else { self.hints.other })
            .into()
    }

    fn cannot_run(&self, error: &io::Error) -> Diagnostics {
        Diagnostic::error(format!("cannot run {}: {error}", self.program))
            .hint(self.hints.missing)
            .into()
    }
}

/// Logs a program's command line. No caller puts a secret there, where other users could see it.
pub fn log_run(command: &Command) {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    log::info!("running {}", Vec::from_iter(words.map(|it| it.to_string_lossy())).join(" "));
}

/// The first and last lines, less warnings and the pieces of objects that a message goes on with.
fn gist(said: &str) -> Vec<String> {
    const AT_EACH_END: usize = 4;
    let is_aside =
        |line: &str| line.starts_with([' ', '\t', '+', '-', '@']) || line.starts_with("Warning:");
    let mut lines: Vec<_> = said.lines().filter(|line| !line.is_empty()).collect();
    if !lines.iter().all(|line| is_aside(line)) {
        lines.retain(|line| !is_aside(line));
    }
    if lines.len() > 2 * AT_EACH_END + 1 {
        lines.splice(AT_EACH_END..lines.len() - AT_EACH_END, ["..."]);
    }
    lines.into_iter().map(str::to_owned).collect()
}

impl Write for Pipe {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        let written = self.input.write(data);
        self.is_broken |= written.as_ref().is_err_and(|it| it.kind() == io::ErrorKind::BrokenPipe);
        written
    }

    fn flush(&mut self) -> io::Result<()> {
        self.input.flush()
    }
}
