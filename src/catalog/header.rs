//! The comment at the top of a template that says where it goes, and when.

use std::ops::Range;
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Place, Result, Source, one_of, quoted};
use crate::format::yaml::Field;
use crate::sys::fs;
use crate::template::{Snippet, TextFormat};

pub(super) const FIRST_LINE: &str = "# kubekiln:";
pub(super) const FIELDS: [&str; 11] = [
    "summary",
    "when",
    "path",
    "mode",
    "secret",
    "format",
    "extra_flags",
    "content_from",
    "images",
    "yields",
    "unit_when",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFormat {
    Yaml,
    Json,
    Text(TextFormat),
}

const FORMATS: [(&str, FileFormat); 5] = [
    ("yaml", FileFormat::Yaml),
    ("json", FileFormat::Json),
    ("unit", FileFormat::Text(TextFormat::Unit)),
    ("toml", FileFormat::Text(TextFormat::Toml)),
    ("text", FileFormat::Text(TextFormat::Plain)),
];

impl FileFormat {
    pub fn of_destination(path: &str) -> Self {
        match path.rsplit_once('.').map_or("", |(_, extension)| extension) {
            "yaml" | "yml" | "kubeconfig" => Self::Yaml,
            "json" | "conflist" => Self::Json,
            "toml" => Self::Text(TextFormat::Toml),
            "service" | "socket" | "timer" | "mount" | "path" | "target" | "slice" => {
                Self::Text(TextFormat::Unit)
            }
            "conf" if path.contains("systemd/system/") => Self::Text(TextFormat::Unit),
            _ => Self::Text(TextFormat::Plain),
        }
    }
}

#[derive(Clone, Default)]
pub struct Header {
    /// The part of its own file that it takes up.
    pub span: Range<usize>,
    pub summary: Option<String>,
    pub when: Option<Snippet>,
    pub path: Option<String>,
    pub mode: Option<u32>,
    /// Whether its text is secret. This overrules what its mode and its content suggest.
    pub secret: Option<bool>,
    pub format: Option<FileFormat>,
    /// The settings whose flags are merged into the pod, in this order.
    pub extra_flags: Option<Vec<String>>,
    /// The setting that, when set, is the file in place of the template.
    pub content_from: Option<String>,
    /// Images that the node needs although no container names them.
    pub images: Option<Vec<Snippet>>,
    /// Whether `render --out` leaves it out where someone else's file does its job.
    pub yields: Option<bool>,
    /// When a static pod is written as a systemd unit instead.
    pub unit_when: Option<Snippet>,
    /// The fields that it gives itself.
    pub(super) given: Vec<(String, Place)>,
}

impl Header {
    pub(super) fn read(source: &Arc<Source>) -> Result<Self> {
        let text = source.text();
        let is_header = |start: &usize| {
            text[*start..].starts_with(FIRST_LINE)
                && (*start == 0 || text[..*start].ends_with('\n'))
                && text[*start..].lines().next().map(str::trim_end) == Some(FIRST_LINE)
        };
        let Some(start) = memchr::memchr_iter(b'#', text.as_bytes()).find(is_header) else {
            return Ok(Self::default());
        };
        // The comment signs turn into spaces, so that offsets stay what they are in the file.
        let mut lines = text[start..].split_inclusive('\n');
        let fields_start = start + lines.next().map_or(0, str::len);
        let mut view = " ".repeat(fields_start - 1) + "\n";
        for line in lines.map_while(|line| line.strip_prefix("#  ")) {
            view.extend(["   ", line]);
        }
        let is_preamble = |line: &str| matches!(line.trim(), "" | "---") || line.starts_with('#');
        if !text[..start].lines().all(is_preamble) || view.len() == fields_start {
            return Diagnostic::error("this header is empty, or comes too late")
                .at(source.place(start..fields_start))
                .hint("only comments may precede it, and each of its lines starts with `#` and two spaces")
                .into();
        }
        let mut header = Self { span: start..view.len(), ..Self::default() };
        Field::read_view(source, &view, |field| header.read_fields(field))?;
        Ok(header)
    }

    /// Whether it says that the text is secret, outright or by a mode that shuts others out.
    pub fn marks_secret(&self) -> bool {
        self.secret.unwrap_or(self.mode.is_some_and(|mode| mode & 0o004 == 0))
    }

    /// This header, with the fields that it does not give taken from the one `beneath`.
    pub(super) fn over(self, beneath: Self) -> Self {
        Self {
            span: self.span,
            summary: self.summary.or(beneath.summary),
            when: self.when.or(beneath.when),
            path: self.path.or(beneath.path),
            mode: self.mode.or(beneath.mode),
            format: self.format.or(beneath.format),
            extra_flags: self.extra_flags.or(beneath.extra_flags),
            content_from: self.content_from.or(beneath.content_from),
            images: self.images.or(beneath.images),
            unit_when: self.unit_when.or(beneath.unit_when),
            // A replacement is meant to be written.
            yields: self.yields,
            // A replacement has another text, so `secret: false` does not carry over.
            secret: self.secret.or(beneath.secret.filter(|is_secret| *is_secret)),
            given: self.given,
        }
    }

    fn read_fields(&mut self, header: Field) -> Result<()> {
        for (key, field) in header.fields(&FIELDS)?.iter() {
            self.given.push((key.to_owned(), field.place()));
            match key {
                "secret" => self.secret = Some(field.boolean()?),
                "summary" => self.summary = Some(field.text()?.to_owned()),
                "when" => self.when = Some(Snippet::condition(field)?),
                "unit_when" => self.unit_when = Some(Snippet::condition(field)?),
                "path" => self.path = Some(destination(field)?),
                "mode" => self.mode = Some(mode(field)?),
                "format" => self.format = Some(format(field)?),
                "extra_flags" => self.extra_flags = Some(field.texts()?),
                "yields" => self.yields = Some(field.boolean()?),
                "content_from" => self.content_from = Some(field.text()?.to_owned()),
                _ => {
                    self.images =
                        Some(field.items().into_iter().map(Snippet::text).collect::<Result<_>>()?)
                }
            }
        }
        Ok(())
    }
}

pub(super) fn destination(field: Field) -> Result<String> {
    let path = field.text()?;
    let relative = path.strip_prefix('/').unwrap_or(path);
    if !fs::is_plain_relative(relative) || relative.contains("{{") {
        return Diagnostic::error(format!("{} is not a path in the node's tree", quoted(path)))
            .at(field.place())
            .hint("write a fixed path with no `..`, such as `etc/kubernetes/example.yaml`")
            .into();
    }
    Ok(relative.to_owned())
}

fn mode(field: Field) -> Result<u32> {
    let mode = u32::from_str_radix(field.text()?, 8).ok().filter(|mode| *mode <= 0o777);
    mode.map_or_else(|| field.expected("a mode in octal, such as 0644"), Ok)
}

fn format(field: Field) -> Result<FileFormat> {
    let name = field.text()?;
    let known = FORMATS.iter().find(|(known, _)| *known == name);
    known.map(|(_, format)| *format).ok_or_else(|| {
        let unknown = Diagnostic::error(format!("unknown format {}", quoted(name)));
        unknown.at(field.place()).hint(one_of(name, FORMATS.map(|(name, _)| name))).into()
    })
}
