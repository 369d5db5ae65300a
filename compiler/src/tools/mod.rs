//! SPIRV-Tools: the newest at hand optimises, and takes over whatever else the bundled one cannot read.
//!
//! glslang is released more often than the bundled SPIRV-Tools, which calls the capabilities added
//! since invalid. Such a module is never refused for that alone.

mod assembly;
mod faults;
mod null_constants;
mod optimize;

pub use optimize::OptimizerSettings;

use crate::{Host, Runner, Tool};
use rspirv::dr::Instruction;
use rspirv::spirv::Op;
use shaderd_model::{TargetEnv, Version};
use shaderd_native::spirv_tools::{BUNDLED, Env};
use shaderd_spirv::{Editor, edit::first_id, instructions, text};
use std::borrow::Cow;

/// What [`Library::validate`](crate::Library::validate) allows, as flags.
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
    Newer,
    Nobody,
}

pub struct Toolbox<'a> {
    env: Env,
    pub host: &'a mut dyn Host,
}

impl<'a> Toolbox<'a> {
    pub fn new(target: TargetEnv, version: Version, host: &'a mut dyn Host) -> Self {
        Self { env: Env::new(target, version), host }
    }

    /// Says who found the module valid, or why it is not.
    pub fn validate(&mut self, words: &[u32]) -> Result<Reader, String> {
        let Err(failure) = BUNDLED.validate(self.env, words) else { return Ok(Reader::Bundled) };
        let verdict = self.host.find_tool(Tool::Validator)?.map(|(_, runner)| match runner {
            Runner::Library(library) => library.validate(self.env, words).map_err(|failure| failure.message),
            Runner::Program => {
                let arguments = [&["--target-env", self.env.name(), "-"], DEVICE_FEATURES.as_slice()].concat();
                let said = self.host.run_tool(Tool::Validator, &arguments, bytemuck::cast_slice(words));
                // An older program refuses our flags, which says no more of the module than the bundled one did.
                said.map(drop)
                    .map_err(|said| if said.starts_with("error: line") { said } else { failure.message.clone() })
            }
        });
        let is_too_new = || is_unknown_to_tool(&failure.message) && !BUNDLED.parses(words);
        match verdict {
            // Newer extensions also allow new uses of old instructions.
            Some(Ok(())) => Ok(Reader::Newer),
            _ if !is_too_new() => Err(failure.message),
            Some(Err(message)) if !is_unknown_to_tool(&message) => Err(message),
            _ => Ok(Reader::Nobody),
        }
    }

    /// For glslang's non-semantic debug information, which no driver runs. The bundled tools predate some of it:
    /// the validator refuses that, and the optimiser crashes on it.
    pub fn validate_past_debug_info(&mut self, words: &[u32]) -> Result<Reader, String> {
        if BUNDLED.validate(self.env, words).is_ok() {
            return Ok(Reader::Bundled);
        }
        match self.validate(&without_debug_instructions(words)?)? {
            Reader::Bundled | Reader::Newer => Ok(Reader::Newer),
            Reader::Nobody => Ok(Reader::Nobody),
        }
    }

    /// Who can read a module that is not to be validated.
    pub fn reader_of(words: &[u32]) -> Reader {
        if BUNDLED.parses(words) { Reader::Bundled } else { Reader::Newer }
    }
}

/// Nothing else can refer to the instructions of `NonSemantic.Shader.DebugInfo`.
fn without_debug_instructions(words: &[u32]) -> Result<Cow<'_, [u32]>, String> {
    let imports = instructions(words).take_while(|instruction| !instruction.is(Op::MemoryModel));
    let sets: Vec<_> = imports
        .filter(|import| {
            import.is(Op::ExtInstImport)
                && text(import.operands.get(1..).unwrap_or_default()).starts_with("NonSemantic.Shader.DebugInfo")
        })
        .map(|import| import.result())
        .collect();
    if sets.is_empty() {
        return Ok(words.into());
    }
    let mut editor = Editor::open(words).map_err(|error| error.to_string())?;
    editor.module.ext_inst_imports.retain(|import| !sets.contains(&import.result_id));
    let stays = |instruction: &Instruction| {
        !(matches!(instruction.class.opcode, Op::ExtInst | Op::ExtInstWithForwardRefsKHR)
            && sets.contains(&first_id(instruction)))
    };
    editor.module.types_global_values.retain(stays);
    for function in &mut editor.module.functions {
        function.parameters.retain(stays);
        function.blocks.iter_mut().for_each(|block| block.instructions.retain(stays));
    }
    Ok(editor.finish().into())
}

/// Recognises how SPIRV-Tools' parser says that it lacks a name for a number. It has no code for that.
fn is_unknown_to_tool(message: &str) -> bool {
    let first_line = message.lines().next().unwrap_or_default();
    first_line.split_once("Invalid ").is_some_and(|(_, what)| {
        what.starts_with("opcode") || what.starts_with("extended instruction") || what.contains(" operand: ")
    })
}
