//! Repairs to naga's IR, between its parser and its validator.

mod external_textures;
mod pointer_arguments;
mod unreachable_end;
mod walk;

use crate::problem::Problem;

pub fn apply(module: &mut naga::Module) -> Result<(), Problem> {
    unreachable_end::apply(module)?;
    external_textures::apply(module);
    pointer_arguments::apply(module)
}
