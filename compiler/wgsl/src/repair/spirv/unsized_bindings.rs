//! naga expects wgpu to give a length to each `binding_array` that has none. Left without, it omits the capability.

use crate::{editor::Editor, problem::Problem};
use naga::{ArraySize, TypeInner};
use rspirv::{
    dr::{Instruction, Operand},
    spirv::{Capability, Op},
};

pub fn is_needed(module: &naga::Module) -> bool {
    module.types.iter().any(|(_, ty)| matches!(ty.inner, TypeInner::BindingArray { size: ArraySize::Dynamic, .. }))
}

pub fn apply(editor: &mut Editor) -> Result<(), Problem> {
    let module = &mut editor.module;
    for (declared, op, operand) in [
        (&mut module.capabilities, Op::Capability, Operand::Capability(Capability::RuntimeDescriptorArray)),
        (&mut module.extensions, Op::Extension, "SPV_EXT_descriptor_indexing".into()),
    ] {
        if declared.iter().all(|declaration| declaration.operands[0] != operand) {
            declared.push(Instruction::new(op, None, None, vec![operand]));
        }
    }
    Ok(())
}
