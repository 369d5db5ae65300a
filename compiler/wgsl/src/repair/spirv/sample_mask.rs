//! naga declares `sample_mask` as a `u32`, where Vulkan wants an array of them.

use crate::{editor::Editor, problem::Problem};
use naga::{Binding, TypeInner};
use rspirv::{
    dr::{Instruction, Operand},
    spirv::{BuiltIn, Op},
};

pub fn is_needed(module: &naga::Module) -> bool {
    let is_mask = |binding: &Option<Binding>| *binding == Some(Binding::BuiltIn(naga::BuiltIn::SampleMask));
    let holds_mask = |binding, ty| match &module.types[ty].inner {
        TypeInner::Struct { members, .. } => members.iter().any(|member| is_mask(&member.binding)),
        _ => is_mask(binding),
    };
    module.entry_points.iter().map(|entry| &entry.function).any(|function| {
        function.arguments.iter().any(|argument| holds_mask(&argument.binding, argument.ty))
            || function.result.iter().any(|result| holds_mask(&result.binding, result.ty))
    })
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
