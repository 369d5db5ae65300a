//! Scalar and vector types, and their constants.

use super::{Editor, ids};
use rspirv::dr::Operand;
use spirv::{Op, Word};

impl Editor {
    /// A vector's component type and length.
    pub(super) fn lanes(&self, ty: Word) -> Option<(Word, u32)> {
        let vector = self.globals.get(&ty).filter(|ty| ty.class.opcode == Op::TypeVector)?;
        let [Operand::IdRef(component), Operand::LiteralBit32(count)] = vector.operands[..] else { return None };
        Some((component, count))
    }

    /// The operands that declare a number, or each one in a vector.
    fn scalar(&self, ty: Word) -> &[Operand] {
        self.globals.get(&self.lanes(ty).map_or(ty, |(component, _)| component)).map_or(&[], |scalar| &scalar.operands)
    }

    pub(super) fn has_32_bits(&self, ty: Word) -> bool {
        matches!(self.scalar(ty), [Operand::LiteralBit32(32), ..])
    }

    pub(super) fn is_unsigned(&self, ty: Word) -> bool {
        matches!(self.scalar(ty), [_, Operand::LiteralBit32(0)])
    }

    pub(super) fn is_zero(&self, value: &Operand) -> bool {
        value.id_ref_any().and_then(|id| self.globals.get(&id)).is_some_and(|constant| match constant.class.opcode {
            Op::Constant => constant.operands == [Operand::LiteralBit32(0)],
            Op::ConstantComposite => constant.operands.iter().all(|part| self.is_zero(part)),
            other => other == Op::ConstantNull,
        })
    }

    pub(super) fn vector_of(&mut self, scalar: Word, count: u32) -> Word {
        self.find_or_add_type(Op::TypeVector, vec![Operand::IdRef(scalar), Operand::LiteralBit32(count)])
    }

    /// `scalar`, or a vector of it as long as `shape`.
    pub(super) fn shaped_like(&mut self, shape: Word, scalar: Word) -> Word {
        self.lanes(shape).map_or(scalar, |(_, count)| self.vector_of(scalar, count))
    }

    pub(super) fn unsigned(&mut self) -> Word {
        self.find_or_add_type(Op::TypeInt, vec![Operand::LiteralBit32(32), Operand::LiteralBit32(0)])
    }

    /// A constant of a 32-bit scalar or vector type.
    pub(super) fn splat(&mut self, ty: Word, bits: u32) -> Word {
        let Some((component, count)) = self.lanes(ty) else {
            return self.add_global(Op::Constant, Some(ty), vec![Operand::LiteralBit32(bits)]);
        };
        let one = self.splat(component, bits);
        self.add_global(Op::ConstantComposite, Some(ty), ids(vec![one; count as usize]))
    }
}
