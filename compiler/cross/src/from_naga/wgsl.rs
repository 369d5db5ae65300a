//! naga's IR to WGSL, with every entry point in one file.

use super::{
    layout,
    padding::with_member_sizes,
    program::{Program, all_resources, stage_of},
};
use crate::{
    mapping::{EntryPoint, Written},
    pattern::regex,
    refusal::Refusal,
    resource::{Kind, Resource},
    slots::{Api, Role, Slots},
};
use naga::{
    GlobalVariable, Handle, Module, ResourceBinding, ShaderStage,
    back::wgsl::{WriterFlags, write_string},
    valid::{Capabilities, ModuleInfo, ValidationFlags, Validator},
};
use shaderd_model::{Emit, TranslationOptions};
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Wgsl,
    /// A texture and a sampler that share a binding are the halves of a combined sampler.
    Spirv,
}

/// `uses` need only say which resources each entry point uses.
pub fn write(
    mut module: Module,
    uses: &ModuleInfo,
    source: Source,
    options: &TranslationOptions,
) -> Result<Written, Refusal> {
    let slots = Slots { api: Api::WebGpu, target: Emit::Wgsl, overrides: &options.slots };
    let declared: Vec<_> = all_resources(&module).collect();
    let mut resources = BTreeMap::new();
    for (global, resource) in &declared {
        let role = if resource.kind == Kind::Sampler { Role::Sampler } else { Role::Texture };
        let whole = combined_sampler(resource, &declared).filter(|_| source == Source::Spirv);
        let placed = slots.place(whole.unwrap_or_else(|| resource.clone()))?;
        if let Some(slot) = placed.slot(role).or(placed.slot(Role::Buffer)) {
            let binding = ResourceBinding { group: slot.space.unwrap_or(0), binding: slot.index };
            module.global_variables[*global].binding = Some(binding);
        }
        resources.insert(*global, placed.resource);
    }

    let mut entry_points = Vec::new();
    for (index, entry) in module.entry_points.iter().enumerate() {
        let mut used: Vec<Resource> = Vec::new();
        for (global, resource) in &resources {
            if !uses.get_entry_point(index)[*global].is_empty() && !used.contains(resource) {
                used.push(resource.clone());
            }
        }
        if let Some((first, second)) = aliases(&used) {
            return Err(Refusal::lacks(format_args!("two variables at one binding, as {first} and {second} are")));
        }
        entry_points.push(EntryPoint::new(&entry.name, "", stage_of(entry), slots.assign(used)?));
    }

    if source == Source::Wgsl && !module.overrides.is_empty() {
        // Their values are fixed, and a host must not find one that it can set in vain.
        module.overrides.iter_mut().for_each(|(_, fixed)| (fixed.name, fixed.id) = (None, None));
        naga::compact::compact(&mut module, naga::compact::KeepUnused::Yes);
    }
    let program = Program::whole(module, Capabilities::all())?;
    let text = write_string(&program.module, &program.info, WriterFlags::empty()).map_err(Refusal::caused_by)?;
    let text = with_directives(with_member_sizes(&text, &program.module)?, &program.module, source);
    let read_back = naga::front::wgsl::parse_str(&text).map_err(|error| Refusal::feature(error.message()))?;
    Validator::new(ValidationFlags::all(), Capabilities::all())
        .validate(&read_back)
        .map_err(|error| Refusal::caused_by(error.into_inner()))?;
    layout::check_same(&program.module, &read_back)?;
    for (entry, written) in entry_points.iter_mut().zip(read_back.entry_points) {
        entry.translated_name = written.name;
    }
    Ok(Written::one(Api::WebGpu, None, text, entry_points))
}

fn aliases(resources: &[Resource]) -> Option<(&Resource, &Resource)> {
    let mut pairs =
        (0..resources.len()).flat_map(|later| resources[..later].iter().map(move |first| (first, &resources[later])));
    pairs.find(|(first, second)| first.key == second.key)
}

/// The combined sampler of which this is one half.
fn combined_sampler(half: &Resource, declared: &[(Handle<GlobalVariable>, Resource)]) -> Option<Resource> {
    let at_same_binding = |kind| declared.iter().map(|(_, other)| other).find(|r| r.key == half.key && r.kind == kind);
    let texture = at_same_binding(Kind::Sampler).and(at_same_binding(Kind::Texture))?;
    let name = texture.name.strip_suffix("_image").unwrap_or(&texture.name).to_owned();
    matches!(half.kind, Kind::Texture | Kind::Sampler).then(|| Resource {
        name,
        kind: Kind::CombinedSampler,
        ..texture.clone()
    })
}

fn with_directives(mut text: String, module: &Module, source: Source) -> String {
    // Browsers refuse derivatives in control flow that they cannot prove uniform. GLSL allows them,
    // and naga's writer drops the `diagnostic` rules by which a WGSL source did.
    let has_fragment = module.entry_points.iter().any(|entry| entry.stage == ShaderStage::Fragment);
    if has_fragment && (source == Source::Spirv || !module.diagnostic_filters.is_empty()) {
        text.insert_str(0, "diagnostic(off, derivative_uniformity);\n");
    }
    // naga overlooks a 16-bit float that only an expression has.
    if !text.contains("enable f16;") && regex!(r"[< (]f16[>(]|[ (-][0-9.]+h[ ,;)]").is_match(&text) {
        text.insert_str(0, "enable f16;\n");
    }
    text
}
