//! Builds and runs the Tera code that the compiler generates for a template. The code prints a
//! trace, which has a line with the index of each site that it reaches. For a hole without a
//! shortcut, the next line holds the value as JSON.

use std::io::{self, Write};
use std::sync::{Arc, LazyLock, Mutex};

use tera::{Context, ErrorKind, Kwargs, State, Tera, TeraResult, Value};

use super::{Bindings, filters, limits};

pub const MAX_OUTPUT: usize = 64 << 20;
const HOLE_FILTER: &str = "__hole";

static TERA: LazyLock<Tera> = LazyLock::new(|| {
    let mut tera = Tera::default();
    filters::register(&mut tera);
    limits::register(&mut tera);
    tera.register_filter(HOLE_FILTER, as_json);
    tera
});

fn as_json(value: &Value, _: Kwargs, _: &State) -> TeraResult<String> {
    if value.is_undefined() {
        return Ok("null".into());
    }
    serde_json::to_string(value).map_err(tera::Error::message)
}

#[derive(Default)]
pub struct TeraProgram {
    code: String,
    /// The offset in `code` at which each site starts.
    site_starts: Vec<usize>,
    /// The number of tags and expressions in `code`.
    statements: usize,
    /// Caches the last inputs and its trace. Tera recompiles the code on each run, and a catalog's
    /// conditions and derivations often run with the same values for one distro after another.
    last: Mutex<Option<(Arc<Bindings>, String)>>,
}

pub struct TeraFailure {
    /// The index of the site that failed, or `None` if the output grew too large.
    pub site: Option<usize>,
    pub message: String,
}

impl TeraProgram {
    /// Makes room for the code of `sites` more sites.
    pub fn reserve(&mut self, sites: usize) {
        self.site_starts.reserve(sites);
        self.code.reserve(24 * sites);
    }

    /// Marks the start of the next site's code.
    pub fn start_site(&mut self) {
        self.site_starts.push(self.code.len());
    }

    /// Adds code that prints the indexes of `sites` to the trace.
    pub fn report(&mut self, sites: &[usize]) {
        for site in sites {
            self.code.push_str(itoa::Buffer::new().format(*site));
            self.code.push('\n');
        }
    }

    /// Adds code that prints the value of an expression to the trace.
    pub fn print(&mut self, write_expression: impl FnOnce(&mut String)) {
        self.statements += 1;
        self.code.push_str("{{(");
        write_expression(&mut self.code);
        self.code.extend([")|", HOLE_FILTER, "}}\n"]);
    }

    pub fn tag(&mut self, write_inside: impl FnOnce(&mut String)) {
        self.statements += 1;
        self.code.push_str("{%");
        write_inside(&mut self.code);
        self.code.push_str("%}");
    }

    pub fn statements(&self) -> usize {
        self.statements
    }

    /// Removes the code of `site` and all later sites. `statements` is the statement count from
    /// before that site.
    pub fn rewind(&mut self, site: usize, statements: usize) {
        let start = self.site_starts[site];
        self.code.truncate(start);
        self.site_starts[site..].fill(start);
        self.statements = statements;
    }

    pub fn needs_tera(&self) -> bool {
        self.statements > 0
    }

    /// Runs the program. Returns the trace, which is cut short if there is also a failure.
    pub fn run(
        &self,
        bindings: &Arc<Bindings>,
        context: impl FnOnce() -> Context,
    ) -> (String, Option<TeraFailure>) {
        if !self.needs_tera() {
            return (self.code.clone(), None);
        }
        if let Ok(Some((last, trace))) = self.last.lock().as_deref()
            && last.keys().eq(bindings.keys())
            && last.values().zip(bindings.values()).all(|(old, new)| old.is_same(new))
        {
            return (trace.clone(), None);
        }
        limits::reset();
        let mut output = Bounded(Vec::new());
        let outcome = TERA.render_str_to(&self.code, &context(), false, &mut output);
        let trace = String::from_utf8(output.0).unwrap_or_default();
        if let (Ok(()), Ok(mut last)) = (&outcome, self.last.lock()) {
            *last = Some((Arc::clone(bindings), trace.clone()));
        }
        (trace, outcome.err().map(|error| self.locate(&error)))
    }

    fn find_word(&self, word: &str) -> Option<usize> {
        let is_inner = |character: char| character.is_alphanumeric() || character == '_';
        self.code.match_indices(word).map(|(at, _)| at).find(|at| {
            !self.code[..*at].ends_with(is_inner)
                && !self.code[at + word.len()..].starts_with(is_inner)
        })
    }

    /// Finds the site that failed and extracts the bare message. Tera's full report is of no use,
    /// because it quotes the generated code and not the template.
    fn locate(&self, error: &tera::Error) -> TeraFailure {
        let (offset, message) = match error.kind() {
            ErrorKind::SyntaxError(report) | ErrorKind::RenderingError(report) => {
                (Some(report.span().range.start), report.message().to_owned())
            }
            ErrorKind::Io(_) => (None, String::new()),
            // For an unknown filter, test or function, Tera gives only a formatted report. Search
            // the code for the name that the report quotes.
            other => {
                let report = other.to_string();
                let message =
                    report.lines().next().unwrap_or_default().trim_start_matches("error: ");
                let offset = message.split('`').nth(1).and_then(|name| self.find_word(name));
                (Some(offset.unwrap_or(0)), message.to_owned())
            }
        };
        let site = offset.map(|offset| self.site_starts.partition_point(|start| *start <= offset));
        TeraFailure { site: site.map(|after| after.saturating_sub(1)), message }
    }
}

/// An output buffer that refuses to grow past `MAX_OUTPUT`.
struct Bounded(Vec<u8>);

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_OUTPUT {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
