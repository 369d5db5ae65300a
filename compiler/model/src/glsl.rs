use crate::Stage;
use crate::options::{named, unknown};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, fmt, str::FromStr};

/// The releases that the locked `glslang-sys` and `spirv-tools-sys` hold.
pub const GLSLANG_VERSION: &str = "16.6.0";
pub const SPIRV_TOOLS_VERSION: &str = "2025.3";

/// What can be asked of glslang beyond the common options.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GlslOptions {
    pub toolchain: Toolchain,
    /// The output is the preprocessed text, in place of SPIR-V.
    pub preprocess_only: bool,
    /// Lines that come before the source, after the defines.
    pub preamble: Vec<PreambleLine>,
    /// The entry point's name in the module, which glslang heeds only with `source_entry` set to `main`.
    pub module_entry: Option<String>,
    pub source_entry: Option<String>,
    /// Outranks `#version`.
    pub forced_version: Option<GlslVersion>,
    /// Outranks the number in `#version`, and leaves its profile alone.
    pub version_number: Option<u16>,
    /// Resource limits that differ from the defaults, by glslc's names.
    pub limits: BTreeMap<String, i32>,
    /// glslang stops at the first error unless asked. glslc never does.
    pub cascading_errors: bool,
    pub auto_bind: bool,
    pub auto_locations: bool,
    pub auto_combine_samplers: bool,
    /// Later ones win.
    pub binding_bases: Vec<BindingBase>,
    /// Numbers each kind of resource from its own base.
    pub bindings_per_class: bool,
    /// The descriptor set of resources that name none.
    pub default_set: Option<u32>,
    /// The first location given to a plain uniform, and those of single ones.
    pub uniform_base: i32,
    pub uniform_locations: BTreeMap<String, i32>,
    /// Numbers each stage's plain uniforms from a base of its own, since an OpenGL program has one set of locations.
    pub uniforms_per_stage: bool,
    pub hlsl_offsets: bool,
    pub invert_y: bool,
    pub nan_clamp: bool,
    /// Keeps the optimiser from removing unused bindings.
    pub preserve_bindings: bool,
    pub max_id_bound: Option<u32>,
    /// glslang keeps names unless asked. glslc drops them when it optimises.
    pub strip_debug: bool,
}

/// glslang takes these in order, so a macro can be removed, or clash with an earlier one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum PreambleLine {
    /// `NAME` or `NAME=VALUE`.
    Define(String),
    Undefine(String),
    Text(String),
}

named!(
    /// Whose defaults and bytes to give.
    #[derive(Default)]
    Toolchain {
        #[default]
        Glslc = "glslc",
        Glslang = "glslang",
    }
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GlslVersion {
    pub number: u16,
    pub profile: Option<GlslProfile>,
}

const GLSL_VERSIONS: [u16; 17] = [100, 110, 120, 130, 140, 150, 300, 310, 320, 330, 400, 410, 420, 430, 440, 450, 460];

impl FromStr for GlslVersion {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = |(number, profile): (&str, &str)| {
            let profile = if profile.is_empty() { None } else { Some(profile.parse().ok()?) };
            Some(Self { number: number.parse().ok().filter(|number| GLSL_VERSIONS.contains(number))?, profile })
        };
        let version = text.split_at_checked(3).and_then(parse);
        version.ok_or_else(|| format!("`{text}` is not a version of GLSL such as 450, 450core or 310es"))
    }
}

impl fmt::Display for GlslVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.number, self.profile.map_or("", GlslProfile::name))
    }
}

named!(GlslProfile { Core = "core", Compatibility = "compatibility", Es = "es" });

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BindingBase {
    /// `None` is every stage.
    pub stage: Option<Stage>,
    pub class: ResourceClass,
    /// `None` is every descriptor set that has no base of its own.
    pub set: Option<u32>,
    pub base: u32,
}

/// In the order of glslang's `TResourceType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ResourceClass {
    Sampler,
    Texture,
    Image,
    UniformBuffer,
    StorageBuffer,
    UnorderedAccess,
    CombinedSampler,
    AccelerationStructure,
}
