//! SPIR-V to Metal.

use super::{
    leftovers::{refuse_copies_of_shared_matrices, refuse_glsl_calls, refuse_placeholders},
    outline::{Entry, Outline, is_ray_tracing},
    shader::{Shader, Variable},
};
use crate::{
    mapping::{EntryPoint, Written},
    prepare::{self, Prepared},
    refusal::Refusal,
    resource::{Count, Kind, Resource},
    slots::{Api, Placed, Role, Slots, Taken},
};
use shaderd_model::{Emit, MslPlatform, MslVersion, SlotKey, Stage, TranslationOptions};
use spirv::{Capability, Dim};
use spirv_cross2::{
    compile::msl::{self, ArgumentBuffersTier, BindTarget, MetalPlatform, ResourceBinding},
    targets::Msl,
};
use std::collections::HashMap;

/// Features that SPIRV-Cross would write for a version without them, and the first that has each.
const FEATURES: &[(Capability, &str, u16)] = &[
    (Capability::DescriptorHeapEXT, "descriptor heaps", u16::MAX),
    (Capability::RuntimeDescriptorArray, "arrays of resources without a length", 30),
    (Capability::MeshShadingEXT, "mesh shading", 30),
    (Capability::RayQueryKHR, "ray queries", 24),
    (Capability::LongVectorEXT, "vectors of more than four components", u16::MAX),
    (Capability::Float64, "64-bit floats (double)", u16::MAX),
    (Capability::MeshShadingNV, "GL_NV_mesh_shader", u16::MAX),
    (Capability::FragmentShadingRateKHR, "fragment shading rates", u16::MAX),
    (Capability::SparseResidency, "sparse residency", u16::MAX),
    (Capability::TransformFeedback, "transform feedback", u16::MAX),
];

/// The buffers that SPIRV-Cross adds where it needs them: its name for each, and ours.
const ADDED_BUFFERS: [(&str, &str, SlotKey, Kind); 7] = [
    ("spvBufferSizeConstants", "buffer_sizes", SlotKey::BufferSizes, Kind::BufferSizes),
    ("spvDrawIndex", "draw_index", SlotKey::DrawIndex, Kind::DrawIndex),
    ("spvViewMask", "spvViewMask", SlotKey::ViewMask, Kind::Added),
    ("spvIndirectParams", "spvIndirectParams", SlotKey::IndirectParams, Kind::Added),
    ("spvTessLevel", "spvTessLevel", SlotKey::TessLevels, Kind::Added),
    ("spvPatchOut", "spvPatchOut", SlotKey::PatchOutput, Kind::Added),
    ("spvOut", "spvOut", SlotKey::Output, Kind::Added),
];

/// Only the text shows which images need a buffer for their atomics. Until then each has this slot, plus its position.
const UNPLACED_ATOMICS: u32 = 1000;
const NATIVE_IMAGE_ATOMICS: u16 = 31;

pub fn write(module: &Outline, version: MslVersion, options: &TranslationOptions) -> Result<Written, Refusal> {
    module.refuse_stages(|stage| stage == Stage::Geometry || is_ray_tracing(stage))?;
    module.refuse(FEATURES, version.number())?;
    let prepared = prepare::for_msl(module)?;
    let files = module.entries.iter().map(|entry| write_entry(&prepared, entry, version, options));
    Ok(Written::each(Api::Metal, version, files)?.merged_if(module.is_from_wgsl()))
}

fn write_entry(
    prepared: &Prepared,
    entry: &Entry,
    version: MslVersion,
    options: &TranslationOptions,
) -> Result<(String, EntryPoint), Refusal> {
    let module = prepared.source;
    let mut shader = Shader::<Msl>::open(prepared, entry)?;
    shader.refuse_unbound_uniforms()?;
    shader.hide_unused()?;
    let mut taken = Taken::new(Slots { api: Api::Metal, target: Emit::Msl, overrides: &options.slots }, entry.stage);
    taken.is_for_ios = options.msl_platform == MslPlatform::Ios;
    taken.add_all(shader.resources().map(|resource| as_on_metal(resource, module)).collect())?;
    for (binding, target) in bind_targets(&taken.placed, &shader.bindings(&taken.placed)?) {
        shader.compiler.add_resource_binding(entry.model, binding, &target)?;
    }

    let artifact = shader.compiler.compile(&settings(module, version, options.msl_platform))?;
    // SPIRV-Cross keeps these as `short`s, but would step through a vector of them by bytes.
    let mut text = artifact.to_string().replace("(threadgroup bool*)", "(threadgroup short*)");
    refuse_placeholders(&text)?;
    refuse_glsl_calls(&text, Emit::Msl)?;
    refuse_copies_of_shared_matrices(&text, module.is_from_wgsl())?;

    for (unplaced, image) in
        (UNPLACED_ATOMICS..).zip(&shader.variables).filter(|_| version.number() < NATIVE_IMAGE_ATOMICS)
    {
        let argument = format!("_atomic [[buffer({unplaced}");
        if image.resource.kind == Kind::StorageImage && text.contains(&argument) {
            let atomics = atomics_buffer(image, module, options)?;
            text = text.replace(&argument, &format!("_atomic [[buffer({}", taken.add(atomics)?.slots[0].index));
        }
    }
    for (argument, name, key, kind) in ADDED_BUFFERS {
        let argument = format!(" {argument} [[buffer(");
        if let Some((before, (_, after))) = text.split_once(&argument).and_then(|(a, b)| Some((a, b.split_once(')')?)))
        {
            let slot = taken.add(Resource::single(name, key, kind))?.slots[0].index;
            text = format!("{before}{argument}{slot}){after}");
        }
    }
    taken.check_signature(&text)?;
    let name = prepared.name_of(entry);
    let renamed = artifact.cleansed_entry_point_name(name, entry.model)?;
    Ok((text, EntryPoint::new(&entry.name, renamed.as_deref().unwrap_or(name), entry.stage, taken.placed)))
}

/// The host must make the texture from this buffer, so only a version that the user has named gets one.
fn atomics_buffer(image: &Variable, module: &Outline, options: &TranslationOptions) -> Result<Resource, Refusal> {
    let is_linear =
        matches!(module.image_shape(image.id.id()), Some((Dim::Dim1D | Dim::Dim2D | Dim::DimBuffer, false)));
    if options.msl_version.is_none() || !is_linear || image.resource.count != Count::One {
        return Err(Refusal::lacks(format_args!("atomic operations on {}", image.resource)));
    }
    Ok(Resource::single(&format!("{}_atomic", image.resource.name), image.resource.key, Kind::ImageAtomics))
}

/// Metal's slots cannot hold an array without a length, so one arrives in a buffer. So does each of WGSL's.
fn as_on_metal(resource: Resource, module: &Outline) -> Resource {
    let kind = match (resource.count, resource.kind) {
        (Count::Unbounded, Kind::CombinedSampler) => Kind::ArgumentBufferPair,
        (Count::Unbounded, _) => Kind::ArgumentBuffer,
        (Count::Array(_), _) if module.is_from_wgsl() => Kind::ArgumentBuffer,
        (_, kind) => kind,
    };
    Resource { kind, ..resource }
}

/// SPIRV-Cross keeps one target for each binding, so resources that share a binding are merged.
fn bind_targets(resources: &[Placed], bindings: &[Option<(u32, u32)>]) -> HashMap<ResourceBinding, BindTarget> {
    let mut targets = HashMap::new();
    for ((placed, binding), unplaced) in resources.iter().zip(bindings).zip(UNPLACED_ATOMICS..) {
        let binding = binding.map_or(ResourceBinding::PushConstantBuffer, |(set, binding)| {
            ResourceBinding::from_qualified(set, binding)
        });
        let target =
            targets.entry(binding).or_insert(BindTarget { buffer: unplaced, texture: 0, sampler: 0, count: None });
        for slot in &placed.slots {
            let index = slot.index;
            match (placed.resource.kind, slot.role) {
                // It looks an argument buffer's slot up by the kind of the elements.
                (Kind::ArgumentBuffer, _) => (target.buffer, target.texture, target.sampler) = (index, index, index),
                (Kind::ArgumentBufferPair, _) => (target.texture, target.sampler) = (index, index + 1),
                (_, Role::Buffer) => target.buffer = index,
                (_, Role::Texture) => target.texture = index,
                (_, Role::Sampler) => target.sampler = index,
            }
        }
    }
    targets
}

fn settings(module: &Outline, version: MslVersion, platform: MslPlatform) -> msl::CompilerOptions {
    let number = u32::from(version.number());
    let mut settings = msl::CompilerOptions::default();
    settings.version = (number / 10, number % 10).into();
    settings.platform = match platform {
        MslPlatform::MacOs => MetalPlatform::MacOS,
        MslPlatform::Ios => MetalPlatform::iOS,
    };
    settings.ios_support_base_vertex_instance = true;
    settings.ios_use_simdgroup_functions = number >= 23;
    settings.texture_buffer_native = number >= 21;
    settings.argument_buffers_tier = ArgumentBuffersTier::Tier2;
    // Without this, gl_ViewIndex would be 0 in every view.
    settings.multiview = module.has(Capability::MultiView);
    // Metal refuses a shader that has a point size in a pipeline for triangles, and WGSL's is always 1.
    settings.enable_point_size_builtin = !module.is_from_wgsl();
    settings
}
