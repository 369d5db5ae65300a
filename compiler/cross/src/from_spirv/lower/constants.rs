//! Constants that WGSL would treat otherwise, and specialisation constants that naga cannot turn into overrides.

use rspirv::dr::{Instruction, Operand};
use shaderd_spirv::{
    Editor,
    edit::{first_id, ids, statement},
};
use spirv::{Decoration, ExecutionMode, Op, StorageClass};
use std::collections::HashSet;

/// Fixes at its default each constant that a size or another constant is computed from. Returns their ids.
pub fn fix_structural_constants(editor: &mut Editor) -> Vec<u32> {
    let module = &mut editor.module;
    let users = module.types_global_values.iter().chain(&module.execution_modes);
    let used: HashSet<_> = users.flat_map(|user| &user.operands).filter_map(Operand::id_ref_any).collect();
    for constant in module.types_global_values.iter_mut().filter(|i| i.result_id.is_some_and(|id| used.contains(&id))) {
        constant.class = rspirv::grammar::INSTRUCTION_TABLE.get(match constant.class.opcode {
            Op::SpecConstant => Op::Constant,
            Op::SpecConstantTrue => Op::ConstantTrue,
            Op::SpecConstantFalse => Op::ConstantFalse,
            _ => continue,
        });
    }
    let mut fixed = Vec::new();
    module.annotations.retain(|annotation| match annotation.operands[..] {
        [Operand::IdRef(id), Operand::Decoration(Decoration::SpecId), Operand::LiteralBit32(number)]
            if used.contains(&id) =>
        {
            fixed.push(number);
            false
        }
        _ => true,
    });
    fixed.sort_unstable();
    fixed.dedup();
    fixed
}

/// Turns `LocalSizeId` into `LocalSize`, once its operands are plain constants.
pub fn spell_out_workgroup_size(editor: &mut Editor) {
    for index in 0..editor.module.execution_modes.len() {
        let mode = &editor.module.execution_modes[index];
        if let [_, Operand::ExecutionMode(ExecutionMode::LocalSizeId), sizes @ ..] = &mode.operands[..]
            && let Some(entry) = first_id(mode)
            && let Some(sizes) =
                sizes.iter().map(|size| editor.constant(size.id_ref_any()?)).collect::<Option<Vec<_>>>()
        {
            let mut operands = vec![Operand::IdRef(entry), Operand::ExecutionMode(ExecutionMode::LocalSize)];
            operands.extend(sizes.into_iter().map(Operand::LiteralBit32));
            editor.module.execution_modes[index] = statement(Op::ExecutionMode, operands);
        }
    }
}

/// The optimiser folds a choice between integers only.
pub fn fold_constant_choices(editor: &mut Editor) {
    for index in 0..editor.module.types_global_values.len() {
        let choice = &editor.module.types_global_values[index];
        let [Operand::LiteralSpecConstantOpInteger(Op::Select), condition, yes, no] = &choice.operands[..] else {
            continue;
        };
        let declared = |operand: &Operand| editor.global(operand.id_ref_any()?);
        let chosen = match declared(condition).map(|condition| condition.class.opcode) {
            Some(Op::ConstantTrue) => declared(yes),
            Some(Op::ConstantFalse) => declared(no),
            _ => None,
        };
        if let Some(folded) = chosen.map(|chosen| Instruction { result_id: choice.result_id, ..chosen.clone() }) {
            editor.module.types_global_values[index] = folded;
        }
    }
}

/// WGSL evaluates arithmetic on constants at once, and an overflow there is an error. So where glslang has left
/// some to run time, one operand goes through a variable. So does a divisor with a zero lane, which a branch may guard.
pub fn leave_arithmetic_to_run_time(editor: &mut Editor) {
    use Op::*;
    let types = editor.result_types();
    let globals = editor.module.types_global_values.iter();
    let constants = globals.filter(|global| matches!(global.class.opcode, Constant | ConstantComposite | ConstantNull));
    let mut fixed: HashSet<_> = constants.filter_map(|constant| constant.result_id).collect();
    let mut partly_zero = HashSet::new();
    let hide = |editor: &mut Editor, code: &mut Vec<Instruction>, operand: &mut Operand| {
        let value = operand.unwrap_id_ref();
        let pointer = editor.pointer_type(StorageClass::Private, types[&value]);
        let variable = editor.declare_new(Variable, Some(pointer), vec![StorageClass::Private.into()]);
        code.push(statement(Store, ids([variable, value])));
        *operand = Operand::IdRef(editor.compute(code, Load, types[&value], ids([variable])));
    };
    editor.rewrite_code(|editor, mut instruction, code| {
        let op = instruction.class.opcode;
        let has_zero = |operand: &Operand| {
            let lanes =
                operand.id_ref_any().and_then(|id| editor.global(id)).map_or(&[][..], |constant| &constant.operands);
            editor.is_zero(operand)
                || lanes.iter().any(|lane| editor.is_zero(lane))
                || operand.id_ref_any().is_some_and(|id| partly_zero.contains(&id))
        };
        match op {
            CompositeConstruct if instruction.operands.iter().any(has_zero) => {
                partly_zero.extend(instruction.result_id)
            }
            UDiv | SDiv | UMod | SMod | SRem if has_zero(&instruction.operands[1]) => {
                hide(editor, code, &mut instruction.operands[1])
            }
            _ => {}
        }
        let first = if op == ExtInst { 2 } else { 0 };
        let mut arguments = instruction.operands.iter().skip(first).filter_map(Operand::id_ref_any).peekable();
        if arguments.peek().is_some() && arguments.all(|argument| fixed.contains(&argument)) {
            if matches!(op, CompositeConstruct | CompositeExtract | VectorShuffle | CopyObject | Bitcast) {
                fixed.extend(instruction.result_id);
            } else if (SNegate..=Dot).contains(&op) || matches!(op, ShiftLeftLogical | FConvert | ExtInst) {
                hide(editor, code, &mut instruction.operands[first]);
            }
        }
        code.push(instruction);
    });
}
