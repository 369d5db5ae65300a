//! Where each part of a block lies, by the module's offsets and strides.

use rspirv::dr::Operand;
use shaderd_spirv::Editor;
use spirv::{Decoration, Op, Word};
use std::collections::HashMap;

#[derive(Clone, Copy)]
pub struct Place {
    pub ty: Word,
    /// In bytes from the block's start.
    pub offset: u32,
    /// A `uint` that the code computes, to be added to `offset`.
    pub computed: Option<Word>,
    /// Of the struct member that this is in.
    pub matrix_stride: u32,
    pub is_row_major: bool,
}

impl Place {
    pub fn start_of(ty: Word) -> Self {
        Self { ty, offset: 0, computed: None, matrix_stride: 0, is_row_major: false }
    }
}

/// The decorations of every id and member, with their first parameter.
pub struct Shape(HashMap<(Word, Option<u32>, Decoration), u32>);

impl Shape {
    pub fn read(editor: &Editor) -> Self {
        let decorations = editor.module.annotations.iter().filter_map(|annotation| {
            let (id, member, decoration, rest) = match annotation.operands[..] {
                [Operand::IdRef(id), Operand::Decoration(decoration), ref rest @ ..] => (id, None, decoration, rest),
                [Operand::IdRef(id), Operand::LiteralBit32(member), Operand::Decoration(decoration), ref rest @ ..] => {
                    (id, Some(member), decoration, rest)
                }
                _ => return None,
            };
            Some(((id, member, decoration), if let [Operand::LiteralBit32(value)] = *rest { value } else { 0 }))
        });
        Self(decorations.collect())
    }

    pub fn has(&self, id: Word, member: Option<u32>, decoration: Decoration) -> bool {
        self.0.contains_key(&(id, member, decoration))
    }

    /// What the members of a block have in common for the memory as a whole.
    pub fn qualifiers(&self, block: Word, members: u32) -> Vec<Decoration> {
        let count = |decoration| (0..members).filter(|&member| self.has(block, Some(member), decoration)).count();
        let of_all =
            [Decoration::NonWritable, Decoration::NonReadable].into_iter().filter(|&it| count(it) == members as usize);
        let of_any = [Decoration::Coherent, Decoration::Volatile].into_iter().filter(|&it| count(it) > 0);
        of_all.chain(of_any).collect()
    }

    /// The number of members, elements, columns or components. `None` where there is no fixed one.
    pub fn count(&self, editor: &Editor, ty: Word) -> Option<u32> {
        let ty = editor.global(ty)?;
        match (ty.class.opcode, &ty.operands[..]) {
            (Op::TypeStruct, members) => Some(members.len() as u32),
            (Op::TypeArray, &[_, Operand::IdRef(length)]) => editor.constant(length),
            (Op::TypeVector | Op::TypeMatrix, &[_, Operand::LiteralBit32(count)]) => Some(count),
            _ => None,
        }
    }

    pub fn part(&self, editor: &Editor, whole: Place, index: u32) -> Option<Place> {
        let declared = editor.global(whole.ty)?;
        if declared.class.opcode != Op::TypeStruct {
            let offset = whole.offset.wrapping_add(index.wrapping_mul(self.stride(editor, whole)?));
            return Some(Place { ty: declared.operands.first()?.id_ref_any()?, offset, ..whole });
        }
        let value = |decoration| self.0.get(&(whole.ty, Some(index), decoration)).copied();
        Some(Place {
            ty: declared.operands.get(index as usize)?.id_ref_any()?,
            offset: whole.offset.wrapping_add(value(Decoration::Offset)?),
            computed: whole.computed,
            matrix_stride: value(Decoration::MatrixStride).unwrap_or(0),
            is_row_major: value(Decoration::RowMajor).is_some(),
        })
    }

    /// The bytes from one element, column or component to the next.
    pub fn stride(&self, editor: &Editor, whole: Place) -> Option<u32> {
        match (editor.global(whole.ty)?.class.opcode, whole.is_row_major && whole.matrix_stride > 0) {
            (Op::TypeMatrix, false) | (Op::TypeVector, true) => Some(whole.matrix_stride),
            (Op::TypeMatrix, true) | (Op::TypeVector, false) => number_size(editor, whole.ty),
            _ => self.0.get(&(whole.ty, None, Decoration::ArrayStride)).copied(),
        }
    }

    /// The offset just past the last number in this place.
    pub fn end(&self, editor: &Editor, place: Place) -> Option<u32> {
        let Some(count) = self.count(editor, place.ty) else {
            let is_number = matches!(editor.global(place.ty)?.class.opcode, Op::TypeInt | Op::TypeFloat);
            return place.offset.checked_add(number_size(editor, place.ty).filter(|_| is_number)?);
        };
        let first = if editor.global(place.ty)?.class.opcode == Op::TypeStruct { 0 } else { count.checked_sub(1)? };
        (first..count).try_fold(0, |end, index| Some(self.end(editor, self.part(editor, place, index)?)?.max(end)))
    }
}

/// The bytes of a number, or of each one in a vector or matrix.
fn number_size(editor: &Editor, ty: Word) -> Option<u32> {
    match *editor.global(ty)?.operands.first()? {
        Operand::IdRef(part) => number_size(editor, part),
        Operand::LiteralBit32(bits) => Some(bits / 8),
        _ => None,
    }
}
