//! SPIR-V to GLSL and ESSL.

use super::{
    leftovers::refuse_placeholders,
    outline::{Entry, Outline, is_ray_tracing},
    shader::{Shader, Variable},
    units::combine_samplers,
};
use crate::{
    glsl::{Flavour, check, push_constants_name},
    mapping::{EntryPoint, Written},
    prepare::{self, Prepared, WRAPPED},
    refusal::Refusal,
    resource::Kind,
    slots::Taken,
};
use shaderd_model::{Stage, TranslationOptions};
use spirv::{Capability, Decoration};
use spirv_cross2::{
    compile::glsl::{CompilerOptions, GlslVersion},
    reflect::ResourceType,
    targets::Glsl,
};

/// What SPIRV-Cross would write for OpenGL, though no driver has it.
const VULKAN_FEATURES: [(Capability, &str, u16); 3] = [
    (Capability::RayQueryKHR, "ray queries", u16::MAX),
    (Capability::PhysicalStorageBufferAddresses, "buffer references", u16::MAX),
    (Capability::MultiView, "gl_ViewIndex", u16::MAX),
];

/// What brings ESSL 100 up to 300, and so is nearly everywhere.
const WEBGL_EXTENSIONS: [&str; 4] =
    ["GL_OES_standard_derivatives", "GL_EXT_shader_texture_lod", "GL_EXT_frag_depth", "GL_EXT_draw_buffers"];

pub fn write(module: &Outline, flavour: Flavour, options: &TranslationOptions) -> Result<Written, Refusal> {
    if !flavour.vulkan {
        module.refuse_stages(|stage| is_ray_tracing(stage) || flavour.es && stage.needs_vulkan_1_2())?;
        module.refuse(&VULKAN_FEATURES, flavour.version)?;
    }
    if flavour.es {
        module.refuse(&[(Capability::Float16, "16-bit floats (f16)", u16::MAX)], flavour.version)?;
    }
    let prepared = prepare::for_glsl(module, flavour)?;
    let files = module.entries.iter().map(|entry| {
        let write = |as_for_vulkan| write_entry(&prepared, entry, flavour, as_for_vulkan, options);
        match write(flavour.vulkan) {
            // OpenGL has the same subgroup extensions, but SPIRV-Cross writes most of them only for Vulkan.
            Err(refusal) if !flavour.vulkan && module.has_subgroups() => write(true).or(Err(refusal)),
            settled => settled,
        }
    });
    Written::each(flavour.slots(options).api, flavour.version, files)
}

fn write_entry(
    prepared: &Prepared,
    entry: &Entry,
    flavour: Flavour,
    as_for_vulkan: bool,
    options: &TranslationOptions,
) -> Result<(String, EntryPoint), Refusal> {
    let mut shader = Shader::<Glsl>::open(prepared, entry)?;
    shader.hide_unused()?;
    name_the_nameless(&mut shader)?;
    let mut samplers = Vec::new();
    if flavour.vulkan {
        shader.compiler.add_header_line("// GLSL for Vulkan, not OpenGL.")?;
    } else {
        samplers = combine_samplers(&mut shader)?;
        name_blocks_by_stage(&mut shader, entry.stage)?;
    }
    if !flavour.locates_varyings() {
        name_varyings_by_location(&mut shader, entry.stage)?;
    }
    let mut taken = Taken::new(flavour.slots(options), entry.stage);
    taken.add_all(shader.resources().collect())?;
    for (variable, placed) in shader.variables.iter().zip(&taken.placed) {
        if let Some(slot) = placed.slots.first() {
            shader.compiler.set_decoration(variable.id, Decoration::Binding, Some(slot.index))?;
            shader.compiler.set_decoration(variable.id, Decoration::DescriptorSet, slot.space)?;
        }
    }

    let mut settings = CompilerOptions::default();
    settings.version = version(flavour);
    settings.vulkan_semantics = as_for_vulkan;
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
    let text = if flavour.vulkan { text } else { with_plain_push_constant(text, entry.stage) };
    refuse_placeholders(&text)?;
    let extensions = required_extensions(&text, flavour)?;
    check(&text, entry.stage, flavour)?;
    taken.check_signature(&text)?;

    for ((variable, placed), sampler) in shader.variables.iter().zip(&mut taken.placed).zip(samplers) {
        placed.sampled_with = sampler;
        placed.identifier = if is_block(placed.resource.kind) && flavour.has_blocks() {
            artifact.remapped_declared_block_name(variable.id)?.map(|name| name.to_string())
        } else {
            artifact.name(variable.id)?.map(|name| name.to_string())
        };
    }
    Ok((text, EntryPoint { extensions, ..EntryPoint::new(&entry.name, "main", entry.stage, taken.placed) }))
}

/// Those who name ESSL 100 or 300 mostly mean WebGL, where a shader that needs another extension would not load.
fn required_extensions(text: &str, flavour: Flavour) -> Result<Vec<String>, Refusal> {
    let (mut required, mut conditions) = (Vec::new(), 0);
    for directive in text.lines().filter(|line| line.starts_with('#')) {
        conditions += i32::from(directive.starts_with("#if")) - i32::from(directive == "#endif");
        let name = directive.strip_prefix("#extension ").and_then(|rest| rest.strip_suffix(" : require"));
        // Under a condition it is one of several that would do.
        required.extend(name.filter(|_| conditions == 0).map(str::to_owned));
    }
    let is_for_webgl = flavour.es && flavour.version <= 300;
    match required.iter().find(|name| is_for_webgl && !WEBGL_EXTENSIONS.contains(&name.as_str())) {
        Some(name) if name.contains("noperspective") => {
            Err(Refusal::lacks(format_args!("linear (noperspective) interpolation without {name}")))
        }
        Some(name) => Err(Refusal::feature(format!("the shader would need the extension {name}"))),
        None => Ok(required),
    }
}

/// WGSL's push constants need not be a struct, though SPIR-V's must.
fn with_plain_push_constant(text: String, stage: Stage) -> String {
    let name = push_constants_name(stage);
    let unwrapped = || {
        let (before, after) = text.split_once(&format!("_block {name};"))?;
        let (before, _) = before.rsplit_once("};\n\nuniform ")?;
        let (before, member) =
            before.rsplit_once("struct ").and_then(|(a, b)| Some((a, b.split_once('{')?.1.trim())))?;
        let (ty, lengths) = member.split_once(&format!(" {WRAPPED}")).filter(|_| member.lines().count() == 1)?;
        Some(format!("{before}uniform {ty} {name}{lengths}{}", after.replace(&format!("{name}.{WRAPPED}"), &name)))
    };
    unwrapped().unwrap_or(text)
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

/// Stages without locations are joined by name.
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
