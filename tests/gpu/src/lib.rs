//! Runs shaders on Mesa's software drivers, so that a test can check what they do: SPIR-V on lavapipe,
//! GLSL and ESSL on llvmpipe, and HLSL on lavapipe by way of Slang. The drivers are loaded at run time.
//!
//! The modules must be valid: a driver may do anything with one that is not. Robust buffer access
//! stays off, so that containing a stray index is the shader's own work.

mod bindings;
mod compute;
mod device;
mod draw;
mod job;
mod metal;
mod opengl;
mod slang;

pub use bindings::Binding;
pub use device::Gpu;
pub use draw::Picture;
pub use metal::check_msl;
pub use opengl::{Api, OpenGl};
pub use slang::{check_hlsl, compile_hlsl};

use std::{fs::File, io, path::Path};

/// One entry point of a module.
#[derive(Clone, Copy, Debug)]
pub struct Shader<'a> {
    pub spirv: &'a [u32],
    pub entry: &'a str,
}

pub fn read_spirv(file: &Path) -> Result<Vec<u32>, Error> {
    File::open(file).and_then(|mut file| ash::util::read_spv(&mut file)).map_err(Error::Unreadable)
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
    #[error("cannot read the module: {0}")]
    Unreadable(io::Error),
    #[error("cannot load EGL: {0}; install it and llvmpipe (Debian: libegl1, libgl1-mesa-dri)")]
    NoEgl(String),
    #[error("EGL failed: {0}")]
    Egl(#[from] khronos_egl::Error),
    #[error("OpenGL failed: {0}")]
    OpenGl(String),
    #[error("{0} failed: {1}")]
    Program(String, String),
}
