//! One command buffer and the Vulkan objects that it uses.
//!
//! Safety, for the whole crate: a job owns every object made for it, waits for its commands to
//! finish, and only then destroys the objects, newest first.

use crate::{
    Error, Gpu, Shader,
    device::{MEMORY_TYPE, QUEUE_FAMILY},
};
use ash::{Device, prelude::VkResult, vk};

pub const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;

type Destroy<T> = unsafe fn(&Device, T, Option<&vk::AllocationCallbacks<'_>>);

pub struct Job<'a> {
    pub device: &'a Device,
    pub commands: vk::CommandBuffer,
    clean_up: Vec<Box<dyn FnOnce() + 'a>>,
}

/// Rows of 32-bit values in mapped memory: a buffer's one row, or an image's texels.
pub struct Mapped<'a>(Vec<&'a mut [u32]>);

impl Mapped<'_> {
    pub fn write(&mut self, values: impl IntoIterator<Item = u32>) {
        self.0.iter_mut().flat_map(|row| row.iter_mut()).zip(values).for_each(|(slot, value)| *slot = value);
    }

    pub fn read(&self) -> Vec<u32> {
        self.0.iter().flat_map(|row| row.iter().copied()).collect()
    }
}

impl<'a> Job<'a> {
    pub fn begin(gpu: &'a mut Gpu) -> Result<Self, Error> {
        let device = &gpu.device;
        let mut job = Self { device, commands: vk::CommandBuffer::null(), clean_up: Vec::new() };
        unsafe {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(QUEUE_FAMILY);
            let pool = job.own(device.create_command_pool(&info, None), Device::destroy_command_pool)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
            job.commands = device.allocate_command_buffers(&info)?[0];
            device.begin_command_buffer(job.commands, &Default::default())?;
        }
        Ok(job)
    }

    pub fn own<T: Copy + 'a>(&mut self, made: VkResult<T>, destroy: Destroy<T>) -> Result<T, Error> {
        let (object, device) = (made?, self.device);
        self.clean_up.push(Box::new(move || unsafe { destroy(device, object, None) }));
        Ok(object)
    }

    pub fn module(&mut self, shader: Shader) -> Result<vk::ShaderModule, Error> {
        let info = vk::ShaderModuleCreateInfo::default().code(shader.spirv);
        self.own(unsafe { self.device.create_shader_module(&info, None) }, Device::destroy_shader_module)
    }

    pub fn buffer(&mut self, words: usize, usage: vk::BufferUsageFlags) -> Result<(vk::Buffer, Mapped<'a>), Error> {
        let device = self.device;
        let info = vk::BufferCreateInfo::default().size(4 * words as u64).usage(usage);
        unsafe {
            let buffer = self.own(device.create_buffer(&info, None), Device::destroy_buffer)?;
            let (memory, start) = self.memory(device.get_buffer_memory_requirements(buffer).size)?;
            device.bind_buffer_memory(buffer, memory, 0)?;
            Ok((buffer, Mapped(vec![std::slice::from_raw_parts_mut(start, words)])))
        }
    }

    /// An RGBA image in the general layout.
    pub fn image(
        &mut self,
        size: [u32; 2],
        kind: vk::ImageViewType,
        usage: vk::ImageUsageFlags,
    ) -> Result<(vk::ImageView, Mapped<'a>), Error> {
        let (device, [width, height], color) = (self.device, size, vk::ImageAspectFlags::COLOR);
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(FORMAT)
            .extent(vk::Extent3D { width, height, depth: 1 })
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .tiling(vk::ImageTiling::LINEAR)
            .usage(usage)
            .initial_layout(vk::ImageLayout::PREINITIALIZED);
        let whole = vk::ImageSubresourceRange::default().aspect_mask(color).level_count(1).layer_count(1);
        unsafe {
            let image = self.own(device.create_image(&info, None), Device::destroy_image)?;
            let (memory, start) = self.memory(device.get_image_memory_requirements(image).size)?;
            device.bind_image_memory(image, memory, 0)?;

            let to_general = vk::ImageMemoryBarrier::default()
                .image(image)
                .subresource_range(whole)
                .old_layout(info.initial_layout)
                .new_layout(vk::ImageLayout::GENERAL);
            let all = vk::PipelineStageFlags::ALL_COMMANDS;
            device.cmd_pipeline_barrier(self.commands, all, all, Default::default(), &[], &[], &[to_general]);

            let layout = device.get_image_subresource_layout(image, vk::ImageSubresource::default().aspect_mask(color));
            let rows = (0..u64::from(height))
                .map(|y| start.byte_add((layout.offset + y * layout.row_pitch) as usize))
                .map(|row| std::slice::from_raw_parts_mut(row, width as usize));
            let info =
                vk::ImageViewCreateInfo::default().image(image).view_type(kind).format(FORMAT).subresource_range(whole);
            Ok((self.own(device.create_image_view(&info, None), Device::destroy_image_view)?, Mapped(rows.collect())))
        }
    }

    /// Runs the commands to their end, after which mapped memory holds the results.
    pub fn run(&mut self) -> Result<(), Error> {
        let to_host = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::HOST_READ);
        let (from, to) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::PipelineStageFlags::HOST);
        unsafe {
            self.device.cmd_pipeline_barrier(self.commands, from, to, Default::default(), &[to_host], &[], &[]);
            self.device.end_command_buffer(self.commands)?;
            let queue = self.device.get_device_queue(QUEUE_FAMILY, 0);
            let commands = [self.commands];
            self.device.queue_submit(
                queue,
                &[vk::SubmitInfo::default().command_buffers(&commands)],
                vk::Fence::null(),
            )?;
            Ok(self.device.queue_wait_idle(queue)?)
        }
    }

    fn memory(&mut self, size: u64) -> Result<(vk::DeviceMemory, *mut u32), Error> {
        let info = vk::MemoryAllocateInfo::default().allocation_size(size).memory_type_index(MEMORY_TYPE);
        unsafe {
            let memory = self.own(self.device.allocate_memory(&info, None), Device::free_memory)?;
            let start = self.device.map_memory(memory, 0, size, Default::default())?;
            start.cast::<u8>().write_bytes(0, size as usize);
            Ok((memory, start.cast()))
        }
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        self.clean_up.drain(..).rev().for_each(|destroy| destroy());
    }
}
