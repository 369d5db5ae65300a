//! naga has `subgroupBarrier()` order only subgroup memory, which Vulkan does not have.

use crate::problem::Problem;
use rspirv::{
    dr::Operand,
    spirv::{MemorySemantics, Op},
};
use shaderd_spirv::Editor;

const SEMANTICS_OPERAND: usize = 2;

pub fn is_needed(words: &[u32]) -> bool {
    shaderd_spirv::instructions(words).any(|instruction| instruction.is(Op::ControlBarrier))
}

pub fn apply(editor: &mut Editor) -> Result<(), Problem> {
    let ordering = |memory: MemorySemantics| (MemorySemantics::ACQUIRE_RELEASE | memory).bits();
    let wrong = [Operand::LiteralBit32(ordering(MemorySemantics::SUBGROUP_MEMORY))];
    let all = MemorySemantics::UNIFORM_MEMORY | MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::IMAGE_MEMORY;
    editor.rewrite_code(|editor, mut instruction, code| {
        if instruction.class.opcode == Op::ControlBarrier
            && let Operand::IdRef(semantics) = &mut instruction.operands[SEMANTICS_OPERAND]
            && editor.global(*semantics).is_some_and(|constant| constant.operands == wrong)
        {
            *semantics = editor.u32_constant(ordering(all));
        }
        code.push(instruction);
    });
    Ok(())
}
