//! Textures in naga's SPIR-V, as SPIRV-Cross needs them for GLSL.

use super::{Editor, first_id};
use rspirv::dr::{Instruction, Operand};
use spirv::Op;

const DEPTH_OPERAND: usize = 2;
const SAMPLED_OPERAND: usize = 5;
const STORAGE: Operand = Operand::LiteralBit32(2);

impl Editor {
    pub fn suit_images_to_glsl(&mut self) {
        // GLSL can only compare a shadow sampler. Unmarked, a depth texture becomes one only where it is compared.
        for image in self.module.types_global_values.iter_mut().filter(|ty| ty.class.opcode == Op::TypeImage) {
            image.operands[DEPTH_OPERAND] = Operand::LiteralBit32(0);
        }

        // naga asks a storage image for the size of a level, though it has none.
        let types = self.types_of_values();
        self.rewrite(|editor, mut instruction, code| {
            let is_storage = |image| editor.globals[&types[&image]].operands.get(SAMPLED_OPERAND) == Some(&STORAGE);
            if instruction.class.opcode == Op::ImageQuerySizeLod && first_id(&instruction).is_some_and(is_storage) {
                instruction.operands.truncate(1);
                let Instruction { result_type, result_id, operands, .. } = instruction;
                instruction = Instruction::new(Op::ImageQuerySize, result_type, result_id, operands);
            }
            code.push(instruction);
        });
    }
}
