//! Runs a compute shader.

use crate::{
    Binding, Error, Gpu, Shader,
    job::{Job, Mapped},
};
use ash::{Device, vk};
use std::ffi::CString;

impl Gpu {
    /// Runs a row of workgroups, and returns what each storage buffer and storage texture then holds.
    pub fn compute(&mut self, shader: Shader, workgroups: u32, bindings: &[Binding]) -> Result<Vec<Vec<u32>>, Error> {
        let mut job = Job::begin(self)?;
        let (device, point) = (job.device, vk::PipelineBindPoint::COMPUTE);
        let (layout, results) = job.bind(point, bindings)?;
        let entry = CString::new(shader.entry)?;
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(job.module(shader)?)
            .name(&entry);
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
        unsafe {
            let made = device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            let pipeline = job.own(made.map(|made| made[0]).map_err(|failed| failed.1), Device::destroy_pipeline)?;
            device.cmd_bind_pipeline(job.commands, point, pipeline);
            device.cmd_dispatch(job.commands, workgroups, 1, 1);
        }
        job.run()?;
        Ok(results.iter().map(Mapped::read).collect())
    }
}
