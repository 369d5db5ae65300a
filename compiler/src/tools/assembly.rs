//! Assembling and disassembling, by the bundled tools where they can.

use super::Toolbox;
use crate::{Runner, Tool};
use rspirv::spirv::{FPEncoding, Op};
use shaderd_model::Diagnostic;
use shaderd_native::spirv_tools::{BUNDLED, Failure};

const NEWER_TOOLS: &str = "if it uses recent extensions, put a current SPIRV-Tools on PATH";
const BFLOAT16: &str = "the bundled SPIRV-Tools cannot spell a bfloat16 constant";

impl Toolbox<'_> {
    pub fn disassemble(&mut self, words: &[u32]) -> Result<Vec<u8>, String> {
        let reason = match BUNDLED.disassemble(words) {
            Ok(_) if has_bfloat16_constant(words) => BFLOAT16.to_owned(),
            Ok(text) => return Ok(text),
            Err(failure) => failure.message,
        };
        let newer = self.host.find_tool(Tool::Disassembler)?.and_then(|(_, runner)| match runner {
            Runner::Library(library) => library.disassemble(words).ok(),
            Runner::Program => {
                self.host.run_tool(Tool::Disassembler, &["--no-color", "-"], bytemuck::cast_slice(words)).ok()
            }
        });
        newer.ok_or_else(|| format!("{reason}; {NEWER_TOOLS}"))
    }

    pub fn assemble(&mut self, text: &str) -> Result<Vec<u32>, Diagnostic> {
        let located = |Failure { line, column, message }| Diagnostic {
            line: Some(line + 1),
            column: Some(column + 1),
            ..Diagnostic::error(message)
        };
        let failure = match BUNDLED.assemble(self.env, text, false) {
            Ok(words) if has_bfloat16_constant(&words) => Failure { line: 0, column: 0, message: BFLOAT16.to_owned() },
            Ok(words) => return Ok(words),
            // How it begins a complaint about a name that it does not know.
            Err(failure) if failure.message.starts_with("Invalid ") => failure,
            Err(failure) => return Err(located(failure)),
        };
        let found = self.host.find_tool(Tool::Assembler).map_err(Diagnostic::error)?;
        let newer = found.and_then(|(_, runner)| match runner {
            Runner::Library(library) => library.assemble(self.env, text, false).ok(),
            Runner::Program => {
                let output = self.host.run_tool(
                    Tool::Assembler,
                    &["--target-env", self.env.name(), "-", "-o", "-"],
                    text.as_bytes(),
                );
                shaderd_spirv::words(&output.ok()?).ok()
            }
        });
        newer.ok_or_else(|| located(failure).with_help(NEWER_TOOLS))
    }
}

/// The bundled assembler writes such a constant as an `f16`, and the disassembler leaves its value out.
fn has_bfloat16_constant(words: &[u32]) -> bool {
    let mut bfloat16 = None;
    let mut declarations = shaderd_spirv::instructions(words).take_while(|found| !found.is(Op::Function));
    declarations.any(|instruction| match (instruction.op(), instruction.operands) {
        (Some(Op::TypeFloat), &[id, _, encoding]) if encoding == FPEncoding::BFloat16KHR as u32 => {
            bfloat16 = Some(id);
            false
        }
        (Some(Op::Constant | Op::SpecConstant), &[ty, ..]) => Some(ty) == bfloat16,
        _ => false,
    })
}
