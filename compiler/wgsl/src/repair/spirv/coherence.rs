//! After `storageBarrier()` or `textureBarrier()`, WGSL lets an invocation read what the others of its workgroup wrote.
//! Vulkan promises that only for a variable marked `Coherent`, which naga leaves out.

use crate::{problem::Problem, walk};
use naga::{Barrier, Statement, proc::any_statement};
use rspirv::{
    dr::{Instruction, Operand},
    spirv::{Decoration, MemoryModel, Op, StorageClass},
};
use shaderd_spirv::{
    Editor,
    edit::{first_id, statement},
};
use std::collections::HashSet;

pub fn is_needed(module: &naga::Module) -> bool {
    let mut orders_memory = |statement: &Statement| matches!(statement, Statement::ControlBarrier(it) if it.intersects(Barrier::STORAGE | Barrier::TEXTURE | Barrier::SUB_GROUP));
    walk::each_function(module).any(|function| any_statement(&function.body, &mut orders_memory))
}

pub fn apply(editor: &mut Editor) -> Result<(), Problem> {
    // That memory model has no such mark.
    if editor.module.memory_model.iter().any(|model| model.operands[1] == Operand::MemoryModel(MemoryModel::Vulkan)) {
        return Ok(());
    }
    let is_exempt = |annotation: &&Instruction| {
        use Decoration::{Coherent, NonReadable, NonWritable};
        matches!(annotation.operands[..], [_, Operand::Decoration(Coherent | NonReadable | NonWritable)])
    };
    let exempt: HashSet<_> = editor.module.annotations.iter().filter(is_exempt).filter_map(first_id).collect();
    let variables = editor.module.types_global_values.iter().filter(|global| global.class.opcode == Op::Variable);
    let shared = variables.filter(|variable| is_storage(editor, variable) == Some(true)).filter_map(|it| it.result_id);
    let mark = |id| statement(Op::Decorate, vec![Operand::IdRef(id), Operand::Decoration(Decoration::Coherent)]);
    let marks: Vec<_> = shared.filter(|id| !exempt.contains(id)).map(mark).collect();
    editor.module.annotations.extend(marks);
    Ok(())
}

fn is_storage(editor: &Editor, variable: &Instruction) -> Option<bool> {
    let (class, ty) = editor.pointee(variable.result_type?)?;
    let ty = editor.global(ty)?;
    let element = if matches!(ty.class.opcode, Op::TypeArray | Op::TypeRuntimeArray) {
        editor.global(first_id(ty)?)?
    } else {
        ty
    };
    Some(class == StorageClass::StorageBuffer || super::is_storage_image(element))
}
