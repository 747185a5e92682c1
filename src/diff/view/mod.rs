//! Formats a `DiffReport` as text, Markdown, HTML or JSON, for `diff` and `boot --dry-run`.
//!
//! `overview` words the summary, and `sections` groups the differences by cause. `pair` and `matrix`
//! lay out the differences as `ViewLine`s, and `prose` provides the wording. `terminal`, `markdown`
//! and `html` add each format's styling and escaping.

mod forecast;
mod html;
mod markdown;
mod matrix;
mod outline;
mod overview;
mod pair;
mod prose;
mod sections;
mod size_limit;
mod terminal;

use super::DiffReport;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum ViewFormat {
    /// For a terminal
    #[default]
    Text,
    /// For programs
    Json,
    /// For a pull request; at most 65,536 characters
    Markdown,
    /// One self-contained page, with a filter
    Html,
}

/// Formats the report. The text format always has ANSI colours, which the caller strips if needed.
pub fn show(report: &DiffReport, format: ViewFormat) -> String {
    match format {
        ViewFormat::Text => terminal::show(report),
        ViewFormat::Json => format!("{:#}\n", serde_json::json!(report)),
        ViewFormat::Markdown => markdown::show(report),
        ViewFormat::Html => html::show(report),
    }
}

/// The role of a line, which each format styles in its own way.
#[derive(Clone, Copy, PartialEq)]
enum Tone {
    Plain,
    Heading,
    Removed,
    Added,
    Changed,
    /// Secondary text, such as an explanation or the header of a diff hunk.
    Aside,
}

/// A line that is not yet escaped for any format.
struct ViewLine {
    tone: Tone,
    indent: usize,
    text: String,
}

impl ViewLine {
    fn new(tone: Tone, indent: usize, text: impl Into<String>) -> Self {
        Self { tone, indent, text: text.into() }
    }

    fn of_diff(indent: usize, text: &str) -> Self {
        let tone = match text.as_bytes().first() {
            Some(b'-') => Tone::Removed,
            Some(b'+') => Tone::Added,
            Some(b'@') => Tone::Aside,
            _ => Tone::Plain,
        };
        Self::new(tone, indent, text)
    }
}
