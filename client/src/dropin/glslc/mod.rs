//! Stands in for glslc.

mod arguments;
mod messages;
mod values;

pub use arguments::parse;

use super::arguments::stem_and_extension;
use super::{hex_lines, read_content, reason, say};
use crate::depfile;
use crate::files::{is_standard_stream, write_named};
use crate::socket::{Client, unexpected_reply};
use messages::{Messages, Warnings};
use shaderd_builder::{Daemon, Result};
use shaderd_protocol::model::{Emit, Language, Stage};
use shaderd_protocol::{Job, JobResult};
use std::borrow::Cow;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(Default)]
pub struct Call {
    inputs: Vec<Input>,
    /// How far to compile. Of several flags, the earliest stop wins.
    stop: Stop,
    format: Option<Format>,
    output: Option<PathBuf>,
    dependencies: Option<Dependencies>,
    dependency_file: Option<PathBuf>,
    dependency_target: Option<OsString>,
    warnings: Warnings,
    /// About the command line itself.
    remarks: String,
}

struct Input {
    /// `-` is standard input.
    path: PathBuf,
    job: Job,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Stop {
    #[default]
    Linked,
    Compiled,
    Assembly,
    Preprocessed,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Binary,
    Numbers,
    CInitializer,
}

#[derive(Clone, Copy, PartialEq)]
enum Dependencies {
    InPlaceOfOutput,
    BesideOutput,
}

impl Call {
    pub fn repeatable_jobs(self) -> Vec<Job> {
        self.inputs.into_iter().filter(|input| !is_standard_stream(&input.path)).map(|input| input.job).collect()
    }

    pub fn run(mut self, client: &mut Client) -> Result<ExitCode> {
        say(&self.remarks);
        let mut messages = Messages::new(self.warnings);
        let mut success = true;
        for Input { path, job } in std::mem::take(&mut self.inputs) {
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
            } else if let Err(message) = self.deliver(&path, &result, result.bytes(kind).ok_or_else(unexpected_reply)?)
            {
                say(&format!("glslc: error: {message}\n"));
                success = false;
            }
        }
        messages.summarize();
        Ok(if success { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn deliver(&self, input: &Path, result: &JobResult, compiled: &[u8]) -> std::result::Result<(), String> {
        let mut bytes = match self.format {
            None | Some(Format::Binary) => Cow::Borrowed(compiled),
            Some(Format::Numbers) => format!("{}\n", hex_lines(compiled, 4).join(",\n")).into_bytes().into(),
            Some(Format::CInitializer) => format!("{{{}}}\n", hex_lines(compiled, 4).join(",\n")).into_bytes().into(),
        };
        // First, so that no new output ever stands beside an old list of its inputs.
        if let Some(dependencies) = self.dependencies {
            let object = self.object_name(input);
            let rule = self.rule(input, &object, result).map_err(|error| error.to_string())?;
            let beside = (dependencies == Dependencies::BesideOutput).then(|| with_suffix(object, ".d"));
            if let Some(path) = self.dependency_file.as_ref().or(beside.as_ref()) {
                write(path, &rule)?;
            }
            if dependencies == Dependencies::InPlaceOfOutput {
                bytes = rule.into();
            }
        }
        match (&self.output, self.stop) {
            (Some(path), _) => write(path, &bytes),
            (None, Stop::Linked) => write("a.spv".as_ref(), &bytes),
            (None, Stop::Preprocessed) => write("-".as_ref(), &bytes),
            (None, _) => write(&self.object_name(input), &bytes),
        }
    }

    fn rule(&self, input: &Path, object: &Path, result: &JobResult) -> std::io::Result<Vec<u8>> {
        let target = match &self.dependency_target {
            Some(target) => target.as_encoded_bytes().to_owned(),
            None => depfile::escape(object)?,
        };
        depfile::rule(&target, result.inputs.iter().skip(usize::from(is_standard_stream(input))).map(|path| &**path))
    }

    /// What `-c` or `-S` writes, which also names the dependency file and its target.
    fn object_name(&self, input: &Path) -> PathBuf {
        if let Some(output) = self.output.as_ref().filter(|_| self.stop != Stop::Preprocessed) {
            return output.clone();
        }
        let (stem, extension) = stem_and_extension(input.as_ref());
        let kind = if self.stop == Stop::Assembly { Emit::Assembly } else { Emit::Spirv };
        // glslc keeps the extensions of the six oldest stages only.
        match Stage::from_extension(extension).filter(|stage| *stage <= Stage::Compute) {
            Some(_) => with_suffix(stem, &format!(".{extension}.{}", kind.extension())),
            None => with_suffix(stem, &format!(".{}", kind.extension())),
        }
    }
}

fn with_suffix(name: impl Into<OsString>, suffix: &str) -> PathBuf {
    let mut name = name.into();
    name.push(suffix);
    name.into()
}

fn write(path: &Path, bytes: &[u8]) -> std::result::Result<(), String> {
    use std::io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    write_named(path, bytes).map_err(|error| match error.kind() {
        _ if is_standard_stream(path) => "error writing to standard output".to_owned(),
        StorageFull | QuotaExceeded | FileTooLarge => format!("error writing to output file: '{}'", path.display()),
        _ => format!("cannot open output file: '{}': {}", path.display(), reason(&error)),
    })
}
