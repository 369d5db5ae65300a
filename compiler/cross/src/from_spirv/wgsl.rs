//! SPIR-V to WGSL: SPIRV-Tools reduces the module to what naga reads, and naga does the rest.

use super::{lower::Editor, outline::Outline};
use crate::{
    RunPasses,
    from_naga::{self, wgsl::Source},
    mapping::Written,
    refusal::{Refusal, or_else},
    without_panics,
};
use naga::{
    AddressSpace, Binding, Interpolation, ScalarKind, StorageAccess, TypeInner,
    valid::{Capabilities, ValidationFlags, Validator},
};
use shaderd_model::{Stage, TranslationOptions};
use spirv::{Capability, Decoration, Op};

/// naga would write some of these, as extensions that no browser has.
const FEATURES: &[(Capability, &str, u16)] = &[
    (Capability::Float64, "64-bit floats (double)", u16::MAX),
    (Capability::Int8, "8-bit integers", u16::MAX),
    (Capability::InputAttachment, "subpass inputs", u16::MAX),
    (Capability::PhysicalStorageBufferAddresses, "buffer references", u16::MAX),
    (Capability::RayQueryKHR, "ray queries", u16::MAX),
    (Capability::SparseResidency, "sparse residency", u16::MAX),
    (Capability::SampledBuffer, "texel buffers", u16::MAX),
    (Capability::ImageBuffer, "texel buffers", u16::MAX),
];

/// naga would overlook these in some or all of their uses, and write a shader that does something else.
const DECORATIONS: [(Decoration, &str); 2] =
    [(Decoration::RowMajor, "row_major matrices"), (Decoration::Component, "varyings that share a location")];

/// Keeps the shader's functions.
const GENTLE_PASSES: &[&str] = &["--fold-spec-const-op-composite", "--split-combined-image-sampler"];

/// Also removes what naga's reader cannot follow, such as textures as arguments, and dead code.
const THOROUGH_PASSES: &[&str] = &[
    "--fold-spec-const-op-composite",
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
    module.refuse(FEATURES, 0)?;
    if module.uses(Op::ImageTexelPointer) {
        return Err(Refusal::lacks("atomic operations on images"));
    }
    let run_passes = |words: &[u32], passes| run_passes(words, passes).map_err(Refusal::Feature);
    let stripped = run_passes(module.words, &["--strip-nonsemantic"])?;
    let mut editor = Editor::open(&stripped)?;
    if let Some((_, feature)) = DECORATIONS.iter().find(|(decoration, _)| editor.uses_decoration(*decoration)) {
        return Err(Refusal::lacks(feature));
    }
    editor.remove_stores(&Outline::of(&stripped)?.refuse_large_points()?);
    let fixed_constants = editor.fix_structural_constants();
    let words = editor.finish();

    let attempt = |passes| without_panics(|| write_reduced(&run_passes(&words, passes)?, options));
    Ok(Written { fixed_constants, ..or_else(attempt(GENTLE_PASSES), || attempt(THOROUGH_PASSES))? })
}

fn write_reduced(words: &[u32], options: &TranslationOptions) -> Result<Written, Refusal> {
    let mut editor = Editor::open(words)?;
    editor.spell_out_workgroup_size();
    editor.use_plain_discard();
    editor.expand_logical_copies();
    editor.flatten_varyings();
    let module = read(editor.finish())?;
    // The halves of a combined sampler still share a binding, so it is too early for the checks.
    let uses = Validator::new(ValidationFlags::empty(), Capabilities::all()).validate(&module);
    let uses = uses.map_err(|error| Refusal::caused_by(error.into_inner()))?;
    from_naga::wgsl::write(module, &uses, Source::Spirv, options)
}

fn read(words: Vec<u32>) -> Result<naga::Module, Refusal> {
    let options =
        naga::front::spv::Options { adjust_coordinate_space: false, strict_capabilities: false, ..Default::default() };
    let mut module =
        naga::front::spv::Frontend::new(words.into_iter(), &options).parse().map_err(Refusal::caused_by)?;
    for (_, global) in module.global_variables.iter_mut() {
        // WGSL has no write-only buffers.
        if let AddressSpace::Storage { access } = &mut global.space {
            *access |= StorageAccess::LOAD;
        }
    }
    make_integer_outputs_flat(&mut module);
    Ok(module)
}

/// GLSL asks for `flat` only on the fragment shader's side; WGSL asks for it on both.
fn make_integer_outputs_flat(module: &mut naga::Module) {
    let is_integer = |types: &naga::UniqueArena<naga::Type>, ty: naga::Handle<naga::Type>| {
        matches!(types[ty].inner.scalar_kind(), Some(ScalarKind::Sint | ScalarKind::Uint))
    };
    let vertex_shaders = module.entry_points.iter().filter(|entry| entry.stage == naga::ShaderStage::Vertex);
    for result in vertex_shaders.filter_map(|entry| entry.function.result.as_ref()) {
        let mut outputs = module.types[result.ty].clone();
        let TypeInner::Struct { members, .. } = &mut outputs.inner else { continue };
        for member in members.iter_mut().filter(|member| is_integer(&module.types, member.ty)) {
            if let Some(Binding::Location { interpolation, .. }) = &mut member.binding {
                *interpolation = Some(Interpolation::Flat);
            }
        }
        if module.types.get(&outputs).is_none() {
            module.types.replace(result.ty, outputs);
        }
    }
}
