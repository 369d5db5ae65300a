//! Repairs to naga's IR, between its parser and its validator.

pub mod early_discard;
mod external_textures;
mod pointer_arguments;
mod shift_amounts;
pub mod subgroup_ids;
mod unreachable_end;
pub mod walk;

use crate::problem::Problem;

pub fn apply(module: &mut naga::Module, source: &str) -> Result<(), Problem> {
    unreachable_end::apply(module, source)?;
    shift_amounts::apply(module)?;
    external_textures::apply(module);
    pointer_arguments::apply(module)
}
