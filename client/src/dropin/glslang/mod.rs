//! Stands in for glslang's own program, also known as glslangValidator, where it makes SPIR-V of one GLSL file.

mod arguments;
mod bindings;
mod text;

pub use arguments::parse;

use super::{read_content, reason, say};
use crate::depfile;
use crate::files::write_named;
use crate::socket::{Client, unexpected_reply};
use shaderd_builder::{Daemon, Result};
use shaderd_protocol::model::{Cause, Emit, Severity};
use shaderd_protocol::{Job, JobResult};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

const COMPILE_FAILED: u8 = 2;
const LINK_FAILED: u8 = 3;

pub struct Call {
    job: Box<Job>,
    output: PathBuf,
    delivery: Delivery,
}

/// The flags that do not reach the compiler.
#[derive(Default)]
struct Delivery {
    reads_stdin: bool,
    as_text: bool,
    variable: Option<String>,
    depfile: Option<PathBuf>,
    hides_name: bool,
    hides_warnings: bool,
    hides_messages: bool,
}

impl Call {
    pub fn repeatable_job(self) -> Option<Job> {
        (!self.delivery.reads_stdin).then_some(*self.job)
    }

    pub fn run(self, client: &mut Client) -> Result<ExitCode> {
        let Self { job, output, delivery } = self;
        let source = job.source.clone();
        let content = read_content(if delivery.reads_stdin { "-".as_ref() } else { &source }, client)
            .map_err(|error| format!("unable to open input file {}: {}", source.display(), reason(&error)))?;
        let result = client.compile(Job { content, ..*job })?;
        delivery.report(&source, &result);
        if result.has_errors() {
            io::stdout().write_all(b"SPIR-V is not generated for failed compile or link\n")?;
            let mut errors = result.diagnostics.iter().filter(|found| found.severity == Severity::Error);
            let is_from_linker = errors.all(|error| error.cause == Cause::GlslangLinker);
            return Ok(if is_from_linker { LINK_FAILED } else { COMPILE_FAILED }.into());
        }

        let module = result.bytes(Emit::Spirv).ok_or_else(unexpected_reply)?;
        let text = delivery.as_text.then(|| text::module(module, delivery.variable.as_deref()));
        // First, so that no new output ever stands beside an old list of its inputs.
        if let Some(path) = &delivery.depfile {
            let inputs = result.inputs.iter().skip(usize::from(delivery.reads_stdin)).map(|input| &**input);
            let rule = depfile::escape(&output).and_then(|target| depfile::rule(&target, inputs));
            write(path, &rule.map_err(|error| error.to_string())?)?;
        }
        write(&output, text.as_ref().map_or(module, String::as_bytes))?;
        Ok(ExitCode::SUCCESS)
    }
}

impl Delivery {
    fn report(&self, source: &Path, result: &JobResult) {
        if self.hides_messages {
            return;
        }
        let name = if self.hides_name { String::new() } else { format!("{}\n", source.display()) };
        let shown =
            result.diagnostics.iter().filter(|found| !self.hides_warnings || found.severity != Severity::Warning);
        say(&(name + &text::log(shown)));
    }
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    Ok(write_named(path, bytes)
        .map_err(|error| format!("Failed to open file: {}: {}", path.display(), reason(&error)))?)
}
