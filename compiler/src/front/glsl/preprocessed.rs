//! What we take from glslang's preprocessed text: the stage, and the output of `-E`.

use super::settings::INCLUDE_EXTENSION;
use shaderd_model::{Diagnostic, FileId, GlslProfile, GlslVersion, Origin, Stage};

/// The stage that `#pragma shader_stage` names, with glslc's rules and wording.
pub fn stage_pragma(
    text: &str,
    forced: Option<GlslVersion>,
    origin_of: &dyn Fn(&str) -> Origin,
) -> Result<Option<Stage>, Vec<Diagnostic>> {
    const PRAGMA: &str = "#pragma shader_stage";
    if memchr::memmem::find(text.as_bytes(), PRAGMA.as_bytes()).is_none() {
        return Ok(None);
    }
    let (mut file, mut number) = (FileId::MAIN.stand_in(), 1);
    let mut first: Option<(&str, String, u32)> = None;
    let mut after_code = false;
    let mut errors = Vec::new();
    for line in without_preamble(text).lines().map(str::trim) {
        let mut error = |message: String| {
            let origin = if file == FileId::MAIN.stand_in() { Origin::File(FileId::MAIN) } else { origin_of(&file) };
            errors.push(Diagnostic {
                origin,
                line: Some(number),
                cause: shaderd_model::Cause::StagePragma,
                ..Diagnostic::error(format!("'#pragma': {message}"))
            });
        };
        match (line.strip_prefix(PRAGMA).map(|rest| rest.trim_matches(['(', ')'])), &first) {
            (Some(name), None) => {
                if after_code {
                    error("the first 'shader_stage' #pragma must appear before any non-preprocessing code".to_owned());
                }
                if Stage::from_name(name).is_none() {
                    error(format!("invalid stage for 'shader_stage' #pragma: '{name}'"));
                }
                first = Some((name, file.clone(), number));
            }
            (Some(name), Some((was, file, line))) if name != *was => {
                error(format!(
                    "conflicting stages for 'shader_stage' #pragma: '{name}' (was '{was}' at {file}:{line})"
                ));
            }
            _ => after_code |= !line.is_empty() && !line.starts_with('#'),
        }
        number += 1;
        if let Some(directive) = line.strip_prefix("#line ") {
            let (next, name) = directive.split_once(' ').unwrap_or((directive, ""));
            number = next.parse::<u32>().unwrap_or(number) + u32::from(!line_directive_names_next_line(text, forced));
            if !name.is_empty() {
                file = name.trim_matches('"').to_owned();
            }
        }
    }
    if errors.is_empty() { Ok(first.and_then(|(name, ..)| Stage::from_name(name))) } else { Err(errors) }
}

/// The text as glslc prints it: able to compile, with `#version` first and lines credited to their files.
pub fn for_reading(text: &str, forced: Option<GlslVersion>, main_name: &str, has_includes: bool) -> String {
    let body = without_preamble(text);
    if !has_includes {
        return body.to_owned();
    }
    let version = version_line(body).unwrap_or_default();
    let first_line = u8::from(line_directive_names_next_line(text, forced));
    let body = if version.is_empty() { body.to_owned() } else { body.replacen(version, "\n", 1) };
    format!("{version}{INCLUDE_EXTENSION}#line {first_line} \"{main_name}\"\n{body}")
}

fn without_preamble(text: &str) -> &str {
    text.split_once(INCLUDE_EXTENSION).map_or(text, |(_, body)| body)
}

fn version_line(text: &str) -> Option<&str> {
    text.split_inclusive('\n').find(|line| line.starts_with("#version"))
}

/// Desktop GLSL before 3.30 has `#line` number its own line.
fn line_directive_names_next_line(text: &str, forced: Option<GlslVersion>) -> bool {
    if let Some(version) = forced {
        return version.number >= 330 || version.profile == Some(GlslProfile::Es);
    }
    let mut words = version_line(text).unwrap_or_default().split_whitespace().skip(1);
    words.next().and_then(|number| number.parse::<u32>().ok()).is_some_and(|number| number >= 330)
        || words.next() == Some("es")
}
