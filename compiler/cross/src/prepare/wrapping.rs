//! Signed arithmetic wraps in SPIR-V. In C++, and so on Metal, its overflow is undefined; that of unsigned numbers is not.

use rspirv::dr::{Instruction, Operand};
use shaderd_spirv::{Editor, Module, edit::ids};
use spirv::{Op, Word};

const OVERFLOWING: [Op; 5] = [Op::IAdd, Op::ISub, Op::IMul, Op::SNegate, Op::ShiftLeftLogical];

pub fn is_needed(module: &Module) -> bool {
    let mut code = module.functions.iter().flat_map(|function| function.instructions());
    code.any(|it| OVERFLOWING.iter().any(|&op| it.is(op)) && is_signed(module, it.operands[0]))
}

fn is_signed(module: &Module, ty: Word) -> bool {
    module.declaration(ty).is_some_and(|ty| match (ty.op(), ty.operands) {
        (Some(Op::TypeVector), &[_, component, _]) => is_signed(module, component),
        (Some(Op::TypeInt), &[_, _, signedness]) => signedness == 1,
        _ => false,
    })
}

pub fn compute_unsigned(editor: &mut Editor) {
    editor.rewrite_code(|editor, instruction, code| {
        let op = instruction.class.opcode;
        let signed = instruction.result_type.filter(|_| OVERFLOWING.contains(&op));
        let Some(unsigned) = signed.and_then(|ty| unsigned_twin(editor, ty)) else { return code.push(instruction) };
        let mut operands = instruction.operands;
        // A shift's amount has a type of its own.
        for operand in operands.iter_mut().take(if op == Op::ShiftLeftLogical { 1 } else { 2 }) {
            *operand = Operand::IdRef(editor.compute(code, Op::Bitcast, unsigned, vec![operand.clone()]));
        }
        let result = if op == Op::SNegate {
            operands.insert(0, Operand::IdRef(editor.declare(Op::ConstantNull, Some(unsigned), vec![])));
            editor.compute(code, Op::ISub, unsigned, operands)
        } else {
            editor.compute(code, op, unsigned, operands)
        };
        code.push(Instruction::new(Op::Bitcast, signed, instruction.result_id, ids([result])));
    });
}

/// Narrower numbers are widened to `int` first, where they cannot overflow.
fn unsigned_twin(editor: &mut Editor, ty: Word) -> Option<Word> {
    let scalar = editor.global(editor.lanes(ty).map_or(ty, |(component, _)| component))?;
    let [Operand::LiteralBit32(bits @ 32..), Operand::LiteralBit32(1)] = scalar.operands[..] else { return None };
    let unsigned = editor.declare(Op::TypeInt, None, vec![bits.into(), 0u32.into()]);
    Some(editor.shaped_like(ty, unsigned))
}
