//! SPIRV-Cross reports success for some of what it cannot translate, and leaves a placeholder, or
//! the GLSL that its other back ends inherit. No compiler is at hand for MSL or HLSL, so we look.

use crate::{names::Reserved, pattern::regex, refusal::Refusal};
use shaderd_model::Emit;
use spirv::{BuiltIn, Op};

pub fn refuse_placeholders(text: &str) -> Result<(), Refusal> {
    const PLACEHOLDERS: [&str; 5] =
        ["// unimplemented ", "unsupported-built-in", "unknown_texture", "???", "gl_BuiltIn_"];
    let Some(at) = PLACEHOLDERS.iter().find_map(|placeholder| text.find(placeholder)) else { return Ok(()) };
    let line = text[line_start(text, at)..].lines().next().unwrap_or_default().trim();
    let number_after =
        |prefix| text[at..].strip_prefix(prefix)?.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
    let opcode = number_after("// unimplemented op ").and_then(Op::from_u32).map(|op| format!("Op{op:?}"));
    let built_in = number_after("gl_BuiltIn_").and_then(BuiltIn::from_u32).map(|name| format!("the built-in {name:?}"));
    Err(Refusal::lacks(opcode.or(built_in).unwrap_or_else(|| format!("`{line}`"))))
}

/// Refuses a call to one of GLSL's functions that the text does not define.
pub fn refuse_glsl_calls(text: &str, target: Emit) -> Result<(), Refusal> {
    let (of_glsl, of_target) = (Reserved::of(Emit::Glsl), Reserved::of(target));
    for (end, _) in text.match_indices('(') {
        let before = text[..end].trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let name = &text[before.len()..end];
        // Methods and attributes have names of their own.
        if name.is_empty() || before.ends_with(['.', '[']) || !of_glsl.contains(name) || of_target.contains(name) {
            continue;
        }
        // Definitions come before their calls, and only calls are indented.
        let first_mention = text.find(&text[before.len()..=end]).unwrap_or(end);
        if text[line_start(text, first_mention)..].starts_with(' ') {
            return Err(Refusal::lacks(format_args!("{name}()")));
        }
    }
    Ok(())
}

/// Before MSL 3.0 a matrix in threadgroup memory needs a type of SPIRV-Cross's, which cannot copy an array of them.
/// WGSL always does, to zero it.
pub fn refuse_copies_of_shared_matrices(text: &str, is_zeroed: bool) -> Result<(), Refusal> {
    let is_member_array = |line: &str| line.starts_with("    spvStorage_") && line.ends_with("];");
    if text.contains("spvStorage_spv") || is_zeroed && text.lines().any(is_member_array) {
        return Err(Refusal::lacks("copying an array of matrices in workgroup memory"));
    }
    Ok(())
}

/// Amends the GLSL in SPIRV-Cross's HLSL that has an equivalent there.
pub fn amend_hlsl(mut text: String) -> Result<String, Refusal> {
    if text.contains("gl_in[") {
        let position = regex!(r"gl_in\[((?:[^\[\]]|\[[^\[\]]*\])*)\]\.gl_Position");
        text = position.replace_all(&text, "gl_PositionIn[$1]").into_owned();
    }
    if text.contains("gl_in[") {
        return Err(Refusal::lacks("members of gl_in other than gl_Position"));
    }
    // Direct3D has nowhere to print to, and printing changes no result.
    if text.contains("debugPrintfEXT(") {
        text = regex!(r"(?m)^ +debugPrintfEXT\((?s:.)*?\);\n").replace_all(&text, "").into_owned();
    }
    Ok(text)
}

fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |end| end + 1)
}
