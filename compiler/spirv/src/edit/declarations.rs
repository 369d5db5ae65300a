//! Types, constants and global variables.

use super::{Editor, first_id, ids};
use rspirv::{
    dr::{Instruction, Operand},
    spirv::{Op, StorageClass, Word},
};
use rustc_hash::FxHashMap;

/// Where each id was among the declarations when last seen. Passes move them freely, so each use checks.
#[derive(Default)]
pub struct Places {
    by_id: FxHashMap<Word, usize>,
    count: usize,
}

impl Editor {
    /// The declaration of a type, constant or global variable.
    pub fn global(&self, id: Word) -> Option<&Instruction> {
        let (globals, mut places) = (&self.module.types_global_values, self.places.borrow_mut());
        let has_moved = |&at: &usize| globals[at].result_id != Some(id);
        if places.count != globals.len() || places.by_id.get(&id).is_some_and(has_moved) {
            let by_id = globals.iter().enumerate().filter_map(|(at, global)| Some((global.result_id?, at))).collect();
            *places = Places { by_id, count: globals.len() };
        }
        places.by_id.get(&id).map(|&at| &globals[at])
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
        let (globals, places) = (&mut self.module.types_global_values, self.places.get_mut());
        if places.count == globals.len() {
            places.by_id.insert(id, globals.len());
            places.count += 1;
        }
        globals.push(Instruction::new(op, result_type, Some(id), operands));
        id
    }

    pub fn u32_type(&mut self) -> Word {
        self.declare(Op::TypeInt, None, vec![Operand::LiteralBit32(32), Operand::LiteralBit32(0)])
    }

    pub fn pointer_type(&mut self, class: StorageClass, pointee: Word) -> Word {
        self.declare(Op::TypePointer, None, vec![Operand::StorageClass(class), Operand::IdRef(pointee)])
    }

    pub fn vector_type(&mut self, scalar: Word, count: u32) -> Word {
        self.declare(Op::TypeVector, None, vec![Operand::IdRef(scalar), Operand::LiteralBit32(count)])
    }

    /// `scalar`, or a vector of it as long as `shape`.
    pub fn shaped_like(&mut self, shape: Word, scalar: Word) -> Word {
        self.lanes(shape).map_or(scalar, |(_, count)| self.vector_type(scalar, count))
    }

    pub fn u32_constant(&mut self, value: u32) -> Word {
        let ty = self.u32_type();
        self.splat(ty, value)
    }

    /// A constant of a 32-bit scalar or vector type.
    pub fn splat(&mut self, ty: Word, bits: u32) -> Word {
        let Some((component, count)) = self.lanes(ty) else {
            return self.declare(Op::Constant, Some(ty), vec![Operand::LiteralBit32(bits)]);
        };
        let one = self.splat(component, bits);
        self.declare(Op::ConstantComposite, Some(ty), ids(vec![one; count as usize]))
    }

    /// Gives a global variable another type, and moves it behind that type's declaration.
    pub fn retype_variable(&mut self, variable: Word, pointer_type: Word) {
        let globals = &mut self.module.types_global_values;
        if let Some(at) = globals.iter().position(|global| global.result_id == Some(variable)) {
            globals[at].result_type = Some(pointer_type);
            globals[at..].rotate_left(1);
        }
    }

    /// The value of a constant of at most 32 bits.
    pub fn constant(&self, id: Word) -> Option<u32> {
        if let [Operand::LiteralBit32(value)] = *self.operands_of(id, Op::Constant)? { Some(value) } else { None }
    }

    pub fn is_zero(&self, value: &Operand) -> bool {
        value.id_ref_any().and_then(|id| self.global(id)).is_some_and(|constant| match constant.class.opcode {
            Op::Constant => constant.operands.iter().all(|word| *word == Operand::LiteralBit32(0)),
            Op::ConstantComposite => constant.operands.iter().all(|part| self.is_zero(part)),
            other => other == Op::ConstantNull,
        })
    }

    /// A pointer type's class and what it points to.
    pub fn pointee(&self, ty: Word) -> Option<(StorageClass, Word)> {
        let [Operand::StorageClass(class), Operand::IdRef(pointee)] = *self.operands_of(ty, Op::TypePointer)? else {
            return None;
        };
        Some((class, pointee))
    }

    /// A vector's component type and length.
    pub fn lanes(&self, ty: Word) -> Option<(Word, u32)> {
        let [Operand::IdRef(component), Operand::LiteralBit32(count)] = *self.operands_of(ty, Op::TypeVector)? else {
            return None;
        };
        Some((component, count))
    }

    /// The types of a struct's members, an array's elements or a matrix's columns.
    pub fn parts(&self, ty: Word) -> Option<Vec<Word>> {
        let ty = self.global(ty)?;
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

    /// The declaration of an image type, also through a sampled image type.
    pub fn image_type(&self, ty: Word) -> Option<&Instruction> {
        let declared = self.global(ty)?;
        match declared.class.opcode {
            Op::TypeImage => Some(declared),
            Op::TypeSampledImage => self.global(first_id(declared)?),
            _ => None,
        }
    }

    pub fn has_32_bits(&self, ty: Word) -> bool {
        matches!(self.scalar(ty), [Operand::LiteralBit32(32), ..])
    }

    pub fn is_unsigned(&self, ty: Word) -> bool {
        matches!(self.scalar(ty), [_, Operand::LiteralBit32(0)])
    }

    /// The operands that declare a number, or each one in a vector.
    fn scalar(&self, ty: Word) -> &[Operand] {
        self.global(self.lanes(ty).map_or(ty, |(component, _)| component)).map_or(&[], |scalar| &scalar.operands)
    }

    fn operands_of(&self, id: Word, op: Op) -> Option<&[Operand]> {
        self.global(id).filter(|global| global.class.opcode == op).map(|global| &global.operands[..])
    }
}
