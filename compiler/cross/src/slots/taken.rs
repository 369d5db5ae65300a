//! The slots of one entry point, as they are handed out.

use super::{Api, Placed, Role, Slot, Slots, Table};
use crate::{
    refusal::Refusal,
    resource::{Count, Kind, Resource},
};
use shaderd_model::Stage;
use std::ops::Range;

/// OpenGL's units for further views lie past those of sets 0 to 3, and the fragment stage's apart from the others'.
const SPARE_UNITS: Range<u32> = 64..80;
const SPARE_UNITS_BEFORE_FRAGMENT: Range<u32> = 72..80;
/// In HLSL 5.1 and later, each further view of a binding lies this many spaces past the one before.
const SPACES_PER_VIEW: u32 = 100_000;
/// What every iOS device has.
const IOS_TEXTURES: u32 = 31;

pub struct Taken<'a> {
    pub(super) slots: Slots<'a>,
    stage: Stage,
    /// In shader model 5.0, a fragment shader's render targets take the first `u` registers.
    pub render_targets: u32,
    pub is_for_ios: bool,
    pub placed: Vec<Placed>,
}

impl<'a> Taken<'a> {
    pub fn new(slots: Slots<'a>, stage: Stage) -> Self {
        Self { slots, stage, render_targets: 0, is_for_ios: false, placed: Vec::new() }
    }

    /// Appends them to `placed` in the order given.
    pub fn add_all(&mut self, resources: Vec<Resource>) -> Result<(), Refusal> {
        // Those with no choice go first, so that the others can take what is left.
        let turn = |(position, resource): &(usize, Resource)| {
            let is_first_view = !resources[..*position].iter().any(|earlier| earlier.key == resource.key);
            let is_named = self.slots.roles(resource.kind).iter().any(|&role| self.slots.is_overridden(resource, role));
            (!is_first_view, !is_named, resource.key)
        };
        let mut queue: Vec<_> = resources.iter().cloned().enumerate().collect();
        queue.sort_by_cached_key(turn);

        let start = self.placed.len();
        let positions = queue.into_iter().map(|(position, resource)| self.add(resource).map(|_| position));
        let positions: Vec<_> = positions.collect::<Result<_, _>>()?;
        let mut added: Vec<_> = positions.into_iter().zip(self.placed.split_off(start)).collect();
        added.sort_by_key(|&(position, _)| position);
        self.placed.extend(added.into_iter().map(|(_, placed)| placed));
        Ok(())
    }

    pub fn add(&mut self, resource: Resource) -> Result<&Placed, Refusal> {
        let mut views = self.placed.iter().filter(|placed| placed.resource.key == resource.key);
        let placed = match views.find(|placed| self.can_share(&placed.resource, &resource)) {
            Some(shared) => Placed {
                is_further_view: shared.is_further_view,
                ..self
                    .slots
                    .place_with(resource, |_, role| Ok(Slot { role, ..shared.slot(role).unwrap_or(shared.slots[0]) }))?
            },
            None => Placed {
                is_further_view: self.slots.roles(resource.kind).iter().any(|&role| self.views(&resource, role) > 0),
                ..self.slots.place_with(resource, |resource, role| self.choose(resource, role))?
            },
        };
        self.placed.push(placed);
        Ok(&self.placed[self.placed.len() - 1])
    }

    /// Whether the API lets two variables of one binding have one slot.
    fn can_share(&self, first: &Resource, second: &Resource) -> bool {
        use Kind::{ArgumentBuffer, ReadOnlyStorageBuffer, StorageBuffer, StorageImage, UniformBuffer};
        let are_single = first.count == Count::One && second.count == Count::One;
        match (self.slots.api, first.kind, second.kind) {
            (Api::Vulkan | Api::WebGpu, ..) => true,
            // One argument is cast to each type.
            (Api::Metal, ArgumentBuffer, ArgumentBuffer) => true,
            (
                Api::Metal,
                UniformBuffer | StorageBuffer | ReadOnlyStorageBuffer,
                UniformBuffer | StorageBuffer | ReadOnlyStorageBuffer,
            ) => are_single,
            (Api::OpenGl, StorageBuffer | ReadOnlyStorageBuffer, StorageBuffer | ReadOnlyStorageBuffer)
            | (Api::OpenGl, UniformBuffer, UniformBuffer)
            | (Api::OpenGl, StorageImage, StorageImage) => first.count == second.count,
            // These have no types in HLSL.
            (_, StorageBuffer, StorageBuffer) | (_, ReadOnlyStorageBuffer, ReadOnlyStorageBuffer) => are_single,
            _ => false,
        }
    }

    /// How many variables of this one's binding have a slot in the same table.
    fn views(&self, resource: &Resource, role: Role) -> u32 {
        let table = self.slots.table(resource.kind, role);
        self.held()
            .filter(|(other, slot)| other.key == resource.key && (slot.table, slot.role) == (table, role))
            .count() as u32
    }

    fn choose(&self, resource: &Resource, role: Role) -> Result<Slot, Refusal> {
        let (slots, views) = (self.slots, self.views(resource, role));
        let table = slots.table(resource.kind, role);
        let is_named = views == 0 && slots.is_overridden(resource, role);
        // An array without a length fills a register space.
        let is_endless = slots.api == Api::Direct3d12 && resource.count == Count::Unbounded;
        if slots.is_compact() && !is_named && !is_endless {
            return self.first_free(resource, role, self.share_of_stage(table));
        }
        let slot = match slots.api {
            _ if views == 0 => slots.by_binding(resource, role)?,
            Api::Direct3d12 => {
                let first = slots.by_binding(resource, role)?;
                Slot { space: first.space.map(|space| space.saturating_add(views * SPACES_PER_VIEW)), ..first }
            }
            Api::OpenGl if self.stage < Stage::Fragment => {
                self.first_free(resource, role, SPARE_UNITS_BEFORE_FRAGMENT)?
            }
            Api::OpenGl => self.first_free(resource, role, SPARE_UNITS)?,
            _ => self.first_free(resource, role, (0..slots.reach_of_sets(table)).rev())?,
        };
        match self.clash(resource, slot) {
            Some(problem) => Err(slots.needs_override(problem, resource, role)),
            None => Ok(slot),
        }
    }

    /// The slots that compact packing may use.
    fn share_of_stage(&self, table: Table) -> Range<u32> {
        match (self.slots.api, table, self.stage) {
            // A program's stages share OpenGL's slots. Each gets as many as WebGL 2 and ES promise it.
            (Api::OpenGl, _, stage) if stage != Stage::Compute => {
                let size = match table {
                    Table::Textures => 16,
                    Table::Buffers => 12,
                    _ => 8,
                };
                let turn = match stage {
                    Stage::Vertex | Stage::Mesh => 1,
                    Stage::Geometry | Stage::Task => 2,
                    Stage::TessControl => 3,
                    Stage::TessEvaluation => 4,
                    _ => 0,
                };
                turn * size..(turn + 1) * size
            }
            (Api::Metal, Table::Textures, _) if self.is_for_ios => 0..IOS_TEXTURES,
            // The rest are for vertex buffers.
            (Api::Metal, Table::Buffers, Stage::Vertex) => 0..self.slots.reach_of_sets(table),
            _ => 0..self.slots.capacity(table).unwrap_or(u32::MAX),
        }
    }

    fn first_free(
        &self,
        resource: &Resource,
        role: Role,
        indices: impl DoubleEndedIterator<Item = u32> + Clone,
    ) -> Result<Slot, Refusal> {
        let (table, space) = (self.slots.table(resource.kind, role), self.slots.default_space(resource).map(|_| 0));
        let last = indices.clone().next().max(indices.clone().next_back()).unwrap_or(0);
        let mut candidates = indices.map(|index| Slot { role, table, index, space });
        let is_free = |slot: &Slot| slot.range(resource).end - 1 <= last && self.clash(resource, *slot).is_none();
        candidates.find(is_free).ok_or_else(|| {
            let problem = format!("no {} slot up to {last} is left for {resource}", role.name());
            self.slots.needs_override(problem, resource, role)
        })
    }

    /// What stands in the way, as a sentence.
    fn clash(&self, resource: &Resource, slot: Slot) -> Option<String> {
        let wanted = slot.range(resource);
        if slot.table == Table::Storage && wanted.start < self.render_targets {
            return Some(format!(
                "{resource} takes u{0}, which in shader model 5.0 is render target {0}",
                wanted.start
            ));
        }
        let mut neighbours = self.held().filter(|(_, held)| (held.table, held.space) == (slot.table, slot.space));
        neighbours.find_map(|(earlier, held)| {
            let held = held.range(earlier);
            let first = wanted.start.max(held.start);
            let meet = first < wanted.end.min(held.end);
            meet.then(|| format!("{resource} and {earlier} both take {} slot {first}", slot.role.name()))
        })
    }

    pub(super) fn held(&self) -> impl Iterator<Item = (&Resource, &Slot)> {
        self.placed.iter().flat_map(|placed| placed.slots.iter().map(|slot| (&placed.resource, slot)))
    }
}
