use crate::FileId;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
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
}

impl Diagnostic {
    /// An error about the main file as a whole.
    pub fn error(message: impl Into<String>) -> Self {
        let origin = Origin::File(FileId::MAIN);
        Self { severity: Severity::Error, origin, line: None, column: None, message: message.into(), help: None }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

/// What was left undone because the module is newer than every SPIRV-Tools at hand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Caveats {
    pub unchecked: bool,
    pub unoptimized: bool,
}
