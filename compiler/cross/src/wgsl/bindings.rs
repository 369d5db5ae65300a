//! The group and binding of each resource in WGSL.

use crate::{
    mapping::EntryPoint,
    refusal::Refusal,
    resource::{Count, Kind, Resource},
    slots::{Api, Role, Slots},
};
use naga::{
    AddressSpace, ArraySize, GlobalVariable, Handle, ImageClass, Module, ResourceBinding, ShaderStage, StorageAccess,
    TypeInner, valid::ModuleInfo,
};
use shaderd_model::{Emit, SlotKey, Stage, TranslationOptions};

pub struct Bindings {
    /// The variables whose binding is not the one declared.
    pub moved: Vec<(Handle<GlobalVariable>, ResourceBinding)>,
    pub entry_points: Vec<EntryPoint>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Wgsl,
    /// A texture and a sampler that share a binding are the halves of a combined sampler.
    Spirv,
}

/// `uses` need only say which resources each entry point uses.
pub fn place(
    module: &Module,
    uses: &ModuleInfo,
    source: Source,
    options: &TranslationOptions,
) -> Result<Bindings, Refusal> {
    let slots = Slots { api: Api::WebGpu, target: Emit::Wgsl, overrides: &options.slots };
    let declared: Vec<_> = all_resources(module).collect();
    let (mut resources, mut moved) = (Vec::new(), Vec::new());
    for (global, resource) in &declared {
        let role = if resource.kind == Kind::Sampler { Role::Sampler } else { Role::Texture };
        let whole = (source == Source::Spirv).then(|| combined_sampler(resource, &declared)).flatten();
        let placed = slots.place(whole.unwrap_or_else(|| resource.clone()))?;
        if let Some(slot) = placed.slot(role).or(placed.slot(Role::Buffer)) {
            let binding = ResourceBinding { group: slot.space.unwrap_or(0), binding: slot.index };
            moved.extend((module.global_variables[*global].binding != Some(binding)).then_some((*global, binding)));
        }
        resources.push((*global, placed.resource));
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
    Ok(Bindings { moved, entry_points })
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

fn all_resources(module: &Module) -> impl Iterator<Item = (Handle<GlobalVariable>, Resource)> {
    module.global_variables.iter().filter_map(|(handle, global)| Some((handle, describe(module, global)?)))
}

/// A block without a name goes by its type's.
pub fn name_of<'a>(module: &'a Module, global: &'a GlobalVariable) -> &'a str {
    let own = global.name.as_deref().filter(|name| !name.is_empty());
    own.or(module.types[global.ty].name.as_deref()).unwrap_or_default()
}

fn describe(module: &Module, global: &GlobalVariable) -> Option<Resource> {
    let name = name_of(module, global).to_owned();
    let (element, count) = match module.types[global.ty].inner {
        TypeInner::BindingArray { base, size: ArraySize::Constant(length) } => (base, Count::Array(length.get())),
        TypeInner::BindingArray { base, .. } => (base, Count::Unbounded),
        _ => (global.ty, Count::One),
    };
    let kind = match (global.space, &module.types[element].inner) {
        (AddressSpace::Immediate, _) => return Some(Resource::push_constants(&name)),
        (AddressSpace::Uniform, _) => Kind::UniformBuffer,
        (AddressSpace::Storage { access }, _) if access.contains(StorageAccess::STORE) => Kind::StorageBuffer,
        (AddressSpace::Storage { .. }, _) => Kind::ReadOnlyStorageBuffer,
        (_, TypeInner::Image { class: ImageClass::Storage { .. }, .. }) => Kind::StorageImage,
        (_, TypeInner::Image { .. }) => Kind::Texture,
        (_, TypeInner::Sampler { .. }) => Kind::Sampler,
        (_, TypeInner::AccelerationStructure { .. }) => Kind::AccelerationStructure,
        _ => return None,
    };
    let bound = global.binding?;
    Some(Resource { name, key: SlotKey::Binding { set: bound.group, binding: bound.binding }, kind, count })
}

fn stage_of(entry: &naga::EntryPoint) -> Stage {
    match entry.stage {
        ShaderStage::Vertex => Stage::Vertex,
        ShaderStage::Fragment => Stage::Fragment,
        ShaderStage::Compute => Stage::Compute,
        ShaderStage::Task => Stage::Task,
        ShaderStage::Mesh => Stage::Mesh,
        ShaderStage::RayGeneration => Stage::RayGeneration,
        ShaderStage::AnyHit => Stage::AnyHit,
        ShaderStage::ClosestHit => Stage::ClosestHit,
        ShaderStage::Miss => Stage::Miss,
    }
}
