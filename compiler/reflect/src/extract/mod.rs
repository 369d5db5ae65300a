//! Builds a [`Reflection`] from one module.

mod annotations;
mod comparison;
mod constants;
mod entry_points;
mod resources;
mod types;
mod usage;

pub(crate) use constants::number;
pub(crate) use types::scalar;

use crate::{
    Error, FORMAT_VERSION, Reflection, Struct, interface,
    spirv::{Module, enumerant},
};
use rspirv::grammar::OperandKind;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// In units of about one byte of memory or one step. Real modules spend less than a hundredth of it.
const BUDGET: usize = 1 << 27;
const ITEM_COST: usize = 256;

struct Extractor<'a> {
    module: &'a Module<'a>,
    constants: FxHashMap<u32, constants::Constant>,
    structs: Vec<Struct>,
    /// The id of each struct, then of those that wait to be added.
    struct_ids: Vec<u32>,
    /// How many levels of structs each one is, once it has been measured.
    struct_heights: Vec<Option<usize>>,
    struct_indices: FxHashMap<u32, usize>,
    /// One declaration can be mentioned many times, so the module's size alone does not bound the work.
    spent: usize,
}

pub(crate) fn reflection(module: &Module) -> Result<Reflection, Error> {
    let mut extractor = Extractor {
        module,
        constants: FxHashMap::default(),
        structs: Vec::new(),
        struct_ids: Vec::new(),
        struct_heights: Vec::new(),
        struct_indices: FxHashMap::default(),
        spent: 0,
    };
    extractor.evaluate_expressions()?;
    let specialization_constants = extractor.specialization_constants()?;
    let mut entries: Vec<_> = module.entry_points.iter().collect();
    entries.sort_by_key(|entry| (shaderd_model::Stage::from_execution_model(entry.model), entry.model, &entry.name));
    let users = extractor.users(entries.iter().map(|entry| entry.function))?;
    let entry_points = extractor.entry_points(&entries, &users)?;
    let resources = extractor.resources(&users)?;

    let mut reflection = Reflection {
        version: FORMAT_VERSION,
        interface_hash: [0; 32],
        spirv_version: module.version_text(),
        capabilities: sorted_set(module.capabilities.iter().map(|&value| enumerant(OperandKind::Capability, value))),
        extensions: sorted_set(module.extensions.iter().cloned()),
        entry_points,
        bindings: resources.bindings,
        push_constants: resources.push_constants,
        stage_data: resources.stage_data,
        specialization_constants,
        structs: extractor.structs,
        targets: BTreeMap::new(),
    };
    reflection.interface_hash = interface::hash(&reflection);
    Ok(reflection)
}

impl Extractor<'_> {
    fn spend(&mut self, cost: usize) -> Result<(), Error> {
        self.spent = self.spent.saturating_add(cost);
        if self.spent > BUDGET { Err(Error::TooComplex("its interface is too large")) } else { Ok(()) }
    }

    fn name(&mut self, id: u32, member: Option<u32>) -> Result<String, Error> {
        let name = self.module.name(id, member);
        self.spend(name.len())?;
        Ok(name)
    }
}

fn sorted_set(items: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort_unstable();
    items.dedup();
    items
}

/// Keeps a text that is built from other such texts short, and still distinct.
fn abridged(text: String) -> String {
    const LONGEST: usize = 160;
    if text.len() <= LONGEST {
        return text;
    }
    let digest = blake3::hash(text.as_bytes()).to_hex();
    format!("{}...#{}", &text[..text.floor_char_boundary(LONGEST / 2)], &digest[..32])
}
