//! Matches the pipelines of `shaderd.toml` with a plan's units, and pairs up their variants.

use crate::document::Error;
use crate::project::Project;
use crate::unit::Unit;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::Hash;
use std::path::PathBuf;

/// Variants that vary independently multiply. Past this many combinations, the rest go unchecked.
const MAX_COMBINATIONS: usize = 10_000;

/// Shaders that must fit together.
#[derive(Debug)]
pub struct Pipeline {
    pub name: String,
    /// For each shader, or each entry point that is built apart, its places in [`Plan::units`](crate::Plan::units).
    stages: Vec<Vec<usize>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Setting<'a> {
    Define(&'a str),
    Override(&'a str),
}

impl Setting<'_> {
    fn value(self, unit: &Unit) -> Option<&String> {
        match self {
            Self::Define(name) => unit.recipe.options.defines.get(name),
            Self::Override(name) => unit.recipe.options.overrides.get(name),
        }
    }
}

/// The sets of units to check together.
pub struct Pairing {
    pub combinations: BTreeSet<Vec<usize>>,
    /// Units that are in none of them.
    pub unpaired: Vec<usize>,
}

pub fn pipelines(project: &Project, units: &[Unit]) -> Result<Vec<Pipeline>, Error> {
    let mut by_source: HashMap<PathBuf, BTreeMap<_, Vec<usize>>> = HashMap::new();
    for (index, unit) in units.iter().enumerate().filter(|_| !project.pipelines.is_empty()) {
        let by_entry = by_source.entry(project.prefix.join(&unit.source)).or_default();
        by_entry.entry(unit.recipe.options.entry.as_ref()).or_default().push(index);
    }
    let mut pipelines = Vec::new();
    'tables: for table in &project.pipelines {
        let mut stages = Vec::new();
        for shader in &table.shaders {
            let path = shader.get_ref().strip_prefix(".").unwrap_or(shader.get_ref());
            match by_source.get(path) {
                Some(by_entry) => stages.extend(by_entry.values().cloned()),
                // It lies outside the part of the project being built.
                None if !path.starts_with(&project.prefix) => continue 'tables,
                None => {
                    let error = project
                        .document
                        .error(shader.span(), format_args!("`{}` is not one of the project's shaders", path.display()));
                    return Err(
                        error.suggesting(&path.to_string_lossy(), by_source.keys().filter_map(|path| path.to_str()))
                    );
                }
            }
        }
        pipelines.push(Pipeline { name: table.name.clone(), stages });
    }
    Ok(pipelines)
}

impl Pipeline {
    /// Variants go together if they agree on each setting that both of their shaders vary. A named one goes only with
    /// its namesakes, where there are any. Of the variants to which `interface` gives one value, one stands for all.
    pub fn pair<Interface: Eq + Hash>(&self, units: &[Unit], interface: impl Fn(usize) -> Interface) -> Pairing {
        let varied: Vec<_> = self.stages.iter().map(|stage| varied_settings(stage, units)).collect();
        let is_shared = |setting: &&Setting| varied.iter().filter(|own| own.contains(setting)).count() > 1;
        let shared: Vec<Vec<_>> = varied.iter().map(|own| own.iter().filter(is_shared).copied().collect()).collect();
        let name = |unit: usize| Some(&*units[unit].variant).filter(|name| units[unit].is_named && !name.is_empty());

        let distinct = self.stages.iter().zip(&shared).map(|(stage, settings)| {
            let mut seen = std::collections::HashSet::new();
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
            let room = MAX_COMBINATIONS - combinations.len();
            combinations.extend(join(candidates.zip(&shared), units, room));
        }
        let paired: BTreeSet<_> = combinations.iter().flatten().collect();
        let all = distinct.iter().flat_map(BTreeMap::values).flatten();
        Pairing { unpaired: all.filter(|unit| !paired.contains(unit)).copied().collect(), combinations }
    }
}

fn varied_settings<'a>(stage: &[usize], units: &'a [Unit]) -> BTreeSet<Setting<'a>> {
    let all = stage.iter().map(|&unit| &units[unit].recipe.options).flat_map(|options| {
        let defines = options.defines.keys().map(|name| Setting::Define(name));
        defines.chain(options.overrides.keys().map(|name| Setting::Override(name)))
    });
    let mut all: BTreeSet<_> = all.collect();
    all.retain(|setting| stage.iter().any(|&unit| setting.value(&units[unit]) != setting.value(&units[stage[0]])));
    all
}

/// Up to `limit` ways to take one unit from each stage, so that each of the stages' settings has one value.
fn join<'a>(
    stages: impl Iterator<Item = (&'a [usize], &'a Vec<Setting<'a>>)>,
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
