//! Values that need a variable of their own in the text. SPIRV-Cross declares one for each `OpCopyObject`.

use rspirv::dr::{Instruction, Operand};
use shaderd_spirv::{
    Editor, Module,
    edit::{first_id, ids},
};
use spirv::{GlslStd450Op as Builtin, Op};
use std::collections::HashSet;

const BIT_FIELDS: [Op; 4] = [Op::BitFieldInsert, Op::BitFieldSExtract, Op::BitFieldUExtract, Op::BitReverse];
/// In ESSL these have `lowp` or `mediump` results, as does `bitCount`.
const NARROW: [Builtin; 6] = [
    Builtin::FindILsb,
    Builtin::FindSMsb,
    Builtin::FindUMsb,
    Builtin::UnpackHalf2x16,
    Builtin::UnpackSnorm4x8,
    Builtin::UnpackUnorm4x8,
];

pub fn passes_arrays_by_pointer(module: &Module) -> bool {
    let points_at_array = |ty| {
        let pointer = module.declaration(ty).filter(|ty| ty.is(Op::TypePointer));
        pointer.and_then(|pointer| module.declaration(*pointer.operands.get(2)?)).is_some_and(|ty| ty.is(Op::TypeArray))
    };
    let signatures = module.declarations.iter().filter(|declared| declared.instruction.is(Op::TypeFunction));
    signatures.flat_map(|signature| signature.instruction.operands).any(|&ty| points_at_array(ty))
}

/// SPIRV-Cross takes an array whose only store is of a constant for a look-up table, and drops the store.
/// It does so even where the array is the caller's.
pub fn copy_constants_for_callers(editor: &mut Editor) {
    let parameters = editor.module.functions.iter().flat_map(|function| &function.parameters);
    let parameters: HashSet<_> = parameters.filter_map(|parameter| parameter.result_id).collect();
    editor.rewrite_code(|editor, mut instruction, code| {
        if instruction.class.opcode == Op::Store && first_id(&instruction).is_some_and(|to| parameters.contains(&to)) {
            copy_constant(editor, code, &mut instruction.operands[1]);
        }
        code.push(instruction);
    });
}

pub fn has_narrow_results(module: &Module) -> bool {
    let mut code = module.functions.iter().flat_map(|function| function.instructions());
    code.any(|it| match it.op() {
        Some(Op::ExtInst) => Builtin::from_u32(it.operands[3]).is_some_and(|builtin| NARROW.contains(&builtin)),
        op => op.is_some_and(|op| op == Op::BitCount || BIT_FIELDS.contains(&op)),
    })
}

/// ESSL computes at the precision of the operands, and a literal has none. So `bitCount(x) * 100000` would overflow.
pub fn keep_high_precision(editor: &mut Editor) {
    editor.rewrite_code(|editor, mut instruction, code| {
        let op = instruction.class.opcode;
        if BIT_FIELDS.contains(&op) {
            copy_constant(editor, code, &mut instruction.operands[0]);
        }
        match instruction.result_type {
            Some(ty) if op == Op::BitCount || editor.builtin(&instruction).is_some_and(|it| NARROW.contains(&it)) => {
                let narrow = editor.compute(code, op, ty, instruction.operands);
                code.push(Instruction::new(Op::CopyObject, Some(ty), instruction.result_id, ids([narrow])));
            }
            _ => code.push(instruction),
        }
    });
}

fn copy_constant(editor: &mut Editor, code: &mut Vec<Instruction>, value: &mut Operand) {
    if let Some(ty) = value.id_ref_any().and_then(|id| editor.global(id)?.result_type) {
        *value = Operand::IdRef(editor.compute(code, Op::CopyObject, ty, vec![value.clone()]));
    }
}
