//! Writes small, well-typed WGSL and GLSL compute programs from a seed, and works out what each must compute.
//!
//! `make` builds a random `tree`, and keeps a statement only if `machine` can run it without meeting anything that
//! the language leaves undefined. `spell` then writes the tree as text.

mod buffers;
mod layout;
mod machine;
mod make;
mod operations;
mod reduce;
mod spell;
mod tree;
mod types;

pub use buffers::Buffers;

use machine::Machine;
use tree::{Home, Module};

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

pub struct Program {
    pub source: String,
    /// The first word of binding 0, after one workgroup of `main` has run.
    pub checksum: u32,
    /// Binding 3 likewise, but that a float zero may have either sign.
    pub storage: Vec<u32>,
    module: Module,
}

impl Program {
    pub fn generate(seed: u64, language: Language, widths: Widths) -> Self {
        Self::of(make::Maker::new(seed, language, widths).program()).expect("each statement has been run")
    }

    fn of(module: Module) -> Option<Self> {
        let mut machine = Machine::new(module.language, false);
        module.buffers.iter().for_each(|buffer| buffer.load(&mut machine));
        module.functions.iter().for_each(|(function, body)| machine.learn(function, body));
        machine.run(&module.globals)?;
        machine.run(&module.main)?;
        let mut storage = Buffers::default().floats;
        for buffer in module.buffers.iter().filter(|buffer| buffer.variables[0].home == Home::Storage) {
            buffer.save(&mut machine, &mut storage);
        }
        Some(Self { source: spell::module(&module), checksum: machine.checksum, storage, module })
    }
}
