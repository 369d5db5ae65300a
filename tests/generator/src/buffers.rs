//! The four buffers that every program gets, and the variables in them.

use crate::machine::Machine;
use crate::tree::{Buffer, Expression, Form};
use crate::types::{Kind, Leaf, ONE, Type};

pub const WORDS: usize = 256;

/// What a program's buffers hold at the start.
pub struct Buffers {
    /// Binding 0, a storage buffer: -99, over and over.
    pub results: Vec<u32>,
    /// Binding 1, a storage buffer: the integers 0, 1, 2 and so on.
    pub integers: Vec<u32>,
    /// Binding 2, a uniform buffer, and binding 3, a storage buffer: the floats 0, 1, 2 and so on.
    pub floats: Vec<u32>,
}

impl Default for Buffers {
    fn default() -> Self {
        Self {
            results: vec![(-99_i32).cast_unsigned(); WORDS],
            integers: (0..WORDS as u32).collect(),
            floats: (0..WORDS).map(|word| (word as f32).to_bits()).collect(),
        }
    }
}

impl Buffer {
    /// Gives its variables the values that they start with.
    pub fn load(&self, machine: &mut Machine) {
        let mut words = self.words();
        for variable in &self.variables {
            let leaves = variable.ty.leaves().into_iter().zip(&mut words).map(|(scalar, word)| match scalar.kind {
                Kind::Float => word as Leaf * ONE,
                _ => (word as f32).to_bits().into(),
            });
            machine.define(variable, leaves.collect());
        }
    }

    /// Writes its variables' values over these words.
    pub fn save(&self, machine: &mut Machine, words: &mut [u32]) {
        let ty = Type::Struct(self.whole.clone());
        let variables: Vec<_> = self.variables.iter().map(Expression::variable).collect();
        let value = machine.value(&Form::Construct.of(&ty, variables)).expect("a read is defined");
        for ((leaf, scalar), word) in value.into_iter().zip(ty.leaves()).zip(self.words()) {
            words[word] = if scalar.kind == Kind::Float { (leaf as f32 / ONE as f32).to_bits() } else { leaf as u32 };
        }
    }

    fn words(&self) -> impl Iterator<Item = usize> {
        self.rules.layout(&Type::Struct(self.whole.clone())).offsets.into_iter().map(|offset| offset / 4)
    }
}
