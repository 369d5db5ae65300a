//! SPIRV-Tools: the bundled library, or the user's programs for a module that is newer than it.
//!
//! glslang is released more often than the bundled SPIRV-Tools, which calls the capabilities added
//! since invalid. Such a module is never refused for that alone.

use crate::ffi::spirv_tools::{self, Env, Failure, OptimizerSettings};
use crate::{Host, Tool};
use rspirv::spirv::{FPEncoding, Op};
use shaderd_model::{Diagnostic, Emit, TargetEnv, Version};
use shaderd_spirv::{instructions, text};

const NEWER_TOOLS: &str = "if it uses recent extensions, put a current SPIRV-Tools on PATH";

const BFLOAT16: &str = "the bundled SPIRV-Tools cannot spell a bfloat16 constant";

/// What the bundled validator allows, as flags.
const DEVICE_FEATURES: [&str; 5] = [
    "--scalar-block-layout",
    "--workgroup-scalar-block-layout",
    "--allow-localsizeid",
    "--allow-offset-texture-operand",
    "--allow-vulkan-32-bit-bitwise",
];

/// Which SPIRV-Tools understood a module.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reader {
    Bundled,
    Users,
    Nobody,
}

pub struct Toolbox<'a> {
    env: Env,
    pub host: &'a mut dyn Host,
}

impl<'a> Toolbox<'a> {
    /// A SPIR-V version beyond the target's raises the environment, since builds often name the version alone.
    pub fn new(target: TargetEnv, version: Version, host: &'a mut dyn Host) -> Self {
        let env = match (target, version.minor) {
            (TargetEnv::OpenGl, 0) => Env::OpenGl4_5,
            (TargetEnv::OpenGl, _) => Env::Universal1_6,
            (TargetEnv::Vulkan1_4, _) => Env::Vulkan1_4,
            (TargetEnv::Vulkan1_3, _) | (_, 6..) => Env::Vulkan1_3,
            (TargetEnv::Vulkan1_2, _) | (_, 5) => Env::Vulkan1_2,
            (_, 4) => Env::Vulkan1_1Spirv1_4,
            (TargetEnv::Vulkan1_1, _) | (_, 1..) => Env::Vulkan1_1,
            (TargetEnv::Vulkan1_0, 0) => Env::Vulkan1_0,
        };
        Self { env, host }
    }

    fn env_name(&self) -> &'static str {
        match self.env {
            Env::Vulkan1_0 => "vulkan1.0",
            Env::Vulkan1_1 => "vulkan1.1",
            Env::Vulkan1_1Spirv1_4 => "vulkan1.1spv1.4",
            Env::Vulkan1_2 => "vulkan1.2",
            Env::Vulkan1_3 => "vulkan1.3",
            Env::Vulkan1_4 => "vulkan1.4",
            Env::OpenGl4_5 => "opengl4.5",
            Env::Universal1_6 => "spv1.6",
        }
    }

    /// Says who found the module valid, or why it is not.
    pub fn validate(&mut self, words: &[u32]) -> Result<Reader, String> {
        let Err(failure) = spirv_tools::validate(self.env, words) else { return Ok(Reader::Bundled) };
        let is_too_new = is_unknown_to_tool(&failure.message) && !spirv_tools::parses(words);
        let arguments = [&["--target-env", self.env_name(), "-"], DEVICE_FEATURES.as_slice()].concat();
        match self.host.run_tool(Tool::Validator, &arguments, bytemuck::cast_slice(words)) {
            // Newer extensions also allow new uses of old instructions. A program too old for our flags never says yes.
            Some(Ok(_)) => Ok(Reader::Users),
            _ if !is_too_new => Err(failure.message),
            // An older program refuses our flags, or the module as the bundled one did.
            Some(Err(message)) if message.starts_with("error: line") && !is_unknown_to_tool(&message) => Err(message),
            _ => Ok(Reader::Nobody),
        }
    }

    /// For glslang's non-semantic debug information, which no driver runs. The bundled tools predate some of it:
    /// the validator refuses that, and the optimiser crashes on it.
    pub fn validate_past_debug_info(&mut self, words: &[u32]) -> Result<Reader, String> {
        match spirv_tools::validate(self.env, words) {
            Ok(()) => Ok(Reader::Bundled),
            Err(_) => match self.validate(&without_debug_instructions(words))? {
                Reader::Bundled | Reader::Users => Ok(Reader::Users),
                Reader::Nobody => Ok(Reader::Nobody),
            },
        }
    }

    /// Who can read a module that is not to be validated.
    pub fn reader_of(words: &[u32]) -> Reader {
        if spirv_tools::parses(words) { Reader::Bundled } else { Reader::Users }
    }

    /// `Ok(None)` when no optimiser at hand can read the module.
    pub fn optimize(
        &mut self,
        words: &[u32],
        reader: Reader,
        passes: &[&str],
        settings: OptimizerSettings,
    ) -> Result<Option<Vec<u32>>, String> {
        match reader {
            Reader::Bundled if self.host.may_make(Emit::Spirv) => {
                spirv_tools::optimize(self.env, words, passes, settings).map(Some)
            }
            Reader::Bundled if settings.max_id_bound.is_some() => {
                Err("it crashed, as it can on running out of ids".to_owned())
            }
            Reader::Nobody => Ok(None),
            // The bundled optimiser crashes on some of what is newer than it, such as tensors.
            Reader::Bundled | Reader::Users => {
                let env = format!("--target-env={}", self.env_name());
                let bound = settings.max_id_bound.map(|bound| format!("--max-id-bound={bound}"));
                let mut arguments = [&[&env, "--skip-validation", "-", "-o", "-"], passes].concat();
                arguments.extend(bound.as_deref());
                arguments.extend(settings.preserve_bindings.then_some("--preserve-bindings"));
                match self.host.run_tool(Tool::Optimizer, &arguments, bytemuck::cast_slice(words)) {
                    Some(Ok(bytes)) => shaderd_reflect::words(&bytes).map(Some).map_err(|error| error.to_string()),
                    Some(Err(message)) if !is_unknown_to_tool(&message) => Err(message),
                    _ => Ok(None),
                }
            }
        }
    }

    /// For the cross-compiler, which has no use for a module left as it was.
    pub fn bundled_passes(&self) -> impl Fn(&[u32], &[&str]) -> Result<Vec<u32>, String> + use<> {
        let env = self.env;
        move |words, passes| spirv_tools::optimize(env, words, passes, OptimizerSettings::default())
    }

    pub fn disassemble(&mut self, words: &[u32]) -> Result<Vec<u8>, String> {
        spirv_tools::disassemble(words).and_then(|text| refuse_bfloat16(words).map(|()| text)).or_else(|failure| {
            let output = self.host.run_tool(Tool::Disassembler, &["--no-color", "-"], bytemuck::cast_slice(words));
            output.and_then(Result::ok).ok_or_else(|| format!("{}; {NEWER_TOOLS}", failure.message))
        })
    }

    pub fn assemble(&mut self, text: &str) -> Result<Vec<u32>, Diagnostic> {
        spirv_tools::assemble(self.env, text).and_then(|words| refuse_bfloat16(&words).map(|()| words)).or_else(
            |failure| {
                let may_be_newer = failure.message.starts_with("Invalid ") || failure.message == BFLOAT16;
                let arguments = ["--target-env", self.env_name(), "-", "-o", "-"];
                let output = may_be_newer.then(|| self.host.run_tool(Tool::Assembler, &arguments, text.as_bytes()));
                output.flatten().and_then(|output| shaderd_reflect::words(&output.ok()?).ok()).ok_or_else(|| {
                    Diagnostic {
                        line: Some(failure.line + 1),
                        column: Some(failure.column + 1),
                        help: may_be_newer.then(|| NEWER_TOOLS.to_owned()),
                        ..Diagnostic::error(failure.message)
                    }
                })
            },
        )
    }
}

/// The bundled assembler writes such a constant as an `f16`, and the disassembler leaves its value out.
fn refuse_bfloat16(words: &[u32]) -> Result<(), Failure> {
    let failure = || Failure { line: 0, column: 0, message: BFLOAT16.to_owned() };
    if has_bfloat16_constant(words) { Err(failure()) } else { Ok(()) }
}

/// Recognises how SPIRV-Tools' parser says that it lacks a name for a number.
fn is_unknown_to_tool(message: &str) -> bool {
    let first_line = message.lines().next().unwrap_or_default();
    first_line.split_once("Invalid ").is_some_and(|(_, what)| {
        what.starts_with("opcode") || what.starts_with("extended instruction") || what.contains(" operand: ")
    })
}

/// A whole module without its `NonSemantic.Shader.DebugInfo` instructions, which nothing else can refer to.
fn without_debug_instructions(words: &[u32]) -> Vec<u32> {
    let (mut kept, mut debug_set) = (words[..5].to_vec(), None);
    for instruction in instructions(words) {
        match (instruction.op(), instruction.operands) {
            (Some(Op::ExtInstImport), [id, name @ ..]) if text(name).starts_with("NonSemantic.Shader.DebugInfo") => {
                debug_set = Some(id)
            }
            (Some(Op::ExtInst | Op::ExtInstWithForwardRefsKHR), [_, _, set, ..]) if Some(set) == debug_set => {}
            _ => kept.extend(instruction.words()),
        }
    }
    kept
}

fn has_bfloat16_constant(words: &[u32]) -> bool {
    let mut bfloat16 = None;
    let mut declarations = instructions(words).take_while(|found| !found.is(Op::Function));
    declarations.any(|instruction| match (instruction.op(), instruction.operands) {
        (Some(Op::TypeFloat), &[id, _, encoding]) if encoding == FPEncoding::BFloat16KHR as u32 => {
            bfloat16 = Some(id);
            false
        }
        (Some(Op::Constant | Op::SpecConstant), &[ty, ..]) => Some(ty) == bfloat16,
        _ => false,
    })
}
