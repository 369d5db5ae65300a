//! Repairs to naga's IR.

pub mod binding_arrays;
mod clamped_bytes;
mod discard;
mod external_textures;
mod late_initializers;
pub mod let_operands;
mod nested_vectors;
pub mod override_parts;
mod plain_blocks;
mod pointer_arguments;
mod shift_amounts;
pub mod subgroup_ids;
mod unreachable_end;
pub mod walk;

use crate::{problem::Problem, validation};
use naga::{Module, valid::ModuleInfo};

/// Between naga's parser and its validator.
pub fn apply(module: &mut Module, source: &str) -> Result<(), Problem> {
    unreachable_end::apply(module, source)?;
    shift_amounts::apply(module)?;
    nested_vectors::apply(module)?;
    external_textures::apply(module);
    pointer_arguments::apply(module)
}

/// Once the overrides have their values.
pub fn apply_to_valid(module: &mut Module, mut info: ModuleInfo, source: &str) -> Result<ModuleInfo, Problem> {
    if late_initializers::apply(module) | clamped_bytes::apply(module) {
        info = validation::validate(module, source)?;
    }
    for repair in [discard::apply, binding_arrays::apply] {
        if repair(module, &info) {
            info = validation::validate(module, source)?;
        }
    }
    plain_blocks::apply(module);
    Ok(info)
}
