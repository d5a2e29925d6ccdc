//! Draws problems with miette.

use std::fmt::{self, Display};

use miette::{
    Diagnostic, GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError,
    MietteSpanContents, Severity, SourceCode, SourceSpan, SpanContents,
};

use super::unpainted;
use crate::diagnostic::{Class, Problem, Snippet};
use crate::text::printable;

/// Returns each problem once, with a blank line after it.
pub fn problems(problems: &[Problem]) -> String {
    let mut theme = GraphicalTheme::unicode();
    theme.characters.warning = "!".into();
    theme.characters.advice = "i".into();
    // Wrapping would split paths, and could put a bundle's text at the start of a line.
    let handler =
        GraphicalReportHandler::new_themed(theme).with_wrap_lines(false).with_links(false);
    let mut out = String::new();
    for (index, problem) in problems.iter().enumerate() {
        // One bundle given for both sides has the same problems twice.
        if !problems[..index].contains(problem) {
            let _ = handler.render_report(&mut out, &Drawn(problem));
            out.push('\n');
        }
    }
    out.lines().map(|line| trimmed(line) + "\n").collect()
}

/// Returns a line without spaces at its end. If miette painted them, the line loses its colour too.
fn trimmed(line: &str) -> String {
    let line = line.trim_end();
    let plain = unpainted(line);
    if plain.ends_with(char::is_whitespace) { plain.trim_end().to_owned() } else { line.to_owned() }
}

#[derive(Debug)]
struct Drawn<'a>(&'a Problem);

impl Drawn<'_> {
    /// miette expects one source. The snippets are laid end to end, with a gap so that it never
    /// joins two, and each keeps its own file name and line.
    fn snippets(&self) -> impl Iterator<Item = (usize, &Snippet)> {
        self.0.snippets.iter().scan(0, |next, snippet| {
            let start = *next;
            *next += snippet.text.len() + 2;
            Some((start, snippet))
        })
    }
}

impl Display for Drawn<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(&self.0.message))
    }
}

impl std::error::Error for Drawn<'_> {}

impl Diagnostic for Drawn<'_> {
    fn code<'a>(&'a self) -> Option<Box<dyn Display + 'a>> {
        Some(Box::new(self.0.code))
    }

    fn severity(&self) -> Option<Severity> {
        Some(match self.0.code.class() {
            Class::Finding | Class::Error => Severity::Error,
            Class::Gap | Class::Warning => Severity::Warning,
            Class::Note => Severity::Advice,
        })
    }

    fn help<'a>(&'a self) -> Option<Box<dyn Display + 'a>> {
        let lines = Vec::from_iter(self.0.advice().into_iter().map(printable));
        (!lines.is_empty()).then(|| Box::new(lines.join("\n")) as Box<dyn Display>)
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.snippets().map(|(start, snippet)| {
            let label =
                Some(printable(&snippet.label).into_owned()).filter(|label| !label.is_empty());
            LabeledSpan::new(label, start + snippet.span.start, snippet.span.len())
        })))
    }
}

impl SourceCode for Drawn<'_> {
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let holds = |(start, snippet): &(usize, &Snippet)| {
            *start <= span.offset() && span.offset() + span.len() <= start + snippet.text.len()
        };
        let (start, Snippet { file, text, line, column, .. }) =
            self.snippets().find(holds).ok_or(MietteError::OutOfBounds)?;
        let (name, text) = (printable(file).into_owned(), text.as_bytes());
        let span = (start, text.len()).into();
        Ok(Box::new(MietteSpanContents::new_named(name, text, span, line - 1, column - 1, 1)))
    }
}
