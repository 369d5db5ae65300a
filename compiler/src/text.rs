use shaderd_model::{Language, Options};
use std::borrow::Cow;

/// Source bytes as text. A byte order mark selects UTF-16 and is dropped; bytes that are not UTF-8 are replaced.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// False for a header or library, judged without compiling. True may still turn out to be one.
pub fn is_standalone_shader(language: Language, options: &Options, bytes: &[u8]) -> bool {
    match language {
        Language::Glsl(None) => options.stage.is_some() || decode(bytes).lines().any(is_stage_pragma),
        Language::Wgsl => shaderd_wgsl::mentions_entry_point(&decode(bytes)),
        Language::Glsl(Some(_)) | Language::Assembly | Language::Binary => true,
    }
}

fn is_stage_pragma(line: &str) -> bool {
    line.trim_start().starts_with('#') && line.contains("pragma") && line.contains("shader_stage")
}
