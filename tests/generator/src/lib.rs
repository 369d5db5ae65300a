//! Writes small, well-typed WGSL and GLSL compute programs from a seed, and works out what each must compute.
//!
//! `make` builds a random `tree`, and keeps a statement only if `machine` can run it without meeting anything that
//! the language leaves undefined. `spell` then writes the tree as text.

mod layout;
mod machine;
mod make;
mod operations;
mod spell;
mod tree;
mod types;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Wgsl,
    Glsl,
}

/// Which scalars a program may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Widths {
    /// Every target has these.
    Only32Bits,
    /// Also `f16` in WGSL, and every size of integer and float in GLSL.
    All,
}

/// What a program's buffers hold at the start.
pub struct Buffers {
    /// Binding 0, a storage buffer: -99, over and over.
    pub results: Vec<u32>,
    /// Binding 1, a storage buffer: the integers 0, 1, 2 and so on.
    pub integers: Vec<u32>,
    /// Binding 2, a uniform buffer, and binding 3, a storage buffer: the floats 0, 1, 2 and so on.
    pub floats: Vec<u32>,
}

const WORDS: usize = 256;

impl Default for Buffers {
    fn default() -> Self {
        Self {
            results: vec![(-99_i32).cast_unsigned(); WORDS],
            integers: (0..WORDS as u32).collect(),
            floats: (0..WORDS).map(|word| (word as f32).to_bits()).collect(),
        }
    }
}

pub struct Program {
    pub source: String,
    /// Binding 0, after one workgroup of `main` has run.
    pub results: Vec<u32>,
    /// Binding 3 likewise, but that a float zero may have either sign.
    pub storage: Vec<u32>,
}

pub fn generate(seed: u64, language: Language, widths: Widths) -> Program {
    let mut maker = make::Maker::new(seed, language, widths);
    maker.program();
    let source = spell::module(&maker.module, language, widths);
    Program { source, storage: maker.storage(), results: maker.machine.results }
}
