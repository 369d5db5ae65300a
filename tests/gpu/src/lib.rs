//! Runs SPIR-V on lavapipe, Mesa's software Vulkan driver, so that a test can check what a shader does.
//!
//! The modules must be valid: a driver may do anything with one that is not. Robust buffer access
//! stays off, so that containing a stray index is the shader's own work.

mod bindings;
mod compute;
mod device;
mod draw;
mod job;

pub use bindings::Binding;
pub use device::Gpu;
pub use draw::Picture;

/// One entry point of a module.
#[derive(Clone, Copy, Debug)]
pub struct Shader<'a> {
    pub spirv: &'a [u32],
    pub entry: &'a str,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot load Vulkan: {0}; install the loader (Debian: libvulkan1)")]
    NoLoader(#[from] ash::LoadingError),
    #[error("Vulkan offers no software device; install lavapipe (Debian: mesa-vulkan-drivers)")]
    NoLavapipe,
    #[error("an entry point's name holds a NUL")]
    EntryName(#[from] std::ffi::NulError),
    #[error("Vulkan failed: {0}")]
    Vulkan(#[from] ash::vk::Result),
}
