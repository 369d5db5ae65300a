//! Negates the position's Y in a module that is not naga's. glslang's own option acts on HLSL alone.

use rspirv::binary::Assemble;
use rspirv::dr::{self, Builder, InsertPoint, Operand};
use rspirv::spirv::{BuiltIn, ExecutionModel, Op, StorageClass, Word};
use shaderd_model::Diagnostic;
use std::collections::BTreeMap;

/// The output variable that holds the position, and the position's place in it if it is a block.
type Position = (Word, Option<u32>);

pub fn flip_y(words: &[u32]) -> Result<Vec<u32>, Diagnostic> {
    let refuse = |reason: &dyn std::fmt::Display| {
        Diagnostic::error(format!("flip-y cannot be applied: {reason}; negate gl_Position.y in the shader instead"))
    };
    let module = dr::load_words(words).map_err(|error| refuse(&error))?;
    // By function, block and instruction.
    let mut sites = BTreeMap::new();
    for entry in &module.entry_points {
        let [Operand::ExecutionModel(model), Operand::IdRef(main), _, interface @ ..] = &entry.operands[..] else {
            continue;
        };
        let emits_vertices = match model {
            ExecutionModel::Vertex | ExecutionModel::TessellationEvaluation => false,
            ExecutionModel::Geometry => true,
            ExecutionModel::MeshEXT | ExecutionModel::MeshNV => return Err(refuse(&"this is a mesh shader")),
            _ => continue,
        };
        let Some(position) = interface.iter().find_map(|variable| position_in(&module, variable.id_ref_any()?)) else {
            continue;
        };
        for (f, function) in module.functions.iter().enumerate() {
            let hands_over = |op| match op {
                Op::EmitVertex | Op::EmitStreamVertex => emits_vertices,
                Op::Return => !emits_vertices && function.def_id() == Some(*main),
                _ => false,
            };
            for (b, block) in function.blocks.iter().enumerate() {
                let places = block.instructions.iter().enumerate().filter(|(_, inst)| hands_over(inst.class.opcode));
                sites.extend(places.map(|(i, _)| ((f, b, i), position)));
            }
        }
    }
    if sites.is_empty() {
        return Ok(words.to_vec());
    }

    let mut builder = Builder::new_from_module(module);
    for (site, position) in sites.into_iter().rev() {
        negate_y(&mut builder, site, position).map_err(|error| refuse(&error))?;
    }
    Ok(builder.module().assemble())
}

fn negate_y(
    builder: &mut Builder,
    (function, block, at): (usize, usize, usize),
    (variable, member): Position,
) -> Result<(), dr::Error> {
    let (float, uint) = (builder.type_float(32, None), builder.type_int(32, 0));
    let pointer = builder.type_pointer(None, StorageClass::Output, float);
    let path: Vec<_> = member.into_iter().chain([1]).map(|index| builder.constant_bit32(uint, index)).collect();
    builder.select_function(Some(function))?;
    builder.select_block(Some(block))?;
    let y = builder.insert_access_chain(InsertPoint::FromBegin(at), pointer, None, variable, path)?;
    let value = builder.insert_load(InsertPoint::FromBegin(at + 1), float, None, y, None, [])?;
    let negated = builder.insert_f_negate(InsertPoint::FromBegin(at + 2), float, None, value)?;
    builder.insert_store(InsertPoint::FromBegin(at + 3), y, negated, None, [])
}

fn position_in(module: &dr::Module, variable: Word) -> Option<Position> {
    let definition = |id| module.types_global_values.iter().find(|inst| inst.result_id == Some(id));
    let pointer = definition(definition(variable)?.result_type?)?;
    let [Operand::StorageClass(StorageClass::Output), Operand::IdRef(pointee)] = pointer.operands[..] else {
        return None;
    };
    module.annotations.iter().find_map(|annotation| match annotation.operands[..] {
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
