//! Implements the logger that `-v` enables. It writes a line to standard error for each step, each
//! decision about a file, and each program that is run.
//!
//! A log line names steps, paths and programs. It never contains a setting's value or a file's
//! contents.

use std::io::Write;

use crate::diagnostic::printable;

struct Logger;

impl log::Log for Logger {
    /// Drops log lines from dependencies, because they may contain a registry token.
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with(env!("CARGO_CRATE_NAME"))
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            let line = format!("kubekiln: {}\n", printable(&record.args().to_string()));
            _ = std::io::stderr().write_all(line.as_bytes());
        }
    }

    fn flush(&self) {}
}

pub fn start() {
    if log::set_logger(&Logger).is_ok() {
        log::set_max_level(log::LevelFilter::Info);
    }
}
