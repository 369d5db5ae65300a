//! naga wraps each buffer's type in a block of one member. Without that, the user's struct is the block:
//! its members keep their plain names, and can be given offsets.

use rspirv::dr::{Instruction, Operand};
use shaderd_spirv::{
    Editor,
    edit::{first_id, ids, statement},
};
use spirv::{Op, StorageClass, Word};
use std::collections::{HashMap, HashSet};

/// The one member of a block that wraps something other than a struct.
pub const WRAPPED: &str = "value";

struct Wrapper {
    variable: Word,
    class: StorageClass,
    block: Word,
    inner: Word,
}

pub fn unwrap_blocks(editor: &mut Editor) {
    let names: HashMap<_, _> = (editor.module.debug_names.iter())
        .filter(|name| name.class.opcode == Op::Name)
        .filter_map(|name| Some((first_id(name)?, name.operands.get(1)?.clone())))
        .collect();
    let wrappers = editor.module.types_global_values.iter().filter_map(|variable| wrapper(editor, variable));
    for wrapper in wrappers.filter(|wrapper| !names.contains_key(&wrapper.block)).collect::<Vec<_>>() {
        if let Some(Operand::LiteralString(name)) = names.get(&wrapper.variable) {
            let name = format!("{}_block", name.trim_end_matches('_'));
            editor
                .module
                .debug_names
                .push(statement(Op::Name, vec![Operand::IdRef(wrapper.block), name.as_str().into()]));
        }
        let is_struct = editor.global(wrapper.inner).is_some_and(|ty| ty.class.opcode == Op::TypeStruct);
        match pointers_to_inner(editor, &wrapper).filter(|_| is_struct) {
            Some(pointers) => unwrap(editor, &wrapper, &pointers),
            None => {
                let name = vec![Operand::IdRef(wrapper.block), 0u32.into(), WRAPPED.into()];
                editor.module.debug_names.push(statement(Op::MemberName, name));
            }
        }
    }
}

fn wrapper(editor: &Editor, variable: &Instruction) -> Option<Wrapper> {
    let (class, block) = editor.pointee(variable.result_type.filter(|_| variable.class.opcode == Op::Variable)?)?;
    let is_buffer = matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PushConstant);
    let ty = editor.global(block).filter(|ty| is_buffer && ty.class.opcode == Op::TypeStruct)?;
    let [Operand::IdRef(inner)] = ty.operands[..] else { return None };
    Some(Wrapper { variable: variable.result_id?, class, block, inner })
}

/// `None` if the code does more with them than to index, load and store.
fn pointers_to_inner(editor: &Editor, wrapper: &Wrapper) -> Option<HashSet<Word>> {
    let mut pointers = HashSet::new();
    for instruction in editor.module.functions.iter().flat_map(|function| function.all_inst_iter()) {
        let mut operands = instruction.operands.iter().filter_map(Operand::id_ref_any);
        match (instruction.class.opcode, instruction.operands.len()) {
            (Op::AccessChain, 2) if first_id(instruction) == Some(wrapper.variable) => {
                pointers.extend(instruction.result_id)
            }
            (Op::AccessChain, _) => {}
            (Op::Load | Op::Store, _) if first_id(instruction) != Some(wrapper.variable) => {}
            _ if operands.any(|id| id == wrapper.variable || pointers.contains(&id)) => return None,
            _ => {}
        }
    }
    Some(pointers)
}

fn unwrap(editor: &mut Editor, &Wrapper { variable, class, block, inner }: &Wrapper, pointers: &HashSet<Word>) {
    let members = editor.parts(inner).unwrap_or_default();
    let module = &mut editor.module;
    for declared in module.types_global_values.iter_mut().filter(|ty| ty.result_id == Some(block)) {
        declared.operands = ids(members.iter().copied());
    }
    for (notes, op) in [(&mut module.annotations, Op::MemberDecorate), (&mut module.debug_names, Op::MemberName)] {
        let is_about = |note: &Instruction, ty| note.class.opcode == op && first_id(note) == Some(ty);
        notes.retain(|note| !is_about(note, block));
        let copy = |note: &Instruction| statement(op, [&[Operand::IdRef(block)], &note.operands[1..]].concat());
        let copies: Vec<_> = notes.iter().filter(|note| is_about(note, inner)).map(copy).collect();
        notes.extend(copies);
    }

    editor.rewrite_code(|editor, mut instruction, code| {
        let base = first_id(&instruction);
        let member_pointer = |editor: &mut Editor, code: &mut Vec<Instruction>, index, ty| {
            let (pointer, index) = (editor.pointer_type(class, ty), editor.u32_constant(index));
            editor.compute(code, Op::AccessChain, pointer, ids([variable, index]))
        };
        match instruction.class.opcode {
            Op::AccessChain if instruction.result_id.is_some_and(|id| pointers.contains(&id)) => return,
            Op::AccessChain if base == Some(variable) => drop(instruction.operands.remove(1)),
            _ if !base.is_some_and(|base| pointers.contains(&base)) => {}
            Op::Load => {
                let values = (0..).zip(&members).map(|(index, &ty)| {
                    let pointer = member_pointer(editor, code, index, ty);
                    editor.compute(code, Op::Load, ty, ids([pointer]))
                });
                instruction = Instruction::new(Op::CompositeConstruct, Some(inner), instruction.result_id, ids(values));
            }
            Op::Store => {
                return (0u32..).zip(&members).for_each(|(index, &ty)| {
                    let path = vec![instruction.operands[1].clone(), index.into()];
                    let value = editor.compute(code, Op::CompositeExtract, ty, path);
                    let pointer = member_pointer(editor, code, index, ty);
                    code.push(statement(Op::Store, ids([pointer, value])));
                });
            }
            _ => instruction.operands[0] = Operand::IdRef(variable),
        }
        code.push(instruction);
    });
}
