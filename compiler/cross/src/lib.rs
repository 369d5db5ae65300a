//! Writes a compiled shader in another shading language.
//!
//! Invariant: a resource's slot depends on its set, binding and kind alone (see [`slots`]), so shaders
//! that are translated apart, and from different languages, agree. GLSL and ESSL are read back by
//! glslang and WGSL by naga before they leave; text that fails is a refusal.

mod from_naga;
mod from_spirv;
mod glsl;
mod mapping;
mod pattern;
mod refusal;
mod resource;
mod slots;
mod versions;
mod wgsl;

pub use refusal::Unsupported;
pub use wgsl::place_wgsl;

use refusal::Refusal;
use shaderd_model::{Emit, Options};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs the SPIRV-Tools passes that these `spirv-opt` flags name.
pub type RunPasses<'a> = &'a dyn Fn(&[u32], &[&str]) -> Result<Vec<u32>, String>;

pub enum Input<'a> {
    /// A valid module, to which `flip_y` has been applied.
    Spirv { words: &'a [u32], run_passes: RunPasses<'a> },
    /// A module whose overrides are resolved, and to which `flip_y` has not been applied.
    Naga { module: &'a naga::Module, info: &'a naga::valid::ModuleInfo },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Translation {
    /// Each text, with its entry point where the target needs one file for each and there are several.
    pub files: Vec<(Option<String>, String)>,
    /// The version written, and each entry point's new name and slots.
    pub mapping: serde_json::Value,
}

/// The same input and options always give the same result.
pub fn translate(input: &Input, target: Emit, options: &Options) -> Result<Translation, Unsupported> {
    let options = &options.translation;
    let run = || match *input {
        _ if !target.is_translation() => Err(Refusal::feature("it is not a shading language")),
        Input::Spirv { words, run_passes } => from_spirv::translate(words, run_passes, target, options),
        Input::Naga { module, info } => from_naga::translate(module, info, target, options),
    };
    without_panics(run).map(Translation::from).map_err(|refusal| Unsupported { target, reason: refusal.to_string() })
}

/// naga panics on some of what it has not implemented.
fn without_panics<T>(run: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Refusal> {
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Refusal::feature(format!("the translator failed: {}", message.unwrap_or("no reason given"))))
    })
}
