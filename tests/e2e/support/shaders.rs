//! Small shaders, and a look inside the modules that they become.

/// A compute shader that stores `K`. `lines` start at line 2.
pub fn storing_k(lines: &str) -> String {
    format!(
        "#version 450\n{lines}\nlayout(binding = 0) buffer Out {{ uint value; }};\nvoid main() {{ value = uint(K); }}\n"
    )
}

pub fn storing(value: u32) -> String {
    storing_k(&format!("#define K {value}"))
}

pub fn wgsl_storing(value: u32) -> String {
    format!(
        "@group(0) @binding(0) var<storage, read_write> value: u32;\n@compute @workgroup_size(1) fn main() {{ value = {value}u; }}\n"
    )
}

/// Uses an extension that the bundled glslang has and the bundled SPIRV-Tools does not.
pub const TOO_NEW: &str = "#version 460
#extension GL_EXT_long_vector : require
layout(binding = 0) buffer Out { vector<float, 8> value; };
void main() { value = value * 2.0; }
";

/// Each instruction's opcode and operands.
pub fn instructions(module: &[u8]) -> Vec<(u16, Vec<u32>)> {
    let words: Vec<u32> = module.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect();
    assert_eq!(words.first(), Some(&0x0723_0203), "not SPIR-V");
    let (mut rest, mut found) = (&words[5..], Vec::new());
    while let Some(&first) = rest.first() {
        let (instruction, after) = rest.split_at((first >> 16) as usize);
        found.push((first as u16, instruction[1..].to_vec()));
        rest = after;
    }
    found
}

/// The constant that a test's shader stores: the only one from 1,000 to 999,999.
#[track_caller]
pub fn stored(module: &[u8]) -> u32 {
    const OP_CONSTANT: u16 = 43;
    let constants =
        instructions(module).into_iter().filter(|(opcode, _)| *opcode == OP_CONSTANT).map(|(_, operands)| operands[2]);
    let constants: Vec<_> = constants.filter(|value| (1000..1_000_000).contains(value)).collect();
    assert_eq!(constants.len(), 1, "constants: {constants:?}");
    constants[0]
}
