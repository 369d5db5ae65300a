//! SPIR-V to GLSL and ESSL.

use super::{
    leftovers::refuse_placeholders,
    lower,
    outline::{Entry, Outline, is_ray_tracing},
    shader::{Shader, Variable},
};
use crate::{
    glsl::{Flavour, check, push_constants_name},
    mapping::{EntryPoint, Written},
    refusal::Refusal,
    resource::{Count, Kind},
    slots::{Placed, Slots},
};
use shaderd_model::{Stage, TranslationOptions};
use shaderd_spirv::Editor;
use spirv::{Capability, Decoration};
use spirv_cross2::{
    compile::glsl::{CompilerOptions, GlslVersion},
    handle::{Handle, VariableId},
    reflect::ResourceType,
    targets::Glsl,
};

/// What SPIRV-Cross would write for OpenGL, though no driver has it.
const VULKAN_FEATURES: [(Capability, &str, u16); 3] = [
    (Capability::RayQueryKHR, "ray queries", u16::MAX),
    (Capability::PhysicalStorageBufferAddresses, "buffer references", u16::MAX),
    (Capability::MultiView, "gl_ViewIndex", u16::MAX),
];

/// A texture unit holds one sampler, so a texture that meets more takes further units. They lie
/// past those of sets 0 to 3, and the fragment stage's lie apart from the earlier stages'.
const SPARE_UNITS: u32 = 64;
const SPARE_UNITS_BEFORE_FRAGMENT: u32 = 72;

type Declared = Vec<(Handle<VariableId>, Placed)>;

pub fn write(module: &Outline, flavour: Flavour, options: &TranslationOptions) -> Result<Written, Refusal> {
    if module.has(Capability::DemoteToHelperInvocation) && !flavour.vulkan {
        let mut editor = Editor::open(module.words)?;
        lower::use_plain_discard(&mut editor);
        return write(&Outline::of(&editor.finish())?, flavour, options);
    }
    let files = module.entries.iter().map(|entry| write_entry(module, entry, flavour, options));
    Written::each(flavour.slots(options).api, flavour.version, files)
}

pub fn write_entry(
    module: &Outline,
    entry: &Entry,
    flavour: Flavour,
    options: &TranslationOptions,
) -> Result<(String, EntryPoint), Refusal> {
    if !flavour.vulkan {
        module.refuse_stages(|stage| is_ray_tracing(stage) || flavour.es && stage.needs_vulkan_1_2())?;
        module.refuse(&VULKAN_FEATURES, flavour.version)?;
    }
    if flavour.es && module.has(Capability::Float16) {
        return Err(Refusal::lacks("16-bit floats (f16)"));
    }
    let slots = flavour.slots(options);
    let mut shader = Shader::<Glsl>::open(module, entry)?;
    let placed = slots.assign(shader.variables.iter().map(|variable| variable.resource.clone()))?;
    let mut declared: Declared = shader.variables.iter().map(|variable| variable.id).zip(placed).collect();
    shader.hide_unused()?;
    name_the_nameless(&mut shader)?;
    if flavour.vulkan {
        shader.compiler.add_header_line("// GLSL for Vulkan, not OpenGL.")?;
    } else {
        declared = combine_samplers(&mut shader, declared, entry.stage, slots)?;
        name_blocks_by_stage(&mut shader, entry.stage)?;
    }
    if !flavour.locates_varyings() {
        name_varyings_by_location(&mut shader, entry.stage)?;
    }
    for (id, placed) in &declared {
        if let Some(slot) = placed.slots.first() {
            shader.compiler.set_decoration(*id, Decoration::Binding, Some(slot.index))?;
            shader.compiler.set_decoration(*id, Decoration::DescriptorSet, slot.space)?;
        }
    }

    let mut settings = CompilerOptions::default();
    settings.version = version(flavour);
    settings.vulkan_semantics = flavour.vulkan;
    settings.es_default_float_precision_highp = true;
    // macOS, the reason to ask for an old version, lacks this extension.
    settings.enable_420pack_extension = false;
    let remaps_depth = options.remap_depth && !flavour.vulkan;
    // SPIRV-Cross would remap at the end of a geometry shader, when its vertices have gone.
    settings.common.fixup_clipspace = remaps_depth && entry.stage != Stage::Geometry;
    let artifact = shader.compiler.compile(&settings)?;
    // SPIRV-Cross has no name for this built-in.
    let text = artifact.to_string().replace("gl_BuiltIn_5352", "gl_GeometryIndexEXT");
    let text = if remaps_depth && entry.stage == Stage::Geometry { remap_depth_of_each_vertex(&text) } else { text };
    refuse_placeholders(&text)?;
    check(&text, entry.stage, flavour)?;

    for (id, placed) in declared.iter_mut().filter(|_| !flavour.vulkan) {
        placed.identifier = if is_block(placed.resource.kind) && text_has_blocks(flavour) {
            artifact.remapped_declared_block_name(*id)?.map(|name| name.to_string())
        } else {
            artifact.name(*id)?.map(|name| name.to_string())
        };
    }
    let resources = declared.into_iter().map(|(_, placed)| placed).collect();
    Ok((text, EntryPoint::new(&entry.name, "main", entry.stage, resources)))
}

/// SPIRV-Cross writes each statement on a line of its own, and always in braces.
fn remap_depth_of_each_vertex(text: &str) -> String {
    let with_remap = |line: &str| {
        let statement = line.trim_start();
        let emits = statement.starts_with("EmitVertex(") || statement.starts_with("EmitStreamVertex(");
        let indent = &line[..line.len() - statement.len()];
        if emits {
            format!("{indent}gl_Position.z = 2.0 * gl_Position.z - gl_Position.w;\n{line}")
        } else {
            line.to_owned()
        }
    };
    text.split_inclusive('\n').map(with_remap).collect()
}

fn is_block(kind: Kind) -> bool {
    matches!(kind, Kind::UniformBuffer | Kind::StorageBuffer | Kind::ReadOnlyStorageBuffer)
}

/// The oldest versions get a plain uniform struct in place of each block.
fn text_has_blocks(flavour: Flavour) -> bool {
    flavour.version >= 130
}

/// Replaces each separate texture with one uniform for each sampler that it meets.
fn combine_samplers(
    shader: &mut Shader<Glsl>,
    declared: Declared,
    stage: Stage,
    slots: Slots,
) -> Result<Declared, Refusal> {
    let stand_in = shader.compiler.create_dummy_sampler_for_combined_images()?;
    shader.compiler.build_combined_image_samplers(stand_in)?;
    let find = |id| declared.iter().find(|(declared, _)| *declared == id).map(|(_, placed)| placed);
    let mut pairs: Vec<_> = shader.compiler.combined_image_samplers()?.collect();
    // A texture's own unit goes to its lowest sampler; the stand-in for texel fetches comes last.
    pairs.sort_by_key(|pair| find(pair.sampler_id).map_or((1, None), |placed| (0, Some(placed.resource.key))));

    let mut spare_unit = if stage < Stage::Fragment { SPARE_UNITS_BEFORE_FRAGMENT } else { SPARE_UNITS };
    let mut combined = Declared::new();
    for (position, pair) in pairs.iter().enumerate() {
        let Some(mut placed) = find(pair.image_id).cloned() else { continue };
        let sampler = find(pair.sampler_id).map(|sampler| &sampler.resource);
        if pairs[..position].iter().any(|earlier| earlier.image_id == pair.image_id) {
            placed.slots[0].index = spare_unit;
            spare_unit += if let Count::Array(length) = placed.resource.count { length } else { 1 };
        }
        placed.sampled_with = sampler.and_then(|sampler| sampler.set_and_binding());
        let name = format!("{}_{}", placed.resource.name, sampler.map_or("texels", |sampler| &sampler.name));
        shader.compiler.set_name(pair.combined_id, name)?;
        combined.push((pair.combined_id, placed));
    }
    let is_replaced =
        |id, placed: &Placed| placed.resource.kind == Kind::Sampler || pairs.iter().any(|pair| pair.image_id == id);
    combined.extend(declared.into_iter().filter(|(id, placed)| !is_replaced(*id, placed)));
    slots.check_overlaps(&combined.iter().map(|(_, placed)| placed.clone()).collect::<Vec<_>>())?;
    Ok(combined)
}

/// SPIRV-Cross would name them by id, and unrelated ones in two stages could then clash.
fn name_the_nameless(shader: &mut Shader<Glsl>) -> Result<(), Refusal> {
    let opaque = shader.variables.iter().filter(|variable| !is_block(variable.resource.kind));
    let mut names: Vec<_> = opaque.map(|variable| (variable.id, variable.resource.name.clone())).collect();
    for (varyings, prefix) in [(ResourceType::StageInput, "in"), (ResourceType::StageOutput, "out")] {
        for varying in shader.used(varyings)? {
            let location = shader.literal(varying.id, Decoration::Location)?;
            names.extend(location.map(|location| (varying.id, format!("{prefix}_location{location}"))));
        }
    }
    for (id, name) in names {
        if shader.compiler.name(id)?.is_none() {
            shader.compiler.set_name(id, name)?;
        }
    }
    Ok(())
}

/// Vulkan lets two stages give one name to different blocks. OpenGL would refuse to link them.
fn name_blocks_by_stage(shader: &mut Shader<Glsl>, stage: Stage) -> Result<(), Refusal> {
    let suffix = format!("_{}", stage.extension());
    for Variable { id, base_type, resource } in &shader.variables {
        if resource.kind == Kind::PushConstants {
            shader.compiler.set_name(*id, push_constants_name(stage))?;
        } else if is_block(resource.kind) {
            let name = shader.compiler.name(*base_type)?.map_or_else(|| resource.name.clone(), |name| name.to_string());
            if !name.ends_with(&suffix) {
                shader.compiler.set_name(*base_type, name + &suffix)?;
            }
        }
    }
    Ok(())
}

/// Uses naga's names, so that stages from both source languages link.
fn name_varyings_by_location(shader: &mut Shader<Glsl>, stage: Stage) -> Result<(), Refusal> {
    let varyings = match stage {
        Stage::Vertex => ResourceType::StageOutput,
        Stage::Fragment => ResourceType::StageInput,
        Stage::Compute => return Ok(()),
        _ => return Err(Refusal::lacks(format_args!("locations on the varyings of a {stage} shader"))),
    };
    for varying in shader.used(varyings)? {
        if let Some(location) = shader.literal(varying.id, Decoration::Location)? {
            shader.compiler.set_name(varying.id, format!("_vs2fs_location{location}"))?;
        }
    }
    Ok(())
}

fn version(flavour: Flavour) -> GlslVersion {
    match flavour.version {
        100 => GlslVersion::Glsl100Es,
        300 => GlslVersion::Glsl300Es,
        310 => GlslVersion::Glsl310Es,
        320 => GlslVersion::Glsl320Es,
        120 => GlslVersion::Glsl120,
        130 => GlslVersion::Glsl130,
        140 => GlslVersion::Glsl140,
        150 => GlslVersion::Glsl150,
        330 => GlslVersion::Glsl330,
        400 => GlslVersion::Glsl400,
        410 => GlslVersion::Glsl410,
        420 => GlslVersion::Glsl420,
        430 => GlslVersion::Glsl430,
        440 => GlslVersion::Glsl440,
        450 => GlslVersion::Glsl450,
        _ => GlslVersion::Glsl460,
    }
}
