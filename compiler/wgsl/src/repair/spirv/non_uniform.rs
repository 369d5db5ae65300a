//! Where invocations pick different elements of a `binding_array`, Vulkan wants `NonUniform` on the very operand that
//! is sampled, measured or changed atomically, and a capability for each kind of resource. naga marks only the element.

use crate::problem::Problem;
use rspirv::{
    dr::Operand,
    spirv::{Capability, Decoration, Op, StorageClass, Word},
};
use shaderd_spirv::{
    Editor,
    edit::{first_id, statement},
};
use std::collections::HashSet;

pub fn is_needed(words: &[u32]) -> bool {
    let mut capabilities = shaderd_spirv::instructions(words).take_while(|instruction| instruction.is(Op::Capability));
    capabilities.any(|declaration| declaration.operands == [Capability::ShaderNonUniform as u32])
}

pub fn apply(editor: &mut Editor) -> Result<(), Problem> {
    let mark = Operand::Decoration(Decoration::NonUniform);
    let marks = editor.module.annotations.iter().filter(|annotation| annotation.operands.get(1) == Some(&mark));
    let mut marked: HashSet<_> = marks.filter_map(first_id).collect();
    editor.rewrite_code(|editor, instruction, code| {
        let operands: Vec<_> = instruction.operands.iter().filter_map(Operand::id_ref_any).collect();
        let varies = match (instruction.class.opcode, &operands[..]) {
            (Op::SampledImage | Op::ImageTexelPointer, _) => operands.iter().any(|operand| marked.contains(operand)),
            (Op::AccessChain, &[array, index, ref rest @ ..]) if let Some(needed) = capability(editor, array) => {
                // naga finds a buffer by itself only to measure it, and does not ask whether the index varies.
                let is_measured = rest.is_empty() && needed == Capability::StorageBufferArrayNonUniformIndexing;
                let varies = instruction.result_id.is_some_and(|id| marked.contains(&id))
                    || is_measured && editor.constant(index).is_none();
                if varies {
                    editor.require_capability(needed);
                }
                varies
            }
            _ => false,
        };
        if let Some(id) = instruction.result_id.filter(|&id| varies && marked.insert(id)) {
            editor.module.annotations.push(statement(Op::Decorate, vec![Operand::IdRef(id), mark.clone()]));
        }
        code.push(instruction);
    });
    Ok(())
}

/// The capability to pick from this variable, if it is an array of resources.
fn capability(editor: &Editor, variable: Word) -> Option<Capability> {
    let (class, ty) = editor.pointee(editor.global(variable)?.result_type?)?;
    let array = editor.global(ty).filter(|ty| matches!(ty.class.opcode, Op::TypeArray | Op::TypeRuntimeArray))?;
    let element = editor.global(first_id(array)?)?;
    match (class, element.class.opcode) {
        (StorageClass::StorageBuffer, _) => Some(Capability::StorageBufferArrayNonUniformIndexing),
        (StorageClass::Uniform, _) => Some(Capability::UniformBufferArrayNonUniformIndexing),
        _ if super::is_storage_image(element) => Some(Capability::StorageImageArrayNonUniformIndexing),
        (_, Op::TypeImage | Op::TypeSampler) => Some(Capability::SampledImageArrayNonUniformIndexing),
        _ => None,
    }
}
