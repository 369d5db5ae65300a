//! Instructions of later SPIR-V versions, in the terms of earlier ones.

use super::{Editor, first_id, statement};
use rspirv::dr::{Instruction, Operand};
use spirv::{Capability, Op, Word};
use std::collections::HashSet;

impl Editor {
    /// For Vulkan 1.3, glslang writes `discard` as a demotion or a termination.
    pub fn use_plain_discard(&mut self) {
        let mut discard = None;
        self.rewrite(|editor, instruction, code| match instruction.class.opcode {
            Op::TerminateInvocation => code.push(statement(Op::Kill, vec![])),
            // A kill must end its block and a demotion does not, so the kill gets a function of its own.
            Op::DemoteToHelperInvocation => {
                let function = *discard.get_or_insert_with(|| editor.add_function(vec![statement(Op::Kill, vec![])]));
                editor.call(code, function);
            }
            _ => code.push(instruction),
        });
        self.module
            .debug_names
            .extend(discard.map(|id| statement(Op::Name, vec![Operand::IdRef(id), "discard_fragment".into()])));
        let demotion = [Operand::Capability(Capability::DemoteToHelperInvocation)];
        self.module.capabilities.retain(|capability| capability.operands != demotion);
        let extensions = ["SPV_EXT_demote_to_helper_invocation", "SPV_KHR_terminate_invocation"].map(Operand::from);
        self.module.extensions.retain(|extension| !extensions.contains(&extension.operands[0]));
    }

    /// Copies between types that differ only in layout one member at a time.
    pub fn expand_logical_copies(&mut self) {
        let types = self.types_of_values();
        self.rewrite(|editor, instruction, code| {
            match (instruction.class.opcode, first_id(&instruction), instruction.result_type) {
                (Op::CopyLogical, Some(value), Some(to)) => {
                    let copy = editor.copy(code, value, types[&value], to);
                    code.push(Instruction::new(
                        Op::CopyObject,
                        Some(to),
                        instruction.result_id,
                        vec![Operand::IdRef(copy)],
                    ));
                }
                _ => code.push(instruction),
            }
        });
    }

    fn copy(&mut self, code: &mut Vec<Instruction>, value: Word, from: Word, to: Word) -> Word {
        let Some((sources, targets)) = self.parts(from).zip(self.parts(to)).filter(|_| from != to) else {
            return value;
        };
        let parts = (0..).zip(sources.into_iter().zip(targets)).map(|(index, (from, to))| {
            let operands = vec![Operand::IdRef(value), Operand::LiteralBit32(index)];
            let part = self.compute(code, Op::CompositeExtract, from, operands);
            Operand::IdRef(self.copy(code, part, from, to))
        });
        let parts = parts.collect();
        self.compute(code, Op::CompositeConstruct, to, parts)
    }

    /// Removes the stores through these pointers, and the pointers that nothing else then uses.
    pub fn remove_stores(&mut self, pointers: &HashSet<Word>) {
        let is_removed =
            |i: &Instruction| i.class.opcode == Op::Store && first_id(i).is_some_and(|to| pointers.contains(&to));
        let others = self.module.all_inst_iter().filter(|instruction| !is_removed(instruction));
        let used: HashSet<_> = others.flat_map(|other| &other.operands).filter_map(Operand::id_ref_any).collect();
        self.rewrite(|_, instruction, code| {
            let is_idle = instruction.result_id.is_some_and(|id| pointers.contains(&id) && !used.contains(&id));
            if !is_removed(&instruction) && !is_idle {
                code.push(instruction);
            }
        });
    }
}
