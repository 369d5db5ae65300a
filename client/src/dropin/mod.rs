//! `shaderd-glslc` and `shaderd-glslang`: other compilers' command lines, turned into our jobs.
//!
//! Invariants: no flag is ignored, so a call that we cannot serve in full is handed over or fails;
//! and a success prints only what the real compiler would, since builds fail on stray output.

mod arguments;
mod glslang;
mod glslc;
mod hand_over;
mod recording;

pub use recording::recorded_jobs;

use crate::files::read_source;
use crate::socket::Client;
use arguments::Refusal;
use serde::{Deserialize, Serialize};
use shaderd_builder::Result;
use shaderd_protocol::model::Cause;
use shaderd_protocol::{ByteBuf, Job, Message};
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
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
    fn names(self) -> &'static [&'static str] {
        match self {
            Self::Glslc => &["glslc"],
            Self::Glslang => &["glslang", "glslangValidator"],
        }
    }

    fn named(program: &Path) -> Option<Self> {
        let name = program.file_name()?.to_str()?;
        [Self::Glslc, Self::Glslang].into_iter().find(|tool| tool.names().contains(&name))
    }

    fn complain(self, message: impl std::fmt::Display) -> ExitCode {
        match self {
            Self::Glslc => say(&format!("glslc: error: {message}\n")),
            Self::Glslang => say(&format!("glslang: Error: {message} (use -h for usage)\n")),
        }
        ExitCode::FAILURE
    }

    /// `folder` is where the call is made, as [`Recipe::folder`](shaderd_protocol::Recipe::folder).
    fn parse(
        self,
        arguments: &[OsString],
        folder: Option<&Path>,
        validate: bool,
    ) -> std::result::Result<Call, Refusal> {
        match self {
            Self::Glslc => glslc::parse(arguments, folder, validate),
            Self::Glslang => glslang::parse(arguments, folder, validate),
        }
    }
}

/// What a command line asks for.
enum Call {
    /// Help or a version, and the exit status.
    Print(String, ExitCode),
    Glslc(glslc::Call),
    Glslang(glslang::Call),
}

impl Call {
    /// Without those that read standard input.
    fn repeatable_jobs(self) -> Vec<Job> {
        match self {
            Self::Print(..) => Vec::new(),
            Self::Glslc(call) => call.repeatable_jobs(),
            Self::Glslang(call) => call.repeatable_job().into_iter().collect(),
        }
    }
}

/// Acts as `tool`, unless it was run through a link that has the other's name. `identity` is the compiler's.
pub fn main(tool: Tool, identity: &'static str) -> ExitCode {
    let mut arguments = std::env::args_os();
    let tool = arguments.next().and_then(|program| Tool::named(program.as_ref())).unwrap_or(tool);
    if let Some(status) = hand_over::decline_if_from_ourselves(tool) {
        return status;
    }
    run(tool, &arguments.collect::<Vec<_>>(), identity).unwrap_or_else(|error| tool.complain(error))
}

fn run(tool: Tool, arguments: &[OsString], identity: &'static str) -> Result<ExitCode> {
    let mut client = Client::new(identity)?;
    if let Some(file) = &client.settings.record {
        recording::append(file, tool, &client.working_dir, arguments)?;
    }
    match tool.parse(arguments, None, client.settings.validate()) {
        Ok(Call::Print(text, status)) => Ok(io::stdout().write_all(text.as_bytes()).map(|()| status)?),
        Ok(Call::Glslc(call)) => call.run(&mut client),
        Ok(Call::Glslang(call)) => call.run(&mut client),
        Err(Refusal::Mistake(message)) => Err(message.into()),
        Err(Refusal::Lacking(message)) => {
            hand_over::to_real_compiler(tool, arguments, &mut client).ok_or(message.into())
        }
    }
}

/// The main source is read here, since it may be a pipe.
fn read_content(path: &Path, client: &Client) -> io::Result<Option<ByteBuf>> {
    read_source(path, client.settings.request.limits.source_bytes).map(|bytes| Some(bytes.into()))
}

/// In one write, so that the messages of parallel compiles do not mix.
fn say(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// As C's `strerror` words it.
fn reason(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error ").next().unwrap_or(&text).to_owned()
}

/// A module's words as C literals, `per_line` of them between commas on each line.
fn hex_lines(module: &[u8], per_line: usize) -> Vec<String> {
    let literal = |word: &[u8; 4]| format!("{:#010x}", u32::from_ne_bytes(*word));
    module.as_chunks().0.chunks(per_line).map(|words| words.iter().map(literal).collect::<Vec<_>>().join(",")).collect()
}

/// The next step, for a failure that the real compiler does not have.
fn own_help(diagnostic: &Message) -> Option<&str> {
    diagnostic.help.as_deref().filter(|_| diagnostic.cause == Cause::Other)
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
                    Ok(call) => jobs += call.repeatable_jobs().len(),
                    Err(Refusal::Mistake(message) | Refusal::Lacking(message)) => assert_ne!(message, ""),
                }
            }
            assert!(jobs > 2_000, "too few of the lines for {tool:?} were valid to test much");
        }
    }
}
