//! Types and their layouts.

use super::{Extractor, ITEM_COST};
use crate::{
    Error, Image, Member, Scalar, Struct, Type,
    spirv::{Instruction, Module, enumerant},
};
use rspirv::{
    grammar::OperandKind,
    spirv::{Decoration, FPEncoding, Op},
};

/// SPIR-V's own limit is 255.
const MAX_STRUCT_DEPTH: usize = 256;
/// Arrays and pointers nest in the JSON, and readers of JSON refuse much more.
const MAX_WRAPPERS: usize = 100;
/// Structs and arrays together, which bounds the stack.
const MAX_DEPTH: usize = 400;
const TOO_DEEP: Error = Error::TooComplex("a type contains itself, or nests too deeply");

#[derive(Clone, Copy)]
pub(super) enum StructState {
    /// Has an index but no members yet.
    Pending {
        id: u32,
    },
    Built {
        height: usize,
    },
}

/// Where a type is mentioned.
#[derive(Clone, Copy, Default)]
struct Place {
    depth: usize,
    /// Arrays and pointers since the nearest struct.
    wrappers: usize,
    behind_pointer: bool,
    /// A matrix takes its layout from the member that holds it.
    matrix_stride: Option<u32>,
    row_major: bool,
}

pub(crate) fn scalar(module: &Module, id: u32) -> Option<Scalar> {
    let instruction = module.declaration(id)?;
    Some(match (instruction.op()?, instruction.operands.get(1..)?) {
        (Op::TypeBool, _) => Scalar::Bool,
        (Op::TypeInt, [8, 0]) => Scalar::U8,
        (Op::TypeInt, [16, 0]) => Scalar::U16,
        (Op::TypeInt, [32, 0]) => Scalar::U32,
        (Op::TypeInt, [64, 0]) => Scalar::U64,
        (Op::TypeInt, [8, 1]) => Scalar::I8,
        (Op::TypeInt, [16, 1]) => Scalar::I16,
        (Op::TypeInt, [32, 1]) => Scalar::I32,
        (Op::TypeInt, [64, 1]) => Scalar::I64,
        (Op::TypeFloat, [16]) => Scalar::F16,
        (Op::TypeFloat, [32]) => Scalar::F32,
        (Op::TypeFloat, [64]) => Scalar::F64,
        (Op::TypeFloat, &[_, encoding]) => match FPEncoding::from_u32(encoding)? {
            FPEncoding::BFloat16KHR => Scalar::Bf16,
            FPEncoding::Float8E4M3EXT => Scalar::F8e4m3,
            FPEncoding::Float8E5M2EXT => Scalar::F8e5m2,
        },
        _ => return None,
    })
}

impl Extractor<'_> {
    pub(super) fn variable_type(&mut self, id: u32) -> Result<Type, Error> {
        self.ty(id, Place::default())
    }

    /// Builds the structs that only pointers lead to. Putting these off is what ends a cycle.
    pub(super) fn build_pointees(&mut self) -> Result<(), Error> {
        let mut index = 0;
        while index < self.structs.len() {
            self.build_struct(index, 0)?;
            index += 1;
        }
        Ok(())
    }

    /// `None` for a type without explicit layout.
    pub(super) fn size(&self, ty: &Type) -> Result<Option<u64>, Error> {
        let product = |count: u64, each: u32| count.checked_mul(each.into()).ok_or_else(size_overflow);
        match *ty {
            Type::Scalar { scalar } => Some(product(1, scalar.size())),
            Type::Vector { scalar, components } => Some(product(components.into(), scalar.size())),
            Type::Matrix { columns, rows, stride, row_major, .. } => {
                stride.map(|stride| product(if row_major { rows } else { columns }.into(), stride))
            }
            Type::Array { length, stride, .. } => stride.map(|stride| product(length.unwrap_or(0), stride)),
            Type::Struct { index } => self.structs[index].size.map(Ok),
            Type::Pointer { .. } => Some(Ok(8)),
            _ => None,
        }
        .transpose()
    }

    fn ty(&mut self, id: u32, place: Place) -> Result<Type, Error> {
        if place.depth > MAX_DEPTH || place.wrappers > MAX_WRAPPERS {
            return Err(TOO_DEEP);
        }
        let module = self.module;
        self.spend(ITEM_COST + module.annotations(id, None).len())?;
        let instruction = module.expect_declaration(id)?;
        let inside = Place { depth: place.depth + 1, wrappers: place.wrappers + 1, ..place };
        let stride = || module.decoration_value(id, None, Decoration::ArrayStride);
        Ok(match instruction.op() {
            Some(Op::TypeArray) => {
                let [_, element, length] = instruction.leading()?;
                let length = self.constant(length, 0)?;
                let element = Box::new(self.ty(element, inside)?);
                Type::Array { element, length: length.value, specialization: length.specialization(), stride: stride() }
            }
            Some(Op::TypeRuntimeArray) => {
                let element = Box::new(self.ty(instruction.leading::<2>()?[1], inside)?);
                Type::Array { element, length: None, specialization: None, stride: stride() }
            }
            Some(Op::TypePointer) => {
                let place = Place { behind_pointer: true, matrix_stride: None, row_major: false, ..inside };
                Type::Pointer { pointee: Box::new(self.ty(instruction.leading::<3>()?[2], place)?), stride: stride() }
            }
            Some(Op::TypeUntypedPointerKHR) => Type::Pointer { pointee: Box::new(untyped()), stride: stride() },
            Some(Op::TypeStruct) => {
                let index = self.struct_index(id);
                if !place.behind_pointer {
                    self.build_struct(index, inside.depth)?;
                }
                Type::Struct { index }
            }
            _ => match leaf(module, id, instruction, place) {
                Some(leaf) => leaf,
                None => Type::Opaque { description: self.constant(id, 0)?.text },
            },
        })
    }

    fn struct_index(&mut self, id: u32) -> usize {
        *self.struct_indices.entry(id).or_insert_with(|| {
            self.structs.push(Struct::default());
            self.struct_states.push(StructState::Pending { id });
            self.structs.len() - 1
        })
    }

    fn build_struct(&mut self, index: usize, depth: usize) -> Result<(), Error> {
        let StructState::Pending { id } = self.struct_states[index] else { return Ok(()) };
        let (_, member_types) = self.module.expect_declaration(id)?.split::<1>()?;
        let mut members = Vec::new();
        let (mut height, mut size) = (1, Some(0));
        for (number, &ty) in (0..).zip(member_types) {
            let member = self.member(id, number, ty, depth)?;
            if let Some(StructState::Built { height: inner }) = member.ty.struct_index().map(|i| self.struct_states[i])
            {
                height = height.max(inner + 1);
            }
            let end = |(offset, size): (u32, u64)| size.checked_add(offset.into()).ok_or_else(size_overflow);
            let end = member.offset.zip(member.size).map(end).transpose()?;
            size = size.zip(end).map(|(size, end)| end.max(size));
            members.push(member);
        }
        if height > MAX_STRUCT_DEPTH {
            return Err(TOO_DEEP);
        }
        self.structs[index] = Struct { name: self.name(id, None)?, size, members };
        self.struct_states[index] = StructState::Built { height };
        Ok(())
    }

    fn member(&mut self, id: u32, number: u32, ty: u32, depth: usize) -> Result<Member, Error> {
        let mut place = Place { depth, ..Place::default() };
        let mut offset = None;
        for annotation in self.module.annotations(id, Some(number)) {
            self.spend(1)?;
            match annotation.decoration() {
                Some(Decoration::Offset) => offset = annotation.parameter(),
                Some(Decoration::MatrixStride) => place.matrix_stride = annotation.parameter(),
                Some(Decoration::RowMajor) => place.row_major = true,
                _ => {}
            }
        }
        let ty = self.ty(ty, place)?;
        let size = if offset.is_some() { self.size(&ty)? } else { None };
        let (name, qualifiers) = (self.name(id, Some(number))?, self.qualifiers(id, Some(number))?);
        Ok(Member { name, offset, size, qualifiers, ty })
    }
}

pub(super) fn untyped() -> Type {
    Type::Opaque { description: "untyped".into() }
}

fn size_overflow() -> Error {
    Error::Malformed("the size of a type does not fit in 64 bits".into())
}

/// A type that has a variant of its own and holds no array or struct.
fn leaf(module: &Module, id: u32, instruction: Instruction, place: Place) -> Option<Type> {
    let vector = |instruction: Instruction| match (instruction.op()?, instruction.operands) {
        (Op::TypeVector, &[_, component, count]) => Some((scalar(module, component)?, count)),
        _ => None,
    };
    Some(match (instruction.op()?, instruction.operands) {
        (Op::TypeVector, _) => vector(instruction).map(|(scalar, components)| Type::Vector { scalar, components })?,
        (Op::TypeMatrix, &[_, column, columns]) => {
            let (scalar, rows) = vector(module.declaration(column)?)?;
            Type::Matrix { scalar, columns, rows, stride: place.matrix_stride, row_major: place.row_major }
        }
        (Op::TypeImage, _) => Type::Image(image(module, instruction)?),
        (Op::TypeSampledImage, &[_, inner]) => Type::CombinedImageSampler(image(module, module.declaration(inner)?)?),
        (Op::TypeSampler, _) => Type::Sampler,
        (Op::TypeAccelerationStructureKHR, _) => Type::AccelerationStructure,
        _ => Type::Scalar { scalar: scalar(module, id)? },
    })
}

fn image(module: &Module, instruction: Instruction) -> Option<Image> {
    let [_, texel, dimension, depth, arrayed, multisampled, sampled, format] = instruction.leading().ok()?;
    let dimension = enumerant(OperandKind::Dim, dimension);
    instruction.is(Op::TypeImage).then(|| Image {
        // rspirv prefixes the names, since some begin with a digit.
        dimension: dimension.strip_prefix("Dim").filter(|name| !name.starts_with('(')).unwrap_or(&dimension).to_owned(),
        scalar: scalar(module, texel),
        arrayed: arrayed == 1,
        multisampled: multisampled == 1,
        depth: depth == 1,
        storage: sampled == 2,
        format: (format != 0).then(|| enumerant(OperandKind::ImageFormat, format)),
    })
}
