//! The command lines of glslc and glslang, as a drop-in gets them or a recording holds them.
//!
//! Arguments go in, and jobs and the names of their outputs come out. Nothing is run.

mod arguments;
mod format;
pub mod glslang;
pub mod glslc;
pub mod recording;

pub use arguments::{Refusal, reason, stem_and_extension};
pub use format::Format;

use serde::{Deserialize, Serialize};
use shaderd_protocol::Job;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// The compiler that a drop-in stands in for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tool {
    Glslc,
    Glslang,
}

impl Tool {
    /// The names of the real program, and of links to us.
    pub fn names(self) -> &'static [&'static str] {
        match self {
            Self::Glslc => &["glslc"],
            Self::Glslang => &["glslang", "glslangValidator"],
        }
    }

    pub fn named(program: &Path) -> Option<Self> {
        let name = program.file_name()?.to_str()?;
        [Self::Glslc, Self::Glslang].into_iter().find(|tool| tool.names().contains(&name))
    }

    /// `folder` is where a recorded call was made, as [`Recipe::folder`](shaderd_protocol::Recipe::folder).
    pub fn parse(self, arguments: &[OsString], folder: Option<&Path>, validate: bool) -> Result<Call, Refusal> {
        match self {
            Self::Glslc => glslc::parse(arguments, folder, validate),
            Self::Glslang => glslang::parse(arguments, folder, validate),
        }
    }
}

/// What a command line asks for.
pub enum Call {
    /// Help or a version, and the exit status.
    Print(String, ExitCode),
    Glslc(Box<glslc::Call>),
    Glslang(Box<glslang::Call>),
}

/// What a call does with one source. Paths are as the call spells them.
pub struct Step {
    pub job: Job,
    /// `None` where it makes no module, as with `-E`. `-` is standard output.
    pub output: Option<PathBuf>,
    pub format: Format,
    pub reads_stdin: bool,
    /// Those that its options were read from.
    pub option_files: Vec<PathBuf>,
}

impl Call {
    fn into_steps(self) -> Vec<Step> {
        match self {
            Self::Print(..) => Vec::new(),
            Self::Glslc(call) => call.into_steps(),
            Self::Glslang(call) => vec![call.into_step()],
        }
    }
}

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

#[cfg(test)]
mod tests {
    use super::*;
    use shaderd_platform::files::os_str;

    #[test]
    fn no_command_line_makes_a_parser_panic() {
        let odd = "- -- = . .. a.frag a.frag.glsl b.spvasm .vert / 0 7 0x 4294967296 -1 é 45é -std= -flimit= -u : -D -O \
                   -fubo-binding-base --shift-ubo-binding --ssb --target-spv= spv1.é spirv1.3 vulkan1.2 MaxLights";
        for (tool, help, start) in [
            (Tool::Glslc, include_str!("glslc/help.txt"), "-c"),
            (Tool::Glslang, include_str!("glslang/help.txt"), "-V"),
        ] {
            let flags = help.split([' ', '\n', ',']).filter(|word| word.starts_with('-'));
            let words: Vec<_> = flags.chain(odd.split(' ')).chain([""]).collect();
            let mut random = fastrand::Rng::with_seed(3);
            let mut jobs = 0;
            for _ in 0..20_000 {
                let mut arguments: Vec<OsString> = vec![start.into(), "a.frag".into()];
                for _ in 0..random.usize(..6) {
                    let [first, second] = [(); 2].map(|()| words[random.usize(..words.len())].as_bytes());
                    let bytes = match random.u8(..8) {
                        0 => [first, second].concat(),
                        1 => [first, &[random.u8(1..)]].concat(),
                        2 => first[..random.usize(..=first.len())].to_vec(),
                        _ => first.to_vec(),
                    };
                    arguments.insert(random.usize(..=arguments.len()), os_str(&bytes).to_owned());
                }

                match tool.parse(&arguments, Some("/nonexistent".as_ref()), true) {
                    Ok(call) => jobs += call.into_steps().len(),
                    Err(Refusal::Mistake(message) | Refusal::Lacking(message) | Refusal::Unsupported(message)) => {
                        assert_ne!(message, "")
                    }
                }
            }
            assert!(jobs > 2_000, "too few of the lines for {tool:?} were valid to test much");
        }
    }
}
