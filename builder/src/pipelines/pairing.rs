//! Which variants of a pipeline's shaders are checked together.

use crate::plan::{Pipeline, Unit};
use shaderd_config::Axis;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::Hash;

/// Variants that vary independently multiply. Past this many combinations, the rest go unchecked.
const MAX_COMBINATIONS: usize = 10_000;

/// The sets of units to check together.
pub struct Pairing {
    pub combinations: BTreeSet<Vec<usize>>,
    /// Units that are in none of them.
    pub unpaired: Vec<usize>,
    /// There were too many to list all.
    pub is_cut_short: bool,
}

impl Pipeline {
    /// Variants go together if they agree on each axis that both of their shaders choose, and named ones if they are
    /// namesakes. Of those to which `interface` gives one value, one stands for all. `stage` parts a shader's entry
    /// points.
    pub fn pair<Interface: Eq + Hash, Stage: Ord>(
        &self,
        units: &[Unit],
        interface: impl Fn(usize) -> Interface,
        stage: impl Fn(usize) -> Stage,
    ) -> Pairing {
        let mut stages = BTreeMap::<_, Vec<_>>::new();
        for (shader, variants) in self.shaders.iter().enumerate() {
            variants.iter().for_each(|&unit| stages.entry((shader, stage(unit))).or_default().push(unit));
        }
        let chosen: Vec<_> = stages.values().map(|stage| chosen_axes(stage, units)).collect();
        let is_shared = |axis: &&Axis| chosen.iter().filter(|own| own.contains(axis)).count() > 1;
        let shared: Vec<Vec<_>> = chosen.iter().map(|own| own.iter().filter(is_shared).copied().collect()).collect();
        let name = |unit: usize| {
            Some(&*units[unit].variant.name).filter(|name| units[unit].variant.is_named && !name.is_empty())
        };

        let distinct = stages.values().zip(&shared).map(|(stage, axes)| {
            let mut seen = HashSet::new();
            let values = |unit: usize| Vec::from_iter(axes.iter().map(|axis| axis.value(&units[unit].recipe.options)));
            let mut by_name = BTreeMap::<_, Vec<_>>::new();
            for &unit in stage.iter().filter(|&&unit| seen.insert((name(unit), values(unit), interface(unit)))) {
                by_name.entry(name(unit)).or_default().push(unit);
            }
            by_name
        });
        let distinct: Vec<_> = distinct.collect();

        let mut combinations = BTreeSet::new();
        for name in BTreeSet::from_iter(distinct.iter().flat_map(BTreeMap::keys)) {
            let candidates =
                distinct.iter().map(|stage| stage.get(name).or(stage.get(&None)).map_or(&[][..], Vec::as_slice));
            // Axes only pick among the unnamed variants that stand in for a namesake.
            let stand_ins =
                distinct.iter().zip(&shared).filter(|(stage, _)| name.is_none() || !stage.contains_key(name));
            let picking: BTreeSet<_> = stand_ins.flat_map(|(_, axes)| axes).collect();
            let shared = shared.iter().map(|own| own.iter().filter(|axis| picking.contains(axis)).copied().collect());
            let room = MAX_COMBINATIONS - combinations.len();
            combinations.extend(join(candidates.zip(shared), units, room));
        }
        let paired: BTreeSet<_> = combinations.iter().flatten().collect();
        let all = distinct.iter().flat_map(BTreeMap::values).flatten();
        Pairing {
            unpaired: all.filter(|unit| !paired.contains(unit)).copied().collect(),
            is_cut_short: combinations.len() == MAX_COMBINATIONS,
            combinations,
        }
    }
}

fn chosen_axes<'a>(stage: &[usize], units: &'a [Unit]) -> BTreeSet<Axis<'a>> {
    let mut axes: BTreeSet<_> = stage.iter().flat_map(|&unit| units[unit].variant.layer.axes()).collect();
    let entries: BTreeSet<_> = stage.iter().map(|&unit| &units[unit].recipe.options.entry).collect();
    axes.retain(|&axis| axis != Axis::Entry);
    axes.extend((entries.len() > 1).then_some(Axis::Entry));
    axes
}

/// Up to `limit` ways to take one unit from each stage, so that each of the stages' axes has one value.
fn join<'a>(
    stages: impl Iterator<Item = (&'a [usize], Vec<Axis<'a>>)>,
    units: &[Unit],
    limit: usize,
) -> Vec<Vec<usize>> {
    let mut combinations = vec![Vec::new()];
    // The first stage that has each axis.
    let mut decided_by = BTreeMap::new();
    for (place, (candidates, axes)) in stages.enumerate() {
        let decided: Vec<(Axis, usize)> =
            axes.iter().filter_map(|axis| Some((*axis, *decided_by.get(axis)?))).collect();
        let mut by_values = HashMap::<Vec<_>, Vec<usize>>::new();
        for &unit in candidates {
            by_values
                .entry(decided.iter().map(|(axis, _)| axis.value(&units[unit].recipe.options)).collect())
                .or_default()
                .push(unit);
        }
        let longer = combinations.iter().flat_map(|earlier: &Vec<usize>| {
            let values: Vec<_> =
                decided.iter().map(|&(axis, stage)| axis.value(&units[earlier[stage]].recipe.options)).collect();
            by_values.get(&values).into_iter().flatten().map(|&unit| [earlier, &[unit][..]].concat())
        });
        combinations = longer.take(limit).collect();
        axes.iter().for_each(|axis| _ = decided_by.entry(*axis).or_insert(place));
    }
    combinations
}
