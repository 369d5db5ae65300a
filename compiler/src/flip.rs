//! Negates `gl_Position.y` in a module from glslang, whose own option acts on HLSL alone.

use rspirv::binary::Assemble;
use rspirv::dr::{self, Builder, InsertPoint, Operand};
use rspirv::spirv::{BuiltIn, ExecutionModel, Op, StorageClass, Word};
use shaderd_model::Diagnostic;

pub fn flip_y(words: &[u32]) -> Result<Vec<u32>, Diagnostic> {
    let refuse = |reason: &dyn std::fmt::Display| {
        Diagnostic::error(format!("flip-y cannot be applied: {reason}"))
            .with_help("negate gl_Position.y in the shader, or use a viewport of negative height")
    };
    let module = dr::load_words(words).map_err(|error| refuse(&error))?;
    let entry = &module.entry_points[0];
    let entry_function = entry.operands[1].unwrap_id_ref();
    let emits_vertices = match entry.operands[0].unwrap_execution_model() {
        ExecutionModel::Vertex | ExecutionModel::TessellationEvaluation => false,
        ExecutionModel::Geometry => true,
        ExecutionModel::MeshEXT | ExecutionModel::MeshNV => return Err(refuse(&"this is a mesh shader")),
        _ => return Ok(words.to_vec()),
    };
    let Some((variable, member)) = position_output(&module) else { return Ok(words.to_vec()) };

    let mut sites = Vec::new();
    for (f, function) in module.functions.iter().enumerate() {
        for (b, block) in function.blocks.iter().enumerate() {
            let hands_over = |op| match op {
                Op::EmitVertex | Op::EmitStreamVertex => true,
                Op::Return => !emits_vertices && function.def_id() == Some(entry_function),
                _ => false,
            };
            let instructions = block.instructions.iter().enumerate();
            sites.extend(instructions.filter(|(_, inst)| hands_over(inst.class.opcode)).map(|(i, _)| (f, b, i)));
        }
    }

    let mut builder = Builder::new_from_module(module);
    let float = builder.type_float(32, None);
    let pointer = builder.type_pointer(None, StorageClass::Output, float);
    let uint = builder.type_int(32, 0);
    let path: Vec<_> = member.into_iter().chain([1]).map(|index| builder.constant_bit32(uint, index)).collect();
    for (function, block, at) in sites.into_iter().rev() {
        let mut negate = || {
            builder.select_function(Some(function))?;
            builder.select_block(Some(block))?;
            let y = builder.insert_access_chain(InsertPoint::FromBegin(at), pointer, None, variable, path.clone())?;
            let value = builder.insert_load(InsertPoint::FromBegin(at + 1), float, None, y, None, [])?;
            let negated = builder.insert_f_negate(InsertPoint::FromBegin(at + 2), float, None, value)?;
            builder.insert_store(InsertPoint::FromBegin(at + 3), y, negated, None, [])
        };
        negate().map_err(|error| refuse(&error))?;
    }
    Ok(builder.module().assemble())
}

/// The output variable that holds the position, and the position's place in it if it is a block.
fn position_output(module: &dr::Module) -> Option<(Word, Option<u32>)> {
    let definition = |id| module.types_global_values.iter().find(|inst| inst.result_id == id);
    let is_output = |inst: &&dr::Instruction| {
        inst.class.opcode == Op::Variable && inst.operands[0] == Operand::StorageClass(StorageClass::Output)
    };
    module.types_global_values.iter().filter(is_output).find_map(|variable| {
        let id = variable.result_id?;
        let pointee = definition(variable.result_type)?.operands[1].unwrap_id_ref();
        module.annotations.iter().find_map(|annotation| match annotation.operands[..] {
            [Operand::IdRef(target), _, Operand::BuiltIn(BuiltIn::Position)] if target == id => Some((id, None)),
            [Operand::IdRef(target), Operand::LiteralBit32(member), _, Operand::BuiltIn(BuiltIn::Position)]
                if target == pointee =>
            {
                Some((id, Some(member)))
            }
            _ => None,
        })
    })
}
