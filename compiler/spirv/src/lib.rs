//! Reads and edits SPIR-V, by rspirv's grammar.
//!
//! rspirv's own parser allocates for every instruction and stops at the first word that it does
//! not know. Here, what the grammar lacks stays raw: [`instructions`] and [`Module`] read in place,
//! and [`Editor`] carries it through unchanged.

pub mod edit;
mod error;
mod grammar;
mod instruction;
mod module;
mod variable;

pub use edit::Editor;
pub use error::Error;
pub use grammar::{Operand, enumerant, opcode_name};
pub use instruction::{Instruction, text};
pub use module::{Annotation, EntryPoint, Function, Line, Module};
pub use variable::Variable;

use rspirv::spirv::MAGIC_NUMBER;
use shaderd_model::Version;

pub const HEADER_WORDS: usize = 5;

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

/// A module's instructions, up to the first that is not whole.
pub fn instructions(words: &[u32]) -> impl Iterator<Item = Instruction<'_>> {
    Instruction::all(words.get(HEADER_WORDS..).unwrap_or_default())
}

/// Whether naga wrote a module. It puts its number into the low half of the generator's word, where the specification
/// has the version.
pub fn is_from_naga(words: &[u32]) -> bool {
    const NAGA: u32 = 28;
    words.get(2).is_some_and(|&generator| generator == NAGA || generator >> 16 == NAGA)
}

/// The version in the second word of a module's header.
pub fn version(word: u32) -> Version {
    let [_, major, minor, _] = word.to_be_bytes();
    Version { major, minor }
}
