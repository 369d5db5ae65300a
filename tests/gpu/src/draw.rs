//! Draws off-screen.

use crate::{
    Binding, Error, Gpu, Shader,
    job::{FORMAT, Job},
};
use ash::{Device, vk};
use std::ffi::CString;

/// Rows of RGBA pixels. The first row is at Y = -1, as Vulkan has it.
pub type Picture = Vec<Vec<[u8; 4]>>;

impl Gpu {
    /// Draws one triangle, from vertex indices 0 to 2 and no vertex buffer, on a square of transparent black.
    pub fn draw(
        &mut self,
        vertex: Shader,
        fragment: Shader,
        side: u32,
        bindings: &[Binding],
    ) -> Result<Picture, Error> {
        let mut job = Job::begin(self)?;
        let (device, point) = (job.device, vk::PipelineBindPoint::GRAPHICS);
        let area = vk::Rect2D::default().extent(vk::Extent2D { width: side, height: side });
        let (layout, _) = job.bind(point, bindings)?;
        let pipeline = pipeline(&mut job, vertex, fragment, layout, area)?;
        let (view, pixels) =
            job.image([side, side], vk::ImageViewType::TYPE_2D, vk::ImageUsageFlags::COLOR_ATTACHMENT)?;
        let targets = [vk::RenderingAttachmentInfo::default()
            .image_view(view)
            .image_layout(vk::ImageLayout::GENERAL)
            .load_op(vk::AttachmentLoadOp::CLEAR)];
        let rendering = vk::RenderingInfo::default().render_area(area).layer_count(1).color_attachments(&targets);
        unsafe {
            device.cmd_begin_rendering(job.commands, &rendering);
            device.cmd_bind_pipeline(job.commands, point, pipeline);
            device.cmd_draw(job.commands, 3, 1, 0, 0);
            device.cmd_end_rendering(job.commands);
        }
        job.run()?;
        Ok(pixels
            .read()
            .chunks(side as usize)
            .map(|row| row.iter().map(|pixel| pixel.to_ne_bytes()).collect())
            .collect())
    }
}

fn pipeline(
    job: &mut Job,
    vertex: Shader,
    fragment: Shader,
    layout: vk::PipelineLayout,
    area: vk::Rect2D,
) -> Result<vk::Pipeline, Error> {
    let (vertex_entry, fragment_entry) = (CString::new(vertex.entry)?, CString::new(fragment.entry)?);
    let stage = vk::PipelineShaderStageCreateInfo::default();
    let stages = [
        stage.stage(vk::ShaderStageFlags::VERTEX).module(job.module(vertex)?).name(&vertex_entry),
        stage.stage(vk::ShaderStageFlags::FRAGMENT).module(job.module(fragment)?).name(&fragment_entry),
    ];
    let input = vk::PipelineVertexInputStateCreateInfo::default();
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
    let side = area.extent.width as f32;
    let (viewports, scissors) = ([vk::Viewport::default().width(side).height(side).max_depth(1.0)], [area]);
    let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let targets = [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&targets);
    let mut formats = vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&[FORMAT]);
    let info = vk::GraphicsPipelineCreateInfo::default()
        .stages(&stages)
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&raster)
        .multisample_state(&samples)
        .color_blend_state(&blend)
        .layout(layout)
        .push_next(&mut formats);
    let made = unsafe { job.device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
    job.own(made.map(|made| made[0]).map_err(|failed| failed.1), Device::destroy_pipeline)
}
