use crate::layer::{Stack, join};
use crate::naming::language_or_glsl;
use shaderd_protocol::model::{Emit, Language};
use shaderd_protocol::{Job, Output, Recipe};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// One shader in one variant.
#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    /// Relative to the planned folder.
    pub source: PathBuf,
    /// Empty for the shader as it is.
    pub variant: String,
    pub language: Language,
    pub recipe: Arc<Recipe>,
    /// The files to write.
    pub emit: Arc<[Emit]>,
}

impl Unit {
    pub(crate) fn new(source: &Path, variant: &str, stack: Stack) -> Self {
        let (recipe, emit) = (stack.recipe.into(), stack.emit.into());
        Self {
            source: source.to_owned(),
            variant: variant.to_owned(),
            language: language_or_glsl(source),
            recipe,
            emit,
        }
    }

    /// The source's path and the variant, to which each output adds its extension.
    fn stem(&self) -> OsString {
        let mut stem = self.source.clone().into_os_string();
        if !self.variant.is_empty() {
            stem.extend([".", &self.variant].map(std::ffi::OsStr::new));
        }
        stem
    }

    /// Relative to the output folder.
    pub fn output_name(&self, kind: Emit, entry: Option<&str>) -> PathBuf {
        let mut name = self.stem();
        // An entry point's name comes from the shader, where assembly allows any text.
        for part in entry.map(|entry| entry.replace('/', "_")).as_deref().into_iter().chain([kind.extension()]) {
            name.extend([".", part].map(std::ffi::OsStr::new));
        }
        name.into()
    }

    /// The files to write from a job's outputs: the name, the kind, and the output that it is made from.
    pub fn files<'a>(&self, outputs: &'a [Output]) -> impl Iterator<Item = (PathBuf, Emit, &'a Output)> {
        self.emit.iter().flat_map(move |&kind| {
            let matching = outputs.iter().filter(move |output| output.kind == made_from(kind));
            matching.map(move |output| (self.output_name(kind, output.entry.as_deref()), kind, output))
        })
    }

    /// `folder` is the planned one.
    pub fn job(&self, folder: &Path) -> Job {
        let mut job = Job::new(join(folder, &self.source), self.language, self.recipe.clone());
        job.variant = self.variant.clone();
        job.skip_libraries = true;
        job.want = self.emit.iter().copied().map(made_from).collect();
        job
    }
}

fn made_from(kind: Emit) -> Emit {
    if kind == Emit::C { Emit::Spirv } else { kind }
}
