//! WGSL to GLSL and ESSL, one file for each entry point.
//!
//! naga's writer comes first. Where it lacks a feature or glslang refuses its text, the entry point
//! goes to SPIR-V and SPIRV-Cross has a try.

use super::{
    glsl_arithmetic::with_defined_results,
    layout, padding,
    program::{BOUNDS_CHECKS, Program, stage_of},
};
use crate::{
    from_spirv::{self, Outline, lower},
    glsl::{Flavour, check, push_constants_name},
    mapping::{EntryPoint, Written},
    pattern::regex,
    refusal::{Refusal, or_else},
    resource::Kind,
    without_panics,
};
use naga::{
    GlobalVariable, Handle, Module,
    back::{glsl, spv},
    proc::{BoundsCheckPolicies, BoundsCheckPolicy},
};
use shaderd_model::TranslationOptions;
use shaderd_spirv::Editor;

pub fn write(module: &Module, flavour: Flavour, options: &TranslationOptions) -> Result<Written, Refusal> {
    let files = module.entry_points.iter().map(|entry| {
        let alone = Module { entry_points: vec![entry.clone()], ..module.clone() };
        let direct = without_panics(|| write_directly(alone.clone(), flavour, options));
        or_else(direct, || write_through_spirv(alone, flavour, options))
    });
    Written::each(flavour.slots(options).api, flavour.version, files)
}

/// ESSL cannot ask for a texture's number of levels, which clamping a load needs.
fn bounds_checks(flavour: Flavour) -> BoundsCheckPolicies {
    let can_clamp = !flavour.es && flavour.version >= 450;
    BoundsCheckPolicies {
        image_load: if can_clamp { BOUNDS_CHECKS.image_load } else { BoundsCheckPolicy::Unchecked },
        ..BOUNDS_CHECKS
    }
}

fn write_directly(
    module: Module,
    flavour: Flavour,
    options: &TranslationOptions,
) -> Result<(String, EntryPoint), Refusal> {
    let version =
        if flavour.es { glsl::Version::new_gles(flavour.version) } else { glsl::Version::Desktop(flavour.version) };
    // At 410 naga joins varyings by name and SPIRV-Cross by location, and their stages would not link.
    if flavour.vulkan || version.supports_explicit_locations() != flavour.locates_varyings() {
        return Err(Refusal::lacks("this flavour through naga"));
    }
    let mut program = Program::new(with_defined_results(module)?, glsl::supported_capabilities())?;
    let gaps = layout::glsl_gaps(&program.module)?;
    padding::mark_padded_structs(&mut program.module, &gaps);
    let entry = &program.module.entry_points[0];
    let stage = stage_of(entry);
    let mut placed = program.assign(0, flavour.slots(options))?;
    placed.retain(|(_, placed)| placed.resource.kind != Kind::Sampler);

    let binding_of = |global: Handle<GlobalVariable>| program.module.global_variables[global].binding;
    let bindings =
        placed.iter().filter_map(|(global, placed)| Some((binding_of(*global)?, placed.slots[0].index as u8)));
    let settings = glsl::Options {
        version,
        writer_flags: glsl::WriterFlags::TEXTURE_SHADOW_LOD,
        binding_map: bindings.collect(),
        zero_initialize_workgroup_memory: true,
    };
    let pipeline =
        glsl::PipelineOptions { shader_stage: entry.stage, entry_point: entry.name.clone(), multiview: None };
    let mut text = String::new();
    let names =
        glsl::Writer::new(&mut text, &program.module, &program.info, &settings, &pipeline, bounds_checks(flavour))
            .and_then(|mut writer| writer.write())
            .map_err(Refusal::caused_by)?;

    for (global, placed) in &mut placed {
        if let Some((name, pair)) = names.texture_mapping.iter().find(|(_, pair)| pair.texture == *global) {
            placed.identifier = Some(name.clone());
            placed.sampled_with = pair.sampler.and_then(binding_of).map(|bound| (bound.group, bound.binding));
        } else if placed.resource.kind == Kind::PushConstants {
            let name = push_constants_name(stage);
            text = ["vs", "fs", "cs"]
                .iter()
                .fold(text, |text, s| text.replace(&format!("_immediates_binding_{s}"), &name));
            placed.identifier = Some(name);
        } else {
            placed.identifier = names.uniforms.get(global).cloned();
        }
    }
    // naga asks a storage image for its layers as if it had levels.
    let text = regex!(r"imageSize\(([^(), ]+), 0\)").replace_all(&text, "imageSize($1)").into_owned();
    let text = padding::with_filler_members(text, &gaps);
    check(&text, stage, flavour)?;
    Ok((text, EntryPoint::new(&entry.name, "main", stage, placed.into_iter().map(|(_, placed)| placed).collect())))
}

fn write_through_spirv(
    module: Module,
    flavour: Flavour,
    options: &TranslationOptions,
) -> Result<(String, EntryPoint), Refusal> {
    let program = Program::new(module, spv::supported_capabilities())?;
    let settings = spv::Options {
        lang_version: (1, 4),
        flags: spv::WriterFlags::DEBUG | spv::WriterFlags::LABEL_VARYINGS,
        // As naga's own GLSL writer does, this leaves buffers and arrays to the driver's robust access.
        bounds_check_policies: BoundsCheckPolicies {
            image_load: bounds_checks(flavour).image_load,
            ..Default::default()
        },
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::Polyfill,
        force_loop_bounding: false,
        ..Default::default()
    };
    let words = spv::write_vec(&program.module, &program.info, &settings, None).map_err(Refusal::caused_by)?;
    let mut editor = Editor::open(&words)?;
    lower::suit_images_to_glsl(&mut editor);
    let words = editor.finish();
    let outline = Outline::of(&words)?;
    // The depth was remapped in naga's IR.
    let options = TranslationOptions { remap_depth: false, ..options.clone() };
    let (text, mut entry) =
        from_spirv::glsl::write_entry(&outline, &outline.entries[0], flavour, &options).map_err(|refusal| {
            // SPIRV-Cross would name neither the buffer nor a remedy that we offer.
            let is_about_layout = refusal.to_string().contains("cannot be expressed");
            layout::glsl_gaps(&program.module).err().filter(|_| is_about_layout).unwrap_or(refusal)
        })?;
    // naga's SPIR-V wraps the push constants in a struct of one member.
    for placed in entry.resources.iter_mut().filter(|placed| placed.resource.kind == Kind::PushConstants) {
        placed.identifier = placed.identifier.take().map(|name| name + "._m0");
    }
    Ok((text, entry))
}
