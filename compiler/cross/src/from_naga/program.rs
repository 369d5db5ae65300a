//! A module that a back end can take, and the resources of its entry points.

use crate::{
    refusal::Refusal,
    resource::{Count, Kind, Resource},
    slots::{Placed, Slots},
};
use naga::{
    AddressSpace, ArraySize, GlobalVariable, Handle, ImageClass, Module, ShaderStage, StorageAccess, TypeInner,
    compact::{KeepUnused, compact},
    proc::{BoundsCheckPolicies, BoundsCheckPolicy},
    valid::{Capabilities, ModuleInfo, ValidationFlags, Validator},
};
use shaderd_model::{SlotKey, Stage};

/// WGSL promises that no index reaches outside its array, buffer or texture.
pub const BOUNDS_CHECKS: BoundsCheckPolicies = BoundsCheckPolicies {
    index: BoundsCheckPolicy::Restrict,
    buffer: BoundsCheckPolicy::Restrict,
    image_load: BoundsCheckPolicy::Restrict,
    binding_array: BoundsCheckPolicy::Unchecked,
};

pub struct Program {
    pub module: Module,
    pub info: ModuleInfo,
}

impl Program {
    /// Drops what no entry point uses, so that only a feature in use can be refused.
    pub fn new(mut module: Module, supported: Capabilities) -> Result<Self, Refusal> {
        compact(&mut module, KeepUnused::No);
        // An external texture would need four slots, and conversion code that only wgpu knows how to feed.
        Self::whole(module, supported - Capabilities::TEXTURE_EXTERNAL)
    }

    pub fn whole(module: Module, supported: Capabilities) -> Result<Self, Refusal> {
        let checks = ValidationFlags::all() - ValidationFlags::CONTROL_FLOW_UNIFORMITY;
        let info =
            Validator::new(checks, supported).validate(&module).map_err(|e| Refusal::caused_by(e.into_inner()))?;
        Ok(Self { module, info })
    }

    /// The resources that the entry point at this index uses.
    pub fn resources(&self, entry: usize) -> impl Iterator<Item = (Handle<GlobalVariable>, Resource)> {
        let uses = self.info.get_entry_point(entry);
        all_resources(&self.module).filter(move |(global, _)| !uses[*global].is_empty())
    }

    pub fn assign(&self, entry: usize, slots: Slots) -> Result<Vec<(Handle<GlobalVariable>, Placed)>, Refusal> {
        let (globals, resources): (Vec<_>, Vec<_>) = self.resources(entry).unzip();
        Ok(globals.into_iter().zip(slots.assign(resources)?).collect())
    }
}

pub fn all_resources(module: &Module) -> impl Iterator<Item = (Handle<GlobalVariable>, Resource)> {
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

pub fn stage_of(entry: &naga::EntryPoint) -> Stage {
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

/// `supported`, without the capabilities that came after `version`.
pub fn available(supported: Capabilities, since: &[(Capabilities, u16)], version: u16) -> Capabilities {
    since.iter().filter(|(_, since)| version < *since).fold(supported, |left, (later, _)| left - *later)
}
