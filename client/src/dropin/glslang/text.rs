//! What glslang's program prints, in the layout that builds parse.

use crate::dropin::{hex_lines, own_help};
use shaderd_protocol::Message;
use shaderd_protocol::model::{GLSLANG_VERSION, Severity};

/// The low half of the generator word in the modules that glslang writes.
const GENERATOR_VERSION: u32 = 11;

pub fn short_version() -> String {
    format!("{GENERATOR_VERSION}:{GLSLANG_VERSION}\n")
}

/// Builds take the release from between the second and third colons, so our own comes last.
pub fn version() -> String {
    format!(
        "Glslang Version: {}\
         ESSL Version: OpenGL ES GLSL 3.20 glslang Khronos. {GLSLANG_VERSION}\n\
         GLSL Version: 4.60 glslang Khronos. {GLSLANG_VERSION}\n\
         SPIR-V Version 0x00010600, Revision 1\n\
         GLSL.std.450 Version 100, Revision 1\n\
         Khronos Tool ID 8\n\
         SPIR-V Generator Version {GENERATOR_VERSION}\n\
         GL_KHR_vulkan_glsl version 100\n\
         ARB_GL_gl_spirv version 100\n\
         shaderd-glslang {}\n",
        short_version(),
        env!("CARGO_PKG_VERSION")
    )
}

/// Hex words to include in a C initialiser, or with `variable` the whole array.
pub fn module(module: &[u8], variable: Option<&str>) -> String {
    let words = format!("\t{}\n", hex_lines(module, 8).join(",\n\t"));
    let body = match variable {
        Some(name) => format!("\t #pragma once\nconst uint32_t {name}[] = {{\n{words}}};\n"),
        None => words,
    };
    format!("\t// {GENERATOR_VERSION}{GLSLANG_VERSION}\n{body}")
}

pub fn log<'a>(diagnostics: impl Iterator<Item = &'a Message>) -> String {
    let (mut text, mut errors) = (String::new(), 0);
    for diagnostic in diagnostics {
        text += match diagnostic.severity {
            Severity::Error => "ERROR: ",
            Severity::Warning => "WARNING: ",
            Severity::Note => "",
        };
        if let Some(line) = diagnostic.line {
            text += &format!("{}:{line}: ", diagnostic.file.display());
            errors += usize::from(diagnostic.severity == Severity::Error);
        }
        text += &format!("{}\n", diagnostic.message);
        text.extend(own_help(diagnostic).map(|help| format!("NOTE: {help}\n")));
    }
    if errors > 0 {
        text += &format!("ERROR: {errors} compilation errors.  No code generated.\n\n");
    }
    if text.is_empty() { text } else { text + "\n" }
}
