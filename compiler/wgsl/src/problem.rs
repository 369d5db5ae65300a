//! Errors as the stages report them, and their way back to the user's files.

use crate::text::{Place, Text};
use naga::{Span, front::wgsl::ParseError};
use shaderd_model::{Cause, Diagnostic, Origin, Severity, SourceFile};

/// An error in a [`Text`].
#[derive(Clone, Debug)]
pub struct Problem {
    pub message: String,
    pub span: Span,
    pub help: Option<String>,
    pub cause: Cause,
    /// Other places that explain it.
    pub notes: Vec<(Span, String)>,
}

impl Problem {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), span: Span::UNDEFINED, help: None, cause: Cause::Other, notes: Vec::new() }
    }

    /// For what may be sound WGSL that we cannot compile.
    pub fn our_limit(cause: impl std::fmt::Display) -> Self {
        Self::new(cause.to_string()).blamed_on_us()
    }

    /// Owns up where naga's words show that the shader may be sound.
    pub fn with_fair_blame(self) -> Self {
        const OURS: [&str; 7] = [
            "not yet",
            "Not implemented",
            "unknown language extension `uniform_buffer_standard_layout`",
            "unknown language extension `linear_indexing`",
            "recursion limit",
            "nesting limit",
            "Workgroup size is multi dimensional",
        ];
        if OURS.iter().any(|words| self.message.contains(words)) { self.blamed_on_us() } else { self }
    }

    fn blamed_on_us(self) -> Self {
        Self {
            message: format!(
                "{}; this is a limit of shaderd, not a fault in the shader",
                self.message.trim_end_matches('.')
            ),
            help: Some("write this part another way; docs/wgsl.md lists the known limits".into()),
            ..self
        }
    }

    pub fn at(self, span: Span) -> Self {
        Self { span, ..self }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub fn into_diagnostics(self, text: &Text, files: &[SourceFile]) -> Vec<Diagnostic> {
        let located = |span: Span, message| match span.to_range() {
            Some(range) => error_at(text.origin(range.start), files, message),
            None => Diagnostic::error(message),
        };
        let error = Diagnostic { help: self.help, cause: self.cause, ..located(self.span, self.message) };
        let notes =
            self.notes.into_iter().map(|(span, note)| Diagnostic { severity: Severity::Note, ..located(span, note) });
        std::iter::once(error).chain(notes).collect()
    }
}

impl From<ParseError> for Problem {
    fn from(error: ParseError) -> Self {
        let mut labels = error.labels();
        let (span, label) = labels.next().unwrap_or_default();
        let mut problem = Self::new(error.message()).at(span);
        let details = [label]
            .into_iter()
            .filter(|&label| label != "see msg" && !error.message().contains(label))
            .chain(error.notes());
        problem.help = Some(details.collect::<Vec<_>>().join("\n")).filter(|help| !help.is_empty());
        problem.notes = labels.filter(|label| !label.1.is_empty()).map(|(span, note)| (span, note.into())).collect();
        problem
    }
}

pub fn error_at(place: Place, files: &[SourceFile], message: impl Into<String>) -> Diagnostic {
    let position =
        files.iter().find(|file| file.id == place.file).map(|file| line_and_column(&file.text, place.offset));
    let (line, column) = position.unzip();
    Diagnostic { origin: Origin::File(place.file), line, column, ..Diagnostic::error(message) }
}

/// Both counted from 1, the column in characters.
pub fn line_and_column(text: &str, offset: usize) -> (u32, u32) {
    let before = &text[..text.floor_char_boundary(offset)];
    let line_start = before.rfind('\n').map_or(0, |at| at + 1);
    (before.matches('\n').count() as u32 + 1, before[line_start..].chars().count() as u32 + 1)
}
