//! Whether a target's own rules put a block's members where the module has them.
//!
//! SPIRV-Cross refuses most blocks where they do not, but never compares the columns of a matrix.

use shaderd_spirv::{Module, Variable};
use spirv::{Decoration, Op, StorageClass, Word};

/// The size of an HLSL register, and of std140's least array element.
const ROW: u32 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Packing {
    Std140,
    Std430,
    Scalar,
    /// HLSL's constant buffers.
    Registers,
}

/// The ways in which a target can declare each kind of block, in the order in which SPIRV-Cross tries them.
/// With none, its layout is never a problem.
pub struct Rules {
    pub uniform: &'static [Packing],
    pub storage: &'static [Packing],
    pub push_constants: &'static [Packing],
    pub offsets: Offsets,
}

/// Which blocks' own members can be given offsets. Those of a struct inside one never can.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Offsets {
    None,
    /// Mesa refuses an offset on an array without a length.
    OfFixedSize,
    All,
}

#[derive(Clone, Copy)]
struct Extent {
    alignment: u32,
    size: u32,
}

impl Rules {
    /// The blocks that the target cannot declare as they are.
    pub fn misfits(&self, module: &Module) -> Vec<Word> {
        let is_misfit = |variable: &Variable| self.fits(module, *variable) == Some(false);
        module.variables().filter(is_misfit).map(|variable| variable.id).collect()
    }

    fn fits(&self, module: &Module, variable: Variable) -> Option<bool> {
        let block = *module.declaration(variable.pointer_type)?.operands.get(2)?;
        let packings = match variable.class()? {
            StorageClass::Uniform if module.decoration(block, None, Decoration::BufferBlock).is_some() => self.storage,
            StorageClass::Uniform => self.uniform,
            StorageClass::StorageBuffer => self.storage,
            StorageClass::PushConstant => self.push_constants,
            _ => return None,
        };
        let declared = module.declaration(block).filter(|ty| ty.is(Op::TypeStruct) && !packings.is_empty())?;
        let is_fixed = !module.declaration(*declared.operands.last()?)?.is(Op::TypeRuntimeArray);
        let has_offsets = self.offsets == Offsets::All || self.offsets == Offsets::OfFixedSize && is_fixed;
        let holds = |(packing, has_offsets), sees_matrices| {
            Measure { module, packing, sees_matrices }.members(block, has_offsets).is_some()
        };
        let with = |has_offsets| packings.iter().map(move |&packing| (packing, has_offsets));
        let chosen = with(false).chain(with(has_offsets)).find(|&way| holds(way, false));
        Some(chosen.is_some_and(|way| holds(way, true)))
    }
}

/// Its methods return `None` for a type that this packing would lay out otherwise.
struct Measure<'a> {
    module: &'a Module<'a>,
    packing: Packing,
    /// Without this, it judges as SPIRV-Cross does.
    sees_matrices: bool,
}

impl Measure<'_> {
    fn members(&self, ty: Word, has_offsets: bool) -> Option<Extent> {
        let (mut widest, mut end) = (self.least_alignment(), 0u32);
        // Outside HLSL, what follows a struct starts at a multiple of the struct's alignment.
        let mut after_struct = 1;
        for (index, &member) in (0..).zip(self.module.declaration(ty)?.operands.get(1..)?) {
            let offset = self.module.decoration_value(ty, Some(index), Decoration::Offset)?;
            let Extent { mut alignment, size } = self.of(member, (ty, index))?;
            let is_struct = self.module.declaration(member)?.is(Op::TypeStruct) && self.packing != Packing::Registers;
            alignment = alignment.max(std::mem::replace(&mut after_struct, if is_struct { alignment } else { 1 }));
            let start = if has_offsets { offset } else { end.checked_next_multiple_of(alignment)? };
            if self.packing == Packing::Registers && (start % ROW).saturating_add(size) > ROW {
                alignment = ROW;
            }
            let natural = end.checked_next_multiple_of(alignment)?;
            // `packoffset` counts whole words, and GLSL's offsets must rise.
            let is_allowed = if self.packing == Packing::Registers { offset % 4 == 0 } else { offset >= end };
            let can_be_named = has_offsets && offset % alignment == 0 && is_allowed;
            if offset != natural && !can_be_named {
                return None;
            }
            (widest, end) = (widest.max(alignment), offset.checked_add(size)?);
        }
        let size = if self.packing == Packing::Registers { end } else { end.checked_next_multiple_of(widest)? };
        Some(Extent { alignment: widest, size })
    }

    /// `member` is the struct member that holds this, and so says how its matrices lie.
    fn of(&self, ty: Word, member: (Word, u32)) -> Option<Extent> {
        let declared = self.module.declaration(ty)?;
        let array_stride = || self.module.decoration_value(ty, None, Decoration::ArrayStride);
        match (declared.op()?, declared.operands) {
            (Op::TypeInt | Op::TypeFloat, &[_, bits, ..]) => Some(Extent { alignment: bits / 8, size: bits / 8 }),
            (Op::TypePointer, _) => Some(Extent { alignment: 8, size: 8 }),
            (Op::TypeVector, &[_, component, length]) => Some(self.vector(self.of(component, member)?, length)),
            (Op::TypeMatrix, &[_, column, columns]) => {
                let [_, component, rows] = self.module.declaration(column)?.leading().ok()?;
                let is_row_major = self.module.decoration(member.0, Some(member.1), Decoration::RowMajor).is_some();
                let (count, length) = if is_row_major { (rows, columns) } else { (columns, rows) };
                let stride = self.module.decoration_value(member.0, Some(member.1), Decoration::MatrixStride)?;
                let vector = self.vector(self.of(component, member)?, length);
                let own_stride = vector.size.next_multiple_of(vector.alignment.max(self.least_alignment()));
                self.array(vector, if self.sees_matrices { stride } else { own_stride }, count)
            }
            (Op::TypeArray, &[_, element, length]) => {
                let length =
                    self.module.declaration(length).filter(|it| it.is(Op::Constant) || it.is(Op::SpecConstant));
                self.array(self.of(element, member)?, array_stride()?, length.map_or(1, |length| length.operands[2]))
            }
            (Op::TypeRuntimeArray, &[_, element]) => self.array(self.of(element, member)?, array_stride()?, 1),
            (Op::TypeStruct, _) => self.members(ty, false),
            _ => None,
        }
    }

    fn vector(&self, component: Extent, length: u32) -> Extent {
        let is_aligned = matches!(self.packing, Packing::Std140 | Packing::Std430);
        let lanes = if is_aligned { length.next_power_of_two() } else { 1 };
        Extent { alignment: component.size * lanes, size: component.size * length }
    }

    fn array(&self, element: Extent, stride: u32, length: u32) -> Option<Extent> {
        let alignment = element.alignment.max(self.least_alignment());
        let last = if self.packing == Packing::Registers { element.size } else { stride };
        let size = stride.checked_mul(length.saturating_sub(1))?.checked_add(last)?;
        (element.size.checked_next_multiple_of(alignment)? == stride).then_some(Extent { alignment, size })
    }

    /// Of an array, matrix or struct.
    fn least_alignment(&self) -> u32 {
        if matches!(self.packing, Packing::Std140 | Packing::Registers) { ROW } else { 1 }
    }
}
