//! Instructions of later SPIR-V versions, in the terms of earlier ones.

use rspirv::dr::{Instruction, Operand};
use shaderd_spirv::{
    Editor, HEADER_WORDS,
    edit::{first_id, statement},
    instructions,
};
use spirv::{Capability, Op, Word};
use std::collections::HashSet;

/// For Vulkan 1.3, glslang writes `discard` as a demotion or a termination.
pub fn use_plain_discard(editor: &mut Editor) {
    let mut discard = None;
    editor.rewrite_code(|editor, instruction, code| match instruction.class.opcode {
        Op::TerminateInvocation => code.push(statement(Op::Kill, vec![])),
        // A kill must end its block and a demotion does not, so the kill gets a function of its own.
        Op::DemoteToHelperInvocation => {
            let function = *discard.get_or_insert_with(|| editor.add_function(vec![statement(Op::Kill, vec![])]));
            editor.call(code, function);
        }
        _ => code.push(instruction),
    });
    editor
        .module
        .debug_names
        .extend(discard.map(|id| statement(Op::Name, vec![Operand::IdRef(id), "discard_fragment".into()])));
    let demotion = [Operand::Capability(Capability::DemoteToHelperInvocation)];
    editor.module.capabilities.retain(|capability| capability.operands != demotion);
    let extensions = ["SPV_EXT_demote_to_helper_invocation", "SPV_KHR_terminate_invocation"].map(Operand::from);
    editor.module.extensions.retain(|extension| !extensions.contains(&extension.operands[0]));
}

/// Copies between types that differ only in layout one member at a time.
pub fn expand_logical_copies(editor: &mut Editor) {
    let types = editor.result_types();
    editor.rewrite_code(|editor, instruction, code| {
        if let (Op::CopyLogical, Some(value), Some(to)) =
            (instruction.class.opcode, first_id(&instruction), instruction.result_type)
            && let Some(copy) = editor.copy_by_parts(code, value, [types[&value], to])
        {
            return code.push(Instruction::new(
                Op::CopyObject,
                Some(to),
                instruction.result_id,
                vec![Operand::IdRef(copy)],
            ));
        }
        code.push(instruction);
    });
}

/// Removes the stores through these pointers, and the pointers that nothing else then uses.
pub fn remove_stores(editor: &mut Editor, pointers: &HashSet<Word>) {
    let is_removed =
        |i: &Instruction| i.class.opcode == Op::Store && first_id(i).is_some_and(|to| pointers.contains(&to));
    let others = editor.module.all_inst_iter().filter(|instruction| !is_removed(instruction));
    let used: HashSet<_> = others.flat_map(|other| &other.operands).filter_map(Operand::id_ref_any).collect();
    editor.rewrite_code(|_, instruction, code| {
        let is_idle = instruction.result_id.is_some_and(|id| pointers.contains(&id) && !used.contains(&id));
        if !is_removed(&instruction) && !is_idle {
            code.push(instruction);
        }
    });
}

/// naga's reader loses the statements of a `default` that shares them with a `case`. The `case` says nothing.
pub fn drop_cases_of_default(editor: &mut Editor) {
    for switch in editor.module.all_inst_iter_mut().filter(|instruction| instruction.class.opcode == Op::Switch) {
        let (head, cases) = switch.operands.split_at(2);
        let others = cases.chunks(2).filter(|case| case[1] != head[1]).flatten();
        switch.operands = head.iter().chain(others).cloned().collect();
    }
}

/// naga's reader stops at a line that stands before a function.
pub fn without_lines(words: &[u32]) -> Vec<u32> {
    let kept = instructions(words).filter(|instruction| !matches!(instruction.op(), Some(Op::Line | Op::NoLine)));
    words.iter().copied().take(HEADER_WORDS).chain(kept.flat_map(|instruction| instruction.words())).collect()
}
