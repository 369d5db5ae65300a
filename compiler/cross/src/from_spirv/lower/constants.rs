//! Specialisation constants that naga cannot turn into overrides.

use rspirv::dr::Operand;
use shaderd_spirv::{
    Editor,
    edit::{first_id, statement},
};
use spirv::{Decoration, ExecutionMode, Op};
use std::collections::HashSet;

/// Fixes at its default each constant that a size or another constant is computed from. Returns their ids.
pub fn fix_structural_constants(editor: &mut Editor) -> Vec<u32> {
    let module = &mut editor.module;
    let users = module.types_global_values.iter().chain(&module.execution_modes);
    let used: HashSet<_> = users.flat_map(|user| &user.operands).filter_map(Operand::id_ref_any).collect();
    for constant in module.types_global_values.iter_mut().filter(|i| i.result_id.is_some_and(|id| used.contains(&id))) {
        constant.class = rspirv::grammar::INSTRUCTION_TABLE.get(match constant.class.opcode {
            Op::SpecConstant => Op::Constant,
            Op::SpecConstantTrue => Op::ConstantTrue,
            Op::SpecConstantFalse => Op::ConstantFalse,
            _ => continue,
        });
    }
    let mut fixed = Vec::new();
    module.annotations.retain(|annotation| match annotation.operands[..] {
        [Operand::IdRef(id), Operand::Decoration(Decoration::SpecId), Operand::LiteralBit32(number)]
            if used.contains(&id) =>
        {
            fixed.push(number);
            false
        }
        _ => true,
    });
    fixed.sort_unstable();
    fixed.dedup();
    fixed
}

/// Turns `LocalSizeId` into `LocalSize`, once its operands are plain constants.
pub fn spell_out_workgroup_size(editor: &mut Editor) {
    for index in 0..editor.module.execution_modes.len() {
        let mode = &editor.module.execution_modes[index];
        if let [_, Operand::ExecutionMode(ExecutionMode::LocalSizeId), sizes @ ..] = &mode.operands[..]
            && let Some(entry) = first_id(mode)
            && let Some(sizes) =
                sizes.iter().map(|size| editor.constant(size.id_ref_any()?)).collect::<Option<Vec<_>>>()
        {
            let mut operands = vec![Operand::IdRef(entry), Operand::ExecutionMode(ExecutionMode::LocalSize)];
            operands.extend(sizes.into_iter().map(Operand::LiteralBit32));
            editor.module.execution_modes[index] = statement(Op::ExecutionMode, operands);
        }
    }
}
