use crate::{Emit, FileId};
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

/// The next step, for messages that hold these words.
const ADVICE: [(&str, &str); 4] = [
    ("Cannot find or open include file", "check the name, or add its folder with -I"),
    (
        "for current targeted SPIR-V version",
        "pass --target-env=vulkan1.2 or later, or set `target-env` in shaderd.toml",
    ),
    ("SPIR-V require version", "begin the shader with `#version 450`; a header cannot be compiled by itself"),
    (
        "Missing entry point",
        "add `void main()`, or check the entry point's name; a header cannot be compiled by itself",
    ),
];

/// What we add to one of glslang's messages. The drop-ins leave it out, to keep the real compilers' words.
pub fn glsl_advice(message: &str) -> Option<&'static str> {
    ADVICE.iter().find(|(sign, _)| message.contains(sign)).map(|(_, advice)| *advice)
}
