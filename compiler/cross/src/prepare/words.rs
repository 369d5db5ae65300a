//! Declares a block as plain 32-bit words, and computes each member's place in the code. Every layout can be had so.

use super::place::{Place, Shape};
use rspirv::dr::{Instruction, Operand};
use shaderd_spirv::{
    Editor,
    edit::{first_id, ids, statement},
};
use spirv::{Decoration, GlslStd450Op, Op, StorageClass, Word};
use std::collections::HashMap;

/// A value is copied one number at a time.
const MOST_NUMBERS: usize = 1 << 14;
const ROW_BYTES: u32 = 16;

type Code = Vec<Instruction>;

struct Block {
    variable: Word,
    /// The type of a word, and of a pointer to one.
    word: Word,
    word_pointer: Word,
    /// A uniform block holds vectors of four, since its arrays of words would be spread out.
    has_rows: bool,
}

/// `None` where the block holds, or the code does, what this cannot express. The editor is then spoilt.
pub fn declare_as_words(editor: &mut Editor, variable: Word) -> Option<()> {
    let (class, ty) = editor.pointee(editor.global(variable)?.result_type?)?;
    let shape = Shape::read(editor);
    let block = redeclare(editor, &shape, variable, class, ty)?;
    let mut places = HashMap::from([(variable, Place::start_of(ty))]);
    let mut outcome = Some(());
    editor.rewrite_code(|editor, instruction, code| {
        let is_in_block = |operand: &Operand| operand.id_ref_any().is_some_and(|id| places.contains_key(&id));
        if instruction.operands.iter().any(is_in_block) {
            let mut access = Access { editor, code, shape: &shape, block: &block, budget: MOST_NUMBERS };
            outcome = outcome.and(access.rewrite(instruction, &mut places));
        } else {
            code.push(instruction);
        }
    });
    let is_gone = |note: &Instruction| first_id(note).is_some_and(|id| id != variable && places.contains_key(&id));
    editor.module.annotations.retain(|note| !is_gone(note));
    editor.module.debug_names.retain(|note| !is_gone(note));
    outcome
}

fn redeclare(editor: &mut Editor, shape: &Shape, variable: Word, class: StorageClass, old: Word) -> Option<Block> {
    let is_old_storage = shape.has(old, None, Decoration::BufferBlock);
    let has_rows = class != StorageClass::StorageBuffer && !is_old_storage;
    // GLSL takes the signedness of `atomicMin` from the memory.
    let uses = |ops: [Op; 2]| editor.module.all_inst_iter().any(|found| ops.contains(&found.class.opcode));
    let is_signed = !has_rows && uses([Op::AtomicSMin, Op::AtomicSMax]);
    let word = editor.declare(Op::TypeInt, None, vec![32u32.into(), u32::from(is_signed).into()]);

    let (words, stride) = if has_rows {
        let rows = editor.u32_constant(shape.end(editor, Place::start_of(old))?.div_ceil(ROW_BYTES));
        let row = editor.vector_type(word, 4);
        (editor.declare_new(Op::TypeArray, None, ids([row, rows])), ROW_BYTES)
    } else {
        (editor.declare_new(Op::TypeRuntimeArray, None, ids([word])), 4)
    };
    let new = editor.declare_new(Op::TypeStruct, None, ids([words]));
    let pointer = editor.pointer_type(class, new);
    editor.retype_variable(variable, pointer);

    let member = || vec![Operand::IdRef(new), 0u32.into()];
    let kind = if is_old_storage { Decoration::BufferBlock } else { Decoration::Block };
    let mut annotations = vec![
        statement(Op::Decorate, vec![Operand::IdRef(words), Decoration::ArrayStride.into(), stride.into()]),
        statement(Op::Decorate, vec![Operand::IdRef(new), kind.into()]),
        statement(Op::MemberDecorate, [member(), vec![Decoration::Offset.into(), 0u32.into()]].concat()),
    ];
    for qualifier in shape.qualifiers(old, editor.parts(old)?.len() as u32) {
        annotations.push(statement(Op::MemberDecorate, [member(), vec![qualifier.into()]].concat()));
    }
    editor.module.annotations.extend(annotations);
    for name in editor.module.debug_names.iter_mut().filter(|name| name.class.opcode == Op::Name) {
        if first_id(name) == Some(old) {
            name.operands[0] = Operand::IdRef(new);
        }
    }
    editor.module.debug_names.push(statement(Op::MemberName, [member(), vec!["words".into()]].concat()));
    Some(Block { variable, word, word_pointer: editor.pointer_type(class, word), has_rows })
}

struct Access<'a> {
    editor: &'a mut Editor,
    code: &'a mut Code,
    shape: &'a Shape,
    block: &'a Block,
    budget: usize,
}

impl Access<'_> {
    fn rewrite(&mut self, mut instruction: Instruction, places: &mut HashMap<Word, Place>) -> Option<()> {
        let place = *places.get(&first_id(&instruction)?)?;
        let (op, uint) = (instruction.class.opcode, self.editor.u32_type());
        let value = match op {
            Op::AccessChain | Op::InBoundsAccessChain => {
                let mut indices = instruction.operands[1..].iter();
                let place = indices.try_fold(place, |place, index| self.step(place, index.id_ref_any()?))?;
                places.insert(instruction.result_id?, place);
                return Some(());
            }
            Op::Store => return self.store(place, instruction.operands[1].id_ref_any()?),
            Op::Load => self.load(place)?,
            Op::ArrayLength => {
                let array = self.shape.part(self.editor, place, instruction.operands[1].unwrap_literal_bit32())?;
                let operands = vec![Operand::IdRef(self.block.variable), 0u32.into()];
                let words = self.editor.compute(self.code, Op::ArrayLength, uint, operands);
                let bytes = self.with_constant(Op::IMul, words, 4);
                let bytes = self.with_constant(Op::ISub, bytes, array.offset);
                self.with_constant(Op::UDiv, bytes, self.shape.stride(self.editor, array)?)
            }
            _ if instruction.class.opname.starts_with("Atomic") && self.is_integer_word(place.ty) => {
                if matches!(op, Op::AtomicUMin | Op::AtomicUMax) && self.block.word != uint {
                    return None;
                }
                instruction.operands[0] = Operand::IdRef(self.pointer(place));
                // After the pointer come a scope and semantics, of which a comparison has two.
                let values = if op == Op::AtomicCompareExchange { 4 } else { 3 };
                for value in &mut instruction.operands[values..] {
                    *value = Operand::IdRef(self.cast(value.id_ref_any()?, place.ty, self.block.word));
                }
                if instruction.result_id.is_none() {
                    self.code.push(instruction);
                    return Some(());
                }
                let old =
                    self.editor.compute(self.code, op, self.block.word, std::mem::take(&mut instruction.operands));
                self.cast(old, self.block.word, place.ty)
            }
            _ => return None,
        };
        // The last instruction takes the place of the one that it stands for.
        match self.code.last_mut().filter(|last| last.result_id == Some(value)) {
            Some(last) => last.result_id = instruction.result_id,
            None => return None,
        }
        Some(())
    }

    fn step(&mut self, place: Place, index: Word) -> Option<Place> {
        if let Some(index) = self.editor.constant(index) {
            return self.shape.part(self.editor, place, index);
        }
        let uint = self.editor.u32_type();
        let index = self.editor.compute(self.code, Op::Bitcast, uint, ids([index]));
        let further = self.with_constant(Op::IMul, index, self.shape.stride(self.editor, place)?);
        let computed = place.computed.map_or(further, |before| self.binary(Op::IAdd, before, further));
        Some(Place { computed: Some(computed), ..self.shape.part(self.editor, place, 0)? })
    }

    fn load(&mut self, place: Place) -> Option<Word> {
        if let Some(parts) = self.parts(place) {
            let parts = parts?.into_iter().map(|part| self.load(part)).collect::<Option<Vec<_>>>()?;
            return Some(self.editor.compute(self.code, Op::CompositeConstruct, place.ty, ids(parts)));
        }
        let pointer = self.pointer(place);
        let word = self.editor.compute(self.code, Op::Load, self.block.word, ids([pointer]));
        if self.editor.has_32_bits(place.ty) {
            return Some(self.cast(word, self.block.word, place.ty));
        }
        if !self.is_half(place.ty) {
            return None;
        }
        let uint = self.editor.u32_type();
        let (word, shift) = (self.cast(word, self.block.word, uint), self.shift(place));
        let bits = self.binary(Op::ShiftRightLogical, word, shift);
        let (float, pair) = self.floats();
        let both = self.editor.apply(self.code, GlslStd450Op::UnpackHalf2x16, pair, &[bits]);
        let low = self.editor.compute(self.code, Op::CompositeExtract, float, vec![Operand::IdRef(both), 0u32.into()]);
        Some(self.editor.compute(self.code, Op::FConvert, place.ty, ids([low])))
    }

    fn store(&mut self, place: Place, value: Word) -> Option<()> {
        if let Some(parts) = self.parts(place) {
            return (0u32..).zip(parts?).try_for_each(|(index, part)| {
                let path = vec![Operand::IdRef(value), index.into()];
                let value = self.editor.compute(self.code, Op::CompositeExtract, part.ty, path);
                self.store(part, value)
            });
        }
        if !self.editor.has_32_bits(place.ty) {
            return None;
        }
        let (pointer, word) = (self.pointer(place), self.cast(value, place.ty, self.block.word));
        self.code.push(statement(Op::Store, ids([pointer, word])));
        Some(())
    }

    /// `None` for a number, and `Some(None)` for too many.
    fn parts(&mut self, place: Place) -> Option<Option<Vec<Place>>> {
        let count = self.shape.count(self.editor, place.ty)?;
        let left = self.budget.checked_sub(count as usize);
        self.budget = left.unwrap_or(0);
        Some(left.and_then(|_| (0..count).map(|index| self.shape.part(self.editor, place, index)).collect()))
    }

    /// To the word that holds this place.
    fn pointer(&mut self, place: Place) -> Word {
        let mut path = vec![self.block.variable, self.editor.u32_constant(0)];
        if self.block.has_rows {
            path.extend([self.bits_of_offset(place, 4, u32::MAX), self.bits_of_offset(place, 2, 3)]);
        } else {
            path.push(self.bits_of_offset(place, 2, u32::MAX));
        }
        self.editor.compute(self.code, Op::AccessChain, self.block.word_pointer, ids(path))
    }

    /// How many bits into its word a 16-bit number starts.
    fn shift(&mut self, place: Place) -> Word {
        let byte = self.bits_of_offset(place, 0, 3);
        self.with_constant(Op::IMul, byte, 8)
    }

    fn bits_of_offset(&mut self, place: Place, shift: u32, mask: u32) -> Word {
        let Some(computed) = place.computed else { return self.editor.u32_constant(place.offset >> shift & mask) };
        let offset = self.with_constant(Op::IAdd, computed, place.offset);
        let shifted = self.with_constant(Op::ShiftRightLogical, offset, shift);
        if mask == u32::MAX { shifted } else { self.with_constant(Op::BitwiseAnd, shifted, mask) }
    }

    fn with_constant(&mut self, op: Op, left: Word, right: u32) -> Word {
        let right = self.editor.u32_constant(right);
        self.binary(op, left, right)
    }

    fn binary(&mut self, op: Op, left: Word, right: Word) -> Word {
        let uint = self.editor.u32_type();
        self.editor.compute(self.code, op, uint, ids([left, right]))
    }

    fn cast(&mut self, value: Word, from: Word, to: Word) -> Word {
        if from == to { value } else { self.editor.compute(self.code, Op::Bitcast, to, ids([value])) }
    }

    fn floats(&mut self) -> (Word, Word) {
        let float = self.editor.declare(Op::TypeFloat, None, vec![32u32.into()]);
        (float, self.editor.vector_type(float, 2))
    }

    fn is_integer_word(&self, ty: Word) -> bool {
        self.editor.has_32_bits(ty) && self.editor.global(ty).is_some_and(|ty| ty.class.opcode == Op::TypeInt)
    }

    fn is_half(&self, ty: Word) -> bool {
        self.editor.global(ty).is_some_and(|ty| ty.class.opcode == Op::TypeFloat && ty.operands == [16u32.into()])
    }
}
