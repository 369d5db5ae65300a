//! SPIR-V that `build.rs` compiled.

pub const VERTEX: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/shaders/sky.vert.spv"));
pub const FRAGMENT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/shaders/sky.frag.spv"));
