//! Stands in for glslang's own program, also known as glslangValidator, where it makes SPIR-V of one GLSL file.

mod text;

use super::{read_content, say};
use crate::depfile;
use crate::files::write_named;
use crate::socket::{Client, unexpected_reply};
use shaderd_builder::{Daemon, Result};
use shaderd_commands::glslang::{Call, Delivery};
use shaderd_commands::reason;
use shaderd_protocol::model::{Cause, Emit, Severity};
use shaderd_protocol::{Job, JobResult};
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

const COMPILE_FAILED: u8 = 2;
const LINK_FAILED: u8 = 3;

pub fn run(Call { job, output, delivery }: Call, client: &mut Client) -> Result<ExitCode> {
    let source = job.source.clone();
    let content = read_content(if delivery.reads_stdin { "-".as_ref() } else { &source }, client)
        .map_err(|error| format!("unable to open input file {}: {}", source.display(), reason(&error)))?;
    let result = client.compile(Job { content, ..job })?;
    report(&delivery, &source, &result);
    if result.has_errors() {
        io::stdout().write_all(b"SPIR-V is not generated for failed compile or link\n")?;
        let mut errors = result.diagnostics.iter().filter(|found| found.severity == Severity::Error);
        let is_from_linker = errors.all(|error| error.cause == Cause::GlslangLinker);
        return Ok(if is_from_linker { LINK_FAILED } else { COMPILE_FAILED }.into());
    }

    let module = result.bytes(Emit::Spirv).ok_or_else(unexpected_reply)?;
    // First, so that no new output ever stands beside an old list of its inputs.
    if let Some(path) = &delivery.depfile {
        let inputs = result.inputs.iter().skip(usize::from(delivery.reads_stdin)).map(|input| &**input);
        let rule = depfile::escape(&output).and_then(|target| depfile::rule(&target, inputs));
        write(path, &rule.map_err(|error| error.to_string())?)?;
    }
    write(&output, &delivery.format.render(module))?;
    Ok(ExitCode::SUCCESS)
}

fn report(delivery: &Delivery, source: &Path, result: &JobResult) {
    if delivery.hides_messages {
        return;
    }
    let name = if delivery.hides_name { String::new() } else { format!("{}\n", source.display()) };
    say(&(name + &text::log(result.diagnostics.iter())));
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    Ok(write_named(path, bytes)
        .map_err(|error| format!("Failed to open file: {}: {}", path.display(), reason(&error)))?)
}
