//! The source languages. Each takes its text to an unvalidated SPIR-V module, and knows its own options.

mod assembly;
mod binary;
mod glsl;
pub mod text;
mod wgsl;

pub use glsl::Dialect;

use crate::Artifacts;
use crate::pipeline::{Run, Stop};
use shaderd_model::{Language, Options};
pub use text::decode;

pub trait FrontEnd {
    /// False for a header or library, judged without compiling. True may still turn out to be one.
    fn is_standalone(&self, _source: &[u8], _options: &Options) -> bool {
        true
    }

    /// What a worker must have ready for this source.
    fn dialect(&self, _source: &[u8], _options: &Options) -> Option<Dialect> {
        None
    }

    /// Reads the source and what it looks up, offers the second key, and hands its module to [`Run::finish`].
    fn compile(&self, run: &mut Run) -> Result<Artifacts, Stop>;
}

pub fn front_end(language: Language) -> Box<dyn FrontEnd> {
    match language {
        Language::Glsl(stage_by_name) => Box::new(glsl::Glsl { stage_by_name, needs_version: false }),
        Language::OpenGl(stage) => Box::new(glsl::Glsl { stage_by_name: Some(stage), needs_version: true }),
        Language::Wgsl => Box::new(wgsl::Wgsl),
        Language::Assembly => Box::new(assembly::Assembly),
        Language::Binary => Box::new(binary::Binary),
    }
}
