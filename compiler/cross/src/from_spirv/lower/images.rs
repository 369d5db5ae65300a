//! Textures in naga's SPIR-V, as SPIRV-Cross needs them for GLSL.

use rspirv::dr::{Instruction, Operand};
use shaderd_spirv::{Editor, edit::first_id};
use spirv::Op;

const DEPTH_OPERAND: usize = 2;
const SAMPLED_OPERAND: usize = 5;
const STORAGE: Operand = Operand::LiteralBit32(2);

pub fn suit_images_to_glsl(editor: &mut Editor) {
    // GLSL can only compare a shadow sampler. Unmarked, a depth texture becomes one only where it is compared.
    for image in editor.module.types_global_values.iter_mut().filter(|ty| ty.class.opcode == Op::TypeImage) {
        image.operands[DEPTH_OPERAND] = Operand::LiteralBit32(0);
    }

    // naga asks a storage image for the size of a level, though it has none.
    let types = editor.result_types();
    editor.rewrite_code(|editor, mut instruction, code| {
        let is_storage =
            |image| editor.image_type(types[&image]).is_some_and(|ty| ty.operands[SAMPLED_OPERAND] == STORAGE);
        if instruction.class.opcode == Op::ImageQuerySizeLod && first_id(&instruction).is_some_and(is_storage) {
            instruction.operands.truncate(1);
            let Instruction { result_type, result_id, operands, .. } = instruction;
            instruction = Instruction::new(Op::ImageQuerySize, result_type, result_id, operands);
        }
        code.push(instruction);
    });
}
