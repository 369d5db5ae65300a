//! Descriptors, push constants and the other memory that a shader shares.

use super::{Extractor, comparison::comparison_samplers, types::untyped, usage::Users};
use crate::{
    Access, Binding, Block, DescriptorKind, Error, Qualifiers, Type, Usage,
    spirv::{Variable, enumerant},
};
use rspirv::{
    grammar::OperandKind,
    spirv::{Decoration, Op, StorageClass},
};

#[derive(Default)]
pub(super) struct Resources {
    pub bindings: Vec<Binding>,
    pub push_constants: Vec<Block>,
    pub stage_data: Vec<Block>,
}

impl Extractor<'_> {
    pub(super) fn resources(&mut self, users: &Users) -> Result<Resources, Error> {
        use StorageClass::*;
        let module = self.module;
        let number = |id, decoration| module.decoration_value(id, None, decoration);
        let mut shared: Vec<_> = module.variables().filter(|variable| !variable.is_internal()).collect();
        shared.retain(|variable| !matches!(variable.class(), Some(Input | Output)));
        // Sorting first also keeps the table of structs independent of the order of declaration.
        shared.sort_by_cached_key(|variable| {
            let slot = [Decoration::DescriptorSet, Decoration::Binding, Decoration::Location];
            (slot.map(|decoration| number(variable.id, decoration).unwrap_or(0)), variable.storage_class)
        });

        let compared = comparison_samplers(module);
        let mut resources = Resources::default();
        for variable in shared {
            let usage = Usage::by(users.get(&variable.id).cloned().unwrap_or_default());
            let qualifiers = self.qualifiers(variable.id, None)?;
            let is_descriptor = match variable.class() {
                // A descriptor heap is a built-in.
                Some(UniformConstant | Uniform | StorageBuffer | AtomicCounter) => qualifiers.builtin.is_none(),
                _ => number(variable.id, Decoration::Binding).is_some(),
            };
            match variable.class() {
                Some(PushConstant) => resources.push_constants.push(self.block(variable, qualifiers, usage)?),
                _ if is_descriptor => {
                    let binding = self.binding(variable, qualifiers, usage)?;
                    let comparison = binding.comparison || compared.contains(&variable.id);
                    resources.bindings.push(Binding { comparison, ..binding });
                }
                _ => resources.stage_data.push(self.block(variable, qualifiers, usage)?),
            }
        }
        Ok(resources)
    }

    /// A block without an instance name goes by the name of its type.
    pub(super) fn name_and_type(&mut self, variable: Variable) -> Result<(String, Type), Error> {
        let ty = self.data_type(variable)?.map_or_else(|| Ok(untyped()), |id| self.variable_type(id))?;
        let mut name = self.name(variable.id, None)?;
        if let (true, Some(index)) = (name.is_empty(), ty.struct_index()) {
            name.clone_from(&self.structs[index].name);
            self.spend(name.len())?;
        }
        Ok((name, ty))
    }

    fn data_type(&self, variable: Variable) -> Result<Option<u32>, Error> {
        let pointer = self.module.expect_declaration(variable.pointer_type)?;
        match pointer.op() {
            Some(Op::TypePointer) => Ok(Some(pointer.leading::<3>()?[2])),
            Some(Op::TypeUntypedPointerKHR) | None => Ok(variable.untyped_data_type),
            _ => Err(Error::Malformed(format!("the type of variable %{} is not a pointer", variable.id))),
        }
    }

    fn block(&mut self, variable: Variable, qualifiers: Qualifiers, usage: Usage) -> Result<Block, Error> {
        let (name, ty) = self.name_and_type(variable)?;
        let storage_class = enumerant(OperandKind::StorageClass, variable.storage_class);
        let members = ty.struct_index().map_or(&[][..], |index| &self.structs[index].members);
        let offset = members.iter().filter_map(|member| member.offset).min();
        self.spend(members.len())?;
        Ok(Block { name, storage_class, offset, size: self.size(&ty)?, qualifiers, usage, ty })
    }

    fn binding(&mut self, variable: Variable, qualifiers: Qualifiers, usage: Usage) -> Result<Binding, Error> {
        let module = self.module;
        let (name, ty) = self.name_and_type(variable)?;
        let block = self.block_type(variable)?;
        let is_old_storage =
            block.is_some_and(|(id, _)| module.decoration(id, None, Decoration::BufferBlock).is_some());
        let kind = descriptor_kind(variable.class(), ty.innermost(), is_old_storage);

        // glslang decorates each member of a buffer, naga the variable.
        let forbids = |decoration| {
            let all_members = |(id, count)| (0..count).all(|n| module.decoration(id, Some(n), decoration).is_some());
            module.decoration(variable.id, None, decoration).is_some()
                || block.filter(|&(_, count)| count > 0).is_some_and(all_members)
        };
        let is_writable = match kind {
            DescriptorKind::StorageBuffer | DescriptorKind::StorageImage | DescriptorKind::StorageTexelBuffer => true,
            DescriptorKind::Other => qualifiers.location.is_none(),
            _ => false,
        };
        let access = match (!forbids(Decoration::NonReadable), is_writable && !forbids(Decoration::NonWritable)) {
            (true, true) => Access::ReadWrite,
            (true, false) => Access::Read,
            (false, true) => Access::Write,
            (false, false) => Access::None,
        };
        self.spend(block.map_or(0, |(id, _)| module.all_annotations(id).len()))?;

        let number = |decoration| module.decoration_value(variable.id, None, decoration).unwrap_or(0);
        let (set, binding) = (number(Decoration::DescriptorSet), number(Decoration::Binding));
        let (count, size) = (descriptor_count(&ty)?, self.size(ty.innermost())?);
        let comparison = matches!(ty.innermost(), Type::CombinedImageSampler(image) if image.depth);
        Ok(Binding { name, set, binding, kind, comparison, count, access, size, qualifiers, usage, ty })
    }

    /// The id of a buffer's struct, and its number of members. The type must be known to have no cycle.
    fn block_type(&self, variable: Variable) -> Result<Option<(u32, u32)>, Error> {
        let mut next = self.data_type(variable)?;
        while let Some(id) = next {
            let instruction = self.module.expect_declaration(id)?;
            next = match instruction.op() {
                Some(Op::TypeStruct) => return Ok(Some((id, instruction.split::<1>()?.1.len() as u32))),
                Some(Op::TypeArray | Op::TypeRuntimeArray) => Some(instruction.leading::<2>()?[1]),
                _ => None,
            };
        }
        Ok(None)
    }
}

fn descriptor_kind(class: Option<StorageClass>, element: &Type, is_old_storage: bool) -> DescriptorKind {
    match (class, element) {
        (Some(StorageClass::StorageBuffer), _) => DescriptorKind::StorageBuffer,
        (Some(StorageClass::Uniform), _) if is_old_storage => DescriptorKind::StorageBuffer,
        (Some(StorageClass::Uniform), _) => DescriptorKind::UniformBuffer,
        (_, Type::Image(image) | Type::CombinedImageSampler(image)) => match (&*image.dimension, image.storage) {
            ("Buffer", false) => DescriptorKind::UniformTexelBuffer,
            ("Buffer", true) => DescriptorKind::StorageTexelBuffer,
            ("SubpassData", _) => DescriptorKind::InputAttachment,
            _ if matches!(element, Type::CombinedImageSampler(_)) => DescriptorKind::CombinedImageSampler,
            (_, false) => DescriptorKind::SampledImage,
            (_, true) => DescriptorKind::StorageImage,
        },
        (_, Type::Sampler) => DescriptorKind::Sampler,
        (_, Type::AccelerationStructure) => DescriptorKind::AccelerationStructure,
        _ => DescriptorKind::Other,
    }
}

fn descriptor_count(ty: &Type) -> Result<Option<u64>, Error> {
    let Type::Array { element, length, .. } = ty else { return Ok(Some(1)) };
    let overflow = || Error::Malformed("the number of descriptors in an array does not fit in 64 bits".into());
    length
        .zip(descriptor_count(element)?)
        .map(|(outer, inner)| outer.checked_mul(inner).ok_or_else(overflow))
        .transpose()
}
