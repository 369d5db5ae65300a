//! The default slots, and the overrides that move them.
//!
//! Invariant: these see one resource at a time, so shaders that are translated apart agree.

use super::{Api, Role, Slot, Slots, Table};
use crate::{
    refusal::Refusal,
    resource::{Count, Kind, Resource},
};
use shaderd_model::{SlotKey, SlotOverride};

/// WGSL has no combined samplers. The sampler half of one takes its binding plus this.
const WGSL_SAMPLER_OFFSET: u32 = 500;
const OPENGL_SLOTS_PER_SET: u32 = 16;
/// For push constants and the buffers that a translation adds.
const HLSL_CONSTANTS_SPACE: u32 = 999;
/// An array takes a space of its own, because it would run into the registers of later bindings.
const HLSL_ARRAY_SPACES_PER_SET: u32 = 1000;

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

impl Slots<'_> {
    /// Whether the user has named this slot.
    pub(super) fn is_overridden(&self, resource: &Resource, role: Role) -> bool {
        let (own, of_set) = self.overrides_of(resource);
        role.read(own).or(role.read(of_set)).or(own.space).or(of_set.space).is_some()
    }

    fn overrides_of(&self, resource: &Resource) -> (SlotOverride, SlotOverride) {
        let of_set = resource.set_and_binding().map(|(set, _)| self.overrides.get(self.target, SlotKey::Set(set)));
        (self.overrides.get(self.target, resource.key), of_set.unwrap_or_default())
    }

    pub(super) fn by_binding(&self, resource: &Resource, role: Role) -> Result<Slot, Refusal> {
        let table = self.table(resource.kind, role);
        let (own, of_set) = self.overrides_of(resource);
        let binding = resource.set_and_binding().map_or(0, |(_, binding)| binding);
        let space = self.default_space(resource).map(|default| own.space.or(of_set.space).unwrap_or(default));
        let index = role
            .read(own)
            .or_else(|| role.read(of_set).map(|start| start.saturating_add(binding)))
            .or_else(|| self.default_index(resource, role, table, space))
            .ok_or_else(|| self.needs_override(format!("{resource} has no default slot"), resource, role))?;
        let slot = Slot { role, table, index, space };
        match self.capacity(table) {
            Some(capacity) if slot.range(resource).end > capacity => {
                let problem =
                    format!("{resource} at {} slot {index} runs past the last, {}", role.name(), capacity - 1);
                Err(self.needs_override(problem, resource, role))
            }
            _ => Ok(slot),
        }
    }

    pub(super) fn default_space(&self, resource: &Resource) -> Option<u32> {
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
                (Api::Metal, SlotKey::ViewMask) => 24,
                (Api::Metal, SlotKey::DrawIndex | SlotKey::IndirectParams) => 25,
                (Api::Metal, SlotKey::TessLevels) => 26,
                (Api::Metal, SlotKey::PatchOutput) => 27,
                (Api::Metal, SlotKey::Output) => 28,
                (Api::Metal, _) => 30,
                (Api::Direct3d11, SlotKey::PushConstants) => 12,
                (Api::Direct3d11, _) => 13,
                (_, SlotKey::PushConstants) => 0,
                (_, SlotKey::WorkgroupCount) => 1,
                _ => 2,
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
            _ => self.small_table(table),
        };
        Some((small.starts.get(set as usize)? + binding % small.wraps_at) % small.wraps_at)
    }

    /// How many of a table's slots the sets share, on Metal and in shader model 5.0.
    pub(super) fn reach_of_sets(&self, table: Table) -> u32 {
        self.small_table(table).wraps_at
    }

    fn small_table(&self, table: Table) -> SmallTable {
        match (self.api, table) {
            (_, Table::Textures) => TEXTURES,
            (_, Table::Samplers) => SAMPLERS,
            (Api::Metal, _) => METAL_BUFFERS,
            (_, Table::Buffers) => DIRECT3D_11_BUFFERS,
            _ => DIRECT3D_11_STORAGE,
        }
    }
}
