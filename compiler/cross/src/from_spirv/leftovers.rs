//! SPIRV-Cross reports success for some of what it cannot translate, and leaves a placeholder, or
//! the GLSL that its other back ends inherit. No compiler is at hand for MSL or HLSL, so we look.

use crate::{pattern::regex, refusal::Refusal};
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
pub fn refuse_glsl_calls(text: &str) -> Result<(), Refusal> {
    const SUFFIXES: [&str; 11] =
        ["EXT", "KHR", "ARB", "AMD", "NV", "ARM", "QCOM", "INTEL", "addCarry", "subBorrow", "mulExtended"];
    for (end, _) in text.match_indices('(').filter(|&(end, _)| SUFFIXES.iter().any(|s| text[..end].ends_with(s))) {
        let start = text[..end].trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len();
        let first_mention = text.find(&text[start..=end]).unwrap_or(start);
        // Definitions come before their calls, and only calls are indented.
        if text[line_start(text, first_mention)..].starts_with(' ') {
            return Err(Refusal::lacks(format_args!("{}()", &text[start..end])));
        }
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
