//! The path of every compilation: front end, checkpoints, back end.

use crate::backend::{self, Module};
use crate::lines::WithLines;
use crate::{Artifacts, Checkpoint, Compilation, Host, Outcome, decode, front_end};
use serde::{Deserialize, Serialize};
use shaderd_model::{Diagnostic, FileId, Language, Options, SourceFile};
use std::sync::Arc;

#[derive(Debug, Serialize, Deserialize)]
pub struct Request {
    pub language: Language,
    pub options: Arc<Options>,
    /// See [`SourceFile::name`].
    pub name: String,
    #[serde(with = "serde_bytes")]
    pub source: Vec<u8>,
    /// Passes over a header or library, which is otherwise an error.
    pub skip_libraries: bool,
    pub max_include_depth: usize,
}

/// Why a compilation ends before it has artifacts.
pub enum Stop {
    Known,
    NoEntryPoint,
    Failed(Vec<Diagnostic>),
}

impl From<Vec<Diagnostic>> for Stop {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Self::Failed(diagnostics)
    }
}

impl From<Diagnostic> for Stop {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Failed(vec![diagnostic])
    }
}

pub fn compile(request: &Request, host: &mut dyn Host) -> Compilation {
    let mut run = Run { request, options: &request.options, host, diagnostics: Vec::new() };
    let result = front_end(request.language).compile(&mut run);
    let mut diagnostics = run.diagnostics;
    let outcome = match result {
        Ok(artifacts) => Outcome::Built(artifacts),
        Err(Stop::Known) => Outcome::Known,
        Err(Stop::NoEntryPoint) => Outcome::NoEntryPoint,
        Err(Stop::Failed(errors)) => {
            diagnostics.extend(errors);
            Outcome::Failed
        }
    };
    Compilation { diagnostics, outcome }
}

/// One compilation, as a front end sees it.
pub struct Run<'a> {
    pub request: &'a Request,
    pub options: &'a Options,
    pub host: &'a mut dyn Host,
    /// The warnings so far.
    pub diagnostics: Vec<Diagnostic>,
}

impl Run<'_> {
    pub fn main_file(&self) -> SourceFile {
        SourceFile { id: FileId::MAIN, name: self.request.name.clone(), text: decode(&self.request.source).into() }
    }

    /// Offers the third key, then runs the back end.
    pub fn finish(&mut self, module: Module, with_lines: Option<WithLines>) -> Result<Artifacts, Stop> {
        self.checkpoint(Checkpoint::Unoptimized, module.env.name(), bytemuck::cast_slice(&module.words))?;
        Ok(backend::finish(module, with_lines, self.options, self.host)?)
    }

    pub fn checkpoint(&mut self, checkpoint: Checkpoint, setting: &str, content: &[u8]) -> Result<(), Stop> {
        // Defines have done all they do by now, so variants that come out the same meet here.
        let mut options =
            Options { defines: Default::default(), prelude: Vec::new(), stage: None, ..self.options.clone() };
        options.glsl.preamble.clear();
        let header = postcard::to_stdvec(&(checkpoint, setting, options)).expect("options serialise");
        let mut hasher = blake3::Hasher::new_derive_key("shaderd checkpoint v1");
        hasher.update(&header).update(content);
        if self.host.knows(checkpoint, hasher.finalize().into()) { Err(Stop::Known) } else { Ok(()) }
    }
}
