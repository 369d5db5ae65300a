use crate::Stage;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The release of glslang that is built in.
pub const GLSLANG_VERSION: &str = "16.6.0";

/// What the drop-ins can ask of glslang beyond the common options.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GlslOptions {
    pub toolchain: Toolchain,
    /// The output is the preprocessed text, in place of SPIR-V.
    pub preprocess_only: bool,
    /// Text that comes before the source, after the defines.
    pub preamble: String,
    /// Outranks `#version`.
    pub forced_version: Option<GlslVersion>,
    /// Resource limits that differ from the defaults, by glslc's names.
    pub limits: BTreeMap<String, i32>,
    pub auto_bind: bool,
    pub auto_locations: bool,
    pub auto_combine_samplers: bool,
    /// Later ones win.
    pub binding_bases: Vec<BindingBase>,
    pub hlsl_offsets: bool,
    pub invert_y: bool,
    pub nan_clamp: bool,
    /// Keeps the optimiser from removing unused bindings.
    pub preserve_bindings: bool,
    pub max_id_bound: Option<u32>,
}

/// Whose defaults and bytes to give.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Toolchain {
    #[default]
    Glslc,
    Glslang,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GlslVersion {
    pub number: u16,
    pub profile: Option<GlslProfile>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum GlslProfile {
    Core,
    Compatibility,
    Es,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BindingBase {
    /// `None` is every stage.
    pub stage: Option<Stage>,
    pub class: ResourceClass,
    pub base: u32,
}

/// In the order of glslang's `TResourceType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ResourceClass {
    Sampler,
    Texture,
    Image,
    UniformBuffer,
    StorageBuffer,
    UnorderedAccess,
}
