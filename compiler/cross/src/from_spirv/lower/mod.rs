//! Rewrites SPIR-V that WGSL or OpenGL could express, but that the translators do not read.

mod arithmetic;
mod constants;
mod lacking;
mod lookups;
mod statements;
mod varyings;

pub use arithmetic::lower_arithmetic;
pub use constants::{
    fix_structural_constants, fold_constant_choices, leave_arithmetic_to_run_time, spell_out_workgroup_size,
};
pub use lacking::refuse_lacking_values;
pub use lookups::lower_lookups;
pub use statements::{drop_cases_of_default, expand_logical_copies, remove_stores, use_plain_discard, without_lines};
pub use varyings::{flatten_varyings, varyings_with};

use rspirv::spirv::Op;
use shaderd_spirv::Editor;

/// A pass can leave a variable ahead of its type: ours that retype one, and the one that splits combined samplers.
pub fn declare_variables_last(editor: &mut Editor) {
    editor.module.types_global_values.sort_by_key(|instruction| instruction.class.opcode == Op::Variable);
}
