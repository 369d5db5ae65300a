//! SPIR-V assembly as a source.

use crate::Host;
use crate::backend::Module;
use crate::toolbox::Toolbox;
use shaderd_model::{Diagnostic, Options, Version};

pub fn assemble(text: &str, options: &Options, host: &mut dyn Host) -> Result<Module, Diagnostic> {
    let (env, default_version) = options.target(None);
    let user_chose = options.target_env.is_some() || options.spirv_version.is_some();
    let version = declared_version(text).filter(|_| !user_chose).unwrap_or(default_version);
    let mut words = Toolbox::new(env, version, host).assemble(text)?;
    words[1] = u32::from_be_bytes([0, version.major, version.minor, 0]);
    Ok(Module::new(words, env))
}

/// The version in a disassembler's header, which the assembler takes for a comment.
fn declared_version(text: &str) -> Option<Version> {
    let mut header = text.lines().take_while(|line| line.starts_with(';'));
    header.find_map(|line| line.strip_prefix("; Version:")?.trim().parse().ok())
}
