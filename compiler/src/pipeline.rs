//! The path of every compilation: front end, checkpoints, back end.

use crate::backend::{self, Module};
use crate::flip::flip_y;
use crate::glsl::Glsl;
use crate::{Artifact, Artifacts, Checkpoint, Compilation, Host, Outcome, assembly, decode};
use serde::{Deserialize, Serialize};
use shaderd_model::{Diagnostic, Emit, FileId, Language, Options, SourceFile, Stage};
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
pub(crate) enum Stop {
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
    let result = match request.language {
        Language::Glsl(stage) => run.glsl(stage),
        Language::Wgsl => run.wgsl(),
        Language::Assembly => run.assembly(),
        Language::Binary => run.binary(),
    };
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

struct Run<'a> {
    request: &'a Request,
    options: &'a Options,
    host: &'a mut dyn Host,
    diagnostics: Vec<Diagnostic>,
}

impl Run<'_> {
    fn main_file(&self) -> SourceFile {
        SourceFile { id: FileId::MAIN, name: self.request.name.clone(), text: decode(&self.request.source).into() }
    }

    fn glsl(&mut self, stage_by_name: Option<Stage>) -> Result<Artifacts, Stop> {
        let mut glsl = Glsl::new(self.main_file(), self.options, self.request.max_include_depth);
        if self.options.glsl.preprocess_only {
            let text = glsl.preprocessed_text(stage_by_name, self.host)?;
            return Ok(Artifacts { files: vec![Artifact::new(Emit::Glsl, [0; 32], text)], ..Artifacts::default() });
        }

        let Some(scan) = glsl.scan(stage_by_name, self.host)? else {
            if self.request.skip_libraries {
                return Err(Stop::NoEntryPoint);
            }
            return Err(Diagnostic::error(shaderd_model::UNKNOWN_STAGE)
                .with_help(
                    "name it like `x.frag` or `x.frag.glsl`, add `#pragma shader_stage(fragment)`, or pass --stage; the inputs are GLSL, WGSL and SPIR-V, not HLSL",
                )
                .into());
        };
        if let Some(tokens) = &scan.tokens {
            self.checkpoint(Checkpoint::Tokens, scan.stage.name(), tokens)?;
        }
        let (words, warnings) = glsl.compile(scan.stage, self.host)?;
        self.diagnostics = warnings;
        self.finish(self.oriented(Module::new(words, self.options.target(Some(scan.stage)).0))?)
    }

    fn wgsl(&mut self) -> Result<Artifacts, Stop> {
        let linked = shaderd_wgsl::link(&self.main_file(), self.options, self.host)?;
        if !linked.has_entry_point() && self.request.skip_libraries {
            return Err(Stop::NoEntryPoint);
        }
        if !self.options.output_names_files() {
            self.checkpoint(Checkpoint::Tokens, "wgsl", linked.tokens().as_ref())?;
        }
        let compiled = linked.compile(self.options)?;
        self.diagnostics = compiled.warnings;
        let module = Module::new(compiled.spirv, self.options.target(None).0);
        if self.options.emit.iter().any(|kind| kind.is_translation()) {
            // naga translates from its own IR, which the SPIR-V does not determine.
            let ir = shaderd_cross::Input::Naga { module: &compiled.module, info: &compiled.info };
            return Ok(backend::finish(module, Some(ir), self.options, self.host)?);
        }
        self.finish(module)
    }

    fn assembly(&mut self) -> Result<Artifacts, Stop> {
        let module = assembly::assemble(&self.main_file().text, self.options, self.host)?;
        self.finish(self.oriented(module)?)
    }

    fn binary(&mut self) -> Result<Artifacts, Stop> {
        let words = shaderd_reflect::words(&self.request.source).map_err(|error| {
            Diagnostic::error(error.to_string()).with_help(
                "build the module again; if this is a source with an unusual name, pass --stage or --language",
            )
        })?;
        let module = self.oriented(Module::new(words, self.options.target(None).0))?;
        Ok(backend::finish(module, None, self.options, self.host)?)
    }

    fn oriented(&self, module: Module) -> Result<Module, Diagnostic> {
        if self.options.translation.flip_y {
            Ok(Module { words: flip_y(&module.words)?, ..module })
        } else {
            Ok(module)
        }
    }

    fn finish(&mut self, module: Module) -> Result<Artifacts, Stop> {
        self.checkpoint(Checkpoint::Unoptimized, module.env.name(), bytemuck::cast_slice(&module.words))?;
        Ok(backend::finish(module, None, self.options, self.host)?)
    }

    fn checkpoint(&mut self, checkpoint: Checkpoint, setting: &str, content: &[u8]) -> Result<(), Stop> {
        // Defines have done all they do by now, so variants that come out the same meet here.
        let mut options = Options { defines: Default::default(), stage: None, ..self.options.clone() };
        options.glsl.preamble.clear();
        let header = postcard::to_stdvec(&(checkpoint, setting, options)).expect("options serialise");
        let mut hasher = blake3::Hasher::new_derive_key("shaderd checkpoint v1");
        hasher.update(&header).update(content);
        if self.host.knows(checkpoint, hasher.finalize().into()) { Err(Stop::Known) } else { Ok(()) }
    }
}
