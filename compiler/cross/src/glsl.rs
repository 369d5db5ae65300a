//! The flavour of GLSL or ESSL to write, and glslang's verdict on the text.

use crate::{
    mapping::Written,
    refusal::Refusal,
    slots::{Api, Slots},
    versions,
};
use glslang::{
    Compiler, CompilerOptions, ShaderInput, ShaderMessage, ShaderSource, ShaderStage, SpirvVersion, Target,
    VulkanVersion, error::GlslangError,
};
use shaderd_model::{Emit, GlslDialect, Stage, TranslationOptions};

#[derive(Clone, Copy)]
pub struct Flavour {
    pub version: u16,
    pub es: bool,
    pub vulkan: bool,
}

impl Flavour {
    pub fn slots(self, options: &TranslationOptions) -> Slots<'_> {
        let api = if self.vulkan { Api::Vulkan } else { Api::OpenGl };
        Slots { api, target: if self.es { Emit::Essl } else { Emit::Glsl }, overrides: &options.slots }
    }

    /// The oldest versions get a plain uniform struct in place of each block.
    pub fn has_blocks(self) -> bool {
        self.version >= 130
    }

    /// Whether varyings have locations. Without them, stages are joined by name.
    pub fn locates_varyings(self) -> bool {
        self.vulkan || self.version >= if self.es { 310 } else { 410 }
    }
}

/// Calls `write` with the flavours that the options allow, until one works.
pub fn choose_flavour(
    target: Emit,
    dialect: Option<GlslDialect>,
    options: &TranslationOptions,
    write: impl Fn(Flavour) -> Result<Written, Refusal>,
) -> Result<Written, Refusal> {
    if target == Emit::Essl {
        versions::choose(options.essl_version, |v| write(Flavour { version: v.number(), es: true, vulkan: false }))
    } else {
        let vulkan = dialect == Some(GlslDialect::Vulkan);
        versions::choose(options.glsl_version, |v| write(Flavour { version: v.number(), es: false, vulkan }))
    }
}

/// OpenGL has no push constants, so they become a plain uniform. A program's stages share one
/// namespace but may declare different members, so each gets a name of its own.
pub fn push_constants_name(stage: Stage) -> String {
    format!("push_constants_{}", stage.extension())
}

/// SPIRV-Cross does not know all that a version lacks, so glslang has the last word.
pub fn check(text: &str, stage: Stage, flavour: Flavour) -> Result<(), Refusal> {
    let (target, messages) = if flavour.vulkan {
        let target = Target::Vulkan { version: VulkanVersion::Vulkan1_2, spirv_version: SpirvVersion::SPIRV1_5 };
        (target, ShaderMessage::SPV_RULES | ShaderMessage::VULKAN_RULES)
    } else {
        (Target::None(None), ShaderMessage::DEFAULT)
    };
    let options =
        CompilerOptions { target, messages: messages | ShaderMessage::SUPPRESS_WARNINGS, ..Default::default() };
    let compiler = Compiler::acquire().ok_or_else(|| Refusal::feature("glslang did not start"))?;
    let source = ShaderSource::from(text);
    ShaderInput::new(&source, glslang_stage(stage), &options, None::<&[(&str, Option<&str>)]>, None)
        .and_then(|input| compiler.create_shader(input))
        .map(drop)
        .map_err(|error| match error {
            GlslangError::ParseError(error) => Refusal::feature(first_error(&error.log)),
            other => Refusal::caused_by(other),
        })
}

/// Leaves out the position, which is in a text that the user never sees.
fn first_error(log: &str) -> String {
    let line = log.lines().find_map(|line| line.strip_prefix("ERROR: ")).unwrap_or(log);
    let message = line.trim_start_matches(|c: char| c.is_ascii_digit() || c == ':').trim();
    format!("glslang refuses {}", message.trim_end_matches(':'))
}

fn glslang_stage(stage: Stage) -> ShaderStage {
    match stage {
        Stage::Vertex => ShaderStage::Vertex,
        Stage::TessControl => ShaderStage::TesselationControl,
        Stage::TessEvaluation => ShaderStage::TesselationEvaluation,
        Stage::Geometry => ShaderStage::Geometry,
        Stage::Fragment => ShaderStage::Fragment,
        Stage::Compute => ShaderStage::Compute,
        Stage::RayGeneration => ShaderStage::RayGeneration,
        Stage::Intersection => ShaderStage::Intersect,
        Stage::AnyHit => ShaderStage::AnyHit,
        Stage::ClosestHit => ShaderStage::ClosestHit,
        Stage::Miss => ShaderStage::Miss,
        Stage::Callable => ShaderStage::Callable,
        Stage::Task => ShaderStage::Task,
        Stage::Mesh => ShaderStage::Mesh,
    }
}
