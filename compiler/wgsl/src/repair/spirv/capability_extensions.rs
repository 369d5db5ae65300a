//! Some capabilities that SPIR-V 1.3 took in need an extension before it, which naga does not always declare.

use crate::problem::Problem;
use rspirv::{
    dr::{Instruction, Operand},
    spirv::Op,
};
use shaderd_model::Version;
use shaderd_spirv::Editor;

pub fn is_needed(version: Version) -> bool {
    version < Version { major: 1, minor: 3 }
}

pub fn apply(editor: &mut Editor) -> Result<(), Problem> {
    let module = &mut editor.module;
    for capability in module.capabilities.iter().flat_map(|declaration| &declaration.operands) {
        let any_of: Vec<_> = capability.required_extensions().into_iter().map(Operand::from).collect();
        if !module.extensions.iter().any(|declared| any_of.contains(&declared.operands[0])) {
            let first = any_of.into_iter().next();
            module.extensions.extend(first.map(|name| Instruction::new(Op::Extension, None, None, vec![name])));
        }
    }
    Ok(())
}
