#![no_main]

use shaderd_reflect::{check_pipeline, diff, reflect, words};

/// An opcode and its operands.
type Instruction = (u8, Vec<u8>);

/// Whole instructions with small operands, which are far likelier than random words to be ids that exist.
fn module(instructions: &[Instruction]) -> Vec<u32> {
    const HEADER_AND_LINKAGE: [u32; 7] = [0x0723_0203, 0x0001_0300, 0, 256, 0, 2 << 16 | 17, 5];
    let encode = |(opcode, operands): &Instruction| {
        let first = (operands.len() as u32 + 1) << 16 | u32::from(*opcode);
        [first].into_iter().chain(operands.iter().map(|&operand| operand.into())).collect::<Vec<u32>>()
    };
    HEADER_AND_LINKAGE.into_iter().chain(instructions.iter().flat_map(encode)).collect()
}

libfuzzer_sys::fuzz_target!(|input: (Vec<Instruction>, u8, &[u8])| {
    let (instructions, dropped, raw) = input;
    let (whole, part) =
        (module(&instructions), module(&instructions[..instructions.len().saturating_sub(dropped.into())]));
    let _ = words(raw).map(|raw| reflect(&raw, None));
    let _ = (reflect(&whole, Some(&part)), diff(&whole, &part));
    if let (Ok(a), Ok(b)) = (reflect(&whole, None), reflect(&part, None)) {
        check_pipeline(&[("a", &a), ("b", &b)]);
    }
});
