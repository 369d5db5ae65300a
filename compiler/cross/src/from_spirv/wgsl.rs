//! SPIR-V to WGSL: SPIRV-Tools reduces the module to what naga reads, and naga does the rest.

use super::{lower, outline::Outline};
use crate::{
    RunPasses,
    mapping::Written,
    refusal::{Refusal, or_else},
    without_panics,
};
use naga::{
    AddressSpace, Binding, Expression, ImageQuery, Interpolation, PredeclaredType, Sampling, Scalar, ScalarKind,
    ShaderStage, StorageAccess, TypeInner, VectorSize,
    valid::{Capabilities, ModuleInfo, ValidationFlags, Validator},
};
use shaderd_model::{Stage, TranslationOptions};
use shaderd_spirv::Editor;
use shaderd_wgsl::walk;
use spirv::{Capability, Decoration, ExecutionMode, Op, StorageClass};

/// naga would write some of these, as extensions that no browser has.
const FEATURES: &[(Capability, &str, u16)] = &[
    (Capability::Float64, "64-bit floats (double)", u16::MAX),
    (Capability::Int64, "64-bit integers", u16::MAX),
    (Capability::MultiView, "multiview", u16::MAX),
    (Capability::FragmentBarycentricKHR, "barycentric coordinates", u16::MAX),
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
/// And it makes locals of globals, since only a local can be uniform in WGSL.
const THOROUGH_PASSES: &[&str] = &[
    "--fold-spec-const-op-composite",
    "--wrap-opkill",
    "--eliminate-dead-branches",
    "--merge-return",
    "--inline-entry-points-exhaustive",
    "--eliminate-dead-functions",
    "--private-to-local",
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
    let stripped = lower::without_lines(&run_passes(module.words, &["--strip-nonsemantic"])?);
    let mut editor = Editor::open(&stripped)?;
    if let Some((_, feature)) = DECORATIONS.iter().find(|(decoration, _)| editor.uses_decoration(*decoration)) {
        return Err(Refusal::lacks(feature));
    }
    if editor.uses_mode(ExecutionMode::EarlyFragmentTests) {
        return Err(Refusal::lacks("early_fragment_tests"));
    }
    lower::remove_stores(&mut editor, &Outline::of(&stripped)?.refuse_large_points()?);
    let fixed_constants = lower::fix_structural_constants(&mut editor);
    let words = editor.finish();

    let attempt = |passes| without_panics(|| write_reduced(&run_passes(&words, passes)?, options));
    Ok(Written { fixed_constants, ..or_else(attempt(GENTLE_PASSES), || attempt(THOROUGH_PASSES))? })
}

fn write_reduced(words: &[u32], options: &TranslationOptions) -> Result<Written, Refusal> {
    let mut editor = Editor::open(words)?;
    lower::refuse_lacking_values(&editor)?;
    lower::spell_out_workgroup_size(&mut editor);
    lower::use_plain_discard(&mut editor);
    lower::drop_cases_of_default(&mut editor);
    lower::expand_logical_copies(&mut editor);
    lower::flatten_varyings(&mut editor);
    lower::fold_constant_choices(&mut editor);
    lower::leave_arithmetic_to_run_time(&mut editor);
    lower::lower_arithmetic(&mut editor);
    lower::lower_lookups(&mut editor)?;
    let samplings = [(Decoration::Centroid, Sampling::Centroid), (Decoration::Sample, Sampling::Sample)]
        .map(|(decoration, sampling)| (lower::varyings_with(&editor, decoration), sampling));
    lower::declare_variables_last(&mut editor);
    let mut module = read(editor.finish())?;
    mend_varyings(&mut module, |varying| samplings.iter().find(|(all, _)| all.contains(&varying)).map(|found| found.1));

    // The halves of a combined sampler still share a binding, so it is too early for the checks.
    let uses = Validator::new(ValidationFlags::empty(), Capabilities::all()).validate(&module);
    let uses = uses.map_err(|error| Refusal::caused_by(error.into_inner()))?;
    count_layers(&mut module, &uses);
    crate::wgsl::write(module, &uses, options)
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
    // naga's reader leaves out the types that its validator looks for.
    for size in [None, Some(VectorSize::Bi), Some(VectorSize::Tri), Some(VectorSize::Quad)] {
        module.generate_predeclared_type(PredeclaredType::FrexpResult { size, scalar: Scalar::F32 });
    }
    Ok(module)
}

/// Completes [`lower::lower_lookups`].
fn count_layers(module: &mut naga::Module, info: &ModuleInfo) {
    let (infos, types) = (walk::infos(module, info), module.types.clone());
    for (function, info) in walk::functions(module).zip(infos) {
        for (_, expression) in function.expressions.iter_mut() {
            if let Expression::ImageQuery { image, query: query @ ImageQuery::NumSamples } = expression
                && let TypeInner::Image { arrayed: true, .. } = info[*image].ty.inner_with(&types)
            {
                *query = ImageQuery::NumLayers;
            }
        }
    }
}

/// naga's reader keeps `centroid` and `sample` only beside another qualifier. And GLSL asks for
/// `flat` only on the fragment shader's side, where WGSL asks for it on both.
fn mend_varyings(module: &mut naga::Module, sampling_of: impl Fn((StorageClass, u32)) -> Option<Sampling>) {
    let mend = |binding: &mut Option<Binding>, class, ty: &TypeInner| {
        let Some(Binding::Location { location, interpolation, sampling, .. }) = binding else { return };
        if matches!(ty.scalar_kind(), Some(ScalarKind::Sint | ScalarKind::Uint)) {
            *interpolation = Some(Interpolation::Flat);
        }
        *sampling = match interpolation {
            Some(Interpolation::Flat) => None,
            _ => sampling_of((class, *location)).or(*sampling),
        };
    };
    for naga::EntryPoint { stage, function, .. } in &mut module.entry_points {
        if *stage == ShaderStage::Fragment {
            for input in &mut function.arguments {
                mend(&mut input.binding, StorageClass::Input, &module.types[input.ty].inner);
            }
        }
        let Some(result) = function.result.as_ref().filter(|_| *stage == ShaderStage::Vertex) else { continue };
        let mut outputs = module.types[result.ty].clone();
        let TypeInner::Struct { members, .. } = &mut outputs.inner else { continue };
        for member in members {
            mend(&mut member.binding, StorageClass::Output, &module.types[member.ty].inner);
        }
        if module.types.get(&outputs).is_none() {
            module.types.replace(result.ty, outputs);
        }
    }
}
