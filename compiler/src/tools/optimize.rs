//! Optimising, by the newest SPIRV-Tools at hand.

use super::{Reader, Toolbox, faults, is_unknown_to_tool};
use crate::ffi::spirv_tools::{BUNDLED, OptimizerOptions};
use crate::{Release, Runner, Tool};
use shaderd_model::{DebugInfo, Emit, Optimize, Options};

/// What a front end wants of the optimiser.
#[derive(Clone, Copy)]
pub struct OptimizerSettings {
    pub level: Optimize,
    pub strip_debug: bool,
    pub options: OptimizerOptions,
}

impl OptimizerSettings {
    /// As glslc: optimising drops the names, unless there is debug information.
    pub fn of(options: &Options) -> Self {
        let strip_debug = options.optimize != Optimize::None && options.debug == DebugInfo::None;
        Self { level: options.optimize, strip_debug, options: OptimizerOptions::default() }
    }

    pub fn is_idle(&self) -> bool {
        self.level == Optimize::None && !self.strip_debug
    }
}

impl Toolbox<'_> {
    /// `Ok(None)` when no optimiser at hand can read the module.
    pub fn optimize(
        &mut self,
        words: &[u32],
        reader: Reader,
        settings: OptimizerSettings,
    ) -> Result<Option<Vec<u32>>, String> {
        let OptimizerSettings { level, strip_debug, options } = settings;
        if !self.host.may_make(Emit::Spirv) {
            let out_of_ids = || "it crashed, as it can on running out of ids".to_owned();
            return options.max_id_bound.map_or(Ok(None), |_| Err(out_of_ids()));
        }
        let (release, runner) = match self.host.find_tool(Tool::Optimizer)? {
            Some(newer) => newer,
            None if reader == Reader::Bundled => (Release::bundled(), Runner::Library(&BUNDLED)),
            None => return Ok(None),
        };
        let strip = strip_debug.then_some("--strip-debug");
        let passes: Vec<_> = strip.into_iter().chain(faults::safe_passes(level, release, words)).collect();
        let optimized = match runner {
            Runner::Library(library) => library.optimize(self.env, words, &passes, options),
            Runner::Program => self.run_optimizer(words, &passes, options),
        };
        match optimized {
            Err(message) if is_unknown_to_tool(&message) => Ok(None),
            result => result.map(Some),
        }
    }

    fn run_optimizer(&mut self, words: &[u32], passes: &[&str], options: OptimizerOptions) -> Result<Vec<u32>, String> {
        let env = format!("--target-env={}", self.env.name());
        let bound = options.max_id_bound.map(|bound| format!("--max-id-bound={bound}"));
        let mut arguments = [&[&env, "--skip-validation", "-", "-o", "-"], passes].concat();
        arguments.extend(bound.as_deref());
        arguments.extend(options.preserve_bindings.then_some("--preserve-bindings"));
        let output = self.host.run_tool(&arguments, bytemuck::cast_slice(words))?;
        shaderd_spirv::words(&output).map_err(|error| error.to_string())
    }

    /// For the cross-compiler, whose text should not depend on the tools at hand.
    pub fn bundled_passes(&self) -> impl Fn(&[u32], &[&str]) -> Result<Vec<u32>, String> + use<> {
        let env = self.env;
        move |words, passes| BUNDLED.optimize(env, words, passes, OptimizerOptions::default())
    }
}
