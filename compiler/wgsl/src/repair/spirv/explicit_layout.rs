//! naga gives every struct and array offsets and strides. Vulkan wants them in buffers, and forbids
//! them in workgroup memory and, from SPIR-V 1.5 on, in function and private variables.
//!
//! Types that no buffer holds lose their layout. A type that is used on both sides gets a twin for
//! the buffers, and a value is converted when it is loaded from one or stored to one.

use crate::problem::Problem;
use naga::{AddressSpace, TypeInner};
use rspirv::{
    dr::{Instruction, Operand},
    spirv::{Decoration, Op, StorageClass, Word},
};
use shaderd_model::Version;
use shaderd_spirv::Editor;
use std::collections::{HashMap, HashSet};

const COPIES_LOGICALLY: Version = Version { major: 1, minor: 4 };
const STRICT_FOR_VARIABLES: Version = Version { major: 1, minor: 5 };

/// From a type's id to its twin's.
type Twins = HashMap<Word, Word>;

pub fn is_needed(module: &naga::Module, version: Version) -> bool {
    let has_layout = |ty: &naga::Type| matches!(ty.inner, TypeInner::Struct { .. } | TypeInner::Array { .. });
    let is_in_buffer =
        |space| matches!(space, AddressSpace::Uniform | AddressSpace::Storage { .. } | AddressSpace::Immediate);
    if version >= STRICT_FOR_VARIABLES {
        return module.types.iter().any(|(_, ty)| has_layout(ty));
    }
    module.global_variables.iter().any(|(_, global)| {
        global.space != AddressSpace::Private && !is_in_buffer(global.space) && has_layout(&module.types[global.ty])
    })
}

pub fn apply(editor: &mut Editor) -> Result<(), Problem> {
    let tolerant = editor.version() < STRICT_FOR_VARIABLES;
    let twins = separate(editor, tolerant);
    convert_accesses(editor, &twins)
}

/// Leaves no variable outside a buffer with a layout, in any version. For code that copies no struct or array
/// from or to a buffer.
pub fn confine_layouts_to_buffers(editor: &mut Editor) {
    separate(editor, false);
}

fn separate(editor: &mut Editor, tolerant: bool) -> Twins {
    let laid_out = reachable(editor, is_buffer);
    let bare = reachable(editor, |class| match class {
        StorageClass::Function | StorageClass::Private => !tolerant,
        _ => !is_buffer(class),
    });
    let twins = declare_twins(editor, &laid_out, &bare);
    move_decorations(editor, &laid_out, &twins);
    twins
}

fn is_buffer(class: StorageClass) -> bool {
    matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PushConstant)
}

/// The types of a struct's members or an array's elements.
fn parts(declaration: &Instruction) -> impl Iterator<Item = Word> {
    let count = match declaration.class.opcode {
        Op::TypeStruct => declaration.operands.len(),
        Op::TypeArray | Op::TypeRuntimeArray => 1,
        _ => 0,
    };
    declaration.operands[..count].iter().map(Operand::unwrap_id_ref)
}

fn pointee(declaration: &Instruction) -> Option<(StorageClass, Word)> {
    match (declaration.class.opcode, &declaration.operands[..]) {
        (Op::TypePointer, &[Operand::StorageClass(class), Operand::IdRef(pointee)]) => Some((class, pointee)),
        _ => None,
    }
}

/// The types that memory of some storage classes holds, at any depth.
fn reachable(editor: &Editor, counts: impl Fn(StorageClass) -> bool) -> HashSet<Word> {
    let mut types = HashSet::new();
    // A type is declared after its parts.
    for declaration in editor.module.types_global_values.iter().rev() {
        types.extend(pointee(declaration).filter(|&(class, _)| counts(class)).map(|(_, pointee)| pointee));
        if declaration.result_id.is_some_and(|id| types.contains(&id)) {
            types.extend(parts(declaration));
        }
    }
    types
}

/// Also points the buffers' pointer types at the twins.
fn declare_twins(editor: &mut Editor, laid_out: &HashSet<Word>, bare: &HashSet<Word>) -> Twins {
    let (mut twins, mut never_values) = (Twins::new(), HashSet::new());
    for declaration in std::mem::take(&mut editor.module.types_global_values) {
        let id = declaration.result_id.unwrap_or_default();
        let mut in_buffers = declaration.clone();
        for operand in in_buffers.operands.iter_mut().filter_map(Operand::id_ref_any_mut) {
            *operand = twins.get(operand).copied().unwrap_or(*operand);
        }
        if declaration.class.opcode == Op::TypeRuntimeArray
            || parts(&declaration).any(|part| never_values.contains(&part))
        {
            never_values.insert(id);
        }
        let is_composite = parts(&declaration).next().is_some();
        let declarations =
            if never_values.contains(&id) || pointee(&declaration).is_some_and(|(class, _)| is_buffer(class)) {
                vec![in_buffers]
            } else if is_composite && laid_out.contains(&id) && (bare.contains(&id) || in_buffers != declaration) {
                in_buffers.result_id = Some(*twins.entry(id).or_insert(editor.new_id()));
                vec![declaration, in_buffers]
            } else {
                vec![declaration]
            };
        editor.module.types_global_values.extend(declarations);
    }
    twins
}

fn move_decorations(editor: &mut Editor, laid_out: &HashSet<Word>, twins: &Twins) {
    let target = |instruction: &Instruction| instruction.operands[0].unwrap_id_ref();
    let for_twin = |instruction: &Instruction| {
        let mut copy = instruction.clone();
        copy.operands[0] = Operand::IdRef(*twins.get(&target(instruction))?);
        Some(copy)
    };
    let names: Vec<_> = editor.module.debug_names.iter().filter_map(for_twin).collect();
    editor.module.debug_names.extend(names);

    let is_layout = |operand: &Operand| {
        use Decoration::{ArrayStride, ColMajor, MatrixStride, Offset};
        matches!(operand, Operand::Decoration(Offset | ArrayStride | MatrixStride | ColMajor))
    };
    let annotations = std::mem::take(&mut editor.module.annotations).into_iter();
    editor.module.annotations = annotations
        .filter(|annotation| laid_out.contains(&target(annotation)) || !annotation.operands.iter().any(is_layout))
        .map(|annotation| for_twin(&annotation).unwrap_or(annotation))
        .collect();
}

fn convert_accesses(editor: &mut Editor, twins: &Twins) -> Result<(), Problem> {
    let types = editor.result_types();
    let declarations = editor.module.types_global_values.iter();
    let pointees: HashMap<_, _> = declarations.filter_map(|it| it.result_id.zip(pointee(it).map(|it| it.1))).collect();
    let originals: Twins = twins.iter().map(|(&original, &twin)| (twin, original)).collect();
    let mut outcome = Ok(());
    editor.rewrite_code(|editor, mut access, code| {
        let twin_and_original = || {
            let twin = *pointees.get(types.get(&access.operands[0].id_ref_any()?)?)?;
            Some((twin, *originals.get(&twin)?))
        };
        let converted = match access.class.opcode {
            Op::Load if let Some((twin, original)) = twin_and_original() => {
                let (result, loaded) = (access.result_id, editor.new_id());
                code.push(Instruction::new(Op::Load, Some(twin), Some(loaded), access.operands));
                convert(editor, code, loaded, [twin, original], result)
            }
            Op::Store if let Some((twin, original)) = twin_and_original() => {
                let stored = editor.new_id();
                let value = std::mem::replace(&mut access.operands[1], Operand::IdRef(stored)).unwrap_id_ref();
                convert(editor, code, value, [original, twin], Some(stored)).map(|()| code.push(access))
            }
            _ => return code.push(access),
        };
        outcome = outcome.clone().and(converted);
    });
    outcome
}

/// Makes `result` a copy of `value` that differs from it in layout alone.
fn convert(
    editor: &mut Editor,
    code: &mut Vec<Instruction>,
    value: Word,
    [from, to]: [Word; 2],
    result: Option<Word>,
) -> Result<(), Problem> {
    if editor.version() >= COPIES_LOGICALLY {
        code.push(Instruction::new(Op::CopyLogical, Some(to), result, vec![Operand::IdRef(value)]));
        return Ok(());
    }
    let too_long = || Problem::our_limit("cannot copy so long an array whole, before Vulkan 1.2");
    let copy = editor.copy_by_parts(code, value, [from, to]).ok_or_else(too_long)?;
    code.push(Instruction::new(Op::CopyObject, Some(to), result, vec![Operand::IdRef(copy)]));
    Ok(())
}
