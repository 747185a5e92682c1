//! Parses the header: the `# kubekiln:` comment at the top of a catalog file. The header tells the
//! renderer when a template applies, and where and how its output is written.

use std::ops::Range;
use std::sync::Arc;

use super::ObjectSelector;
use crate::diagnostic::{Diagnostic, Place, Result, Source, one_of, quoted};
use crate::format::yaml::Field;
use crate::sys::fs;
use crate::template::{Snippet, TextFormat};

pub(super) const FIRST_LINE: &str = "# kubekiln:";
/// The part of a `path` that each item of `for_each` replaces.
pub const ITEM_IN_PATH: &str = "{{ ITEM }}";
pub(super) const FIELDS: [&str; 14] = [
    "summary",
    "when",
    "path",
    "mode",
    "hardened",
    "secret",
    "format",
    "extra_flags",
    "content_from",
    "images",
    "yields",
    "unit_when",
    "target",
    "for_each",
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
    /// Infers the format from the path that the file is written to.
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
    /// The byte range of the header in its file.
    pub span: Range<usize>,
    pub summary: Option<String>,
    pub when: Option<Snippet>,
    pub path: Option<String>,
    pub mode: Option<u32>,
    /// Whether only the owner may read the file even if it holds no secret.
    pub hardened: Option<bool>,
    /// Whether the file's text is secret. This overrides any guess from the mode or the content.
    pub secret: Option<bool>,
    pub format: Option<FileFormat>,
    /// The settings whose flags are merged into the pod, in this order.
    pub extra_flags: Option<Vec<String>>,
    /// A setting whose value, if set, is written instead of the rendered template.
    pub content_from: Option<String>,
    /// Images that the node needs although no container names them.
    pub images: Option<Vec<Snippet>>,
    /// Whether the file gives way to another template with the same path. `render --out` also skips
    /// the file if one that kubekiln did not write already does the same thing.
    pub yields: Option<bool>,
    /// The condition under which a static pod is written as a systemd unit instead.
    pub unit_when: Option<Snippet>,
    /// The objects that a patch applies to, among all those of its addon.
    pub target: Option<ObjectSelector>,
    /// A comma-separated list. The file is written once for each item.
    pub for_each: Option<Snippet>,
    /// The fields that this header sets itself, as opposed to inheriting them.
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
        // Replace each leading `#` with a space, so that offsets in the YAML match the file.
        let mut lines = text[start..].split_inclusive('\n');
        let fields_start = start + lines.next().map_or(0, str::len);
        let mut view = " ".repeat(fields_start - 1) + "\n";
        for line in lines.map_while(|line| line.strip_prefix("#  ")) {
            view.extend(["   ", line]);
        }
        let is_preamble = |line: &str| matches!(line.trim(), "" | "---") || line.starts_with('#');
        if !text[..start].lines().all(is_preamble) || view.len() == fields_start {
            return Diagnostic::error("this header is empty, or is not at the top of the file")
                .at(source.place(start..fields_start))
                .hint("only comments may precede it, and each of its lines starts with `#` and two spaces")
                .into();
        }
        let mut header = Self { span: start..view.len(), ..Self::default() };
        Field::read_view(source, &view, |field| header.read_fields(field))?;
        Ok(header)
    }

    /// Whether the header marks the file as secret, either with `secret` or with a mode that is not
    /// world-readable.
    pub fn marks_secret(&self) -> bool {
        self.secret.unwrap_or(self.mode.is_some_and(|mode| mode & 0o004 == 0))
    }

    /// Fills in the fields that this header does not set from `beneath`, the header of the file
    /// that it replaces.
    pub(super) fn over(self, beneath: Self) -> Self {
        // The two fields only make sense together, so a new `path` ends an inherited `for_each`.
        let for_each = if self.path.is_some() { self.for_each } else { beneath.for_each };
        Self {
            for_each,
            span: self.span,
            summary: self.summary.or(beneath.summary),
            when: self.when.or(beneath.when),
            path: self.path.or(beneath.path),
            mode: self.mode.or(beneath.mode),
            hardened: self.hardened.or(beneath.hardened),
            format: self.format.or(beneath.format),
            extra_flags: self.extra_flags.or(beneath.extra_flags),
            content_from: self.content_from.or(beneath.content_from),
            images: self.images.or(beneath.images),
            unit_when: self.unit_when.or(beneath.unit_when),
            // Not inherited: whoever replaces a template expects the replacement to be written.
            yields: self.yields,
            // A replacement has different text, so it inherits `secret: true` but not
            // `secret: false`.
            secret: self.secret.or(beneath.secret.filter(|is_secret| *is_secret)),
            target: self.target,
            given: self.given,
        }
    }

    fn read_fields(&mut self, header: Field) -> Result<()> {
        let fields = header.fields(&FIELDS)?;
        let has_item = fields.text("path")?.is_some_and(|path| path.contains(ITEM_IN_PATH));
        for (key, field) in fields.iter() {
            self.given.push((key.to_owned(), field.place()));
            match key {
                "secret" => self.secret = Some(field.boolean()?),
                "summary" => self.summary = Some(field.text()?.to_owned()),
                "when" => self.when = Some(Snippet::condition(field)?),
                "unit_when" => self.unit_when = Some(Snippet::condition(field)?),
                "target" => self.target = Some(ObjectSelector::read(field)?),
                "for_each" if has_item => self.for_each = Some(Snippet::text(field)?),
                "for_each" => {
                    return Diagnostic::error("`for_each` would write every item to the same path")
                        .at(field.place())
                        .hint(format!("give this header a `path` that contains `{ITEM_IN_PATH}`"))
                        .into();
                }
                "path" if fields.get("for_each").is_some() => {
                    self.path = Some(path_with(field, ITEM_IN_PATH)?)
                }
                "path" => self.path = Some(destination(field)?),
                "mode" => self.mode = Some(mode(field)?),
                "hardened" => self.hardened = Some(field.boolean()?),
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

/// Reads a field that holds a fixed path on the node, and returns the path without a leading `/`.
pub(super) fn destination(field: Field) -> Result<String> {
    path_with(field, "")
}

/// Like [`destination`], but the path may contain `hole`.
fn path_with(field: Field, hole: &str) -> Result<String> {
    let path = field.text()?;
    let relative = path.strip_prefix('/').unwrap_or(path);
    if !fs::is_plain_relative(relative) || relative.replace(hole, "").contains("{{") {
        return Diagnostic::error(format!("{} is not a valid path on the node", quoted(path)))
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
