//! SPIR-V assembly as a source.

use super::FrontEnd;
use crate::Artifacts;
use crate::backend::Module;
use crate::pipeline::{Run, Stop};
use crate::tools::Toolbox;
use shaderd_model::Version;

pub struct Assembly;

impl FrontEnd for Assembly {
    fn compile(&self, run: &mut Run) -> Result<Artifacts, Stop> {
        let (options, text) = (run.options, run.main_file().text);
        let (env, default_version) = options.target(None);
        let user_chose = options.target_env.is_some() || options.spirv_version.is_some();
        let version = declared_version(&text).filter(|_| !user_chose).unwrap_or(default_version);
        let mut words = Toolbox::new(env, version, run.host).assemble(&text)?;
        words[1] = u32::from_be_bytes([0, version.major, version.minor, 0]);
        run.finish(Module::new(words, env, options).oriented(options)?, None)
    }
}

/// The version in a disassembler's header, which the assembler takes for a comment.
fn declared_version(text: &str) -> Option<Version> {
    let mut header = text.lines().take_while(|line| line.starts_with(';'));
    header.find_map(|line| line.strip_prefix("; Version:")?.trim().parse().ok())
}
