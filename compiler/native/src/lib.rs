//! Every call into glslang and SPIRV-Tools. Nothing else below `compiler/` is unsafe.

pub mod glslang;
pub mod spirv_tools;
