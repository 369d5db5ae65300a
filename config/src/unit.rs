use crate::embed::c_header;
use crate::layer::{Stack, join};
use crate::naming::language_or_glsl;
use crate::variants::{Choice, Variant};
use shaderd_protocol::model::{Caveats, Emit, Language};
use shaderd_protocol::{Change, Hash, Job, JobResult, Message, Output, Recipe, watch::Built};
use std::borrow::Cow;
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
    pub choice: Arc<Choice>,
    pub language: Language,
    pub recipe: Arc<Recipe>,
    /// The files to write.
    pub emit: Arc<[Emit]>,
}

impl Unit {
    pub(crate) fn new(source: &Path, variant: &Variant, stack: Stack) -> Self {
        let (recipe, emit) = (stack.recipe.into(), stack.emit.into());
        Self {
            source: source.to_owned(),
            variant: variant.name.clone(),
            choice: variant.choice().into(),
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

    /// The files to write from a job's result. `path_of` names each, from its kind and entry point.
    pub fn files_at<'a>(
        &self,
        result: &'a JobResult,
        path_of: impl Fn(Emit, Option<&str>) -> PathBuf,
    ) -> Vec<OutputFile<'a>> {
        let pairs = self.emit.iter().flat_map(|&kind| {
            result.outputs.iter().filter(move |output| output.kind == made_from(kind)).map(move |output| (kind, output))
        });
        let file = |(place, (kind, output)): (usize, (Emit, &'a Output))| {
            let name = path_of(kind, output.entry.as_deref());
            let bytes = output.bytes.as_deref().map(|bytes| match kind {
                Emit::C => Cow::Owned(c_header(&name, bytes).into_bytes()),
                _ => Cow::Borrowed(&bytes[..]),
            });
            let hash = bytes.as_deref().filter(|_| kind == Emit::C).map_or(output.hash, blake3::hash);
            let warnings = if place == 0 && !result.has_errors() { &result.diagnostics[..] } else { &[] };
            OutputFile {
                name,
                kind,
                entry: output.entry.clone(),
                hash,
                interface: output.interface,
                bytes,
                warnings,
                caveats: result.caveats,
            }
        };
        pairs.enumerate().map(file).collect()
    }

    /// Named relative to the output folder.
    pub fn files<'a>(&self, result: &'a JobResult) -> Vec<OutputFile<'a>> {
        self.files_at(result, |kind, entry| self.output_name(kind, entry))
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

pub struct OutputFile<'a> {
    pub name: PathBuf,
    pub kind: Emit,
    pub entry: Option<String>,
    pub hash: Hash,
    pub interface: Hash,
    /// `None` where the job did not ask for them.
    pub bytes: Option<Cow<'a, [u8]>>,
    /// A shader's warnings go with its first file.
    pub warnings: &'a [Message],
    caveats: Caveats,
}

impl OutputFile<'_> {
    /// With neither the bytes nor the reflection.
    pub fn event(&self, unit: &Unit, change: Change) -> Built {
        Built {
            source: (&unit.source).into(),
            variant: unit.variant.clone(),
            target: self.kind,
            entry: self.entry.clone(),
            output: (&self.name).into(),
            hash: self.hash.to_string(),
            interface: self.interface.to_string(),
            change,
            diagnostics: self.warnings.to_vec(),
            caveats: self.caveats,
            reflection: None,
            bytes: Vec::new(),
        }
    }
}
