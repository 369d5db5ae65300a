//! What SPIRV-Cross's HLSL lacks or gets wrong.

use super::place::Shape;
use rspirv::dr::{Instruction, Operand};
use shaderd_spirv::{
    Editor, Module,
    edit::{first_id, ids, statement},
};
use spirv::{BuiltIn, Decoration, ExecutionMode, GlslStd450Op as Builtin, Op, StorageClass, Word};
use std::collections::{HashMap, HashSet};

/// Whether the module has a pointer to a whole array in a buffer.
pub fn copies_arrays(module: &Module) -> bool {
    let classes = [StorageClass::Uniform as u32, StorageClass::StorageBuffer as u32];
    module.declarations.iter().any(|declared| match *declared.instruction.operands {
        [_, class, pointee] if declared.instruction.is(Op::TypePointer) && classes.contains(&class) => {
            module.declaration(pointee).is_some_and(|ty| ty.is(Op::TypeArray))
        }
        _ => false,
    })
}

/// SPIRV-Cross takes the pointer's type for the array's when it copies a whole array from or to a storage buffer.
/// It then reads too much, crashes or never ends. It is right with a chain that has the array's own type, as those
/// that it makes itself do. That is not valid SPIR-V, but nothing else reads this module.
pub fn mend_copies_of_arrays(editor: &mut Editor) {
    let (types, shape) = (editor.result_types(), Shape::read(editor));
    let pointee = |editor: &Editor, pointer| editor.pointee(*types.get(&pointer)?);
    let is_storage = |variable: &Word| {
        let Some((class, mut ty)) = pointee(editor, *variable) else { return false };
        while let Some(array) =
            editor.global(ty).filter(|ty| matches!(ty.class.opcode, Op::TypeArray | Op::TypeRuntimeArray))
        {
            ty = array.operands[0].unwrap_id_ref();
        }
        class == StorageClass::StorageBuffer || shape.has(ty, None, Decoration::BufferBlock)
    };
    let globals = editor.module.types_global_values.iter().filter_map(|global| global.result_id);
    let mut in_storage: HashSet<_> = globals.filter(is_storage).collect();
    editor.rewrite_code(|editor, mut instruction, code| {
        match (instruction.class.opcode, first_id(&instruction).filter(|id| in_storage.contains(id))) {
            (Op::AccessChain | Op::InBoundsAccessChain, Some(_)) => in_storage.extend(instruction.result_id),
            (Op::Load | Op::Store, Some(pointer))
                if let Some((_, ty)) = pointee(editor, pointer)
                    && editor.global(ty).is_some_and(|ty| ty.class.opcode == Op::TypeArray) =>
            {
                instruction.operands[0] = Operand::IdRef(editor.compute(code, Op::AccessChain, ty, ids([pointer])));
            }
            _ => {}
        }
        code.push(instruction);
    });
}

/// HLSL has no name for a subgroup's number or their count. WGSL's follow from the invocation's index.
pub fn number_subgroups(editor: &mut Editor) {
    let mut stand_ins = HashMap::new();
    for annotation in &mut editor.module.annotations {
        if let [Operand::IdRef(variable), _, Operand::BuiltIn(built_in)] = &mut annotation.operands[..] {
            let known = match *built_in {
                BuiltIn::SubgroupId => BuiltIn::LocalInvocationIndex,
                BuiltIn::NumSubgroups => BuiltIn::SubgroupSize,
                _ => continue,
            };
            stand_ins.insert(*variable, std::mem::replace(built_in, known));
        }
    }
    if stand_ins.is_empty() {
        return;
    }
    let uint = editor.u32_type();
    let pointer = editor.pointer_type(StorageClass::Input, uint);
    let size = editor.declare_new(Op::Variable, Some(pointer), vec![StorageClass::Input.into()]);
    let decoration = vec![Operand::IdRef(size), Decoration::BuiltIn.into(), BuiltIn::SubgroupSize.into()];
    editor.module.annotations.push(statement(Op::Decorate, decoration));
    editor.module.entry_points.iter_mut().for_each(|entry| entry.operands.push(Operand::IdRef(size)));

    editor.rewrite_functions(|editor, function, instruction, code| {
        let loaded = first_id(&instruction).filter(|_| instruction.class.opcode == Op::Load);
        let Some(wanted) = loaded.and_then(|variable| stand_ins.get(&variable)) else { return code.push(instruction) };
        let known = editor.compute(code, Op::Load, uint, instruction.operands);
        let operands = if *wanted == BuiltIn::SubgroupId {
            [known, editor.compute(code, Op::Load, uint, ids([size]))]
        } else {
            let last = editor.u32_constant(invocations(editor, function) - 1);
            [editor.compute(code, Op::IAdd, uint, ids([known, last])), known]
        };
        code.push(Instruction::new(Op::UDiv, Some(uint), instruction.result_id, ids(operands)));
    });
}

fn invocations(editor: &Editor, entry: Word) -> u32 {
    let is_size =
        |mode: &&Instruction| mode.operands.starts_with(&[Operand::IdRef(entry), ExecutionMode::LocalSize.into()]);
    let size = editor.module.execution_modes.iter().find(is_size);
    size.map_or(1, |size| size.operands[2..].iter().map(Operand::unwrap_literal_bit32).product())
}

/// In HLSL these give `int` or `uint` whatever they are given, as `countbits` does.
const RETYPING: [Builtin; 4] = [Builtin::FSign, Builtin::FindILsb, Builtin::FindSMsb, Builtin::FindUMsb];

pub fn has_odd_arithmetic(module: &Module) -> bool {
    let is_odd = |builtin| matches!(builtin, Builtin::Frexp | Builtin::FrexpStruct) || RETYPING.contains(&builtin);
    let mut code = module.functions.iter().flat_map(|function| function.instructions());
    code.any(|it| match it.op() {
        Some(Op::ExtInst) => Builtin::from_u32(it.operands[3]).is_some_and(is_odd),
        op => matches!(op, Some(Op::QuantizeToF16 | Op::BitCount)),
    })
}

/// SPIRV-Cross writes GLSL for `quantizeToF16`. Direct3D's `frexp` loses the sign, and some of its functions
/// give another type than SPIR-V's, which a copy puts right.
pub fn mend_arithmetic(editor: &mut Editor) {
    let types = editor.result_types();
    editor.rewrite_code(|editor, mut instruction, code| {
        let (Some(ty), result) = (instruction.result_type, instruction.result_id) else {
            return code.push(instruction);
        };
        match (instruction.class.opcode, editor.builtin(&instruction)) {
            (Op::QuantizeToF16, _) => _ = quantize(editor, code, ty, instruction.operands[0].unwrap_id_ref()),
            (op, builtin) if op == Op::BitCount || builtin.is_some_and(|it| RETYPING.contains(&it)) => {
                let whole = editor.compute(code, op, ty, instruction.operands);
                editor.compute(code, Op::CopyObject, ty, ids([whole]));
            }
            (_, Some(split @ (Builtin::Frexp | Builtin::FrexpStruct))) => {
                let value = instruction.operands[2].unwrap_id_ref();
                let float = types[&value];
                instruction.operands[2] = Operand::IdRef(editor.apply(code, Builtin::FAbs, float, &[value]));
                let sign = editor.apply(code, Builtin::FSign, float, &[value]);
                let parts = editor.compute(code, Op::ExtInst, ty, instruction.operands);
                if split == Builtin::Frexp {
                    editor.compute(code, Op::FMul, ty, ids([parts, sign]));
                } else {
                    let fraction =
                        editor.compute(code, Op::CompositeExtract, float, vec![Operand::IdRef(parts), 0u32.into()]);
                    let signed = editor.compute(code, Op::FMul, float, ids([fraction, sign]));
                    editor.compute(code, Op::CompositeInsert, ty, [ids([signed, parts]), vec![0u32.into()]].concat());
                }
            }
            _ => return code.push(instruction),
        }
        code.last_mut().expect("a value was just computed").result_id = result;
    });
}

fn quantize(editor: &mut Editor, code: &mut Vec<Instruction>, ty: Word, value: Word) -> Word {
    if let Some((float, count)) = editor.lanes(ty) {
        let lanes = (0..count).map(|lane| {
            let lane = editor.compute(code, Op::CompositeExtract, float, vec![Operand::IdRef(value), lane.into()]);
            quantize(editor, code, float, lane)
        });
        let lanes = ids(lanes);
        return editor.compute(code, Op::CompositeConstruct, ty, lanes);
    }
    let (pair, uint) = (editor.vector_type(ty, 2), editor.u32_type());
    let twice = editor.compute(code, Op::CompositeConstruct, pair, ids([value, value]));
    let packed = editor.apply(code, Builtin::PackHalf2x16, uint, &[twice]);
    let unpacked = editor.apply(code, Builtin::UnpackHalf2x16, pair, &[packed]);
    editor.compute(code, Op::CompositeExtract, ty, vec![Operand::IdRef(unpacked), 0u32.into()])
}
