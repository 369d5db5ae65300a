//! Arithmetic that naga's reader gets wrong or lacks, in terms that it reads.

use rspirv::dr::{Instruction, Operand};
use shaderd_spirv::{Editor, edit::ids};
use spirv::{GlslStd450Op as Builtin, Op, Word};

pub fn lower_arithmetic(editor: &mut Editor) {
    let types = editor.result_types();
    editor.rewrite_code(|editor, instruction, code| {
        let (Some(ty), arguments) = (instruction.result_type, arguments_of(&instruction)) else {
            return code.push(instruction);
        };
        let value = match (instruction.class.opcode, editor.builtin(&instruction), &arguments[..]) {
            // naga would divide as floats, which hold 24 bits. The two differ only where GLSL leaves `%` undefined.
            (Op::SMod, _, &[left, right]) => editor.compute(code, Op::SRem, ty, ids([left, right])),
            // WGSL cannot negate an unsigned number.
            (Op::SNegate, _, &[value]) if editor.is_unsigned(ty) => {
                let zero = editor.declare_new(Op::ConstantNull, Some(ty), vec![]);
                editor.compute(code, Op::ISub, ty, ids([zero, value]))
            }
            // naga gives these their argument's type, where GLSL's are always signed.
            (Op::BitCount, _, &[bits]) | (_, Some(Builtin::FindILsb | Builtin::FindUMsb), &[bits])
                if types[&bits] != ty =>
            {
                let found = editor.compute(code, instruction.class.opcode, types[&bits], instruction.operands.clone());
                editor.compute(code, Op::Bitcast, ty, ids([found]))
            }
            (op @ (Op::IsNan | Op::IsInf), _, &[value]) if editor.has_32_bits(types[&value]) => {
                let unsigned = editor.u32_type();
                let unsigned = editor.shaped_like(ty, unsigned);
                let [magnitude, infinity] = [!0 >> 1, f32::INFINITY.to_bits()].map(|bits| editor.splat(unsigned, bits));
                let bits = editor.compute(code, Op::Bitcast, unsigned, ids([value]));
                let bits = editor.compute(code, Op::BitwiseAnd, unsigned, ids([bits, magnitude]));
                let test = if op == Op::IsNan { Op::UGreaterThan } else { Op::IEqual };
                editor.compute(code, test, ty, ids([bits, infinity]))
            }
            (_, Some(Builtin::Normalize), &[scalar]) if editor.lanes(ty).is_none() => {
                editor.apply(code, Builtin::FSign, ty, &[scalar])
            }
            (_, Some(Builtin::ModfStruct), &[value]) => {
                let whole = editor.apply(code, Builtin::Trunc, types[&value], &[value]);
                let fraction = editor.compute(code, Op::FSub, types[&value], ids([value, whole]));
                editor.compute(code, Op::CompositeConstruct, ty, ids([fraction, whole]))
            }
            // WGSL chooses only between scalars and vectors.
            (Op::Select, _, &[condition, yes, no])
                if let Some(parts) = editor.select_parts(code, ty, condition, [yes, no]) =>
            {
                editor.compute(code, Op::CompositeConstruct, ty, parts)
            }
            (Op::OuterProduct, _, &[column, row]) => {
                let (scalar, count) = editor.lanes(types[&row]).expect("a valid outer product is of vectors");
                let scaled = |index| {
                    let path = vec![Operand::IdRef(row), Operand::LiteralBit32(index)];
                    let factor = editor.compute(code, Op::CompositeExtract, scalar, path);
                    editor.compute(code, Op::VectorTimesScalar, types[&column], ids([column, factor]))
                };
                let columns = ids((0..count).map(scaled));
                editor.compute(code, Op::CompositeConstruct, ty, columns)
            }
            _ => return code.push(instruction),
        };
        code.push(Instruction::new(Op::CopyObject, Some(ty), instruction.result_id, ids([value])));
    });
}

fn arguments_of(instruction: &Instruction) -> Vec<Word> {
    let sets = usize::from(instruction.class.opcode == Op::ExtInst);
    instruction.operands.iter().filter_map(Operand::id_ref_any).skip(sets).collect()
}
