//! naga declares `sample_mask` as a `u32`, where Vulkan wants an array of them.

use crate::{problem::Problem, repair::ir::walk};
use rspirv::{
    dr::{Instruction, Operand},
    spirv::{BuiltIn, Op},
};
use shaderd_spirv::Editor;

pub fn is_needed(module: &naga::Module) -> bool {
    let mut built_ins = module.entry_points.iter().flat_map(|entry| walk::built_ins(&entry.function, &module.types));
    built_ins.any(|built_in| built_in == naga::BuiltIn::SampleMask)
}

pub fn apply(editor: &mut Editor) -> Result<(), Problem> {
    let masks = editor.module.annotations.iter().filter_map(|annotation| match annotation.operands[..] {
        [Operand::IdRef(variable), _, Operand::BuiltIn(BuiltIn::SampleMask)] => {
            Some((variable, editor.global(variable)?.operands[0].unwrap_storage_class()))
        }
        _ => None,
    });
    for (variable, class) in masks.collect::<Vec<_>>() {
        let (word, one, zero) = (editor.u32_type(), editor.u32_constant(1), editor.u32_constant(0));
        let array = editor.declare_new(Op::TypeArray, None, vec![Operand::IdRef(word), Operand::IdRef(one)]);
        let (array_pointer, word_pointer) = (editor.pointer_type(class, array), editor.pointer_type(class, word));
        editor.retype_variable(variable, array_pointer);
        editor.rewrite_code(|editor, mut instruction, code| {
            if instruction.operands.first() == Some(&Operand::IdRef(variable)) {
                let element = editor.new_id();
                let path = vec![Operand::IdRef(variable), Operand::IdRef(zero)];
                code.push(Instruction::new(Op::AccessChain, Some(word_pointer), Some(element), path));
                instruction.operands[0] = Operand::IdRef(element);
            }
            code.push(instruction);
        });
    }
    Ok(())
}
