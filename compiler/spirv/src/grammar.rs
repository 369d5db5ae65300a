//! Tells what each word of an instruction is.

use crate::{Annotation, Instruction, instruction::text_word_count};
use rspirv::{
    dr,
    grammar::{self, INSTRUCTION_TABLE, LogicalOperand, OperandKind as Kind, OperandQuantifier},
    spirv::{self, Op},
};
use std::sync::LazyLock;

#[derive(Clone, Copy)]
pub enum Operand<'a> {
    Result(u32),
    Id(u32),
    Literal(u32),
    Text(&'a [u32]),
    Enumerant(Kind, u32),
    /// A word that the grammar does not explain: an id or a literal.
    Unknown(u32),
}

pub(crate) fn lookup(opcode: u32) -> Option<&'static grammar::Instruction<'static>> {
    // rspirv's own look-up is a linear search.
    static BY_OPCODE: LazyLock<Vec<Option<&grammar::Instruction>>> = LazyLock::new(|| {
        let mut table = Vec::new();
        for entry in INSTRUCTION_TABLE.iter() {
            let index = entry.opcode as usize;
            table.resize(table.len().max(index + 1), None);
            table[index] = Some(entry);
        }
        table
    });
    *BY_OPCODE.get(opcode as usize)?
}

pub fn opcode_name(opcode: u32) -> String {
    lookup(opcode).map_or_else(|| format!("Op({opcode})"), |entry| format!("Op{}", entry.opname))
}

/// The name of a value of an enumeration or mask, or `Kind(number)` for one newer than rspirv.
pub fn enumerant(kind: Kind, value: u32) -> String {
    macro_rules! name {
        (values: $($single:ident)*; masks: $($mask:ident)*) => {
            match kind {
                $(Kind::$single => spirv::$single::from_u32(value).map(|known| format!("{known:?}")),)*
                $(Kind::$mask => spirv::$mask::from_bits(value).map(|known| match value {
                    0 => "None".to_owned(),
                    _ => known.iter_names().map(|flag| flag.0).collect::<Vec<_>>().join("|"),
                }),)*
                Kind::LiteralSpecConstantOpInteger => lookup(value).map(|entry| entry.opname.to_owned()),
                _ => None,
            }
        };
    }
    let name = name! {
        values: AccessQualifier AddressingModel BuiltIn Capability Decoration Dim ExecutionMode ExecutionModel
            FPEncoding FPRoundingMode GroupOperation ImageFormat LinkageType MemoryModel PackedVectorFormat StorageClass;
        masks: CooperativeMatrixOperands FPFastMathMode FunctionControl ImageOperands LoopControl MemoryAccess
            SelectionControl TensorAddressingOperands
    };
    name.unwrap_or_else(|| format!("{kind:?}({value})"))
}

impl<'a> Instruction<'a> {
    pub fn result(self) -> Option<u32> {
        let position = lookup(self.opcode)?.operands.iter().take(2).position(|operand| operand.kind == Kind::IdResult);
        self.operands.get(position?).copied()
    }

    pub fn result_type(self) -> Option<u32> {
        let typed = lookup(self.opcode)?.operands.first()?.kind == Kind::IdResultType;
        self.operands.first().copied().filter(|_| typed)
    }

    /// Visits every operand. `case_words` is the width of the literals of an `OpSwitch`.
    pub fn walk(self, case_words: usize, visit: impl FnMut(Operand<'a>)) {
        let mut walker = Walker { words: self.operands, case_words, visit };
        if let Some(entry) = lookup(self.opcode) {
            walker.operands(entry.operands);
        }
        walker.give_up();
    }
}

impl<'a> Annotation<'a> {
    /// Visits the decoration or execution mode, then its parameters.
    pub fn walk(&self, visit: impl FnMut(Operand<'a>)) {
        let mut walker = Walker { words: self.body.operands, case_words: 1, visit };
        if self.body.op().is_some() {
            walker.operand(if self.is_execution_mode() { Kind::ExecutionMode } else { Kind::Decoration });
        }
        // Even where rspirv does not know the parameters, the opcode tells whether they are ids.
        walker.rest(if self.has_id_parameters() { Operand::Id } else { Operand::Literal });
    }
}

struct Walker<'a, Visit> {
    words: &'a [u32],
    case_words: usize,
    visit: Visit,
}

impl<'a, Visit: FnMut(Operand<'a>)> Walker<'a, Visit> {
    fn operands(&mut self, expected: &[LogicalOperand]) {
        for operand in expected {
            self.operand(operand.kind);
            while operand.quantifier == OperandQuantifier::ZeroOrMore && !self.words.is_empty() {
                self.operand(operand.kind);
            }
        }
    }

    fn operand(&mut self, kind: Kind) {
        let Some(&word) = self.words.first() else { return };
        match kind {
            Kind::IdResult => self.take(Operand::Result),
            Kind::IdResultType | Kind::IdRef | Kind::IdScope | Kind::IdMemorySemantics => self.take(Operand::Id),
            Kind::LiteralInteger | Kind::LiteralFloat | Kind::LiteralExtInstInteger => self.take(Operand::Literal),
            Kind::LiteralContextDependentNumber => self.rest(Operand::Literal),
            Kind::LiteralString => {
                let (text, rest) = self.words.split_at(text_word_count(self.words));
                self.words = rest;
                (self.visit)(Operand::Text(text));
            }
            Kind::PairLiteralIntegerIdRef => {
                (0..self.case_words).for_each(|_| self.take(Operand::Literal));
                self.take(Operand::Id);
            }
            Kind::PairIdRefLiteralInteger => {
                self.take(Operand::Id);
                self.take(Operand::Literal);
            }
            Kind::PairIdRefIdRef => (0..2).for_each(|_| self.take(Operand::Id)),
            Kind::LiteralSpecConstantOpInteger => {
                self.take(|word| Operand::Enumerant(kind, word));
                // The inner operation has no result of its own, and may not nest.
                let inner = lookup(word).filter(|entry| entry.opcode != Op::SpecConstantOp);
                self.operands(inner.and_then(|entry| entry.operands.get(2..)).unwrap_or_default());
            }
            _ => {
                self.take(|word| Operand::Enumerant(kind, word));
                self.parameters(kind, word);
            }
        }
    }

    /// The operands that an enumerant brings with it. A mask's come in the order of its bits.
    fn parameters(&mut self, kind: Kind, value: u32) {
        macro_rules! each_bit {
            ($mask:ident) => {
                for bit in (0..u32::BITS - value.leading_zeros()).map(|shift| 1 << shift).filter(|bit| value & bit != 0)
                {
                    match spirv::$mask::from_bits(bit) {
                        Some(known) => self.operands(&dr::Operand::$mask(known).additional_operands()),
                        None => self.give_up(),
                    }
                }
            };
        }
        let single = match kind {
            _ if self.words.is_empty() => return,
            Kind::Decoration => spirv::Decoration::from_u32(value).map(dr::Operand::Decoration),
            Kind::ExecutionMode => spirv::ExecutionMode::from_u32(value).map(dr::Operand::ExecutionMode),
            Kind::ImageOperands => return each_bit!(ImageOperands),
            Kind::LoopControl => return each_bit!(LoopControl),
            Kind::MemoryAccess => return each_bit!(MemoryAccess),
            Kind::TensorAddressingOperands => return each_bit!(TensorAddressingOperands),
            Kind::TensorOperands => return each_bit!(TensorOperands),
            _ => None,
        };
        if let Some(known) = single {
            self.operands(&known.additional_operands());
        }
    }

    fn take(&mut self, meaning: impl Fn(u32) -> Operand<'a>) {
        if let Some(&word) = self.words.split_off_first() {
            (self.visit)(meaning(word));
        }
    }

    fn rest(&mut self, meaning: fn(u32) -> Operand<'a>) {
        std::mem::take(&mut self.words).iter().for_each(|&word| (self.visit)(meaning(word)));
    }

    fn give_up(&mut self) {
        self.rest(Operand::Unknown);
    }
}
