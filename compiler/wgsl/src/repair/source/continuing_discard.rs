//! naga writes `discard` as an instruction that ends the invocation, and SPIR-V lets nothing but
//! the way back to the loop's start leave a `continuing` block. A call to a function that discards is allowed.

use super::code::Code;
use crate::text::Edit;

pub fn edits(code: &Code) -> Vec<Edit> {
    let blocks = code.positions_of("continuing").filter_map(|at| Some(at..code.closing(code.next("{", at)?)?));
    let discards = blocks.flatten().filter(|&at| code.word(at) == "discard");
    let mut edits: Vec<_> = discards.map(|at| code.replace(at..at + 1, "shaderd_discard()")).collect();
    edits.extend((!edits.is_empty()).then(|| code.declare("fn shaderd_discard() { discard; }")));
    edits
}
