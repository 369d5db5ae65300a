//! WGSL to Metal, with every entry point in one file.

use super::program::{BOUNDS_CHECKS, Program, available, stage_of};
use crate::{
    mapping::{EntryPoint, Written},
    pattern::regex,
    refusal::Refusal,
    resource::{Count, Kind, Resource},
    slots::{Api, Placed, Role, Slots},
};
use naga::{
    GlobalVariable, Handle, Module,
    back::msl::{self, BindSamplerTarget, BindTarget, EntryPointResources},
    valid::Capabilities,
};
use regex::Captures;
use shaderd_model::{Emit, MslVersion, TranslationOptions};
use std::collections::BTreeMap;

/// What naga would write for a version without it, and the first that has it.
const FEATURES: [(Capabilities, u16); 6] = [
    (Capabilities::SUBGROUP, 22),
    (Capabilities::SHADER_INT64, 23),
    (Capabilities::SHADER_INT64_ATOMIC_MIN_MAX, 24),
    (Capabilities::SHADER_FLOAT32_ATOMIC, 30),
    (Capabilities::TEXTURE_ATOMIC, 31),
    (Capabilities::TEXTURE_INT64_ATOMIC, 31),
];

pub fn write(module: &Module, version: MslVersion, options: &TranslationOptions) -> Result<Written, Refusal> {
    let number = version.number();
    let program = Program::new(module.clone(), available(msl::supported_capabilities(), &FEATURES, number))?;
    let slots = Slots { api: Api::Metal, target: Emit::Msl, overrides: &options.slots };
    let mut settings = msl::Options {
        lang_version: ((number / 10) as u8, (number % 10) as u8),
        // Names the varyings as SPIRV-Cross does, so that stages from both languages link.
        spirv_cross_compatibility: true,
        fake_missing_bindings: false,
        bounds_check_policies: BOUNDS_CHECKS,
        ..Default::default()
    };
    let mut sized_slots = BTreeMap::new();
    let mut entry_points = Vec::new();
    for (index, entry) in program.module.entry_points.iter().enumerate() {
        let (globals, mut resources): (Vec<_>, Vec<_>) = program.resources(index).map(as_on_metal).unzip();
        if globals.iter().any(|&global| has_runtime_size(&program.module, global)) {
            resources.push(Resource::buffer_sizes());
        }
        let placed = slots.assign(resources)?;
        for (&global, placed) in globals.iter().zip(&placed).filter(|pair| has_runtime_size(&program.module, *pair.0)) {
            if placed.resource.count != Count::One {
                return Err(Refusal::lacks(format_args!("arrays of buffers, such as {}", placed.resource)));
            }
            sized_slots.insert(global.index(), placed.slots[0].index);
        }
        settings.per_entry_point_map.insert(entry.name.clone(), bind_targets(&placed));
        entry_points.push(EntryPoint::new(&entry.name, "", stage_of(entry), placed));
    }

    let (text, names) = msl::write_string(&program.module, &program.info, &settings, &Default::default())
        .map_err(Refusal::caused_by)?;
    for (entry, name) in entry_points.iter_mut().zip(names.entry_point_names) {
        entry.translated_name = name.map_err(Refusal::caused_by)?;
    }
    Ok(Written::one(Api::Metal, Some(version.to_string()), index_sizes_by_slot(&text, &sized_slots), entry_points))
}

/// naga passes every array of resources in a buffer.
fn as_on_metal((global, resource): (Handle<GlobalVariable>, Resource)) -> (Handle<GlobalVariable>, Resource) {
    let kind = if resource.count == Count::One { resource.kind } else { Kind::ArgumentBuffer };
    (global, Resource { kind, ..resource })
}

fn has_runtime_size(module: &Module, global: Handle<GlobalVariable>) -> bool {
    let ty = &module.types[module.global_variables[global].ty].inner;
    let is_buffer = matches!(module.global_variables[global].space, naga::AddressSpace::Storage { .. });
    is_buffer && (ty.is_dynamically_sized(&module.types) || matches!(ty, naga::TypeInner::BindingArray { .. }))
}

fn bind_targets(resources: &[Placed]) -> EntryPointResources {
    let mut targets = EntryPointResources::default();
    for placed in resources {
        // No table has more than 128 slots.
        let slot = |role| placed.slot(role).map(|slot| slot.index as u8);
        match (placed.resource.set_and_binding(), placed.resource.kind) {
            (Some((group, binding)), kind) => {
                let target = BindTarget {
                    buffer: slot(Role::Buffer),
                    texture: slot(Role::Texture),
                    sampler: slot(Role::Sampler).map(BindSamplerTarget::Resource),
                    external_texture: None,
                    mutable: matches!(kind, Kind::StorageBuffer | Kind::StorageImage),
                };
                targets.resources.insert(naga::ResourceBinding { group, binding }, target);
            }
            (None, Kind::PushConstants) => targets.immediates_buffer = slot(Role::Buffer),
            (None, _) => targets.sizes_buffer = slot(Role::Buffer),
        }
    }
    targets
}

/// naga lays the buffers' sizes out in the order of their declarations. SPIRV-Cross indexes them by
/// slot, which an engine can fill without knowing the shader, so naga's text is made to match.
fn index_sizes_by_slot(text: &str, slot_of_global: &BTreeMap<usize, u32>) -> String {
    let length = slot_of_global.values().max().map_or(1, |last| last + 1);
    let declaration = format!("struct _mslBufferSizes {{\n    uint size[{length}];\n}}");
    let text = regex!(r"struct _mslBufferSizes \{[^}]*\}").replace(text, declaration);
    let by_slot = |found: &Captures| {
        let slot = found[1].parse().ok().and_then(|global| slot_of_global.get(&global));
        format!("_buffer_sizes.size[{}]", slot.unwrap_or(&0))
    };
    regex!(r"_buffer_sizes\.size([0-9]+)").replace_all(&text, by_slot).into_owned()
}
