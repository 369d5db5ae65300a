//! SPIR-V to WGSL: SPIRV-Tools reduces the module to what naga reads, and naga does the rest.

use super::outline::Outline;
use crate::{
    RunPasses,
    from_naga::{self, wgsl::Source},
    mapping::Written,
    refusal::{Refusal, or_else},
    without_panics,
};
use naga::{
    AddressSpace, StorageAccess,
    valid::{Capabilities, ValidationFlags, Validator},
};
use shaderd_model::{Stage, TranslationOptions};
use spirv::Capability;

/// naga would write some of these, as extensions that no browser has.
const FEATURES: [(Capability, &str, u16); 8] = [
    (Capability::Float64, "64-bit floats (double)", u16::MAX),
    (Capability::Int8, "8-bit integers", u16::MAX),
    (Capability::InputAttachment, "subpass inputs", u16::MAX),
    (Capability::PhysicalStorageBufferAddresses, "buffer references", u16::MAX),
    (Capability::RayQueryKHR, "ray queries", u16::MAX),
    (Capability::SparseResidency, "sparse residency", u16::MAX),
    (Capability::SampledBuffer, "texel buffers", u16::MAX),
    (Capability::ImageBuffer, "texel buffers", u16::MAX),
];

/// Keeps the shader's functions and specialisation constants.
const GENTLE_PASSES: &[&str] = &["--strip-nonsemantic", "--split-combined-image-sampler"];

/// Removes what naga's reader cannot follow: textures as arguments, dead code, and computed constants.
const THOROUGH_PASSES: &[&str] = &[
    "--strip-nonsemantic",
    "--wrap-opkill",
    "--eliminate-dead-branches",
    "--merge-return",
    "--inline-entry-points-exhaustive",
    "--eliminate-dead-functions",
    "--split-combined-image-sampler",
    "--eliminate-dead-code-aggressive",
];

pub fn write(module: &Outline, run_passes: RunPasses, options: &TranslationOptions) -> Result<Written, Refusal> {
    module.refuse_stages(|stage| !matches!(stage, Stage::Vertex | Stage::Fragment | Stage::Compute))?;
    module.refuse(&FEATURES, 0)?;
    module.refuse_large_points()?;
    let attempt = |passes| {
        let words = run_passes(module.words, passes).map_err(Refusal::Feature)?;
        without_panics(|| {
            let module = read(&words)?;
            // The halves of a combined sampler still share a binding, so it is too early for the checks.
            let uses = Validator::new(ValidationFlags::empty(), Capabilities::all()).validate(&module);
            let uses = uses.map_err(|error| Refusal::caused_by(error.into_inner()))?;
            from_naga::wgsl::write(module, &uses, Source::Spirv, options)
        })
    };
    or_else(attempt(GENTLE_PASSES), || attempt(THOROUGH_PASSES))
}

fn read(words: &[u32]) -> Result<naga::Module, Refusal> {
    let options =
        naga::front::spv::Options { adjust_coordinate_space: false, strict_capabilities: false, ..Default::default() };
    let mut module =
        naga::front::spv::Frontend::new(words.iter().copied(), &options).parse().map_err(Refusal::caused_by)?;
    for (_, global) in module.global_variables.iter_mut() {
        // WGSL has no write-only buffers.
        if let AddressSpace::Storage { access } = &mut global.space {
            *access |= StorageAccess::LOAD;
        }
    }
    Ok(module)
}
