//! From SPIR-V: SPIRV-Cross writes MSL, HLSL and GLSL, and naga writes WGSL.

mod glsl;
mod hlsl;
mod leftovers;
pub mod lower;
mod msl;
mod outline;
mod shader;
mod units;
mod wgsl;

pub use outline::{Entry, Outline};

use crate::{RunPasses, glsl::choose_flavour, mapping::Written, refusal::Refusal, versions};
use shaderd_model::{Emit, GlslDialect, TranslationOptions};

pub fn translate(
    words: &[u32],
    run_passes: RunPasses,
    target: Emit,
    options: &TranslationOptions,
) -> Result<Written, Refusal> {
    let module = Outline::of(words)?;
    let written = match target {
        Emit::Msl => versions::choose(options.msl_version, |version| msl::write(&module, version, options)),
        Emit::Hlsl => versions::choose(options.hlsl_version, |version| hlsl::write(&module, version, options)),
        Emit::Wgsl => wgsl::write(&module, run_passes, options),
        _ => write_glsl(&module, target, options),
    };
    written.map_err(|refusal| with_suspects(refusal, &module))
}

fn write_glsl(module: &Outline, target: Emit, options: &TranslationOptions) -> Result<Written, Refusal> {
    let write = |dialect| choose_flavour(target, dialect, options, |flavour| glsl::write(module, flavour, options));
    let is_dialect_open = target == Emit::Glsl && options.glsl_dialect.is_none() && options.glsl_version.is_none();
    match write(options.glsl_dialect) {
        Err(refusal) if refusal.is_about_feature() && is_dialect_open => {
            let both = |reason: &str| match refusal.to_string() {
                same if same == reason => same,
                first => format!("for OpenGL, {first}; for Vulkan, {reason}"),
            };
            write(Some(GlslDialect::Vulkan)).map_err(|other| other.reworded(both))
        }
        settled => settled,
    }
}

/// An instruction that SPIRV-Cross does not know trips it up later, with a message that names no feature.
fn with_suspects(refusal: Refusal, module: &Outline) -> Refusal {
    const CONFUSED: [&str; 5] = [
        "Cannot resolve expression type",
        "no default expression representation",
        "Currently no block",
        "Bad cast",
        "nullptr",
    ];
    let suspects: Vec<_> = module.extension_capabilities().map(|capability| format!("{capability:?}")).collect();
    match refusal {
        Refusal::Feature(reason) if !suspects.is_empty() && CONFUSED.iter().any(|text| reason.contains(text)) => {
            Refusal::lacks(format_args!("one of the capabilities {} ({reason})", suspects.join(", ")))
        }
        other => other,
    }
}
