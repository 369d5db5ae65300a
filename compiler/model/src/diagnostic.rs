use crate::{Emit, FileId};
use serde::{Deserialize, Serialize};

/// What a caller may decide by, since a message's words are for people.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// In glslang's own words, to which the real compilers add no help.
    Glslang,
    GlslangLinker,
    StagePragma,
    UnknownStage,
    /// The source is sound, and could be a library.
    NoEntryPoint,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    #[default]
    Error,
    Warning,
    Note,
}

/// The file that a diagnostic is about. It holds no path, so that one stored copy serves every checkout.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    File(FileId),
    /// A name that is no input, such as one that `#line` gave.
    Named(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub origin: Origin,
    /// Counted from 1.
    pub line: Option<u32>,
    /// In characters, counted from 1.
    pub column: Option<u32>,
    pub message: String,
    /// The next step for the user.
    pub help: Option<String>,
    pub cause: Cause,
}

impl Diagnostic {
    /// An error about the main file as a whole.
    pub fn error(message: impl Into<String>) -> Self {
        let origin = Origin::File(FileId::MAIN);
        Self {
            severity: Severity::Error,
            origin,
            line: None,
            column: None,
            message: message.into(),
            help: None,
            cause: Cause::Other,
        }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

/// Why one output could not be made. The others stand.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Refusal {
    pub target: Emit,
    pub diagnostic: Diagnostic,
}

/// What was left undone because the module is newer than every SPIRV-Tools at hand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Caveats {
    pub unchecked: bool,
    pub unoptimized: bool,
}
