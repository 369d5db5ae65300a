//! SPIR-V to HLSL.

use super::{
    leftovers::{amend_hlsl, refuse_glsl_calls, refuse_placeholders},
    outline::{Entry, Outline, is_ray_tracing},
    shader::Shader,
};
use crate::{
    mapping::{EntryPoint, Written},
    prepare::{self, Prepared},
    refusal::Refusal,
    resource::{Count, Kind, Resource},
    slots::{Api, Placed, Slots, Table, Taken},
    versions::direct3d_of,
};
use shaderd_model::{Emit, HlslVersion, SlotKey, Stage, TranslationOptions};
use spirv::{Capability, Decoration};
use spirv_cross2::{
    compile::hlsl::{self, BindTarget, HlslShaderModel, RegisterBinding, ResourceBinding},
    reflect::ResourceType,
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

/// SPIRV-Cross gives it no register.
const FIRST_VERTEX_BUFFER: &str = "cbuffer SPIRV_Cross_VertexInfo\n";

pub fn write(module: &Outline, version: HlslVersion, options: &TranslationOptions) -> Result<Written, Refusal> {
    module
        .refuse_stages(|stage| matches!(stage, Stage::TessControl | Stage::TessEvaluation) || is_ray_tracing(stage))?;
    module.refuse(FEATURES, version.number())?;
    module.refuse_large_points()?;
    let prepared = prepare::for_hlsl(module)?;
    let files = module.entries.iter().map(|entry| write_entry(&prepared, entry, version, options));
    Ok(Written::each(direct3d_of(version), version, files)?.merged_if(module.is_from_wgsl()))
}

fn write_entry(
    prepared: &Prepared,
    entry: &Entry,
    version: HlslVersion,
    options: &TranslationOptions,
) -> Result<(String, EntryPoint), Refusal> {
    let mut shader = Shader::<Hlsl>::open(prepared, entry)?;
    shader.refuse_unbound_uniforms()?;
    let api = direct3d_of(version);
    let mut taken = Taken::new(Slots { api, target: Emit::Hlsl, overrides: &options.slots }, entry.stage);
    if api == Api::Direct3d11 && entry.stage == Stage::Fragment {
        taken.render_targets = render_targets(&shader, prepared.source)?;
    }
    taken.add_all(shader.resources().collect())?;
    let bindings = shader.bindings(&taken.placed)?;
    let counts_workgroups = shader.compiler.remap_num_workgroups_builtin().is_some();
    shader.hide_unused()?;
    for (binding, target) in bind_targets(&taken.placed, &bindings) {
        shader.compiler.add_resource_binding(entry.model, binding, &target)?;
    }

    let artifact = shader.compiler.compile(&settings(version, options))?;
    let mut text = merge_aliased_buffers(&amend_hlsl(artifact.to_string())?);
    refuse_placeholders(&text)?;
    refuse_glsl_calls(&text, Emit::Hlsl)?;
    if counts_workgroups {
        let register = add_buffer(&mut taken, "workgroup_count", SlotKey::WorkgroupCount, Kind::WorkgroupCount)?;
        // SPIRV-Cross takes its own buffer for one of the unused, and leaves it out.
        let count = "uint3 SPIRV_Cross_NumWorkgroups_count;";
        text.insert_str(0, &format!("cbuffer SPIRV_Cross_NumWorkgroups : {register}\n{{\n    {count}\n}};\n\n"));
    }
    if text.contains(FIRST_VERTEX_BUFFER) {
        let register = add_buffer(&mut taken, "first_vertex", SlotKey::FirstVertex, Kind::FirstVertex)?;
        text = text.replace(FIRST_VERTEX_BUFFER, &format!("{} : {register}\n", FIRST_VERTEX_BUFFER.trim_end()));
    }
    taken.check_signature(&text)?;
    Ok((text, EntryPoint::new(&entry.name, prepared.name_of(entry), entry.stage, taken.placed)))
}

/// Returns its `register(...)`.
fn add_buffer(taken: &mut Taken, name: &str, key: SlotKey, kind: Kind) -> Result<String, Refusal> {
    let slot = taken.add(Resource::single(name, key, kind))?.slots[0];
    let space = slot.space.map(|space| format!(", space{space}")).unwrap_or_default();
    Ok(format!("register(b{}{space})", slot.index))
}

fn settings(version: HlslVersion, options: &TranslationOptions) -> hlsl::CompilerOptions {
    let mut settings = hlsl::CompilerOptions::default();
    settings.shader_model = shader_model(version);
    settings.enable_16bit_types = version.number() >= 62;
    settings.use_entry_point_name = true;
    settings.flatten_matrix_vertex_input_semantics = true;
    settings.support_nonzero_base_vertex_base_instance = options.hlsl_first_vertex;
    // These give points the size 1, which is the only one that gets this far.
    settings.point_size_compat = true;
    settings.point_coord_compat = true;
    settings
}

/// One more than the highest `SV_Target`.
fn render_targets(shader: &Shader<Hlsl>, module: &Outline) -> Result<u32, Refusal> {
    let mut count = 0;
    for output in shader.used(ResourceType::StageOutput)? {
        let literal = |decoration| shader.literal(output.id, decoration).map(Option::unwrap_or_default);
        let length = if let Some((_, Count::Array(length))) = module.element(output.id.id()) { length } else { 1 };
        count = count.max(literal(Decoration::Location)? + literal(Decoration::Index)? + length);
    }
    Ok(count)
}

/// SPIRV-Cross keeps one target for each binding, so resources that share a binding are merged.
fn bind_targets(resources: &[Placed], bindings: &[Option<(u32, u32)>]) -> HashMap<ResourceBinding, BindTarget> {
    let mut targets = HashMap::new();
    for (placed, binding) in resources.iter().zip(bindings) {
        let binding = binding.map_or(ResourceBinding::PushConstantBuffer, |(set, binding)| {
            ResourceBinding::from_qualified(set, binding)
        });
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
