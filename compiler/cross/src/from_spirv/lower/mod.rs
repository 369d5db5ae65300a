//! Rewrites SPIR-V that WGSL or OpenGL could express, but that the translators do not read.

mod arithmetic;
mod constants;
mod images;
mod lookups;
mod shapes;
mod statements;
mod varyings;

use super::outline::{HEADER_WORDS, instructions};
use crate::refusal::Refusal;
use rspirv::{
    binary::Assemble,
    dr::{Block, Function, Instruction, Module, Operand},
};
use spirv::{Decoration, ExecutionMode, FunctionControl, Op, Word};
use std::collections::HashMap;

pub struct Editor {
    module: Module,
    /// Types, constants and variables. Types and constants are never removed.
    globals: HashMap<Word, Instruction>,
}

impl Editor {
    pub fn open(words: &[u32]) -> Result<Self, Refusal> {
        let module = rspirv::dr::load_words(with_loadable_modes(words))
            .map_err(|error| Refusal::lacks(format_args!("an extension that this shader uses ({error})")))?;
        let globals = module.types_global_values.iter().filter_map(|i| Some((i.result_id?, i.clone()))).collect();
        Ok(Self { module, globals })
    }

    pub fn finish(mut self) -> Vec<u32> {
        // The pass that splits combined samplers can put a variable ahead of its type.
        self.module.types_global_values.sort_by_key(|instruction| instruction.class.opcode == Op::Variable);
        for mode in &mut self.module.execution_modes {
            if mode.operands[1..].iter().any(|operand| operand.id_ref_any().is_some()) {
                *mode = statement(Op::ExecutionModeId, std::mem::take(&mut mode.operands));
            }
        }
        self.module.assemble()
    }

    pub fn uses_decoration(&self, decoration: Decoration) -> bool {
        self.module.annotations.iter().any(|annotation| annotation.operands.contains(&Operand::Decoration(decoration)))
    }

    pub fn uses_mode(&self, mode: ExecutionMode) -> bool {
        self.module.execution_modes.iter().any(|found| found.operands.contains(&Operand::ExecutionMode(mode)))
    }

    fn new_id(&mut self) -> Word {
        let header = self.module.header.as_mut().expect("a loaded module has a header");
        header.bound += 1;
        header.bound - 1
    }

    fn add_global(&mut self, op: Op, result_type: Option<Word>, operands: Vec<Operand>) -> Word {
        let id = self.new_id();
        let instruction = Instruction::new(op, result_type, Some(id), operands);
        self.globals.insert(id, instruction.clone());
        self.module.types_global_values.push(instruction);
        id
    }

    fn find_or_add_type(&mut self, op: Op, operands: Vec<Operand>) -> Word {
        let same = self.module.types_global_values.iter().find(|i| i.class.opcode == op && i.operands == operands);
        same.and_then(|instruction| instruction.result_id).unwrap_or_else(|| self.add_global(op, None, operands))
    }

    /// Appends an instruction that has a result.
    fn compute(&mut self, code: &mut Vec<Instruction>, op: Op, result_type: Word, operands: Vec<Operand>) -> Word {
        let id = self.new_id();
        code.push(Instruction::new(op, Some(result_type), Some(id), operands));
        id
    }

    /// Adds a function of one block, without parameters or a result.
    fn add_function(&mut self, instructions: Vec<Instruction>) -> Word {
        let void = self.find_or_add_type(Op::TypeVoid, vec![]);
        let signature = self.find_or_add_type(Op::TypeFunction, vec![Operand::IdRef(void)]);
        let (id, label) = (self.new_id(), self.new_id());
        let operands = vec![Operand::FunctionControl(FunctionControl::NONE), Operand::IdRef(signature)];
        self.module.functions.push(Function {
            def: Some(Instruction::new(Op::Function, Some(void), Some(id), operands)),
            parameters: vec![],
            blocks: vec![Block { label: Some(Instruction::new(Op::Label, None, Some(label), vec![])), instructions }],
            end: Some(statement(Op::FunctionEnd, vec![])),
        });
        id
    }

    fn call(&mut self, code: &mut Vec<Instruction>, function: Word) {
        let void = self.find_or_add_type(Op::TypeVoid, vec![]);
        self.compute(code, Op::FunctionCall, void, vec![Operand::IdRef(function)]);
    }

    /// Lets `replace` append what stands for each instruction of each function, in order.
    fn rewrite(&mut self, mut replace: impl FnMut(&mut Self, Instruction, &mut Vec<Instruction>)) {
        let mut functions = std::mem::take(&mut self.module.functions);
        for block in functions.iter_mut().flat_map(|function| &mut function.blocks) {
            for instruction in std::mem::take(&mut block.instructions) {
                replace(self, instruction, &mut block.instructions);
            }
        }
        self.module.functions.splice(0..0, functions);
    }

    fn types_of_values(&self) -> HashMap<Word, Word> {
        self.module.all_inst_iter().filter_map(|value| value.result_id.zip(value.result_type)).collect()
    }

    fn constant(&self, id: Word) -> Option<u32> {
        let constant = self.globals.get(&id).filter(|instruction| instruction.class.opcode == Op::Constant)?;
        if let [Operand::LiteralBit32(value)] = constant.operands[..] { Some(value) } else { None }
    }

    /// The types of a struct's members, an array's elements or a matrix's columns.
    fn parts(&self, ty: Word) -> Option<Vec<Word>> {
        let ty = self.globals.get(&ty)?;
        match (ty.class.opcode, &ty.operands[..]) {
            (Op::TypeStruct, members) => members.iter().map(Operand::id_ref_any).collect(),
            (Op::TypeArray, &[Operand::IdRef(element), Operand::IdRef(length)]) => {
                Some(vec![element; self.constant(length)? as usize])
            }
            (Op::TypeMatrix, &[Operand::IdRef(column), Operand::LiteralBit32(count)]) => {
                Some(vec![column; count as usize])
            }
            _ => None,
        }
    }
}

/// rspirv cannot load `OpExecutionModeId`, but reads the same operands under `OpExecutionMode`.
fn with_loadable_modes(words: &[u32]) -> Vec<u32> {
    let mut loadable = words.to_vec();
    let mut at = HEADER_WORDS;
    for (op, operands) in instructions(words) {
        if op == Some(Op::ExecutionModeId) {
            loadable[at] = loadable[at] & !0xffff | Op::ExecutionMode as u32;
        }
        at += 1 + operands.len();
    }
    loadable
}

fn statement(op: Op, operands: Vec<Operand>) -> Instruction {
    Instruction::new(op, None, None, operands)
}

fn ids(ids: impl IntoIterator<Item = Word>) -> Vec<Operand> {
    ids.into_iter().map(Operand::IdRef).collect()
}

fn first_id(instruction: &Instruction) -> Option<Word> {
    instruction.operands.first()?.id_ref_any()
}
