//! The resources that a shader is given.

use crate::{
    Error,
    job::{Job, Mapped},
};
use ash::{Device, vk};

/// A resource in set 0. Its place in the list is its binding number. Textures are RGBA, 8 bits a channel.
#[derive(Clone, Copy, Debug)]
pub enum Binding<'a> {
    Storage(&'a [u32]),
    /// An array of storage buffers.
    StorageArray(&'a [&'a [u32]]),
    Uniform(&'a [u32]),
    Texture {
        width: u32,
        texels: &'a [[u8; 4]],
    },
    StorageTexture {
        width: u32,
        texels: &'a [[u8; 4]],
    },
    /// An array of storage textures, with this one layer.
    StorageLayers {
        width: u32,
        texels: &'a [[u8; 4]],
    },
    /// Takes the nearest texel, and repeats.
    Sampler,
}

impl Binding<'_> {
    /// One for each descriptor.
    fn elements(self) -> Vec<Self> {
        match self {
            Self::StorageArray(buffers) => buffers.iter().copied().map(Self::Storage).collect(),
            single => vec![single],
        }
    }

    fn descriptor_type(self) -> vk::DescriptorType {
        match self {
            Self::Storage(_) | Self::StorageArray(_) => vk::DescriptorType::STORAGE_BUFFER,
            Self::Uniform(_) => vk::DescriptorType::UNIFORM_BUFFER,
            Self::Texture { .. } => vk::DescriptorType::SAMPLED_IMAGE,
            Self::StorageTexture { .. } | Self::StorageLayers { .. } => vk::DescriptorType::STORAGE_IMAGE,
            Self::Sampler => vk::DescriptorType::SAMPLER,
        }
    }
}

impl<'a> Job<'a> {
    /// Returns the pipeline's layout, and the memory of each binding that a shader can write.
    pub(crate) fn bind(
        &mut self,
        point: vk::PipelineBindPoint,
        bindings: &[Binding],
    ) -> Result<(vk::PipelineLayout, Vec<Mapped<'a>>), Error> {
        let (layout, set) = self.descriptor_set(bindings)?;
        let mut writable = Vec::new();
        for (number, &binding) in (0..).zip(bindings) {
            for (index, element) in (0..).zip(binding.elements()) {
                let memory = self.describe(set, [number, index], element)?;
                writable.extend(memory.filter(|_| !matches!(binding, Binding::Uniform(_) | Binding::Texture { .. })));
            }
        }
        unsafe { self.device.cmd_bind_descriptor_sets(self.commands, point, layout, 0, &[set], &[]) };
        Ok((layout, writable))
    }

    fn descriptor_set(&mut self, bindings: &[Binding]) -> Result<(vk::PipelineLayout, vk::DescriptorSet), Error> {
        let device = self.device;
        let (slots, sizes): (Vec<_>, Vec<_>) = (0..)
            .zip(bindings.iter().map(|binding| (binding.descriptor_type(), binding.elements().len() as u32)))
            .map(|(number, (ty, count))| {
                let slot = vk::DescriptorSetLayoutBinding::default().binding(number).descriptor_type(ty);
                let size = vk::DescriptorPoolSize { ty, descriptor_count: count };
                (slot.descriptor_count(count).stage_flags(vk::ShaderStageFlags::ALL), size)
            })
            .unzip();
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&slots);
            let sets =
                [self.own(device.create_descriptor_set_layout(&info, None), Device::destroy_descriptor_set_layout)?];
            let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
            let layout = self.own(device.create_pipeline_layout(&info, None), Device::destroy_pipeline_layout)?;
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
            let pool = self.own(device.create_descriptor_pool(&info, None), Device::destroy_descriptor_pool)?;
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&sets);
            Ok((layout, device.allocate_descriptor_sets(&info)?[0]))
        }
    }

    fn describe(
        &mut self,
        set: vk::DescriptorSet,
        [number, index]: [u32; 2],
        binding: Binding,
    ) -> Result<Option<Mapped<'a>>, Error> {
        let mut buffer = [vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE)];
        let mut image = [vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::GENERAL)];
        let memory = match binding {
            Binding::Storage(words) | Binding::Uniform(words) => {
                let usage = vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::UNIFORM_BUFFER;
                let (handle, mut memory) = self.buffer(words.len(), usage)?;
                buffer[0].buffer = handle;
                memory.write(words.iter().copied());
                Some(memory)
            }
            Binding::Texture { width, texels }
            | Binding::StorageTexture { width, texels }
            | Binding::StorageLayers { width, texels } => {
                let kind = match binding {
                    Binding::StorageLayers { .. } => vk::ImageViewType::TYPE_2D_ARRAY,
                    _ => vk::ImageViewType::TYPE_2D,
                };
                let usage = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::STORAGE;
                let (view, mut memory) = self.image([width, texels.len() as u32 / width], kind, usage)?;
                image[0].image_view = view;
                memory.write(texels.iter().copied().map(u32::from_ne_bytes));
                Some(memory)
            }
            Binding::StorageArray(_) => unreachable!("an array is described element by element"),
            Binding::Sampler => {
                let made = unsafe { self.device.create_sampler(&Default::default(), None) };
                image[0].sampler = self.own(made, Device::destroy_sampler)?;
                None
            }
        };
        // Vulkan reads whichever of the two lists fits the descriptor's type.
        let write = vk::WriteDescriptorSet::default()
            .dst_set(set)
            .dst_binding(number)
            .dst_array_element(index)
            .descriptor_type(binding.descriptor_type())
            .buffer_info(&buffer)
            .image_info(&image);
        unsafe { self.device.update_descriptor_sets(&[write], &[]) };
        Ok(memory)
    }
}
