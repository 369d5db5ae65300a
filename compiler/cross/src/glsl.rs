//! The flavour of GLSL or ESSL to write, and glslang's verdict on the text.

use crate::{
    mapping::Written,
    refusal::Refusal,
    slots::{Api, Slots},
    versions,
};
use shaderd_model::{Emit, GlslDialect, Stage, TargetEnv, TranslationOptions};
use shaderd_native::glslang::{Settings, Shader};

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
    let target = flavour.vulkan.then(|| (TargetEnv::Vulkan1_2, TargetEnv::Vulkan1_2.spirv_version()));
    let run = Shader::new(text, Settings::new(stage, target)).check();
    if run.succeeded { Ok(()) } else { Err(Refusal::feature(first_error(&run.log))) }
}

/// Leaves out the position, which is in a text that the user never sees.
fn first_error(log: &str) -> String {
    let line = log.lines().find_map(|line| line.strip_prefix("ERROR: ")).unwrap_or(log);
    let message = line.trim_start_matches(|c: char| c.is_ascii_digit() || c == ':').trim();
    format!("glslang refuses {}", message.trim_end_matches(':'))
}
