//! The mapping from set, binding and kind to each API's slots.
//!
//! Invariant: [`Slots::place`] sees one resource at a time. Packing a shader's resources would fit
//! more of them, but two stages of a pipeline would then disagree.

use crate::{
    refusal::Refusal,
    resource::{Count, Kind, Resource},
};
use shaderd_model::{Emit, SlotKey, SlotOverride, SlotOverrides};
use std::ops::Range;

/// WGSL has no combined samplers. The sampler half of one takes its binding plus this.
const WGSL_SAMPLER_OFFSET: u32 = 500;
const OPENGL_SLOTS_PER_SET: u32 = 16;
/// For push constants and the workgroup count.
const HLSL_CONSTANTS_SPACE: u32 = 999;
/// An array takes a space of its own, because it would run into the registers of later bindings.
const HLSL_ARRAY_SPACES_PER_SET: u32 = 1000;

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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

#[derive(Clone, Debug)]
pub struct Placed {
    pub resource: Resource,
    /// Two for a combined sampler that the API splits; none for what it binds by name.
    pub slots: Vec<Slot>,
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

/// A table too small to give each set a range of its own. Each stage has its own copy, so a set
/// may run on into the next one's slots, and past the end to 0, as long as one shader's do not meet.
struct SmallTable {
    /// The slot of binding 0 in each set. Low sets get the most room, because they are the most used.
    starts: [u32; 8],
    wraps_at: u32,
}

const TEXTURES: SmallTable = SmallTable { starts: [0, 32, 64, 96, 112, 80, 48, 16], wraps_at: 128 };
const SAMPLERS: SmallTable = SmallTable { starts: [0, 8, 12, 14, 6, 10, 4, 2], wraps_at: 16 };
/// Leaves 24 to 28 for vertex buffers.
const METAL_BUFFERS: SmallTable = SmallTable { starts: [0, 10, 16, 20, 8, 14, 6, 22], wraps_at: 24 };
const DIRECT3D_11_BUFFERS: SmallTable = SmallTable { starts: [0, 6, 8, 10, 4, 11, 9, 7], wraps_at: 12 };
const DIRECT3D_11_STORAGE: SmallTable = SmallTable { starts: [0, 4, 6, 7, 3, 5, 2, 1], wraps_at: 8 };

#[derive(Clone, Copy)]
pub struct Slots<'a> {
    pub api: Api,
    pub target: Emit,
    pub overrides: &'a SlotOverrides,
}

impl Slots<'_> {
    /// Places everything that one entry point uses.
    pub fn assign(&self, resources: impl IntoIterator<Item = Resource>) -> Result<Vec<Placed>, Refusal> {
        let placed = resources.into_iter().map(|resource| self.place(resource)).collect::<Result<Vec<_>, _>>()?;
        self.check_overlaps(&placed)?;
        Ok(placed)
    }

    pub fn place(&self, resource: Resource) -> Result<Placed, Refusal> {
        if resource.count == Count::Unbounded && matches!(self.api, Api::Direct3d11 | Api::OpenGl) {
            return Err(Refusal::lacks(format_args!("arrays of resources without a length, such as {resource}")));
        }
        let slots = self.roles(resource.kind).iter().map(|&role| self.slot(&resource, role));
        Ok(Placed { slots: slots.collect::<Result<_, _>>()?, resource, identifier: None, sampled_with: None })
    }

    pub fn check_overlaps(&self, placed: &[Placed]) -> Result<(), Refusal> {
        let all = placed.iter().flat_map(|placed| placed.slots.iter().map(|slot| (&placed.resource, slot)));
        for (position, (resource, slot)) in all.clone().enumerate() {
            for (earlier, taken) in all.clone().take(position) {
                let (wanted, held) = (self.range(resource, slot), self.range(earlier, taken));
                let meet = wanted.start < held.end && held.start < wanted.end;
                let is_alias = resource.is_alias_of(earlier) && slot.role == taken.role;
                if meet && (slot.table, slot.space) == (taken.table, taken.space) && !is_alias {
                    let (role, index) = (slot.role.name(), wanted.start.max(held.start));
                    let problem = format!("{resource} and {earlier} both take {role} slot {index}");
                    return Err(self.needs_override(problem, resource, slot.role));
                }
            }
        }
        Ok(())
    }

    pub fn needs_override(&self, problem: String, resource: &Resource, role: Role) -> Refusal {
        let (target, key, role) = (self.target, resource.key, role.name());
        Refusal::Slot(format!(
            "{problem}; choose a slot with `--slot {target}:{key}:{role}=N`, \
             or with `\"{key}\" = {{ {role} = N }}` under [translation.slots.{target}]"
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

    fn slot(&self, resource: &Resource, role: Role) -> Result<Slot, Refusal> {
        let table = self.table(resource.kind, role);
        let own = self.overrides.get(self.target, resource.key);
        let (of_set, binding) = resource
            .set_and_binding()
            .map(|(set, binding)| (self.overrides.get(self.target, SlotKey::Set(set)), binding))
            .unwrap_or_default();
        let space = self.default_space(resource).map(|default| own.space.or(of_set.space).unwrap_or(default));
        let index = role
            .read(own)
            .or_else(|| role.read(of_set).map(|start| start.saturating_add(binding)))
            .or_else(|| self.default_index(resource, role, table, space))
            .ok_or_else(|| self.needs_override(format!("{resource} has no default slot"), resource, role))?;
        let slot = Slot { role, table, index, space };
        match self.capacity(table) {
            Some(capacity) if self.range(resource, &slot).end > capacity => {
                let problem =
                    format!("{resource} at {} slot {index} runs past the last, {}", role.name(), capacity - 1);
                Err(self.needs_override(problem, resource, role))
            }
            _ => Ok(slot),
        }
    }

    fn default_space(&self, resource: &Resource) -> Option<u32> {
        match (self.api, resource.set_and_binding()) {
            (Api::Metal | Api::Direct3d11 | Api::OpenGl, _) => None,
            (_, None) => Some(HLSL_CONSTANTS_SPACE),
            (Api::Direct3d12, Some((set, binding))) if resource.count != Count::One => {
                Some(set.saturating_add(1).saturating_mul(HLSL_ARRAY_SPACES_PER_SET).saturating_add(binding))
            }
            (_, Some((set, _))) => Some(set),
        }
    }

    fn default_index(&self, resource: &Resource, role: Role, table: Table, space: Option<u32>) -> Option<u32> {
        let Some((set, binding)) = resource.set_and_binding() else {
            return Some(match (self.api, resource.key) {
                (Api::Metal, SlotKey::PushConstants) => 29,
                (Api::Metal, _) => 30,
                (Api::Direct3d11, SlotKey::PushConstants) => 12,
                (Api::Direct3d11, _) => 13,
                (_, SlotKey::PushConstants) => 0,
                _ => 1,
            });
        };
        let small = match (self.api, table) {
            (Api::Direct3d12, _) if resource.count != Count::One && space == self.default_space(resource) => {
                return Some(0);
            }
            (Api::WebGpu, _) if (resource.kind, role) == (Kind::CombinedSampler, Role::Sampler) => {
                return binding.checked_add(WGSL_SAMPLER_OFFSET);
            }
            (Api::Direct3d12 | Api::Vulkan | Api::WebGpu, _) => return Some(binding),
            // A program's stages share OpenGL's slots, so an overlap there could go unseen.
            (Api::OpenGl, _) => {
                let start = set.saturating_mul(OPENGL_SLOTS_PER_SET);
                return (binding < OPENGL_SLOTS_PER_SET).then(|| start.saturating_add(binding));
            }
            (_, Table::Textures) => TEXTURES,
            (_, Table::Samplers) => SAMPLERS,
            (Api::Metal, _) => METAL_BUFFERS,
            (Api::Direct3d11, Table::Buffers) => DIRECT3D_11_BUFFERS,
            (Api::Direct3d11, _) => DIRECT3D_11_STORAGE,
        };
        Some((small.starts.get(set as usize)? + binding % small.wraps_at) % small.wraps_at)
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

    fn range(&self, resource: &Resource, slot: &Slot) -> Range<u32> {
        let length = match (resource.kind, resource.count) {
            _ if slot.table == Table::Bindings => 1,
            (Kind::ArgumentBufferPair, _) => 2,
            (Kind::ArgumentBuffer, _) | (_, Count::One) => 1,
            (_, Count::Array(length)) => length,
            (_, Count::Unbounded) => u32::MAX,
        };
        slot.index..slot.index.saturating_add(length)
    }
}
