//! glslang takes an array of vectors for a vector, and writes `c ? a : b` on two of them as one `OpSelect`.
//! That is invalid before SPIR-V 1.4, so each vector gets a choice of its own.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::Op;
use shaderd_model::Version;
use shaderd_spirv::{Editor, instructions};

pub fn split(words: Vec<u32>) -> Vec<u32> {
    if shaderd_spirv::version(words[1]) >= (Version { major: 1, minor: 4 }) || !selects_an_array(&words) {
        return words;
    }
    let Ok(mut editor) = Editor::open(&words) else { return words };
    editor.rewrite_code(|editor, instruction, code| {
        if let (Op::Select, Some(ty)) = (instruction.class.opcode, instruction.result_type)
            && let [Operand::IdRef(condition), Operand::IdRef(first), Operand::IdRef(second)] = instruction.operands[..]
            && let Some(elements) = editor.select_parts(code, ty, condition, [first, second])
        {
            return code.push(Instruction::new(Op::CompositeConstruct, Some(ty), instruction.result_id, elements));
        }
        code.push(instruction);
    });
    editor.finish()
}

fn selects_an_array(words: &[u32]) -> bool {
    let mut arrays = Vec::new();
    instructions(words).any(|instruction| {
        if instruction.is(Op::TypeArray) {
            arrays.push(instruction.operands[0]);
        }
        instruction.is(Op::Select) && arrays.contains(&instruction.operands[0])
    })
}
