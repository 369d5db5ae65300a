//! A SPIR-V module in rspirv's form, with the questions and changes that several passes share.

use crate::problem::Problem;
use rspirv::{
    binary::Assemble,
    dr::{Instruction, Module, Operand},
    spirv::{Op, StorageClass, Word},
};
use shaderd_model::Version;
use std::collections::HashMap;

pub struct Editor {
    pub module: Module,
    bound: Word,
}

impl Editor {
    pub fn load(words: &[u32]) -> Result<Self, Problem> {
        let module = rspirv::dr::load_words(words)
            .map_err(|error| Problem::our_limit(format!("naga wrote SPIR-V that cannot be read back: {error}")))?;
        Ok(Self { bound: words[3], module })
    }

    pub fn finish(self) -> Vec<u32> {
        let mut words = self.module.assemble();
        words[3] = self.bound;
        words
    }

    pub fn version(&self) -> Version {
        let (major, minor) = self.module.header.as_ref().map_or((1, 0), |header| header.version());
        Version { major, minor }
    }

    /// The type of every id that has one.
    pub fn result_types(&self) -> HashMap<Word, Word> {
        self.module
            .all_inst_iter()
            .filter_map(|instruction| instruction.result_id.zip(instruction.result_type))
            .collect()
    }

    /// The declaration of the image type of the value that an instruction has as its first operand.
    pub fn image_type(&self, instruction: &Instruction, types: &HashMap<Word, Word>) -> Option<&Instruction> {
        self.global(*types.get(&instruction.operands.first()?.id_ref_any()?)?)
    }

    pub fn new_id(&mut self) -> Word {
        self.bound += 1;
        self.bound - 1
    }

    /// The id of a type or constant, which is added after all others unless it is there already.
    pub fn declare(&mut self, op: Op, result_type: Option<Word>, operands: Vec<Operand>) -> Word {
        let same =
            |old: &&Instruction| old.class.opcode == op && old.result_type == result_type && old.operands == operands;
        match self.module.types_global_values.iter().find(same).and_then(|old| old.result_id) {
            Some(id) => id,
            None => self.declare_new(op, result_type, operands),
        }
    }

    pub fn declare_new(&mut self, op: Op, result_type: Option<Word>, operands: Vec<Operand>) -> Word {
        let id = self.new_id();
        self.module.types_global_values.push(Instruction::new(op, result_type, Some(id), operands));
        id
    }

    pub fn u32_type(&mut self) -> Word {
        self.declare(Op::TypeInt, None, vec![Operand::LiteralBit32(32), Operand::LiteralBit32(0)])
    }

    pub fn u32_constant(&mut self, value: u32) -> Word {
        let ty = self.u32_type();
        self.declare(Op::Constant, Some(ty), vec![Operand::LiteralBit32(value)])
    }

    pub fn pointer_type(&mut self, class: StorageClass, pointee: Word) -> Word {
        self.declare(Op::TypePointer, None, vec![Operand::StorageClass(class), Operand::IdRef(pointee)])
    }

    /// Gives a global variable another type, and moves it behind that type's declaration.
    pub fn retype_variable(&mut self, variable: Word, pointer_type: Word) {
        let globals = &mut self.module.types_global_values;
        if let Some(at) = globals.iter().position(|global| global.result_id == Some(variable)) {
            globals[at].result_type = Some(pointer_type);
            globals[at..].rotate_left(1);
        }
    }

    pub fn global(&self, id: Word) -> Option<&Instruction> {
        self.module.types_global_values.iter().find(|global| global.result_id == Some(id))
    }

    /// Replaces each instruction in the functions' bodies with what `rewrite` pushes for it.
    pub fn rewrite_code(&mut self, mut rewrite: impl FnMut(&mut Self, Instruction, &mut Vec<Instruction>)) {
        let mut functions = std::mem::take(&mut self.module.functions);
        for block in functions.iter_mut().flat_map(|function| &mut function.blocks) {
            for instruction in std::mem::take(&mut block.instructions) {
                rewrite(self, instruction, &mut block.instructions);
            }
        }
        self.module.functions = functions;
    }
}
