//! What a call of glslc asks for.

mod arguments;
mod values;

pub(crate) use arguments::parse;

use crate::{Format, Step, is_standard_stream, stem_and_extension};
use shaderd_protocol::Job;
use shaderd_protocol::model::{Emit, Stage};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Call {
    pub inputs: Vec<Input>,
    /// How far to compile. Of several flags, the earliest stop wins.
    pub stop: Stop,
    pub format: Option<Format>,
    pub output: Option<PathBuf>,
    pub dependencies: Option<Dependencies>,
    pub dependency_file: Option<PathBuf>,
    pub dependency_target: Option<OsString>,
    limit_files: Vec<PathBuf>,
    /// About the command line itself.
    pub remarks: String,
}

pub struct Input {
    /// `-` is standard input.
    pub path: PathBuf,
    pub job: Job,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stop {
    #[default]
    Linked,
    Compiled,
    Assembly,
    Preprocessed,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Dependencies {
    InPlaceOfOutput,
    BesideOutput,
}

impl Call {
    pub(crate) fn into_steps(mut self) -> Vec<Step> {
        let inputs = std::mem::take(&mut self.inputs);
        let step = |Input { path, job }| Step {
            job,
            output: (self.stop != Stop::Preprocessed).then(|| self.output_of(&path)),
            format: self.format.clone().unwrap_or_default(),
            reads_stdin: is_standard_stream(&path),
            option_files: self.limit_files.clone(),
        };
        inputs.into_iter().map(step).collect()
    }

    pub fn output_of(&self, input: &Path) -> PathBuf {
        match (&self.output, self.stop) {
            (Some(path), _) => path.clone(),
            (None, Stop::Linked) => "a.spv".into(),
            (None, Stop::Preprocessed) => "-".into(),
            (None, _) => self.object_name(input),
        }
    }

    /// What `-c` or `-S` writes, which also names the dependency file and its target.
    pub fn object_name(&self, input: &Path) -> PathBuf {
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

pub fn with_suffix(name: impl Into<OsString>, suffix: &str) -> PathBuf {
    let mut name = name.into();
    name.push(suffix);
    name.into()
}
