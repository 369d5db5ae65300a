//! Finds the entry points whose code reaches each global variable.

use super::Extractor;
use crate::{
    Error,
    spirv::{Function, Module, Operand},
};
use rspirv::spirv::Op;
use rustc_hash::{FxHashMap, FxHashSet};

/// For each variable, the indices of its entry points, in order.
pub(super) type Users = FxHashMap<u32, Vec<usize>>;

const FILTER_SIZE: usize = 2048;
const STEP_COST: usize = 8;

/// The variables of the interface, and the functions.
struct Targets {
    ids: FxHashSet<u32>,
    /// By the low bits of an id. Most instructions mention no target, and this spares them the grammar.
    filter: [bool; FILTER_SIZE],
}

impl Extractor<'_> {
    pub(super) fn users(&mut self, entry_functions: impl Iterator<Item = u32>) -> Result<Users, Error> {
        let targets = Targets::of(self.module);
        let mut mentions = FxHashMap::default();
        let mut users = Users::default();
        for (entry, root) in entry_functions.enumerate() {
            let mut pending = vec![root];
            while let Some(id) = pending.pop() {
                self.spend(STEP_COST)?;
                let known = users.entry(id).or_default();
                if known.last() == Some(&entry) {
                    continue;
                }
                known.push(entry);
                if let Some(function) = self.module.function(id) {
                    pending.extend(&*mentions.entry(id).or_insert_with(|| targets.mentioned_by(function)));
                }
            }
        }
        Ok(users)
    }
}

impl Targets {
    fn of(module: &Module) -> Self {
        let variables = module.variables().filter(|variable| !variable.is_internal()).map(|variable| variable.id);
        let ids: FxHashSet<_> = variables.chain(module.functions.iter().map(|function| function.id)).collect();
        let mut filter = [false; FILTER_SIZE];
        ids.iter().for_each(|&id| filter[id as usize % FILTER_SIZE] = true);
        Self { ids, filter }
    }

    fn mentioned_by(&self, function: &Function) -> FxHashSet<u32> {
        let mut mentioned = FxHashSet::default();
        for instruction in function.instructions() {
            let is_new = |&word: &u32| {
                self.filter[word as usize % FILTER_SIZE] && !mentioned.contains(&word) && self.ids.contains(&word)
            };
            // A switch names no variable, and the width of its literals is unknown here.
            if instruction.operands.iter().any(is_new) && !instruction.is(Op::Switch) {
                instruction.walk(1, |operand| {
                    if let Operand::Id(id) | Operand::Unknown(id) = operand
                        && self.ids.contains(&id)
                    {
                        mentioned.insert(id);
                    }
                });
            }
        }
        mentioned
    }
}
