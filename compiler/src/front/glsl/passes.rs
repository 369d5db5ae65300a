//! The runs of glslang over one shader: preprocessing for the stage and the second key, then compiling.

use super::includes::Includes;
use super::{log, preprocessed, settings, tokens};
use shaderd_model::{Diagnostic, Options, Severity, SourceFile, Sources, Stage, Toolchain};
use shaderd_native::glslang::{Include, Included, Run, Shader};

/// The tool id that glslc writes in a module's header, from the SPIR-V registry.
const GLSLC_GENERATOR: u32 = 13;

pub struct Passes<'a> {
    options: &'a Options,
    main: SourceFile,
    preamble: String,
    includes: Includes,
}

/// What preprocessing found.
pub struct Scan {
    pub stage: Stage,
    /// Text that decides the module, unless lines or comments matter to this compilation.
    pub tokens: Option<Vec<u8>>,
}

pub struct Compiled {
    pub stage: Stage,
    pub words: Vec<u32>,
    pub warnings: Vec<Diagnostic>,
}

impl<'a> Passes<'a> {
    pub fn new(main: SourceFile, options: &'a Options, max_include_depth: usize) -> Self {
        let includes = Includes::new(main.clone(), options, max_include_depth);
        Self { options, main, preamble: settings::preamble(options), includes }
    }

    /// The output of `-E`.
    pub fn preprocessed_text(
        &mut self,
        stage_by_name: Option<Stage>,
        sources: &mut dyn Sources,
    ) -> Result<String, Vec<Diagnostic>> {
        let run = self.preprocess(self.options.stage.or(stage_by_name), sources);
        if !run.succeeded {
            return Err(self.preprocessing_errors(&run));
        }
        Ok(preprocessed::for_reading(
            &String::from_utf8_lossy(&run.output),
            self.options.glsl.forced_version,
            &self.main.name,
            self.includes.any_directive(),
        ))
    }

    /// Compiles with no pass before it, where there can be no second key and the stage is known.
    /// `None` if that fails, or a pragma may name another stage: [`Self::scan`] then has its say.
    pub fn compile_unscanned(&mut self, stage_by_name: Option<Stage>, sources: &mut dyn Sources) -> Option<Compiled> {
        let stage = self.options.stage.or(stage_by_name).filter(|_| self.options.output_names_files())?;
        let compiled = self.compile(stage, sources).ok()?;
        let mut texts = self.includes.texts().chain([self.preamble.as_str()]);
        let may_name_stage = |text: &str| memchr::memmem::find(text.as_bytes(), b"shader_stage").is_some();
        (self.options.stage.is_some() || !texts.any(may_name_stage)).then_some(compiled)
    }

    /// `None` when nothing names the stage.
    pub fn scan(
        &mut self,
        stage_by_name: Option<Stage>,
        sources: &mut dyn Sources,
    ) -> Result<Option<Scan>, Vec<Diagnostic>> {
        let guess = self.options.stage.or(stage_by_name);
        let (mut run, mut is_marked) = self.preprocess_for_key(guess, sources);
        let mut stage = self.options.stage;
        if stage.is_none() {
            if !run.succeeded && self.options.glsl.toolchain == Toolchain::Glslc && stage_by_name.is_some() {
                // glslc looks for the pragma by preprocessing a vertex shader, and stops at that pass's errors.
                let as_vertex = self.preprocess(None, sources);
                if !as_vertex.succeeded {
                    return Err(self.preprocessing_errors(&as_vertex));
                }
            }
            let text = String::from_utf8_lossy(&run.output);
            stage = preprocessed::stage_pragma(&text, self.options.glsl.forced_version, &|name| {
                self.includes.origin(name)
            })?
            .or(stage_by_name);
        }
        let Some(stage) = stage else {
            return if run.succeeded { Ok(None) } else { Err(self.preprocessing_errors(&run)) };
        };
        if Some(stage) != guess {
            // Each stage predefines macros of its own.
            (run, is_marked) = self.preprocess_for_key(Some(stage), sources);
        }
        let originals = self.includes.texts().chain([self.preamble.as_str()]);
        Ok(Some(Scan { stage, tokens: is_marked.then(|| tokens::without_layout(&run.output, originals)).flatten() }))
    }

    /// glslang gets the original text, never the preprocessed.
    pub fn compile(&mut self, stage: Stage, sources: &mut dyn Sources) -> Result<Compiled, Vec<Diagnostic>> {
        let shader = settings::shader(&self.main, &self.preamble, stage, self.options);
        let run = self.includes.serve(sources, |include| shader.compile(include), |run| run.succeeded);
        if !run.succeeded {
            return Err(self.errors(&run));
        }
        let diagnostics = self.diagnostics(&run);
        if diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
            return Err(diagnostics);
        }
        let mut words: Vec<u32> = bytemuck::pod_collect_to_vec(&run.output);
        if self.options.glsl.toolchain == Toolchain::Glslc {
            words[2] = words[2] & 0xffff | GLSLC_GENERATOR << 16;
        }
        Ok(Compiled { stage, words, warnings: diagnostics })
    }

    /// With the dots marked where that gives a key, which the flag says.
    fn preprocess_for_key(&mut self, stage: Option<Stage>, sources: &mut dyn Sources) -> (Run, bool) {
        match self.preprocess_marked(stage, sources) {
            Some(run) => (run, true),
            None => (self.preprocess(stage, sources), false),
        }
    }

    fn preprocess_marked(&mut self, stage: Option<Stage>, sources: &mut dyn Sources) -> Option<Run> {
        if self.options.output_names_files() {
            return None;
        }
        let (source, preamble) = (tokens::mark_dots(&self.main.text)?, tokens::mark_dots(&self.preamble)?);
        let shader = settings::shader(&self.main, &preamble, stage.unwrap_or(Stage::Vertex), self.options);
        let shader = Shader { source: &source, ..shader };
        let pass = |include: &mut dyn FnMut(Include) -> Included| {
            shader.preprocess(&mut |request| {
                let (name, text) = include(request)?;
                Ok((name, tokens::mark_dots(&text).ok_or_else(String::new)?.into()))
            })
        };
        Some(self.includes.serve_once(sources, pass)).filter(is_clean)
    }

    fn preprocess(&mut self, stage: Option<Stage>, sources: &mut dyn Sources) -> Run {
        let shader: Shader = settings::shader(&self.main, &self.preamble, stage.unwrap_or(Stage::Vertex), self.options);
        // Folding may be the cause of a message, as where a shader turns `#include` off.
        self.includes.serve(sources, |include| shader.preprocess(include), is_clean)
    }

    fn diagnostics(&self, run: &Run) -> Vec<Diagnostic> {
        log::parse(&run.log, &|name| self.includes.origin(name))
    }

    /// glslc shows no warnings from a pass that only preprocesses.
    fn preprocessing_errors(&self, run: &Run) -> Vec<Diagnostic> {
        self.errors(run).into_iter().filter(|diagnostic| diagnostic.severity != Severity::Warning).collect()
    }

    fn errors(&self, run: &Run) -> Vec<Diagnostic> {
        let diagnostics = self.diagnostics(run);
        if diagnostics.is_empty() { vec![Diagnostic::error("glslang failed and gave no reason")] } else { diagnostics }
    }
}

fn is_clean(run: &Run) -> bool {
    run.succeeded && run.log.is_empty()
}
