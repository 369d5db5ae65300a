//! What a call of glslang's own program, also known as glslangValidator, asks for.

mod arguments;
mod bindings;

pub(crate) use arguments::parse;

use crate::{Format, Step};
use shaderd_protocol::Job;
use shaderd_protocol::model::GLSLANG_VERSION;
use std::path::PathBuf;

pub struct Call {
    pub job: Job,
    pub output: PathBuf,
    pub delivery: Delivery,
}

/// The flags that do not reach the compiler.
#[derive(Default)]
pub struct Delivery {
    pub reads_stdin: bool,
    pub format: Format,
    pub depfile: Option<PathBuf>,
    pub hides_name: bool,
    pub hides_messages: bool,
}

impl Call {
    pub(crate) fn into_step(self) -> Step {
        let Delivery { format, reads_stdin, .. } = self.delivery;
        Step { job: self.job, output: Some(self.output), format, reads_stdin, option_files: Vec::new() }
    }
}

/// The low half of the generator word in the modules that glslang writes.
const GENERATOR_VERSION: u32 = 11;

fn short_version() -> String {
    format!("{GENERATOR_VERSION}:{GLSLANG_VERSION}\n")
}

/// Builds take the release from between the second and third colons, so our own comes last.
fn version() -> String {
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

/// As a text output's first line has it.
pub(crate) fn short_version_digits() -> String {
    format!("{GENERATOR_VERSION}{GLSLANG_VERSION}")
}
