use super::embed::c_header;
use super::naming::Naming;
use shaderd_config::{Error, Stack, Variant, join};
use shaderd_protocol::model::{Emit, Language};
use shaderd_protocol::watch::{Built, Shader};
use shaderd_protocol::{Change, Flags, Job, JobResult, Output, Recipe};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// One shader in one variant.
#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    /// Relative to the planned folder.
    pub source: PathBuf,
    pub variant: Arc<Variant>,
    pub language: Language,
    pub recipe: Arc<Recipe>,
    /// The files to write.
    pub emit: Arc<[Emit]>,
    pub naming: Naming,
    /// Nobody named the source, so it may turn out to be a header or a library.
    pub may_be_library: bool,
    pub is_in_pipeline: bool,
}

pub fn shader_name(source: &Path, variant: &str) -> String {
    if variant.is_empty() { source.display().to_string() } else { format!("{} [{variant}]", source.display()) }
}

impl Unit {
    /// `stack` holds the project's options, which the variant and then the flags outrank.
    pub(super) fn new(source: &Path, variant: Variant, stack: Stack, flags: &Flags) -> Result<Self, Error> {
        let stack = stack.with(&variant.layer).with_flags(flags).map_err(|reason| Error::new(source, reason))?;
        Ok(Self {
            source: source.to_owned(),
            variant: variant.into(),
            language: Language::of_source(source, stack.recipe.options.target_env),
            naming: stack.output_name.map_or(Naming::AfterSource, Naming::Template),
            recipe: stack.recipe.into(),
            emit: stack.emit.into(),
            may_be_library: true,
            is_in_pipeline: false,
        })
    }

    pub fn shader(&self) -> Shader {
        Shader::new(&self.source, &self.variant.name)
    }

    /// An event for each file to write, as if it were new. Its bytes are empty where the job did not ask for them.
    pub fn built(&self, result: &JobResult) -> Vec<Built> {
        let outputs_of = |kind| result.outputs.iter().filter(move |output| output.kind == made_from(kind));
        let event = |(target, output): (Emit, &Output)| {
            let name = self.output_name(target, output.entry.as_deref());
            let (mut bytes, mut hash) = (output.bytes.clone().unwrap_or_default().into_vec(), output.hash);
            if target == Emit::C {
                bytes = match &self.naming {
                    Naming::Recorded(own) if own.kind == target => own.format.render(&bytes).into(),
                    Naming::Recorded(_) => c_header(name.file_name().unwrap_or_default().as_ref(), &bytes).into(),
                    _ => c_header(&name, &bytes).into(),
                };
                hash = blake3::hash(&bytes);
            }
            Built {
                source: (&self.source).into(),
                variant: self.variant.name.clone(),
                target,
                entry: output.entry.clone(),
                output: name.into(),
                hash: hash.to_hex().as_str().into(),
                interface: output.interface.to_hex().as_str().into(),
                change: Change::New,
                diagnostics: Vec::new(),
                caveats: result.caveats,
                reflection: None,
                reflection_key: String::new(),
                bytes,
            }
        };
        let outputs = self.emit.iter().flat_map(|&kind| outputs_of(kind).map(move |output| (kind, output)));
        let mut events: Vec<_> = outputs.map(event).collect();
        // A shader's warnings go with its first file.
        if let Some(first) = events.first_mut().filter(|_| !result.has_errors()) {
            first.diagnostics.clone_from(&result.diagnostics);
        }
        events
    }

    /// `folder` is the planned one.
    pub fn job(&self, folder: &Path) -> Job {
        let source = match &self.naming {
            Naming::Recorded(own) => own.source.clone(),
            _ => join(folder, &self.source),
        };
        Job {
            variant: self.variant.name.clone(),
            skip_libraries: self.may_be_library,
            want: self.emit.iter().copied().map(made_from).collect(),
            ..Job::new(source, self.language, self.recipe.clone())
        }
    }
}

fn made_from(kind: Emit) -> Emit {
    if kind == Emit::C { Emit::Spirv } else { kind }
}
