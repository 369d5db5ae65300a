//! SPIR-V to Metal.

use super::{
    leftovers::{refuse_glsl_calls, refuse_placeholders},
    outline::{Entry, Outline, is_ray_tracing},
    shader::Shader,
};
use crate::{
    mapping::{EntryPoint, Written},
    refusal::Refusal,
    resource::{Count, Kind, Resource},
    slots::{Api, Placed, Role, Slots},
};
use shaderd_model::{Emit, MslPlatform, MslVersion, Stage, TranslationOptions};
use spirv::Capability;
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

/// Buffers that SPIRV-Cross adds for multiview and tessellation, in slots that no set reaches.
const VIEW_MASK: (&str, u32) = ("spvViewMask", 24);
const INDIRECT_PARAMS: (&str, u32) = ("spvIndirectParams", 25);
const TESS_LEVELS: (&str, u32) = ("spvTessLevel", 26);
const PATCH_OUTPUT: (&str, u32) = ("spvPatchOut", 27);
const OUTPUT: (&str, u32) = ("spvOut", 28);

pub fn write(module: &Outline, version: MslVersion, options: &TranslationOptions) -> Result<Written, Refusal> {
    module.refuse_stages(|stage| stage == Stage::Geometry || is_ray_tracing(stage))?;
    module.refuse(FEATURES, version.number())?;
    Written::each(Api::Metal, version, module.entries.iter().map(|entry| write_entry(module, entry, version, options)))
}

fn write_entry(
    module: &Outline,
    entry: &Entry,
    version: MslVersion,
    options: &TranslationOptions,
) -> Result<(String, EntryPoint), Refusal> {
    let slots = Slots { api: Api::Metal, target: Emit::Msl, overrides: &options.slots };
    let mut shader = Shader::<Msl>::open(module, entry)?;
    shader.refuse_unbound_uniforms()?;
    shader.hide_unused()?;
    let mut resources = slots.assign(shader.variables.iter().map(|variable| as_on_metal(&variable.resource)))?;
    for (binding, target) in bind_targets(&resources) {
        shader.compiler.add_resource_binding(entry.model, binding, &target)?;
    }

    let sizes = slots.place(Resource::buffer_sizes())?;
    let mut settings = settings(module, version, options.msl_platform);
    settings.buffer_size_buffer_index = sizes.slots[0].index;
    let artifact = shader.compiler.compile(&settings)?;
    let text = artifact.to_string();
    refuse_placeholders(&text)?;
    refuse_glsl_calls(&text)?;

    if artifact.buffer_requirements().needs_buffer_size_buffer {
        resources.push(sizes);
        slots.check_overlaps(&resources)?;
    }
    let mut added_buffers = vec![VIEW_MASK, INDIRECT_PARAMS, TESS_LEVELS, PATCH_OUTPUT, OUTPUT];
    added_buffers.retain(|(name, slot)| text.contains(&format!(" {name} [[buffer({slot})")));
    for (name, slot) in &added_buffers {
        if let Some(placed) =
            resources.iter().find(|placed| placed.slot(Role::Buffer).is_some_and(|s| s.index == *slot))
        {
            let problem = format!("{} and `{name}` both take buffer slot {slot}", placed.resource);
            return Err(slots.needs_override(problem, &placed.resource, Role::Buffer));
        }
    }
    let renamed = artifact.cleansed_entry_point_name(entry.name.as_str(), entry.model)?;
    let described = EntryPoint::new(&entry.name, renamed.as_deref().unwrap_or(&entry.name), entry.stage, resources);
    Ok((text, EntryPoint { added_buffers, ..described }))
}

/// Metal's slots cannot hold an array without a length, so one arrives in a buffer.
fn as_on_metal(resource: &Resource) -> Resource {
    let kind = match (resource.count, resource.kind) {
        (Count::Unbounded, Kind::CombinedSampler) => Kind::ArgumentBufferPair,
        (Count::Unbounded, _) => Kind::ArgumentBuffer,
        (_, kind) => kind,
    };
    Resource { kind, ..resource.clone() }
}

/// SPIRV-Cross keeps one target for each binding, so resources that share a binding are merged.
fn bind_targets(resources: &[Placed]) -> HashMap<ResourceBinding, BindTarget> {
    let mut targets = HashMap::new();
    for placed in resources {
        let binding = match placed.resource.set_and_binding() {
            Some((set, binding)) => ResourceBinding::from_qualified(set, binding),
            None => ResourceBinding::PushConstantBuffer,
        };
        let target = targets.entry(binding).or_insert(BindTarget { buffer: 0, texture: 0, sampler: 0, count: None });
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
    settings.view_mask_buffer_index = VIEW_MASK.1;
    settings.indirect_params_buffer_index = INDIRECT_PARAMS.1;
    settings.shader_tess_factor_output_buffer_index = TESS_LEVELS.1;
    settings.shader_patch_output_buffer_index = PATCH_OUTPUT.1;
    settings.shader_output_buffer_index = OUTPUT.1;
    settings
}
