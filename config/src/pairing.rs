//! Which variants of a pipeline's shaders are checked together.

use crate::pipelines::Pipeline;
use crate::unit::Unit;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::Hash;

/// Variants that vary independently multiply. Past this many combinations, the rest go unchecked.
const MAX_COMBINATIONS: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Setting<'a> {
    Define(&'a str),
    Override(&'a str),
    Entry,
}

impl Setting<'_> {
    fn value(self, unit: &Unit) -> Option<&String> {
        match self {
            Self::Define(name) => unit.recipe.options.defines.get(name),
            Self::Override(name) => unit.recipe.options.overrides.get(name),
            Self::Entry => unit.recipe.options.entry.as_ref(),
        }
    }
}

/// The sets of units to check together.
pub struct Pairing {
    pub combinations: BTreeSet<Vec<usize>>,
    /// Units that are in none of them.
    pub unpaired: Vec<usize>,
    /// There were too many to list all.
    pub is_cut_short: bool,
}

impl Pipeline {
    /// Variants go together if they agree on each setting that both of their shaders choose, and named ones if they are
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
        let chosen: Vec<_> = stages.values().map(|stage| chosen_settings(stage, units)).collect();
        let is_shared = |setting: &&Setting| chosen.iter().filter(|own| own.contains(setting)).count() > 1;
        let shared: Vec<Vec<_>> = chosen.iter().map(|own| own.iter().filter(is_shared).copied().collect()).collect();
        let name = |unit: usize| Some(&*units[unit].variant).filter(|_| units[unit].choice.is_named);

        let distinct = stages.values().zip(&shared).map(|(stage, settings)| {
            let mut seen = HashSet::new();
            let values = |unit: usize| Vec::from_iter(settings.iter().map(|setting| setting.value(&units[unit])));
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
            // Settings only pick among the unnamed variants that stand in for a namesake.
            let stand_ins =
                distinct.iter().zip(&shared).filter(|(stage, _)| name.is_none() || !stage.contains_key(name));
            let picking: BTreeSet<_> = stand_ins.flat_map(|(_, settings)| settings).collect();
            let shared =
                shared.iter().map(|own| own.iter().filter(|setting| picking.contains(setting)).copied().collect());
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

fn chosen_settings<'a>(stage: &[usize], units: &'a [Unit]) -> BTreeSet<Setting<'a>> {
    let named = stage.iter().map(|&unit| &units[unit].choice).flat_map(|choice| {
        let defines = choice.defines.iter().map(|name| Setting::Define(name));
        defines.chain(choice.overrides.iter().map(|name| Setting::Override(name)))
    });
    let entries: BTreeSet<_> = stage.iter().map(|&unit| Setting::Entry.value(&units[unit])).collect();
    named.chain((entries.len() > 1).then_some(Setting::Entry)).collect()
}

/// Up to `limit` ways to take one unit from each stage, so that each of the stages' settings has one value.
fn join<'a>(
    stages: impl Iterator<Item = (&'a [usize], Vec<Setting<'a>>)>,
    units: &[Unit],
    limit: usize,
) -> Vec<Vec<usize>> {
    let mut combinations = vec![Vec::new()];
    // The first stage that has each setting.
    let mut decided_by = BTreeMap::new();
    for (place, (candidates, settings)) in stages.enumerate() {
        let decided: Vec<(Setting, usize)> =
            settings.iter().filter_map(|setting| Some((*setting, *decided_by.get(setting)?))).collect();
        let mut by_values = HashMap::<Vec<_>, Vec<usize>>::new();
        for &unit in candidates {
            by_values
                .entry(decided.iter().map(|(setting, _)| setting.value(&units[unit])).collect())
                .or_default()
                .push(unit);
        }
        let longer = combinations.iter().flat_map(|earlier: &Vec<usize>| {
            let values: Vec<_> =
                decided.iter().map(|&(setting, stage)| setting.value(&units[earlier[stage]])).collect();
            by_values.get(&values).into_iter().flatten().map(|&unit| [earlier, &[unit][..]].concat())
        });
        combinations = longer.take(limit).collect();
        settings.iter().for_each(|setting| _ = decided_by.entry(*setting).or_insert(place));
    }
    combinations
}
