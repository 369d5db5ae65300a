//! Writes a compiled shader in another shading language.
//!
//! Invariant: a text is read back before it leaves, and one that fails is a refusal. Its slots are compared
//! with the reflection; GLSL and ESSL also go through glslang, and WGSL through naga.

mod from_spirv;
mod glsl;
mod locate;
mod mapping;
mod merge;
mod names;
mod pattern;
mod prepare;
mod refusal;
mod resource;
mod slots;
mod versions;
mod wgsl;

pub use locate::{Line, locate};
pub use refusal::{Culprit, Unsupported};
pub use wgsl::place_wgsl;

use refusal::Refusal;
use shaderd_model::{Emit, Options};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs the SPIRV-Tools passes that these `spirv-opt` flags name.
pub type RunPasses<'a> = &'a dyn Fn(&[u32], &[&str]) -> Result<Vec<u32>, String>;

#[derive(Clone, Copy)]
pub struct Input<'a> {
    /// A valid module, to which `flip_y` has been applied.
    pub words: &'a [u32],
    pub run_passes: RunPasses<'a>,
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
    let run = || match target.is_translation() {
        true => from_spirv::translate(input.words, input.run_passes, target, options),
        false => Err(Refusal::feature("it is not a shading language")),
    };
    without_panics(run).map(Translation::from).map_err(|refusal| refusal.into_unsupported(target))
}

/// naga panics on some of what it has not implemented.
fn without_panics<T>(run: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Refusal> {
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Refusal::feature(format!("the translator failed: {}", message.unwrap_or("no reason given"))))
    })
}
