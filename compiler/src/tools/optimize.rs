//! Optimising, by the newest SPIRV-Tools at hand.

use super::{Reader, Toolbox, faults, is_unknown_to_tool, null_constants, without_debug_instructions};
use crate::{Release, Runner, Tool};
use shaderd_model::{DebugInfo, Emit, Optimize, Options, Pass};
use shaderd_native::spirv_tools::{BUNDLED, OptimizerOptions};

/// What a front end wants of the optimiser.
#[derive(Clone)]
pub struct OptimizerSettings {
    pub level: Optimize,
    /// The user's own, which follow those of the level.
    pub own_passes: Vec<Pass>,
    pub strip_debug: bool,
    pub options: OptimizerOptions,
}

impl OptimizerSettings {
    /// As glslc: optimising drops the names, unless there is debug information.
    pub fn of(options: &Options) -> Self {
        let strip_debug = options.optimize != Optimize::None && options.debug == DebugInfo::None;
        Self {
            level: options.optimize,
            own_passes: options.passes.clone(),
            strip_debug,
            options: OptimizerOptions::default(),
        }
    }

    pub fn is_idle(&self) -> bool {
        self.level == Optimize::None && self.own_passes.is_empty() && !self.strip_debug
    }
}

impl Toolbox<'_> {
    /// `Ok(None)` when no optimiser at hand can read the module. `check` judges the result.
    pub fn optimize(
        &mut self,
        words: &[u32],
        reader: Reader,
        OptimizerSettings { level, own_passes, strip_debug, options }: OptimizerSettings,
        check: impl Fn(&mut Self, &[u32]) -> Result<(), String>,
    ) -> Result<Option<Vec<u32>>, String> {
        if !self.host.may_make(Emit::Spirv) {
            let out_of_ids = || "it crashed, as it can on running out of ids".to_owned();
            return options.max_id_bound.map_or(Ok(None), |_| Err(out_of_ids()));
        }
        let (release, runner) = match self.host.find_tool(Tool::Optimizer)? {
            Some(newer) => newer,
            None if reader == Reader::Bundled => (Release::bundled(), Runner::Library(&BUNDLED)),
            None => return Ok(None),
        };
        // `--strip-debug` crashes on these, or leaves their ids dangling.
        let words = if strip_debug || own_passes.iter().any(|pass| pass.flag() == "--strip-debug") {
            without_debug_instructions(words)?
        } else {
            words.into()
        };
        let words = null_constants::spelled_out(words)?;
        let strip = strip_debug.then_some("--strip-debug");
        let mut attempt = |left_out: &[&str]| {
            let mut passes: Vec<&str> = strip.into_iter().chain(faults::recipe(level, left_out)).collect();
            let name = |flag: &str| flag.split('=').next().unwrap_or_default().to_owned();
            let is_safe = |flag: &&str| left_out.iter().all(|unsafe_pass| name(unsafe_pass) != name(flag));
            passes.extend(own_passes.iter().map(Pass::flag).filter(is_safe));
            let optimized = match runner {
                Runner::Library(library) => library.optimize(self.env, &words, &passes, options),
                Runner::Program => self.run_optimizer(&words, &passes, options),
            };
            optimized.map(|optimized| check(self, &optimized).map(|()| optimized))
        };
        let left_out = faults::unsafe_passes(release, &words);
        let checked = match attempt(&left_out) {
            Ok(Ok(optimized)) => Ok(optimized),
            // Every release folds some 8-bit and 16-bit constants into ones that the module may not have.
            Ok(Err(_)) => attempt(&[&left_out, faults::FOLDING].concat())
                .flatten()
                // Every release can merge a loop's header into a continue construct that branches.
                .or_else(|_| attempt(&[&left_out, faults::FOLDING, &["--merge-blocks"]].concat()).flatten()),
            Err(message) if is_unknown_to_tool(&message) => return Ok(None),
            Err(message) => Err(message),
        };
        checked.map(Some)
    }

    fn run_optimizer(&mut self, words: &[u32], passes: &[&str], options: OptimizerOptions) -> Result<Vec<u32>, String> {
        let env = format!("--target-env={}", self.env.name());
        let bound = options.max_id_bound.map(|bound| format!("--max-id-bound={bound}"));
        let mut arguments = [&[&env, "--skip-validation", "-", "-o", "-"], passes].concat();
        arguments.extend(bound.as_deref());
        arguments.extend(options.preserve_bindings.then_some("--preserve-bindings"));
        let output = self.host.run_tool(Tool::Optimizer, &arguments, bytemuck::cast_slice(words))?;
        shaderd_spirv::words(&output).map_err(|error| error.to_string())
    }

    /// For the cross-compiler, whose text should not depend on the tools at hand.
    pub fn bundled_passes(&self) -> impl Fn(&[u32], &[&str]) -> Result<Vec<u32>, String> + use<> {
        let env = self.env;
        move |words, passes| {
            BUNDLED.optimize(env, &without_debug_instructions(words)?, passes, OptimizerOptions::default())
        }
    }
}
