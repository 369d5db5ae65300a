//! GLSL through glslang, with the bytes that glslc or glslang's own program gives.

mod array_choices;
mod dialect;
mod folds;
mod includes;
mod log;
mod passes;
mod preprocessed;
mod settings;
mod targets;
mod tokens;

pub use dialect::Dialect;

use super::{FrontEnd, decode};
use crate::backend::Module;
use crate::lines::WithLines;
use crate::pipeline::{Run, Stop};
use crate::{Artifact, Artifacts, Checkpoint};
use passes::{Compiled, Passes};
use shaderd_model::{Cause, Diagnostic, Emit, Options, Sources, Stage};

pub struct Glsl {
    pub stage_by_name: Option<Stage>,
    /// Whether a file with no `#version` line is some other language, or a header.
    pub needs_version: bool,
}

impl FrontEnd for Glsl {
    fn is_standalone(&self, source: &[u8], options: &Options) -> bool {
        let is_stage_pragma =
            |line: &str| line.trim_start().starts_with('#') && line.contains("pragma") && line.contains("shader_stage");
        let is_version =
            |line: &str| line.split_once('#').is_some_and(|(_, rest)| rest.trim_start().starts_with("version"));
        let is_named = self.stage_by_name.is_some() && (!self.needs_version || decode(source).lines().any(is_version));
        is_named || options.stage.is_some() || decode(source).lines().any(is_stage_pragma)
    }

    fn dialect(&self, source: &[u8], options: &Options) -> Option<Dialect> {
        Dialect::of(source, options)
    }

    fn compile(&self, run: &mut Run) -> Result<Artifacts, Stop> {
        let options = run.options;
        let mut passes = Passes::new(run.main_file(), options, run.request.max_include_depth);
        if options.glsl.preprocess_only {
            let text = passes.preprocessed_text(self.stage_by_name, run.host)?;
            return Ok(Artifacts { files: vec![Artifact::new(Emit::Glsl, [0; 32], text)], ..Artifacts::default() });
        }

        let Compiled { stage, words, warnings } = match passes.compile_unscanned(self.stage_by_name, run.host) {
            Some(compiled) => compiled,
            None => match self.scan_and_compile(&mut passes, run) {
                Err(Stop::Failed(errors)) => {
                    return Err(targets::advise(errors, options, |other| self.compiles_with(other, run)).into());
                }
                other => other?,
            },
        };
        run.diagnostics = warnings;
        let words = array_choices::split(words);
        let module = Module { words, env: options.target(Some(stage)).0, optimizer: settings::optimizer(options) };
        let (main, depth) = (run.main_file(), run.request.max_include_depth);
        let compile = |options: &Options, sources: &mut dyn Sources| {
            Some(Passes::new(main.clone(), options, depth).compile(stage, sources).ok()?.words)
        };
        run.finish(module.oriented(options)?, Some(WithLines { main: &main, compile: &compile }))
    }
}

impl Glsl {
    fn compiles_with(&self, options: &Options, run: &mut Run) -> bool {
        let mut passes = Passes::new(run.main_file(), options, run.request.max_include_depth);
        let scan = passes.scan(self.stage_by_name, run.host).ok().flatten();
        scan.is_some_and(|scan| passes.compile(scan.stage, run.host).is_ok())
    }

    fn scan_and_compile(&self, passes: &mut Passes, run: &mut Run) -> Result<Compiled, Stop> {
        let Some(scan) = passes.scan(self.stage_by_name, run.host)? else {
            return Err(if run.request.skip_libraries { Stop::NoEntryPoint } else { unknown_stage().into() });
        };
        if let Some(tokens) = &scan.tokens {
            run.checkpoint(Checkpoint::Tokens, scan.stage.name(), tokens)?;
        }
        Ok(passes.compile(scan.stage, run.host)?)
    }
}

fn unknown_stage() -> Diagnostic {
    Diagnostic { cause: Cause::UnknownStage, ..Diagnostic::error("the shader stage is unknown") }.with_help(
        "name it like `x.frag` or `x.frag.glsl`, add `#pragma shader_stage(fragment)`, or pass --stage (--target-env=opengl for `x.fs` and the like); the inputs are GLSL, WGSL and SPIR-V, not HLSL",
    )
}
