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
const TOO_DEEP: Error = Error::TooComplex("a type contains itself, or nests too deeply");

/// Where a type is mentioned.
#[derive(Clone, Copy, Default)]
struct Place {
    /// Arrays and pointers since the nearest struct.
    wrappers: usize,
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
    /// Also adds the structs that it leads to. They wait in a queue, which is what ends a cycle of pointers.
    pub(super) fn variable_type(&mut self, id: u32) -> Result<Type, Error> {
        let ty = self.ty(id, Place::default())?;
        let first_new = self.structs.len();
        while let Some(&id) = self.struct_ids.get(self.structs.len()) {
            let (_, member_types) = self.module.expect_declaration(id)?.split::<1>()?;
            let members = (0..).zip(member_types).map(|(number, &ty)| self.member(id, number, ty));
            let members = members.collect::<Result<_, _>>()?;
            let name = self.name(id, None)?;
            self.structs.push(Struct { name, size: None, members });
        }
        self.struct_heights.resize(self.structs.len(), None);
        for index in first_new..self.structs.len() {
            self.measure(index, 0)?;
        }
        Ok(ty)
    }

    /// `None` for a type without explicit layout.
    pub(super) fn size(&self, ty: &Type) -> Result<Option<u64>, Error> {
        match *ty {
            Type::Array { length, stride: Some(stride), .. } => {
                length.unwrap_or(0).checked_mul(stride.into()).ok_or_else(size_overflow).map(Some)
            }
            Type::Struct { index } => Ok(self.structs[index].size),
            _ => Ok(ty.own_size()),
        }
    }

    fn ty(&mut self, id: u32, place: Place) -> Result<Type, Error> {
        if place.wrappers > MAX_WRAPPERS {
            return Err(TOO_DEEP);
        }
        let module = self.module;
        self.spend(ITEM_COST + module.annotations(id, None).len())?;
        let instruction = module.expect_declaration(id)?;
        let inside = Place { wrappers: place.wrappers + 1, ..place };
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
                let place = Place { wrappers: inside.wrappers, ..Place::default() };
                Type::Pointer { pointee: Box::new(self.ty(instruction.leading::<3>()?[2], place)?), stride: stride() }
            }
            Some(Op::TypeUntypedPointerKHR) => Type::Pointer { pointee: Box::new(untyped()), stride: stride() },
            Some(Op::TypeStruct) => Type::Struct { index: self.struct_index(id) },
            _ => match leaf(module, id, instruction, place) {
                Some(leaf) => leaf,
                None => Type::Opaque { description: self.constant(id, 0)?.text },
            },
        })
    }

    fn struct_index(&mut self, id: u32) -> usize {
        *self.struct_indices.entry(id).or_insert_with(|| {
            self.struct_ids.push(id);
            self.struct_ids.len() - 1
        })
    }

    /// Fills in the sizes of a struct and of those that it holds, and gives how deeply they nest.
    fn measure(&mut self, index: usize, depth: usize) -> Result<usize, Error> {
        if let Some(height) = self.struct_heights[index] {
            return Ok(height);
        }
        let (mut height, mut size) = (1, Some(0));
        for number in 0..self.structs[index].members.len() {
            if let Some(inner) = self.structs[index].members[number].ty.struct_index() {
                if depth == MAX_STRUCT_DEPTH {
                    return Err(TOO_DEEP);
                }
                height = height.max(1 + self.measure(inner, depth + 1)?);
            }
            size = size.zip(self.measure_member(index, number)?).map(|(size, end)| end.max(size));
        }
        if height > MAX_STRUCT_DEPTH {
            return Err(TOO_DEEP);
        }
        self.structs[index].size = size;
        Ok(*self.struct_heights[index].insert(height))
    }

    /// Fills in a member's size, and gives where it ends.
    fn measure_member(&mut self, index: usize, number: usize) -> Result<Option<u64>, Error> {
        let member = &self.structs[index].members[number];
        let Some((offset, size)) = member.offset.zip(self.size(&member.ty)?) else { return Ok(None) };
        self.structs[index].members[number].size = Some(size);
        size.checked_add(offset.into()).ok_or_else(size_overflow).map(Some)
    }

    fn member(&mut self, id: u32, number: u32, ty: u32) -> Result<Member, Error> {
        let mut place = Place::default();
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
        let (name, qualifiers) = (self.name(id, Some(number))?, self.qualifiers(id, Some(number))?);
        Ok(Member { name, offset, size: None, qualifiers, ty })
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
