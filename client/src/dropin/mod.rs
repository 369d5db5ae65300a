//! `shaderd-glslc` and `shaderd-glslang`: other compilers' command lines, turned into our jobs.
//!
//! Invariants: no flag is ignored, so a call that we cannot serve in full is handed over or fails;
//! and a success prints only what the real compiler would, since builds fail on stray output.

mod glslang;
mod glslc;
mod hand_over;

pub use shaderd_commands::Tool;

use crate::files::read_source;
use crate::socket::Client;
use shaderd_builder::{Error, Result};
use shaderd_commands::{Call, Refusal, recording};
use shaderd_protocol::model::Cause;
use shaderd_protocol::{ByteBuf, Message};
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

fn complain(tool: Tool, message: impl std::fmt::Display) -> ExitCode {
    match tool {
        Tool::Glslc => say(&format!("glslc: error: {message}\n")),
        Tool::Glslang => say(&format!("glslang: Error: {message} (use -h for usage)\n")),
    }
    ExitCode::FAILURE
}

/// Acts as `tool`, unless it was run through a link that has the other's name. `identity` is the compiler's.
pub fn main(tool: Tool, identity: &'static str) -> ExitCode {
    let mut arguments = std::env::args_os();
    let tool = arguments.next().and_then(|program| Tool::named(program.as_ref())).unwrap_or(tool);
    if let Some(status) = hand_over::decline_if_from_ourselves(tool) {
        return status;
    }
    run(tool, &arguments.collect::<Vec<_>>(), identity).unwrap_or_else(|error| complain(tool, error))
}

fn run(tool: Tool, arguments: &[OsString], identity: &'static str) -> Result<ExitCode> {
    let mut client = Client::new(identity)?;
    if let Some(file) = &client.settings.record {
        recording::append(file, tool, &client.working_dir, arguments)
            .map_err(Error::file("record the command in", file))?;
    }
    match tool.parse(arguments, None, client.settings.validate()) {
        Ok(Call::Print(text, status)) => Ok(io::stdout().write_all(text.as_bytes()).map(|()| status)?),
        Ok(Call::Glslc(call)) => glslc::run(*call, &mut client),
        Ok(Call::Glslang(call)) => glslang::run(*call, &mut client),
        Err(Refusal::Mistake(message)) => Err(message.into()),
        Err(Refusal::Unsupported(what)) => hand_over::to_real_compiler(tool, arguments, &mut client).ok_or_else(|| {
            let compiler = tool.names()[0];
            format!("shaderd does not support {what}, and no real {compiler} is on PATH to take the call").into()
        }),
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

/// The next step, for a failure that the real compiler does not have.
fn own_help(diagnostic: &Message) -> Option<&str> {
    diagnostic.help.as_deref().filter(|_| diagnostic.cause == Cause::Other)
}
