//! Joins the reflections of a module before and after optimisation.
//!
//! The first has the names and all that was declared; the second says what is left. Ids and names
//! do not survive, so variables are recognised by their place and layout.

use crate::{
    Reflection, StageVariable, Struct, Usage,
    interface::{Item, struct_digests},
};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) fn merge(mut declared: Reflection, delivered: Reflection) -> Reflection {
    let survivors: FxHashMap<_, _> = delivered
        .entry_points
        .iter()
        .enumerate()
        .map(|(n, entry)| ((&entry.execution_model, &entry.name), n))
        .collect();
    let counterparts: Vec<_> = declared
        .entry_points
        .iter()
        .map(|entry| survivors.get(&(&entry.execution_model, &entry.name)).copied())
        .collect();

    for (entry, counterpart) in declared.entry_points.iter_mut().zip(&counterparts) {
        let counterpart = counterpart.map(|index| &delivered.entry_points[index]);
        let (inputs, outputs) = counterpart.map_or((&[][..], &[][..]), |entry| (&entry.inputs, &entry.outputs));
        mark_stage_variables(&mut entry.inputs, &declared.structs, inputs, &delivered.structs);
        mark_stage_variables(&mut entry.outputs, &declared.structs, outputs, &delivered.structs);
    }

    let usages = remaining_usages(&declared, &delivered, &counterparts);
    let blocks = declared.push_constants.iter_mut().chain(&mut declared.stage_data).map(|block| &mut block.usage);
    for (usage, remaining) in declared.bindings.iter_mut().map(|binding| &mut binding.usage).chain(blocks).zip(usages) {
        *usage = remaining;
    }
    for constant in &mut declared.specialization_constants {
        constant.used = delivered.specialization_constants.binary_search_by_key(&constant.id, |left| left.id).is_ok();
    }

    let Reflection { interface_hash, spirv_version, capabilities, extensions, .. } = delivered;
    Reflection { interface_hash, spirv_version, capabilities, extensions, ..declared }
}

fn mark_stage_variables(
    declared: &mut [StageVariable],
    structs: &[Struct],
    left: &[StageVariable],
    left_structs: &[Struct],
) {
    let used: FxHashSet<_> = left.iter().filter(|left| left.used).map(|left| left.slot(left_structs)).collect();
    for variable in declared {
        let is_left = used.contains(&variable.slot(structs));
        variable.used &= is_left;
    }
}

/// Bindings, then push constants, then stage data.
fn resources(reflection: &Reflection) -> Vec<(Item<'_>, &Usage)> {
    let blocks = reflection.push_constants.iter().chain(&reflection.stage_data);
    let bindings = reflection.bindings.iter().map(|binding| (Item::binding(binding), &binding.usage));
    bindings.chain(blocks.map(|block| (Item::block("block", block), &block.usage))).collect()
}

fn remaining_usages(declared: &Reflection, delivered: &Reflection, counterparts: &[Option<usize>]) -> Vec<Usage> {
    let (before, after) = (resources(declared), resources(delivered));
    let mut places = FxHashSet::default();
    let has_aliases = !before.iter().all(|(item, _)| places.insert(item.place()));
    // Only aliases need their layouts to tell them apart.
    let layouts = |items: &[(Item, &Usage)], reflection: &Reflection| match has_aliases {
        true => {
            let structs = struct_digests(&reflection.structs);
            items.iter().map(|(item, _)| Some(item.digest(&structs))).collect()
        }
        false => vec![None; items.len()],
    };
    let (layouts_before, layouts_after) = (layouts(&before, declared), layouts(&after, delivered));
    let declared_layouts: FxHashSet<_> = layouts_before.iter().collect();

    // A layout that the optimiser changed could be that of any alias.
    let mut uses = FxHashSet::default();
    for ((item, usage), layout) in after.iter().zip(&layouts_after) {
        let layout = layout.filter(|_| declared_layouts.contains(layout));
        uses.extend(usage.used_by.iter().map(|&entry| (item.place(), layout, entry)));
    }
    let remaining = |((item, usage), &layout): (&(Item, &Usage), _)| {
        let is_use =
            |entry| uses.contains(&(item.place(), layout, entry)) || uses.contains(&(item.place(), None, entry));
        Usage::by(usage.used_by.iter().copied().filter(|&entry| counterparts[entry].is_some_and(is_use)).collect())
    };
    before.iter().zip(&layouts_before).map(remaining).collect()
}
