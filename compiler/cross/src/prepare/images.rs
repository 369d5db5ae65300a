//! Textures and derivatives in naga's SPIR-V, as SPIRV-Cross needs them.

use rspirv::dr::{Block, Instruction, Operand};
use shaderd_spirv::{Editor, edit::first_id};
use spirv::{Decoration, Op};
use std::collections::HashSet;

const DEPTH_OPERAND: usize = 2;
const SAMPLED_OPERAND: usize = 5;
const STORAGE: Operand = Operand::LiteralBit32(2);

/// SPIRV-Cross would compare at every look-up in a depth texture. Unmarked, one is compared only where the code does so.
pub fn unmark_depth_textures(editor: &mut Editor) {
    for image in editor.module.types_global_values.iter_mut().filter(|ty| ty.class.opcode == Op::TypeImage) {
        image.operands[DEPTH_OPERAND] = Operand::LiteralBit32(0);
    }
}

/// naga asks a storage image for the size of a level, though it has none.
pub fn ask_storage_images_for_no_level(editor: &mut Editor) {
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

/// naga checks the level or sample of a load against the texture's count, for which ES and older GLSL cannot ask.
/// This leaves that one check to the driver. naga writes an `OpPhi` only where such a check ends.
pub fn drop_checks_of_level_and_sample(editor: &mut Editor) {
    let blocks = editor.module.functions.iter().flat_map(|function| &function.blocks);
    let starts_with_phi = |block: &&Block| block.instructions.iter().any(|it| it.class.opcode == Op::Phi);
    let ends_of_checks: HashSet<_> = blocks.filter(starts_with_phi).filter_map(Block::label_id).collect();
    for block in editor.module.functions.iter_mut().flat_map(|function| &mut function.blocks) {
        let code = &mut block.instructions;
        let otherwise = code.last().and_then(|branch| branch.operands.get(2)?.id_ref_any());
        let is_query = |it: &Instruction| matches!(it.class.opcode, Op::ImageQueryLevels | Op::ImageQuerySamples);
        if otherwise.is_some_and(|label| ends_of_checks.contains(&label))
            && let Some(at) = code.iter().rposition(is_query)
            && let [query, test, _, _] | [query, test, _] = &mut code[at..]
            && test.class.opcode == Op::ULessThan
            && test.operands[1].id_ref_any() == query.result_id
        {
            let level = test.operands[0].clone();
            *test = Instruction::new(Op::IEqual, test.result_type, test.result_id, vec![level.clone(), level]);
            code.remove(at);
        }
    }
}

/// SPIRV-Cross passes an array of resources in a buffer only if it has no length.
pub fn unbound_arrays_of_resources(editor: &mut Editor) {
    let bound = editor.module.annotations.iter().filter(|it| it.operands.get(1) == Some(&Decoration::Binding.into()));
    let types = bound.filter_map(|binding| editor.pointee(editor.global(first_id(binding)?)?.result_type?));
    let types: HashSet<_> = types.map(|(_, ty)| ty).collect();
    for array in editor.module.types_global_values.iter_mut().filter(|ty| ty.class.opcode == Op::TypeArray) {
        if array.result_id.is_some_and(|id| types.contains(&id)) {
            *array = Instruction::new(Op::TypeRuntimeArray, None, array.result_id, array.operands[..1].to_vec());
        }
    }
}

/// ES and older GLSL leave it to the driver how finely a derivative is taken.
pub fn use_plain_derivatives(editor: &mut Editor) {
    editor.rewrite_code(|_, instruction, code| {
        let plain = match instruction.class.opcode {
            Op::DPdxCoarse | Op::DPdxFine => Op::DPdx,
            Op::DPdyCoarse | Op::DPdyFine => Op::DPdy,
            Op::FwidthCoarse | Op::FwidthFine => Op::Fwidth,
            _ => return code.push(instruction),
        };
        code.push(Instruction::new(plain, instruction.result_type, instruction.result_id, instruction.operands));
    });
}
