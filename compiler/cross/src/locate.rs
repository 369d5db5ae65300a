//! Finds the line that a refusal is about. SPIRV-Cross and glslang name none in the user's source.

use crate::{Culprit, Input, Unsupported, translate};
use rspirv::dr::{Instruction, Operand};
use shaderd_model::{Emit, EsslVersion, HlslVersion, MslVersion, Options};
use shaderd_spirv::{Editor, edit::first_id};
use spirv::{Capability, Op, Word};
use std::collections::HashSet;

/// As `OpLine` gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub file: String,
    pub number: u32,
}

/// `input` is the shader that was refused, compiled with `OpLine`s.
pub fn locate(input: &Input, refusal: &Unsupported, options: &Options) -> Option<Line> {
    let editor = Editor::open(input.words).ok()?;
    let lines: Vec<_> = code(&editor).filter(|instruction| instruction.class.opcode == Op::Line).collect();
    let index = match refusal.culprit {
        Culprit::WholeShader => return None,
        Culprit::Capability(capability) => first_to_need(&editor, capability)?,
        Culprit::Unknown => first_to_fail(input, refusal, options, lines.len())?,
    };
    let [Operand::IdRef(file), Operand::LiteralBit32(number), ..] = lines.get(index)?.operands[..] else { return None };
    let name = editor.module.debug_string_source.iter().find(|string| string.result_id == Some(file))?;
    let Operand::LiteralString(file) = name.operands.first()? else { return None };
    Some(Line { file: file.clone(), number })
}

fn code(editor: &Editor) -> impl Iterator<Item = &Instruction> {
    editor.module.functions.iter().flat_map(|function| &function.blocks).flat_map(|block| &block.instructions)
}

/// The index of the `OpLine` before the first instruction that needs the capability, or uses what does.
fn first_to_need(editor: &Editor, capability: Capability) -> Option<usize> {
    let mut needy = HashSet::new();
    let is_needy = |instruction: &Instruction, needy: &HashSet<Word>| {
        let mut uses = instruction.operands.iter().filter_map(Operand::id_ref_any).chain(instruction.result_type);
        needs(editor, instruction, capability) || uses.any(|id| needy.contains(&id))
    };
    needy.extend(editor.module.annotations.iter().filter(|it| needs(editor, it, capability)).filter_map(first_id));
    for declaration in &editor.module.types_global_values {
        if is_needy(declaration, &needy) {
            needy.extend(declaration.result_id);
        }
    }
    let mut lines = 0..;
    for function in &editor.module.functions {
        let mut line = None;
        for instruction in function.blocks.iter().flat_map(|block| &block.instructions) {
            match instruction.class.opcode {
                Op::Line => line = lines.next(),
                _ if !is_needy(instruction, &needy) => {}
                // Variables and the loads of inputs stand at the function's head, apart from their uses.
                op if op == Op::Variable || line.is_none() => needy.extend(instruction.result_id),
                _ => return line,
            }
        }
    }
    None
}

fn needs(editor: &Editor, instruction: &Instruction, capability: Capability) -> bool {
    use Capability::*;
    match (instruction.class.opcode, instruction.operands.first(), capability) {
        (Op::TypeFloat, Some(Operand::LiteralBit32(64)), Float64)
        | (Op::TypeFloat, Some(Operand::LiteralBit32(16)), Float16 | StorageBuffer16BitAccess)
        | (Op::TypeInt, Some(Operand::LiteralBit32(64)), Int64 | Int64Atomics)
        | (Op::TypeInt, Some(Operand::LiteralBit32(16)), Int16 | StorageBuffer16BitAccess)
        | (Op::TypeInt, Some(Operand::LiteralBit32(8)), Int8 | StorageBuffer8BitAccess) => true,
        (Op::TypePointer, _, RuntimeDescriptorArray) => {
            let pointee = instruction.operands.get(1).and_then(|ty| editor.global(ty.id_ref_any()?));
            pointee.is_some_and(|ty| ty.class.opcode == Op::TypeRuntimeArray)
        }
        _ => {
            instruction.class.capabilities.contains(&capability)
                || instruction.operands.iter().any(|operand| operand.required_capabilities().contains(&capability))
        }
    }
}

/// Bisects: the index of the first line with which the code, cut short, is refused for the same reason.
fn first_to_fail(input: &Input, refusal: &Unsupported, options: &Options, lines: usize) -> Option<usize> {
    let mut options = options.clone();
    // Where the version may rise, the newest gave the reason.
    let named = &mut options.translation;
    match refusal.target {
        Emit::Msl => named.msl_version = named.msl_version.or(MslVersion::all().last()),
        Emit::Hlsl => named.hlsl_version = named.hlsl_version.or(HlslVersion::all().last()),
        Emit::Essl => named.essl_version = named.essl_version.or(EsslVersion::all().last()),
        _ => {}
    }
    // A reason may hold ids, and those differ with the `OpLine`s.
    let gist = |reason: &str| reason.replace(|c: char| c.is_ascii_digit(), "");
    let fails_alike = |kept: usize| {
        let Ok(mut editor) = Editor::open(input.words) else { return false };
        cut_short(&mut editor, kept);
        let outcome = translate(&Input { words: &editor.finish(), ..*input }, refusal.target, &options);
        outcome.is_err_and(|other| gist(&other.reason).ends_with(&gist(&refusal.reason)))
    };
    let counts: Vec<_> = (0..=lines).collect();
    counts.partition_point(|&kept| !fails_alike(kept)).checked_sub(1)
}

/// Past the first `kept` lines, leaves only the branches and calls, with undefined values.
fn cut_short(editor: &mut Editor, kept: usize) {
    let is_value = |ty: &Instruction| {
        use Op::{TypeArray, TypeBool, TypeFloat, TypeInt, TypeMatrix, TypeStruct, TypeVector};
        matches!(ty.class.opcode, TypeBool | TypeInt | TypeFloat | TypeVector | TypeMatrix | TypeStruct | TypeArray)
    };
    let values: HashSet<_> =
        editor.module.types_global_values.iter().filter(|ty| is_value(ty)).flat_map(|ty| ty.result_id).collect();
    let mut lines_before = code(editor).filter(|it| it.class.opcode == Op::Line).count();
    let mut used = HashSet::new();
    // Backwards, so that a pointer or texture stays only if something that stays uses it.
    for block in editor.module.functions.iter_mut().flat_map(|function| &mut function.blocks).rev() {
        let instructions = std::mem::take(&mut block.instructions).into_iter().rev().enumerate();
        for (from_end, mut instruction) in instructions {
            let op = instruction.class.opcode;
            let is_frame = from_end == 0
                || matches!(op, Op::SelectionMerge | Op::LoopMerge | Op::Phi | Op::FunctionCall | Op::Variable);
            let is_cut = lines_before > kept && !is_frame;
            lines_before -= usize::from(op == Op::Line);
            // naga loads each texture at the head of a function, which says nothing of where it is used.
            let only_fetches = matches!(op, Op::Load | Op::AccessChain);
            if is_cut && instruction.result_type.is_some_and(|ty| values.contains(&ty)) {
                instruction = Instruction::new(Op::Undef, instruction.result_type, instruction.result_id, vec![]);
            } else if (is_cut || only_fetches) && !instruction.result_id.is_some_and(|id| used.contains(&id)) {
                continue;
            }
            used.extend(instruction.operands.iter().filter_map(Operand::id_ref_any));
            block.instructions.push(instruction);
        }
        block.instructions.reverse();
    }
}
