//! What a file's name says about it.

use shaderd_protocol::model::{Language, Stage};
use std::path::Path;

/// In the output folder. No build takes the files that it lists for sources.
pub const MANIFEST_NAME: &str = "shaderd-manifest.json";

pub fn language_of(path: &Path) -> Option<Language> {
    let stage_of = |path: &Path| Stage::from_extension(path.extension()?.to_str()?);
    match path.extension()?.to_str()? {
        "wgsl" | "wesl" => Some(Language::Wgsl),
        "spvasm" => Some(Language::Assembly),
        "spv" => Some(Language::Binary),
        "glsl" => Some(Language::Glsl(stage_of(Path::new(path.file_stem()?)))),
        _ => stage_of(path).map(|stage| Language::Glsl(Some(stage))),
    }
}

/// For a file that is known to be a source.
pub fn language_or_glsl(path: &Path) -> Language {
    language_of(path).unwrap_or(Language::Glsl(None))
}
