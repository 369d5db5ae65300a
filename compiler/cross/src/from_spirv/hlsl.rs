//! SPIR-V to HLSL.

use super::{
    leftovers::{amend_hlsl, refuse_glsl_calls, refuse_placeholders},
    outline::{Entry, Outline, is_ray_tracing},
    shader::Shader,
};
use crate::{
    mapping::{EntryPoint, Written},
    refusal::Refusal,
    resource::Resource,
    slots::{Placed, Slots, Table},
    versions::direct3d_of,
};
use shaderd_model::{Emit, HlslVersion, SlotKey, Stage, TranslationOptions};
use spirv::{Capability, Decoration};
use spirv_cross2::{
    compile::hlsl::{self, BindTarget, HlslShaderModel, RegisterBinding, ResourceBinding},
    targets::Hlsl,
};
use std::collections::HashMap;

/// Features that SPIRV-Cross would write for a shader model without them, and the first that has each.
const FEATURES: &[(Capability, &str, u16)] = &[
    (Capability::DescriptorHeapEXT, "descriptor heaps", u16::MAX),
    (Capability::Int64, "64-bit integers", 60),
    (Capability::MultiView, "multiview", 61),
    (Capability::Float16, "16-bit floats", 62),
    (Capability::Int16, "16-bit integers", 62),
    (Capability::StorageBuffer16BitAccess, "16-bit values in buffers", 62),
    (Capability::FragmentShadingRateKHR, "fragment shading rates", 64),
    (Capability::MeshShadingEXT, "mesh shading", 65),
    (Capability::RayQueryKHR, "ray queries", 65),
    (Capability::Int64Atomics, "64-bit atomics", 66),
    (Capability::LongVectorEXT, "vectors of more than four components", u16::MAX),
    (Capability::WorkgroupMemoryExplicitLayoutKHR, "blocks in shared memory", u16::MAX),
    (Capability::Int8, "8-bit integers", u16::MAX),
    (Capability::StorageBuffer8BitAccess, "8-bit values in buffers", u16::MAX),
    (Capability::PhysicalStorageBufferAddresses, "buffer references", u16::MAX),
    (Capability::MeshShadingNV, "GL_NV_mesh_shader", u16::MAX),
];

/// The buffer that holds the workgroup count needs some set and binding to be placed by.
const WORKGROUP_COUNT_SET: u32 = u32::MAX - 1;

pub fn write(module: &Outline, version: HlslVersion, options: &TranslationOptions) -> Result<Written, Refusal> {
    module
        .refuse_stages(|stage| matches!(stage, Stage::TessControl | Stage::TessEvaluation) || is_ray_tracing(stage))?;
    module.refuse(FEATURES, version.number())?;
    module.refuse_large_points()?;
    let slots = Slots { api: direct3d_of(version), target: Emit::Hlsl, overrides: &options.slots };
    Written::each(slots.api, version, module.entries.iter().map(|entry| write_entry(module, entry, version, slots)))
}

fn write_entry(
    module: &Outline,
    entry: &Entry,
    version: HlslVersion,
    slots: Slots,
) -> Result<(String, EntryPoint), Refusal> {
    let mut shader = Shader::<Hlsl>::open(module, entry)?;
    shader.refuse_unbound_uniforms()?;
    let mut resources: Vec<_> = shader.variables.iter().map(|variable| variable.resource.clone()).collect();
    if let Some(count) = shader.compiler.remap_num_workgroups_builtin() {
        shader.compiler.set_decoration(count, Decoration::DescriptorSet, Some(WORKGROUP_COUNT_SET))?;
        shader.compiler.set_decoration(count, Decoration::Binding, Some(0))?;
        resources.push(Resource::workgroup_count());
    } else {
        // The workgroup count's buffer would count as unused too.
        shader.hide_unused()?;
    }
    let resources = slots.assign(resources)?;
    for (binding, target) in bind_targets(&resources) {
        shader.compiler.add_resource_binding(entry.model, binding, &target)?;
    }

    let mut settings = hlsl::CompilerOptions::default();
    settings.shader_model = shader_model(version);
    settings.enable_16bit_types = version.number() >= 62;
    settings.use_entry_point_name = true;
    // These give points the size 1, which is the only one that gets this far.
    settings.point_size_compat = true;
    settings.point_coord_compat = true;
    let artifact = shader.compiler.compile(&settings)?;
    let text = amend_hlsl(artifact.to_string())?;
    refuse_placeholders(&text)?;
    refuse_glsl_calls(&text)?;
    let renamed = artifact.cleansed_entry_point_name(entry.name.as_str(), entry.model)?;
    let described = EntryPoint::new(&entry.name, renamed.as_deref().unwrap_or(&entry.name), entry.stage, resources);
    Ok((merge_aliased_buffers(&text), described))
}

/// SPIRV-Cross keeps one target for each binding, so resources that share a binding are merged.
fn bind_targets(resources: &[Placed]) -> HashMap<ResourceBinding, BindTarget> {
    let mut targets = HashMap::new();
    for placed in resources {
        let binding = match placed.resource.key {
            SlotKey::Binding { set, binding } => ResourceBinding::from_qualified(set, binding),
            SlotKey::PushConstants => ResourceBinding::PushConstantBuffer,
            _ => ResourceBinding::from_qualified(WORKGROUP_COUNT_SET, 0),
        };
        let target = targets.entry(binding).or_insert(BindTarget { cbv: None, uav: None, srv: None, sampler: None });
        for slot in &placed.slots {
            let register = match slot.table {
                Table::Buffers => &mut target.cbv,
                Table::Samplers => &mut target.sampler,
                Table::Storage | Table::Images => &mut target.uav,
                Table::Textures | Table::Bindings => &mut target.srv,
            };
            *register = Some(RegisterBinding { register: slot.index, space: slot.space.unwrap_or(0) });
        }
    }
    targets
}

/// GLSL views one buffer as several types by declaring its binding again, but HLSL allows one
/// declaration for each register. Its buffers have no types, so later ones become names for the first.
fn merge_aliased_buffers(text: &str) -> String {
    let mut first_at = HashMap::new();
    let mut merged = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let declaration = line.split_once(" : register(").and_then(|(left, at)| Some((left.rsplit_once(' ')?, at)));
        match declaration {
            Some(((kind, name), at)) if kind.ends_with("ByteAddressBuffer") && !name.ends_with(']') => {
                match *first_at.entry(at).or_insert(name) {
                    first if first == name => merged += line,
                    first => merged += &format!("static {kind} {name} = {first};\n"),
                }
            }
            _ => merged += line,
        }
    }
    merged
}

fn shader_model(version: HlslVersion) -> HlslShaderModel {
    match version.number() {
        50 => HlslShaderModel::ShaderModel5_0,
        51 => HlslShaderModel::ShaderModel5_1,
        60 => HlslShaderModel::ShaderModel6_0,
        61 => HlslShaderModel::ShaderModel6_1,
        62 => HlslShaderModel::ShaderModel6_2,
        63 => HlslShaderModel::ShaderModel6_3,
        64 => HlslShaderModel::ShaderModel6_4,
        65 => HlslShaderModel::ShaderModel6_5,
        66 => HlslShaderModel::ShaderModel6_6,
        67 => HlslShaderModel::ShaderModel6_7,
        _ => HlslShaderModel::ShaderModel6_8,
    }
}
