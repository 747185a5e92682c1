//! Runs external command-line clients, such as `ctr` and `docker`, and turns their
//! failures into diagnostics.

use std::io::{self, Write};
use std::process::{ChildStdin, Command, Output, Stdio};

use crate::diagnostic::{Diagnostic, Diagnostics, Result};
use crate::sys::parallel;

/// A client program, with the arguments and environment that every call uses.
pub struct ClientProgram {
    pub program: String,
    /// The arguments that every call starts with.
    pub options: Vec<String>,
    /// Environment variables to set.
    pub variables: Vec<(&'static str, String)>,
    pub hints: Hints,
}

/// The hints to show when a client cannot be started, lacks access, or fails for another reason.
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
    /// Runs the client and returns its standard output. A non-zero exit status is an error.
    pub fn run(&self, arguments: &[&str]) -> Result<String> {
        self.check_status(arguments, self.output(arguments)?)
    }

    /// Runs the client and returns its standard output, ignoring the exit status. This suits
    /// queries, because clients fail when asked about something that does not exist.
    pub fn ask(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.output(arguments)?.stdout).into_owned())
    }

    /// Runs the client while `send` writes to its standard input, and returns its standard output.
    /// If `send` fails, the input is closed and the client is left to clean up and exit.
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
            let result =
                self.check_status(arguments, output.map_err(|error| self.cannot_run(&error))?);
            // Report the error of the side that stopped first. A broken pipe means that the client
            // did.
            if pipe.is_broken {
                result.and_then(|stdout| sent.map(|()| stdout))
            } else {
                sent.and(result)
            }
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

    fn check_status(&self, arguments: &[&str], output: Output) -> Result<String> {
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        let stderr = String::from_utf8_lossy(&output.stderr);
        let lacks_access = ["connect", "dial", "socket", "denied", "not permitted", "policy"]
            .iter()
            .any(|word| stderr.contains(word));
        let start = std::iter::once(&self.program).chain(&self.options).map(String::as_str);
        let line = Vec::from_iter(start.chain(arguments.iter().copied())).join(" ");
        Diagnostic::error(format!("`{line}` failed ({})", output.status))
            .notes(summarize(&stderr))
            .hint(if lacks_access { self.hints.no_access } else { self.hints.other })
            .into()
    }

    fn cannot_run(&self, error: &io::Error) -> Diagnostics {
        Diagnostic::error(format!("cannot run {}: {error}", self.program))
            .hint(self.hints.missing)
            .into()
    }
}

/// Logs a program's command line. Callers never put secrets in arguments, because other users could
/// see them there.
pub fn log_run(command: &Command) {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    log::info!("running {}", Vec::from_iter(words.map(|it| it.to_string_lossy())).join(" "));
}

/// Shortens a client's error output to its first and last lines. Warnings, indented lines and diff
/// lines are dropped, unless there is nothing else.
fn summarize(stderr: &str) -> Vec<String> {
    const AT_EACH_END: usize = 4;
    let is_noise =
        |line: &str| line.starts_with([' ', '\t', '+', '-', '@']) || line.starts_with("Warning:");
    let mut lines: Vec<_> = stderr.lines().filter(|line| !line.is_empty()).collect();
    if !lines.iter().all(|line| is_noise(line)) {
        lines.retain(|line| !is_noise(line));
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
