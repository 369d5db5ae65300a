//! Repairs to the SPIR-V that naga wrote.
//!
//! Reading a module back costs about as much as compiling it, so each pass first looks at naga's IR or the words.

mod aliased_arrays;
mod capability_extensions;
mod coherence;
pub mod explicit_layout;
mod formatless_images;
pub mod half_storage;
mod layer_count;
mod non_uniform;
mod sample_mask;
mod subgroup_barrier;
mod unsized_bindings;

use crate::problem::Problem;
use rspirv::{
    dr::{Instruction, Operand},
    spirv::Op,
};
use shaderd_model::Version;
use shaderd_spirv::Editor;

type Pass = fn(&mut Editor) -> Result<(), Problem>;

/// The passes that this module's SPIR-V may need, in order.
pub fn needed(module: &naga::Module, words: &[u32], version: Version) -> Vec<Pass> {
    let passes: [(bool, Pass); 10] = [
        (aliased_arrays::is_needed(module), aliased_arrays::apply),
        (layer_count::is_needed(module), layer_count::apply),
        (explicit_layout::is_needed(module, version), explicit_layout::apply),
        (formatless_images::is_needed(module), formatless_images::apply),
        (sample_mask::is_needed(module), sample_mask::apply),
        (subgroup_barrier::is_needed(words), subgroup_barrier::apply),
        (coherence::is_needed(module), coherence::apply),
        (non_uniform::is_needed(words), non_uniform::apply),
        (unsized_bindings::is_needed(module), unsized_bindings::apply),
        (capability_extensions::is_needed(version), capability_extensions::apply),
    ];
    passes.into_iter().filter_map(|(needed, pass)| needed.then_some(pass)).collect()
}

fn is_storage_image(ty: &Instruction) -> bool {
    const SAMPLED_OPERAND: usize = 5;
    ty.class.opcode == Op::TypeImage && ty.operands[SAMPLED_OPERAND] == Operand::LiteralBit32(2)
}
