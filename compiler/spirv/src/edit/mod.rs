//! A module in rspirv's data representation, with the questions and changes that passes share.
//!
//! Invariant: a module that is opened and finished with no change between keeps every byte.

mod code;
mod declarations;
mod load;

use crate::Error;
use rspirv::{
    dr::{Instruction, Module, ModuleHeader, Operand},
    spirv::{Capability, Decoration, ExecutionMode, Op, Word},
};
use shaderd_model::Version;
use std::{cell::RefCell, collections::HashMap};

pub struct Editor {
    /// Every id operand is an `IdRef`, and a 64-bit literal is two of 32 bits.
    pub module: Module,
    places: RefCell<declarations::Places>,
}

impl Editor {
    pub fn open(words: &[u32]) -> Result<Self, Error> {
        Ok(Self { module: load::load(words)?, places: RefCell::default() })
    }

    pub fn finish(self) -> Vec<u32> {
        load::assemble(&self.module)
    }

    pub fn version(&self) -> Version {
        crate::version(self.module.header.as_ref().map_or(0, |header| header.version))
    }

    pub fn new_id(&mut self) -> Word {
        let ModuleHeader { bound, .. } = self.module.header.as_mut().expect("an opened module has a header");
        *bound += 1;
        *bound - 1
    }

    /// The type of every id that has one.
    pub fn result_types(&self) -> HashMap<Word, Word> {
        self.module.all_inst_iter().filter_map(|value| value.result_id.zip(value.result_type)).collect()
    }

    pub fn uses_decoration(&self, decoration: Decoration) -> bool {
        self.module.annotations.iter().any(|annotation| annotation.operands.contains(&decoration.into()))
    }

    pub fn uses_mode(&self, mode: ExecutionMode) -> bool {
        self.module.execution_modes.iter().any(|found| found.operands.contains(&mode.into()))
    }

    pub fn require_capability(&mut self, capability: Capability) {
        add_once(&mut self.module.capabilities, statement(Op::Capability, vec![capability.into()]));
    }

    pub fn require_extension(&mut self, name: &str) {
        add_once(&mut self.module.extensions, statement(Op::Extension, vec![name.into()]));
    }
}

fn add_once(section: &mut Vec<Instruction>, instruction: Instruction) {
    if !section.contains(&instruction) {
        section.push(instruction);
    }
}

/// An instruction without a result.
pub fn statement(op: Op, operands: Vec<Operand>) -> Instruction {
    Instruction::new(op, None, None, operands)
}

pub fn ids(ids: impl IntoIterator<Item = Word>) -> Vec<Operand> {
    ids.into_iter().map(Operand::IdRef).collect()
}

/// The first operand after the result, if that is an id.
pub fn first_id(instruction: &Instruction) -> Option<Word> {
    instruction.operands.first()?.id_ref_any()
}
