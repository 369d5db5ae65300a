//! Negates the position's Y in a module that is not naga's. glslang's own option acts on HLSL alone.

use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{BuiltIn, ExecutionModel, Op, StorageClass, Word};
use shaderd_model::Diagnostic;
use shaderd_spirv::Editor;
use shaderd_spirv::edit::{ids, statement};
use std::collections::HashMap;

/// The output variable that holds the position, and the position's place in it if it is a block.
type Position = (Word, Option<u32>);

pub fn flip_y(words: &[u32]) -> Result<Vec<u32>, Diagnostic> {
    let refuse = |reason: &dyn std::fmt::Display| {
        Diagnostic::error(format!("flip-y cannot be applied: {reason}; negate gl_Position.y in the shader instead"))
    };
    let mut editor = Editor::open(words).map_err(|error| refuse(&error))?;
    let (mut on_return, mut on_emit) = (HashMap::new(), None);
    for entry in &editor.module.entry_points {
        let [Operand::ExecutionModel(model), Operand::IdRef(main), _, interface @ ..] = &entry.operands[..] else {
            continue;
        };
        let position = interface.iter().find_map(|variable| position_in(&editor, variable.id_ref_any()?));
        match model {
            ExecutionModel::Vertex | ExecutionModel::TessellationEvaluation => {
                on_return.extend(position.map(|position| (*main, position)))
            }
            ExecutionModel::Geometry => on_emit = position.or(on_emit),
            ExecutionModel::MeshEXT | ExecutionModel::MeshNV => return Err(refuse(&"this is a mesh shader")),
            _ => {}
        }
    }
    editor.rewrite_functions(|editor, function, instruction, code| {
        let handed_over = match instruction.class.opcode {
            Op::EmitVertex | Op::EmitStreamVertex => on_emit,
            Op::Return => on_return.get(&function).copied(),
            _ => None,
        };
        if let Some(position) = handed_over {
            negate_y(editor, code, position);
        }
        code.push(instruction);
    });
    Ok(editor.finish())
}

fn negate_y(editor: &mut Editor, code: &mut Vec<Instruction>, (variable, member): Position) {
    let float = editor.declare(Op::TypeFloat, None, vec![Operand::LiteralBit32(32)]);
    let pointer = editor.pointer_type(StorageClass::Output, float);
    let indices = member.into_iter().chain([1]).map(|index| editor.u32_constant(index));
    let path = ids([variable].into_iter().chain(indices));
    let y = editor.compute(code, Op::AccessChain, pointer, path);
    let value = editor.compute(code, Op::Load, float, ids([y]));
    let negated = editor.compute(code, Op::FNegate, float, ids([value]));
    code.push(statement(Op::Store, ids([y, negated])));
}

fn position_in(editor: &Editor, variable: Word) -> Option<Position> {
    let (StorageClass::Output, pointee) = editor.pointee(editor.global(variable)?.result_type?)? else { return None };
    editor.module.annotations.iter().find_map(|annotation| match annotation.operands[..] {
        [Operand::IdRef(target), _, Operand::BuiltIn(BuiltIn::Position)] if target == variable => {
            Some((variable, None))
        }
        [Operand::IdRef(target), Operand::LiteralBit32(member), _, Operand::BuiltIn(BuiltIn::Position)]
            if target == pointee =>
        {
            Some((variable, Some(member)))
        }
        _ => None,
    })
}
