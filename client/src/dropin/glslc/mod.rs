//! Stands in for glslc.

mod messages;

use super::{read_content, say};
use crate::depfile;
use crate::files::{is_standard_stream, write_named};
use crate::socket::{Client, unexpected_reply};
use messages::Messages;
use shaderd_builder::{Daemon, Result};
use shaderd_commands::glslc::{Call, Dependencies, Input, with_suffix};
use shaderd_commands::reason;
use shaderd_protocol::model::Language;
use shaderd_protocol::{Job, JobResult};
use std::path::Path;
use std::process::ExitCode;

pub fn run(mut call: Call, client: &mut Client) -> Result<ExitCode> {
    say(&call.remarks);
    let mut messages = Messages::default();
    let mut success = true;
    for Input { path, job } in std::mem::take(&mut call.inputs) {
        let content = match read_content(&path, client) {
            Ok(content) => content,
            Err(error) => {
                say(&format!("glslc: error: cannot open input file: '{}': {}\n", path.display(), reason(&error)));
                success = false;
                continue;
            }
        };
        let (kind, is_assembly) = (job.want[0], job.language == Language::Assembly);
        let result = client.compile(Job { content, ..job })?;
        if !messages.report(&path, is_assembly, &result.diagnostics) {
            success = false;
        } else if let Err(message) = deliver(&call, &path, &result, result.bytes(kind).ok_or_else(unexpected_reply)?) {
            say(&format!("glslc: error: {message}\n"));
            success = false;
        }
    }
    messages.summarize();
    Ok(if success { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn deliver(call: &Call, input: &Path, result: &JobResult, compiled: &[u8]) -> std::result::Result<(), String> {
    let mut bytes = call.format.clone().unwrap_or_default().render(compiled);
    // First, so that no new output ever stands beside an old list of its inputs.
    if let Some(dependencies) = call.dependencies {
        let object = call.object_name(input);
        let rule = rule(call, input, &object, result).map_err(|error| error.to_string())?;
        let beside = (dependencies == Dependencies::BesideOutput).then(|| with_suffix(object, ".d"));
        if let Some(path) = call.dependency_file.as_ref().or(beside.as_ref()) {
            write(path, &rule)?;
        }
        if dependencies == Dependencies::InPlaceOfOutput {
            bytes = rule.into();
        }
    }
    write(&call.output_of(input), &bytes)
}

fn rule(call: &Call, input: &Path, object: &Path, result: &JobResult) -> std::io::Result<Vec<u8>> {
    let target = match &call.dependency_target {
        Some(target) => target.as_encoded_bytes().to_owned(),
        None => depfile::escape(object)?,
    };
    depfile::rule(&target, result.inputs.iter().skip(usize::from(is_standard_stream(input))).map(|path| &**path))
}

fn write(path: &Path, bytes: &[u8]) -> std::result::Result<(), String> {
    use std::io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    write_named(path, bytes).map_err(|error| match error.kind() {
        _ if is_standard_stream(path) => "error writing to standard output".to_owned(),
        StorageFull | QuotaExceeded | FileTooLarge => format!("error writing to output file: '{}'", path.display()),
        _ => format!("cannot open output file: '{}': {}", path.display(), reason(&error)),
    })
}
