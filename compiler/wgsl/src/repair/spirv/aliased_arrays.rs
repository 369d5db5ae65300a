//! naga declares an array type again for each alias of it, and then mixes values of the two, which
//! SPIR-V takes for different types. Equal declarations are merged.

use crate::problem::Problem;
use rspirv::{
    dr::{Instruction, Operand},
    spirv::{Decoration, Op, Word},
};
use shaderd_spirv::Editor;
use std::collections::HashMap;

pub fn is_needed(module: &naga::Module) -> bool {
    module.types.iter().any(|(_, ty)| ty.name.is_some() && matches!(ty.inner, naga::TypeInner::Array { .. }))
}

pub fn apply(editor: &mut Editor) -> Result<(), Problem> {
    let module = &mut editor.module;
    let stride = |annotation: &Instruction| match annotation.operands[..] {
        [Operand::IdRef(array), Operand::Decoration(Decoration::ArrayStride), Operand::LiteralBit32(stride)] => {
            Some((array, stride))
        }
        _ => None,
    };
    let strides: HashMap<_, _> = module.annotations.iter().filter_map(stride).collect();
    let (mut firsts, mut merged) = (HashMap::new(), HashMap::new());
    // A type is declared after its parts, so merging arrays also shows which pointers and signatures are equal.
    module.types_global_values.retain_mut(|declaration| {
        rename(declaration, &merged);
        let op = declaration.class.opcode;
        let can_repeat = matches!(op, Op::TypeArray | Op::TypeRuntimeArray | Op::TypePointer | Op::TypeFunction);
        let Some(id) = declaration.result_id.filter(|_| can_repeat) else { return true };
        let first = *firsts.entry((op, declaration.operands.clone(), strides.get(&id))).or_insert(id);
        if first != id {
            merged.insert(id, first);
        }
        first == id
    });
    let is_about_kept = |note: &Instruction| note.operands[0].id_ref_any().is_none_or(|id| !merged.contains_key(&id));
    module.debug_names.retain(is_about_kept);
    module.annotations.retain(is_about_kept);
    module.all_inst_iter_mut().for_each(|instruction| rename(instruction, &merged));
    Ok(())
}

fn rename(instruction: &mut Instruction, merged: &HashMap<Word, Word>) {
    for id in instruction.operands.iter_mut().filter_map(Operand::id_ref_any_mut).chain(&mut instruction.result_type) {
        *id = merged.get(id).copied().unwrap_or(*id);
    }
}
