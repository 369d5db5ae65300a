//! The source languages, and the little that clients know of each. The rest is in its front end.

use crate::Stage;
use serde::{Deserialize, Serialize};
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Language {
    /// With the stage that the file's name implies. `#pragma shader_stage` and `Options::stage` outrank it.
    Glsl(Option<Stage>),
    /// WGSL or WESL.
    Wgsl,
    /// SPIR-V assembly.
    Assembly,
    /// A SPIR-V module.
    Binary,
}

impl Language {
    pub const ALL: &[Self] = &[Self::Glsl(None), Self::Wgsl, Self::Assembly, Self::Binary];

    /// As `--language` takes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Glsl(_) => "glsl",
            Self::Wgsl => "wgsl",
            Self::Assembly => "spvasm",
            Self::Binary => "spirv",
        }
    }

    /// By the file's name.
    pub fn of(path: &Path) -> Option<Self> {
        let stage_of = |path: &Path| Stage::from_extension(path.extension()?.to_str()?);
        match path.extension()?.to_str()? {
            "wgsl" | "wesl" => Some(Self::Wgsl),
            "spvasm" => Some(Self::Assembly),
            "spv" => Some(Self::Binary),
            "glsl" => Some(Self::Glsl(stage_of(Path::new(path.file_stem()?)))),
            _ => stage_of(path).map(|stage| Self::Glsl(Some(stage))),
        }
    }

    /// For a file that is known to be a source.
    pub fn of_source(path: &Path) -> Self {
        Self::of(path).unwrap_or(Self::Glsl(None))
    }

    /// Whether it is SPIR-V already, as text or not.
    pub fn is_module(self) -> bool {
        matches!(self, Self::Assembly | Self::Binary)
    }

    /// Whether a file with no entry point is a library, for others to import.
    pub fn has_libraries(self) -> bool {
        self == Self::Wgsl
    }

    /// Whether only the text or the options can tell a shader from a header.
    pub fn needs_stage(self) -> bool {
        self == Self::Glsl(None)
    }
}
