//! What SPIRV-Cross's MSL gets wrong.

use super::place::Shape;
use crate::from_spirv::Outline;
use rspirv::dr::{Instruction, Operand};
use shaderd_spirv::{
    Editor, Module,
    edit::{first_id, ids, statement},
};
use spirv::{Capability, Decoration, Op, StorageClass, Word};
use std::collections::{BTreeSet, HashMap, HashSet};

/// One instruction holds 65,535 words.
const MOST_PARTS: u32 = 65_532;

/// Whether the module has a pointer to a whole struct or array inside a buffer, and no layouts outside buffers.
pub fn copies_from_buffers(source: &Outline) -> bool {
    use Capability::{PhysicalStorageBufferAddresses, VariablePointersStorageBuffer, WorkgroupMemoryExplicitLayoutKHR};
    let module = &source.module;
    let of_variables: HashSet<_> = module.variables().map(|variable| variable.pointer_type).collect();
    let points_at_whole = |pointer: shaderd_spirv::Instruction| match *pointer.operands {
        [id, class, pointee] if pointer.is(Op::TypePointer) && !of_variables.contains(&id) => {
            StorageClass::from_u32(class).is_some_and(is_buffer)
                && module.declaration(pointee).is_some_and(|ty| ty.is(Op::TypeStruct) || ty.is(Op::TypeArray))
        }
        _ => false,
    };
    let other_layouts =
        [PhysicalStorageBufferAddresses, VariablePointersStorageBuffer, WorkgroupMemoryExplicitLayoutKHR];
    module.declarations.iter().any(|declared| points_at_whole(declared.instruction))
        && !other_layouts.into_iter().any(|capability| source.has(capability))
}

/// On Metal, a struct or array in a buffer has padding, packed members and C arrays, and a value has none of those.
/// SPIRV-Cross mixes the two up where one type serves for both, as in naga's modules, or a whole one is copied.
/// So this reads and writes buffers one number, vector or matrix at a time, and gives values types of their own.
pub fn keep_values_apart_from_buffers(editor: &mut Editor) {
    copy_by_parts(editor, differs_from_value);
    // A type that a variable could have loses its layout.
    let values: BTreeSet<_> = editor.result_types().into_values().filter(|&ty| has_parts(editor, ty)).collect();
    values.into_iter().for_each(|ty| _ = editor.pointer_type(StorageClass::Function, ty));
    shaderd_wgsl::confine_layouts_to_buffers(editor);
}

/// A mesh shader's arrays, such as `gl_ClipDistance`, are C arrays, which cannot be assigned.
pub fn store_outputs_by_element(editor: &mut Editor) {
    copy_by_parts(editor, |editor, class, ty| {
        let is_array = editor.global(ty).is_some_and(|ty| ty.class.opcode == Op::TypeArray);
        class == StorageClass::Output && is_array && has_parts(editor, ty)
    });
}

fn copy_by_parts(editor: &mut Editor, is_split: fn(&Editor, StorageClass, Word) -> bool) {
    let types = editor.result_types();
    let mut indices = HashMap::new();
    editor.rewrite_code(|editor, instruction, code| {
        let op = instruction.class.opcode;
        let pointer = first_id(&instruction).filter(|_| matches!(op, Op::Load | Op::Store));
        let whole = pointer.and_then(|pointer| Some((pointer, editor.pointee(*types.get(&pointer)?)?)));
        let Some((pointer, (class, ty))) = whole.filter(|&(_, (class, ty))| is_split(editor, class, ty)) else {
            return code.push(instruction);
        };
        let mut copy = Copy { editor, code, indices: &mut indices, class };
        if op == Op::Store {
            copy.store(pointer, ty, instruction.operands[1..2].to_vec());
        } else {
            copy.load(pointer, ty);
            code.last_mut().expect("a load was just added").result_id = instruction.result_id;
        }
    });
}

/// In workgroup memory, SPIRV-Cross keeps a `bool` as a `short`.
fn differs_from_value(editor: &Editor, class: StorageClass, ty: Word) -> bool {
    has_parts(editor, ty) && (is_buffer(class) || class == StorageClass::Workgroup && holds_bool(editor, ty))
}

fn holds_bool(editor: &Editor, ty: Word) -> bool {
    editor.global(ty).is_some_and(|ty| {
        ty.class.opcode == Op::TypeBool
            || ty.operands.iter().filter_map(Operand::id_ref_any).any(|part| holds_bool(editor, part))
    })
}

fn is_buffer(class: StorageClass) -> bool {
    matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PushConstant)
}

fn has_parts(editor: &Editor, ty: Word) -> bool {
    editor.global(ty).is_some_and(|ty| match (ty.class.opcode, &ty.operands[..]) {
        (Op::TypeArray, &[_, Operand::IdRef(length)]) => editor.constant(length).is_some_and(|it| it <= MOST_PARTS),
        (op, _) => op == Op::TypeStruct,
    })
}

struct Copy<'a> {
    editor: &'a mut Editor,
    code: &'a mut Vec<Instruction>,
    /// The constant for each. Looking one up among the declarations would take ever longer.
    indices: &'a mut HashMap<u32, Word>,
    class: StorageClass,
}

impl Copy<'_> {
    fn load(&mut self, pointer: Word, ty: Word) -> Word {
        if !has_parts(self.editor, ty) {
            return self.editor.compute(self.code, Op::Load, ty, ids([pointer]));
        }
        let parts: Vec<_> = self.parts(pointer, ty).into_iter().map(|(pointer, ty)| self.load(pointer, ty)).collect();
        self.editor.compute(self.code, Op::CompositeConstruct, ty, ids(parts))
    }

    /// `source` is a value, and the path to a part of it.
    fn store(&mut self, pointer: Word, ty: Word, source: Vec<Operand>) {
        if !has_parts(self.editor, ty) {
            let part = self.editor.compute(self.code, Op::CompositeExtract, ty, source);
            return self.code.push(statement(Op::Store, ids([pointer, part])));
        }
        for (index, (pointer, ty)) in (0u32..).zip(self.parts(pointer, ty)) {
            self.store(pointer, ty, [&source[..], &[index.into()]].concat());
        }
    }

    /// A pointer to each member or element, and its type.
    fn parts(&mut self, pointer: Word, ty: Word) -> Vec<(Word, Word)> {
        let (uint, parts) = (self.editor.u32_type(), self.editor.parts(ty).unwrap_or_default());
        let mut pointer_types = HashMap::new();
        let part = |(index, ty): (u32, Word)| {
            let pointer_type = *pointer_types.entry(ty).or_insert_with(|| self.editor.pointer_type(self.class, ty));
            let declare = || self.editor.declare_new(Op::Constant, Some(uint), vec![index.into()]);
            let index = *self.indices.entry(index).or_insert_with(declare);
            (self.editor.compute(self.code, Op::AccessChain, pointer_type, ids([pointer, index])), ty)
        };
        (0..).zip(parts).map(part).collect()
    }
}

/// SPIRV-Cross hands a function the globals that it uses, but overlooks one that it only loads atomically.
pub fn show_atomic_loads(editor: &mut Editor) {
    editor.rewrite_code(|editor, mut instruction, code| {
        if instruction.class.opcode == Op::AtomicLoad
            && let Some(variable) = first_id(&instruction)
            && let Some(ty) = editor.global(variable).and_then(|variable| variable.result_type)
        {
            instruction.operands[0] = Operand::IdRef(editor.compute(code, Op::AccessChain, ty, ids([variable])));
        }
        code.push(instruction);
    });
}

pub fn has_structs_of_one_name(module: &Module) -> bool {
    let structs = module.declarations.iter().filter(|declared| declared.instruction.is(Op::TypeStruct));
    let mut names =
        structs.filter_map(|declared| Some(module.name(declared.id?, None))).filter(|name| !name.is_empty());
    let mut seen = HashSet::new();
    names.any(|name| !seen.insert(name))
}

/// SPIRV-Cross takes like structs of one name for one type, even where only one of them has a layout.
pub fn name_layouts_apart(editor: &mut Editor) {
    let (shape, names) = (Shape::read(editor), &editor.module.debug_names);
    let is_struct = |id| editor.global(id).is_some_and(|ty| ty.class.opcode == Op::TypeStruct);
    let is_value = |id| is_struct(id) && !shape.has(id, Some(0), Decoration::Offset);
    let of_values = names.iter().filter(|name| name.class.opcode == Op::Name && first_id(name).is_some_and(is_value));
    let of_values: HashSet<_> = of_values.map(|name| name.operands[1].clone()).collect();
    for name in editor.module.debug_names.iter_mut().filter(|name| of_values.contains(&name.operands[1])) {
        if let [Operand::IdRef(id), Operand::LiteralString(name)] = &mut name.operands[..]
            && shape.has(*id, Some(0), Decoration::Offset)
        {
            name.push_str("_layout");
        }
    }
}

/// SPIRV-Cross transposes `m[a][b]` in the text, and goes wrong if `a` holds brackets. A copy gives it a plain name.
pub fn name_indices(editor: &mut Editor) {
    let types = editor.result_types();
    editor.rewrite_code(|editor, mut instruction, code| {
        let class = instruction.result_type.and_then(|ty| editor.pointee(ty)).map(|(class, _)| class);
        let is_in_memory = class.is_some_and(|class| is_buffer(class) || class == StorageClass::PhysicalStorageBuffer);
        if instruction.class.opcode == Op::AccessChain && is_in_memory {
            for index in instruction.operands[1..].iter_mut().rev().take(2).filter_map(Operand::id_ref_any_mut) {
                if editor.global(*index).is_none() {
                    *index = editor.compute(code, Op::CopyObject, types[index], ids([*index]));
                }
            }
        }
        code.push(instruction);
    });
}

/// naga reads every field of a ray's hit. Metal has no table of shaders, so the offset into it is 0.
pub fn zero_shader_table_offsets(editor: &mut Editor) {
    editor.rewrite_code(|editor, instruction, code| match instruction.class.opcode {
        Op::RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR => {
            let zero = ids([editor.u32_constant(0)]);
            code.push(Instruction::new(Op::CopyObject, instruction.result_type, instruction.result_id, zero));
        }
        _ => code.push(instruction),
    });
}
