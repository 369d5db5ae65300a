use crate::{GlslOptions, Pass, Stage, TranslationOptions};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, fmt, str::FromStr};

/// Everything but the sources that decides a compilation's result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Options {
    pub stage: Option<Stage>,
    /// Macros, and WESL's features and constants. `-D NAME` gives an empty value.
    pub defines: BTreeMap<String, String>,
    /// WGSL: the files to put in front of the shader, from the project's folder.
    pub prelude: Vec<String>,
    /// WGSL: the one entry point to keep. GLSL: the function to use in place of `main`.
    pub entry: Option<String>,
    /// Values for WGSL `override` declarations, by name or id, as the user wrote them.
    pub overrides: BTreeMap<String, String>,
    /// `None` is Vulkan 1.1, raised where the stage needs more.
    pub target_env: Option<TargetEnv>,
    /// `None` is the newest version that the target guarantees.
    pub spirv_version: Option<Version>,
    pub optimize: Optimize,
    /// These run after those of `optimize`.
    pub passes: Vec<Pass>,
    pub debug: DebugInfo,
    pub validate: bool,
    /// Outputs beyond the SPIR-V and its reflection, which are always made. Sorted.
    /// WGSL can do without values for its overrides, so beside it the SPIR-V is listed too if it is wanted.
    pub emit: Vec<Emit>,
    pub glsl: GlslOptions,
    pub translation: TranslationOptions,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            stage: None,
            defines: BTreeMap::new(),
            prelude: Vec::new(),
            entry: None,
            overrides: BTreeMap::new(),
            target_env: None,
            spirv_version: None,
            optimize: Optimize::None,
            passes: Vec::new(),
            debug: DebugInfo::None,
            validate: true,
            emit: Vec::new(),
            glsl: GlslOptions::default(),
            translation: TranslationOptions::default(),
        }
    }
}

impl Options {
    /// The environment and SPIR-V version to compile for.
    pub fn target(&self, stage: Option<Stage>) -> (TargetEnv, Version) {
        let raised = stage.is_some_and(Stage::needs_vulkan_1_2);
        let env = self.target_env.unwrap_or(if raised { TargetEnv::Vulkan1_2 } else { TargetEnv::Vulkan1_1 });
        (env, self.spirv_version.unwrap_or(env.spirv_version()))
    }

    /// Whether the output holds paths and line numbers, so that they must join the key.
    pub fn output_names_files(&self) -> bool {
        self.debug != DebugInfo::None || self.glsl.preprocess_only
    }
}

pub(crate) fn unknown<'a>(text: &str, names: impl Iterator<Item = &'a str>) -> String {
    let names: Vec<_> = names.map(|name| format!("`{name}`")).collect();
    format!("unknown value `{text}`, expected one of {}", names.join(", "))
}

/// An enum whose variants users name in flags and in `shaderd.toml`.
macro_rules! named {
    ($(#[$meta:meta])* $type:ident { $($(#[$doc:meta])* $variant:ident = $name:literal),* $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum $type { $($(#[$doc])* #[serde(rename = $name)] $variant),* }

        impl $type {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }
        }

        impl FromStr for $type {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                let all = || Self::ALL.iter().copied();
                all().find(|value| value.name() == text).ok_or_else(|| unknown(text, all().map(Self::name)))
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self.name())
            }
        }
    };
}
pub(crate) use named;

named!(TargetEnv {
    Vulkan1_0 = "vulkan1.0",
    Vulkan1_1 = "vulkan1.1",
    Vulkan1_2 = "vulkan1.2",
    Vulkan1_3 = "vulkan1.3",
    Vulkan1_4 = "vulkan1.4",
    OpenGl = "opengl",
});

impl TargetEnv {
    pub fn spirv_version(self) -> Version {
        let minor = match self {
            Self::Vulkan1_0 | Self::OpenGl => 0,
            Self::Vulkan1_1 => 3,
            Self::Vulkan1_2 => 5,
            Self::Vulkan1_3 | Self::Vulkan1_4 => 6,
        };
        Version { major: 1, minor }
    }
}

named!(Optimize { None = "none", Performance = "performance", Size = "size" });

named!(DebugInfo {
    None = "none",
    /// Source text and `OpLine`.
    Lines = "lines",
    /// `NonSemantic.Shader.DebugInfo.100`, for GLSL.
    NonSemantic = "non-semantic",
    NonSemanticWithSource = "source",
});

named!(
    /// A kind of output.
    Emit {
        Spirv = "spirv",
        Assembly = "spvasm",
        Msl = "msl",
        Hlsl = "hlsl",
        Glsl = "glsl",
        Essl = "essl",
        Wgsl = "wgsl",
        /// A C header that embeds the SPIR-V.
        C = "c",
        Reflection = "reflection",
    }
);

impl Emit {
    /// In a comment of each translation and C header. A build replaces such a file wherever it stands.
    pub const SIGNATURE: &str = "Written by shaderd.";

    pub fn extension(self) -> &'static str {
        match self {
            Self::Spirv => "spv",
            Self::Msl => "metal",
            Self::C => "h",
            Self::Reflection => "json",
            other => other.name(),
        }
    }

    /// Whether this is source code in another shading language.
    pub fn is_translation(self) -> bool {
        matches!(self, Self::Msl | Self::Hlsl | Self::Glsl | Self::Essl | Self::Wgsl)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Version {
    pub major: u8,
    pub minor: u8,
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse =
            |(major, minor): (&str, &str)| Some(Self { major: major.parse().ok()?, minor: minor.parse().ok()? });
        text.split_once('.').and_then(parse).ok_or_else(|| format!("`{text}` is not a version such as 1.3"))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// A version of SPIR-V that can be asked for, as `1.3` or `spv1.3`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpirvVersion(pub Version);

impl FromStr for SpirvVersion {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let newest = TargetEnv::Vulkan1_4.spirv_version();
        let version = text.strip_prefix("spv").unwrap_or(text).parse().ok();
        let known = version.filter(|version: &Version| version.major == 1 && *version <= newest);
        known.map(Self).ok_or_else(|| format!("`{text}` is not a version of SPIR-V from 1.0 to {newest}"))
    }
}

impl fmt::Display for SpirvVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
