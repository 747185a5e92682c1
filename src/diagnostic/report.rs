//! Formats diagnostics for the terminal, with source snippets in the style of rustc.

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};

use super::{Diagnostic, Diagnostics, Place, Severity, printable};

/// The limit on diagnostics shown per severity. Nobody reads more, and a file of the wrong kind can
/// have an error on each of a million lines.
const MAX_SHOWN: usize = 100;

impl Diagnostics {
    /// Whether the display limit has been exceeded, so callers can stop looking for more problems.
    pub fn is_full(&self) -> bool {
        self.len() > MAX_SHOWN
    }

    /// Formats all the diagnostics. Warnings come first, so that the errors stay on the screen.
    pub fn report(&self, coloured: bool) -> String {
        let renderer = if coloured { Renderer::styled() } else { Renderer::plain() };
        let mut reports = Vec::new();
        for (severity, noun) in [(Severity::Warning, "warnings"), (Severity::Error, "errors")] {
            let mut all = self.iter().filter(|found| found.severity == severity);
            let shown: Vec<_> = all.by_ref().take(MAX_SHOWN).collect();
            for run in shown.chunk_by(|one, other| one.brief && other.brief) {
                let lines: Vec<_> = run.iter().map(|one| renderer.render(&[group(one)])).collect();
                reports.push(lines.join("\n"));
            }
            let more = all.count();
            reports
                .extend((more > 0).then(|| format!("at least {more} more {noun} are not shown")));
        }
        reports.join("\n\n")
    }
}

fn group(diagnostic: &Diagnostic) -> Group<'_> {
    let Diagnostic { message, place, hint, .. } = diagnostic;
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let rule = diagnostic.rule.as_ref().map(|id| format!(" [{id}]")).unwrap_or_default();
    let title = |text: &str| level.primary_title(printable(&format!("{text}{rule}")));
    if let (true, Some(place)) = (diagnostic.brief, place) {
        return Group::with_title(title(&format!("{place}: {message}")));
    }
    // Every related place gets a note. One on another line of the same file also gets a snippet.
    let is_beside = |other: &Place| {
        place.as_ref().is_some_and(|own| own.file() == other.file() && own.line() != other.line())
    };
    let beside = diagnostic.related.iter().filter(|(other, _)| is_beside(other));
    let beside = beside.filter_map(|(other, _)| snippet(other, AnnotationKind::Context));
    let notes = diagnostic
        .related
        .iter()
        .map(|(place, label)| Level::NOTE.message(printable(&format!("{label}: {place}"))));
    Group::with_title(title(message))
        .elements(place.as_ref().map(pointer))
        .elements(beside)
        .elements(notes)
        .elements(diagnostic.notes.iter().map(|note| Level::NOTE.message(printable(note))))
        .elements(hint.as_deref().map(|hint| Level::HELP.message(printable(hint))))
}

fn pointer(place: &Place) -> Element<'_> {
    let origin = || Origin::path(printable(place.file())).line(place.line());
    snippet(place, AnnotationKind::Primary)
        .unwrap_or_else(|| origin().char_column(place.column()).into())
}

fn snippet(place: &Place, kind: AnnotationKind) -> Option<Element<'_>> {
    const LONGEST_LINE: usize = 4096;
    let (line, span) = place.excerpt().filter(|(line, _)| {
        (1..=LONGEST_LINE).contains(&line.len())
            && !line.contains(|character: char| character.is_control() && character != '\t')
    })?;
    let snippet = Snippet::source(line).path(printable(place.file())).line_start(place.line());
    Some(snippet.annotation(kind.span(span)).into())
}
