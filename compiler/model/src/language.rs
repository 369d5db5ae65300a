//! The source languages, and the little that clients know of each. The rest is in its front end.

use crate::{Stage, TargetEnv};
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
    /// A name such as `sky.fs`, which other languages use too. It is GLSL of this stage if it has a `#version` line.
    OpenGl(Stage),
}

impl Language {
    pub const ALL: &[Self] = &[Self::Glsl(None), Self::Wgsl, Self::Assembly, Self::Binary];

    /// As `--language` takes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Glsl(_) | Self::OpenGl(_) => "glsl",
            Self::Wgsl => "wgsl",
            Self::Assembly => "spvasm",
            Self::Binary => "spirv",
        }
    }

    /// By the file's name, in any letter case.
    pub fn of(path: &Path) -> Option<Self> {
        let stage_of = |path: &Path| Stage::from_extension(&extension(path)?);
        match &*extension(path)? {
            "wgsl" | "wesl" => Some(Self::Wgsl),
            "spvasm" => Some(Self::Assembly),
            "spv" => Some(Self::Binary),
            "glsl" => Some(Self::Glsl(stage_of(Path::new(path.file_stem()?)))),
            _ => stage_of(path).map(|stage| Self::Glsl(Some(stage))),
        }
    }

    /// By a name that only OpenGL's shaders go by.
    pub fn of_opengl(path: &Path) -> Option<Self> {
        Some(Self::OpenGl(match &*extension(path)? {
            "vs" | "vsh" => Stage::Vertex,
            "tcs" => Stage::TessControl,
            "tes" => Stage::TessEvaluation,
            "gs" => Stage::Geometry,
            "fs" | "fsh" => Stage::Fragment,
            "cs" => Stage::Compute,
            _ => return None,
        }))
    }

    /// For a file that is known to be a source.
    pub fn of_source(path: &Path, env: Option<TargetEnv>) -> Self {
        let opengl = || Self::of_opengl(path).filter(|_| env == Some(TargetEnv::OpenGl));
        Self::of(path).or_else(opengl).unwrap_or(Self::Glsl(None))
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
        matches!(self, Self::Glsl(None) | Self::OpenGl(_))
    }

    /// Why a build leaves alone a file of this language that it has read.
    pub fn reason_to_pass_over(self) -> &'static str {
        match self {
            Self::Wgsl => "it has no entry point",
            Self::OpenGl(_) => "it has no #version line",
            _ => "nothing names its stage",
        }
    }
}

fn extension(path: &Path) -> Option<String> {
    Some(path.extension()?.to_str()?.to_ascii_lowercase())
}
