//! The mapping from set, binding and kind to each API's slots.

mod by_binding;
mod signature;
mod taken;

pub use taken::Taken;

use crate::{
    refusal::Refusal,
    resource::{Count, Kind, Resource},
};
use shaderd_model::{Emit, SlotOverride, SlotOverrides, SlotPacking, Stage};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    Metal,
    /// Shader model 5.0, which has no register spaces.
    Direct3d11,
    Direct3d12,
    OpenGl,
    Vulkan,
    WebGpu,
}

/// A run of slots that an API numbers apart from the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Table {
    /// Every buffer on Metal, and `b` on Direct3D.
    Buffers,
    /// `t` on Direct3D.
    Textures,
    Samplers,
    /// OpenGL's storage blocks, and `u` on Direct3D.
    Storage,
    /// OpenGL's image units.
    Images,
    /// The bindings of Vulkan and WebGPU, which hold every kind.
    Bindings,
}

impl Table {
    pub fn register(self) -> char {
        match self {
            Self::Buffers => 'b',
            Self::Samplers => 's',
            Self::Storage | Self::Images => 'u',
            Self::Textures | Self::Bindings => 't',
        }
    }
}

/// Which of a [`SlotOverride`]'s fields moves a slot. Reflection uses the same names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Buffer,
    Texture,
    Sampler,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Buffer => "buffer",
            Self::Texture => "texture",
            Self::Sampler => "sampler",
        }
    }

    fn read(self, from: SlotOverride) -> Option<u32> {
        match self {
            Self::Buffer => from.buffer,
            Self::Texture => from.texture,
            Self::Sampler => from.sampler,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub role: Role,
    pub table: Table,
    pub index: u32,
    /// The register space, set or group, where the API has them.
    pub space: Option<u32>,
}

impl Slot {
    /// The slots that a resource takes from this one on.
    fn range(&self, resource: &Resource) -> Range<u32> {
        let length = match (resource.kind, resource.count) {
            _ if self.table == Table::Bindings => 1,
            (Kind::ArgumentBufferPair, _) => 2,
            (Kind::ArgumentBuffer, _) | (_, Count::One) => 1,
            (_, Count::Array(length)) => length,
            (_, Count::Unbounded) => u32::MAX,
        };
        self.index..self.index.saturating_add(length)
    }
}

#[derive(Clone, Debug)]
pub struct Placed {
    pub resource: Resource,
    /// Two for a combined sampler that the API splits; none for what it binds by name.
    pub slots: Vec<Slot>,
    /// Whether another variable has its binding, and the slots that go with it.
    pub is_further_view: bool,
    /// On OpenGL, the name by which to look it up.
    pub identifier: Option<String>,
    /// On OpenGL, the set and binding of the sampler that belongs on this texture's unit.
    pub sampled_with: Option<(u32, u32)>,
}

impl Placed {
    pub fn slot(&self, role: Role) -> Option<Slot> {
        self.slots.iter().copied().find(|slot| slot.role == role)
    }
}

#[derive(Clone, Copy)]
pub struct Slots<'a> {
    pub api: Api,
    pub target: Emit,
    pub overrides: &'a SlotOverrides,
}

impl Slots<'_> {
    /// Places everything that one entry point uses, for an API whose bindings hold every kind.
    pub fn assign(&self, resources: impl IntoIterator<Item = Resource>) -> Result<Vec<Placed>, Refusal> {
        let mut taken = Taken::new(*self, Stage::Compute);
        taken.add_all(resources.into_iter().collect())?;
        Ok(taken.placed)
    }

    /// Where a resource goes by its binding, whatever else the shader holds.
    pub fn place(&self, resource: Resource) -> Result<Placed, Refusal> {
        self.place_with(resource, |resource, role| self.by_binding(resource, role))
    }

    fn place_with(
        &self,
        resource: Resource,
        slot_for: impl Fn(&Resource, Role) -> Result<Slot, Refusal>,
    ) -> Result<Placed, Refusal> {
        if resource.count == Count::Unbounded && matches!(self.api, Api::Direct3d11 | Api::OpenGl) {
            return Err(Refusal::lacks(format_args!("arrays of resources without a length, such as {resource}")));
        }
        let slots =
            self.roles(resource.kind).iter().map(|&role| slot_for(&resource, role)).collect::<Result<_, _>>()?;
        Ok(Placed { slots, resource, is_further_view: false, identifier: None, sampled_with: None })
    }

    /// Vulkan and WebGPU bind by set and binding, which leaves nothing to pack.
    fn can_be_compact(&self) -> bool {
        !matches!(self.api, Api::Vulkan | Api::WebGpu)
    }

    fn is_compact(&self) -> bool {
        self.can_be_compact() && self.overrides.packing == SlotPacking::Compact
    }

    fn needs_override(&self, problem: String, resource: &Resource, role: Role) -> Refusal {
        let (target, key, role) = (self.target, resource.key, role.name());
        let compact = match self.can_be_compact() && !self.is_compact() {
            true => "number the slots from 0 with `--slots compact` (`slots = \"compact\"` under [translation]), or ",
            false => "",
        };
        Refusal::Slot(format!(
            "{problem}; {compact}choose a slot with `--slot {target}:{key}:{role}=N` \
             (`\"{key}\" = {{ {role} = N }}` under [translation.slots.{target}])"
        ))
    }

    fn roles(&self, kind: Kind) -> &'static [Role] {
        match (kind, self.api) {
            (Kind::PushConstants, Api::OpenGl | Api::Vulkan | Api::WebGpu) | (Kind::Sampler, Api::OpenGl) => &[],
            (Kind::CombinedSampler, Api::OpenGl | Api::Vulkan) | (Kind::Texture | Kind::StorageImage, _) => {
                &[Role::Texture]
            }
            (Kind::CombinedSampler, _) => &[Role::Texture, Role::Sampler],
            (Kind::Sampler, _) => &[Role::Sampler],
            _ => &[Role::Buffer],
        }
    }

    fn table(&self, kind: Kind, role: Role) -> Table {
        match (self.api, kind, role) {
            (Api::Vulkan | Api::WebGpu, ..) => Table::Bindings,
            (.., Role::Sampler) => Table::Samplers,
            (Api::Metal, _, Role::Buffer) => Table::Buffers,
            (Api::Metal, ..) => Table::Textures,
            (Api::OpenGl, Kind::StorageImage, _) => Table::Images,
            (Api::OpenGl, Kind::ReadOnlyStorageBuffer, _) | (_, Kind::StorageBuffer | Kind::StorageImage, _) => {
                Table::Storage
            }
            (_, Kind::ReadOnlyStorageBuffer | Kind::AccelerationStructure, _) | (.., Role::Texture) => Table::Textures,
            (.., Role::Buffer) => Table::Buffers,
        }
    }

    fn capacity(&self, table: Table) -> Option<u32> {
        match (self.api, table) {
            (Api::Direct3d12 | Api::Vulkan | Api::WebGpu, _) => None,
            // The texture units that glslang allows. Drivers differ, and most have fewer of the other kinds.
            (Api::OpenGl, _) => Some(80),
            (_, Table::Textures) => Some(128),
            (_, Table::Samplers) => Some(16),
            (Api::Metal, _) => Some(31),
            (Api::Direct3d11, Table::Buffers) => Some(14),
            (Api::Direct3d11, _) => Some(64),
        }
    }
}
