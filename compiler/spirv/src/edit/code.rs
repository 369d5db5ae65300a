//! Function bodies.

use super::{Editor, ids, statement};
use rspirv::{
    dr::{Block, Function, Instruction, Operand},
    spirv::{FunctionControl, GlslStd450Op as Builtin, Op, Word},
};

const BUILTIN_SET: &str = "GLSL.std.450";
/// One instruction holds 65,535 words.
const MOST_PARTS: u32 = 65_532;

impl Editor {
    /// Replaces each instruction in the functions' bodies with what `rewrite` pushes for it.
    pub fn rewrite_code(&mut self, mut rewrite: impl FnMut(&mut Self, Instruction, &mut Vec<Instruction>)) {
        self.rewrite_functions(|editor, _, instruction, code| rewrite(editor, instruction, code));
    }

    /// [`Self::rewrite_code`], told the id of the function too.
    pub fn rewrite_functions(&mut self, mut rewrite: impl FnMut(&mut Self, Word, Instruction, &mut Vec<Instruction>)) {
        let mut functions = std::mem::take(&mut self.module.functions);
        for function in &mut functions {
            let id = function.def_id().unwrap_or_default();
            for block in &mut function.blocks {
                for instruction in std::mem::take(&mut block.instructions) {
                    rewrite(self, id, instruction, &mut block.instructions);
                }
            }
        }
        // Ahead of any that `rewrite` added.
        self.module.functions.splice(0..0, functions);
    }

    /// Appends an instruction that has a result.
    pub fn compute(&mut self, code: &mut Vec<Instruction>, op: Op, result_type: Word, operands: Vec<Operand>) -> Word {
        let id = self.new_id();
        code.push(Instruction::new(op, Some(result_type), Some(id), operands));
        id
    }

    /// Appends a call of a function of `GLSL.std.450`.
    pub fn apply(&mut self, code: &mut Vec<Instruction>, builtin: Builtin, ty: Word, arguments: &[Word]) -> Word {
        let set = self.builtin_set().unwrap_or_else(|| {
            let id = self.new_id();
            let import = Instruction::new(Op::ExtInstImport, None, Some(id), vec![BUILTIN_SET.into()]);
            self.module.ext_inst_imports.push(import);
            id
        });
        let function = vec![Operand::IdRef(set), Operand::LiteralExtInstInteger(builtin as u32)];
        self.compute(code, Op::ExtInst, ty, [function, ids(arguments.iter().copied())].concat())
    }

    /// The function of `GLSL.std.450` that an instruction calls.
    pub fn builtin(&self, instruction: &Instruction) -> Option<Builtin> {
        let [Operand::IdRef(set), Operand::LiteralExtInstInteger(number), ..] = instruction.operands[..] else {
            return None;
        };
        Builtin::from_u32(number).filter(|_| Some(set) == self.builtin_set())
    }

    fn builtin_set(&self) -> Option<Word> {
        self.module.ext_inst_imports.iter().find(|import| import.operands == [BUILTIN_SET.into()])?.result_id
    }

    /// What `OpCopyLogical` does, one member at a time. `None` for an array too long for one instruction.
    pub fn copy_by_parts(&mut self, code: &mut Vec<Instruction>, value: Word, [from, to]: [Word; 2]) -> Option<Word> {
        if from == to {
            return Some(value);
        }
        let array = self.global(from).filter(|ty| ty.class.opcode == Op::TypeArray);
        if array.and_then(|array| self.constant(array.operands.get(1)?.id_ref_any()?)) > Some(MOST_PARTS) {
            return None;
        }
        let pairs = self.parts(from)?.into_iter().zip(self.parts(to)?);
        let parts = (0..).zip(pairs).map(|(index, (from, to))| {
            let path = vec![Operand::IdRef(value), Operand::LiteralBit32(index)];
            let part = self.compute(code, Op::CompositeExtract, from, path);
            self.copy_by_parts(code, part, [from, to]).map(Operand::IdRef)
        });
        let parts = parts.collect::<Option<_>>()?;
        Some(self.compute(code, Op::CompositeConstruct, to, parts))
    }

    /// What `OpSelect` does to a struct, array or matrix from SPIR-V 1.4 on, one scalar or vector at a time. Gives the
    /// operands for an `OpCompositeConstruct`, or `None` if the type has no such parts.
    pub fn select_parts(
        &mut self,
        code: &mut Vec<Instruction>,
        ty: Word,
        condition: Word,
        values: [Word; 2],
    ) -> Option<Vec<Operand>> {
        let parts = self.parts(ty).filter(|parts| parts.len() <= MOST_PARTS as usize)?;
        let select = |(index, ty): (u32, Word)| {
            let pair = values.map(|value| {
                self.compute(code, Op::CompositeExtract, ty, vec![Operand::IdRef(value), Operand::LiteralBit32(index)])
            });
            if let Some(parts) = self.select_parts(code, ty, condition, pair) {
                return self.compute(code, Op::CompositeConstruct, ty, parts);
            }
            let condition = self.lanes(ty).map_or(condition, |(_, width)| {
                let bool = self.declare(Op::TypeBool, None, vec![]);
                let bools = self.vector_type(bool, width);
                self.compute(code, Op::CompositeConstruct, bools, ids(vec![condition; width as usize]))
            });
            self.compute(code, Op::Select, ty, ids([condition, pair[0], pair[1]]))
        };
        Some(ids((0..).zip(parts).map(select)))
    }

    /// Adds a function of one block, without parameters or a result.
    pub fn add_function(&mut self, instructions: Vec<Instruction>) -> Word {
        let void = self.declare(Op::TypeVoid, None, vec![]);
        let signature = self.declare(Op::TypeFunction, None, ids([void]));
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

    /// Appends a call of a function from [`Self::add_function`].
    pub fn call(&mut self, code: &mut Vec<Instruction>, function: Word) {
        let void = self.declare(Op::TypeVoid, None, vec![]);
        self.compute(code, Op::FunctionCall, void, ids([function]));
    }
}
