//! Reads SPIR-V in place, by rspirv's grammar.
//!
//! rspirv's own parser allocates for every instruction and stops at the first word that it does
//! not know. This one does neither: what the grammar lacks stays raw.

mod grammar;
mod instruction;
mod module;
mod variable;

pub(crate) use grammar::{Operand, enumerant, opcode_name};
pub(crate) use instruction::{Instruction, text};
pub(crate) use module::{Annotation, EntryPoint, Function, Line, Module};
pub(crate) use variable::Variable;

use crate::Error;
use rspirv::spirv::{FPEncoding, MAGIC_NUMBER, Op};

/// Checks that a file is a whole SPIR-V module, in either byte order, and gives its words.
pub fn words(bytes: &[u8]) -> Result<Vec<u32>, Error> {
    let (chunks, rest) = bytes.as_chunks::<4>();
    let words: Vec<_> = match chunks.first() {
        Some(&magic) if magic == MAGIC_NUMBER.to_le_bytes() => chunks.iter().copied().map(u32::from_le_bytes).collect(),
        Some(&magic) if magic == MAGIC_NUMBER.to_be_bytes() => chunks.iter().copied().map(u32::from_be_bytes).collect(),
        _ if bytes.is_empty() => return Err(Error::Empty),
        _ => return Err(Error::Foreign),
    };
    if !rest.is_empty() {
        return Err(Error::Truncated(format!("its {} bytes are not a whole number of words", bytes.len())));
    }
    Module::parse(&words)?;
    Ok(words)
}

/// A whole module without its `NonSemantic.Shader.DebugInfo` instructions, which nothing else can refer to.
pub fn without_debug_instructions(words: &[u32]) -> Vec<u32> {
    let (mut kept, mut debug_set) = (words[..module::HEADER_WORDS].to_vec(), None);
    for instruction in Instruction::all(&words[module::HEADER_WORDS..]) {
        match (instruction.op(), instruction.operands) {
            (Some(Op::ExtInstImport), [id, name @ ..]) if text(name).starts_with("NonSemantic.Shader.DebugInfo") => {
                debug_set = Some(id)
            }
            (Some(Op::ExtInst | Op::ExtInstWithForwardRefsKHR), [_, _, set, ..]) if Some(set) == debug_set => {}
            _ => kept.extend(
                [(instruction.word_count() as u32) << 16 | instruction.opcode].iter().chain(instruction.operands),
            ),
        }
    }
    kept
}

pub fn has_bfloat16_constant(words: &[u32]) -> bool {
    let mut bfloat16 = None;
    let mut declarations = Instruction::all(&words[module::HEADER_WORDS..]).take_while(|found| !found.is(Op::Function));
    declarations.any(|instruction| match (instruction.op(), instruction.operands) {
        (Some(Op::TypeFloat), &[id, _, encoding]) if encoding == FPEncoding::BFloat16KHR as u32 => {
            bfloat16 = Some(id);
            false
        }
        (Some(Op::Constant | Op::SpecConstant), &[ty, ..]) => Some(ty) == bfloat16,
        _ => false,
    })
}
