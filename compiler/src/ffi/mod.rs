//! Every call into glslang and SPIRV-Tools. Nothing outside this module is unsafe.

pub mod glslang;
pub mod spirv_tools;
