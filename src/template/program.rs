//! The Tera code of a template. It prints a line with the number of each site that it passes,
//! and after the number of a hole that has no shortcut, a line with its value in JSON.

use std::io::{self, Write};
use std::sync::{LazyLock, Mutex};

use tera::{Context, ErrorKind, Kwargs, State, Tera, TeraResult, Value};

use super::{filters, limits};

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
    /// Where the code of each site starts.
    site_starts: Vec<usize>,
    /// How many tags and expressions it has.
    statements: usize,
    /// The last context and its output. Tera compiles the code anew for each run, and the conditions
    /// and derivations of a catalog are run for one distro after another with the same values.
    last: Mutex<Option<(Context, String)>>,
}

pub struct TeraFailure {
    /// None if the output grew too large.
    pub site: Option<usize>,
    pub message: String,
}

impl TeraProgram {
    /// The code from here on belongs to the next site.
    pub fn start_site(&mut self) {
        self.site_starts.push(self.code.len());
    }

    pub fn report(&mut self, sites: &[usize]) {
        for site in sites {
            self.code.extend([&site.to_string(), "\n"]);
        }
    }

    pub fn print(&mut self, expression: &str) {
        self.statements += 1;
        self.code.extend(["{{ (", expression, ") | ", HOLE_FILTER, " }}\n"]);
    }

    pub fn tag(&mut self, inside: &str) {
        self.statements += 1;
        self.code.extend(["{% ", inside, " %}"]);
    }

    pub fn statements(&self) -> usize {
        self.statements
    }

    /// Takes back the code from a site on, before which it had that many `statements`.
    pub fn rewind(&mut self, site: usize, statements: usize) {
        let start = self.site_starts[site];
        self.code.truncate(start);
        self.site_starts[site..].fill(start);
        self.statements = statements;
    }

    pub fn needs_tera(&self) -> bool {
        self.statements > 0
    }

    /// What the program prints, as far as it gets.
    pub fn run(&self, context: impl FnOnce() -> Context) -> (String, Option<TeraFailure>) {
        if !self.needs_tera() {
            return (self.code.clone(), None);
        }
        let context = context();
        if let Ok(Some((last, trace))) = self.last.lock().as_deref()
            && *last == context
        {
            return (trace.clone(), None);
        }
        limits::reset();
        let mut output = Bounded(Vec::new());
        let outcome = TERA.render_str_to(&self.code, &context, false, &mut output);
        let trace = String::from_utf8(output.0).unwrap_or_default();
        if let (Ok(()), Ok(mut last)) = (&outcome, self.last.lock()) {
            *last = Some((context, trace.clone()));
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

    /// Takes the message out of Tera's report, which quotes the code and not the template.
    fn locate(&self, error: &tera::Error) -> TeraFailure {
        let (offset, message) = match error.kind() {
            ErrorKind::SyntaxError(report) | ErrorKind::RenderingError(report) => {
                (Some(report.span().range.start), report.message().to_owned())
            }
            ErrorKind::Io(_) => (None, String::new()),
            // An unknown filter, test or function comes as a finished report that quotes its name.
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
