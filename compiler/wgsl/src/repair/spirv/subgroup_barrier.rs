//! naga has `subgroupBarrier()` order only subgroup memory, which Vulkan does not have.

use crate::{editor::Editor, problem::Problem};
use rspirv::{
    dr::Operand,
    spirv::{MemorySemantics, Op},
};

const SEMANTICS_OPERAND: usize = 2;

pub fn is_needed(source: &str) -> bool {
    source.contains("subgroupBarrier")
}

pub fn apply(editor: &mut Editor) -> Result<(), Problem> {
    let ordering = |memory: MemorySemantics| (MemorySemantics::ACQUIRE_RELEASE | memory).bits();
    let wrong = [Operand::LiteralBit32(ordering(MemorySemantics::SUBGROUP_MEMORY))];
    let all = MemorySemantics::UNIFORM_MEMORY | MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::IMAGE_MEMORY;
    editor.rewrite_code(|editor, mut instruction, code| {
        if instruction.class.opcode == Op::ControlBarrier
            && let Operand::IdMemorySemantics(semantics) = &mut instruction.operands[SEMANTICS_OPERAND]
            && editor.global(*semantics).is_some_and(|constant| constant.operands == wrong)
        {
            *semantics = editor.u32_constant(ordering(all));
        }
        code.push(instruction);
    });
    Ok(())
}
