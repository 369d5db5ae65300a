//! From SPIR-V: SPIRV-Cross writes MSL, HLSL and GLSL, and naga writes WGSL.

pub mod glsl;
mod hlsl;
mod lower;
mod msl;
mod outline;
mod shader;
mod wgsl;

pub use lower::Editor;
pub use outline::Outline;

use crate::{RunPasses, glsl::choose_flavour, mapping::Written, refusal::Refusal, versions};
use shaderd_model::{Emit, GlslDialect, TranslationOptions};

pub fn translate(
    words: &[u32],
    run_passes: RunPasses,
    target: Emit,
    options: &TranslationOptions,
) -> Result<Written, Refusal> {
    let module = Outline::of(words)?;
    match target {
        Emit::Msl => versions::choose(options.msl_version, |version| msl::write(&module, version, options)),
        Emit::Hlsl => versions::choose(options.hlsl_version, |version| hlsl::write(&module, version, options)),
        Emit::Wgsl => wgsl::write(&module, run_passes, options),
        _ => {
            let write = |dialect| choose_flavour(target, dialect, options, |to| glsl::write(&module, to, options));
            let is_open = target == Emit::Glsl && options.glsl_dialect.is_none() && options.glsl_version.is_none();
            match write(options.glsl_dialect) {
                Err(reason @ Refusal::Feature(_)) if is_open => write(Some(GlslDialect::Vulkan))
                    .map_err(|other| Refusal::feature(format!("for OpenGL, {reason}; for Vulkan, {other}"))),
                settled => settled,
            }
        }
    }
}
