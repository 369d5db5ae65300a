//! Finds the `--target-env` that would cure an error, by trying.

use shaderd_model::{Cause, Diagnostic, Options, Severity, TargetEnv};

/// glslang's errors have only words. Other errors are not worth a try, which may have to build symbol tables.
const SIGNS: [&str; 8] = ["vulkan", "opengl", "spir-v", "spirv", "spv", "'gl_", "'binding'", "extension"];

pub fn advise(
    mut errors: Vec<Diagnostic>,
    options: &Options,
    mut compiles: impl FnMut(&Options) -> bool,
) -> Vec<Diagnostic> {
    let has_sign = |error: &&mut Diagnostic| {
        let message = error.message.to_lowercase();
        error.severity == Severity::Error
            && error.cause != Cause::UnknownStage
            && SIGNS.iter().any(|sign| message.contains(sign))
    };
    let Some(error) = errors.iter_mut().find(has_sign) else { return errors };
    let current = options.target(None).0;
    let mut is_cure = |env: TargetEnv| {
        let mut other = Options { target_env: Some(env), ..options.clone() };
        other.glsl.auto_bind |= env == TargetEnv::OpenGl;
        other.glsl.auto_locations |= env == TargetEnv::OpenGl;
        env != current && compiles(&other)
    };
    // From OpenGL, start at the default. Vulkan 1.4 has the SPIR-V of 1.3.
    let vulkans = [TargetEnv::Vulkan1_1, TargetEnv::Vulkan1_2, TargetEnv::Vulkan1_3];
    let newer = vulkans.into_iter().filter(|&env| env > current || current == TargetEnv::OpenGl);
    if let Some(env) = newer.chain([TargetEnv::OpenGl]).find(|&env| is_cure(env)) {
        let cure = format!("it compiles with --target-env={env}, or `target-env = \"{env}\"` in shaderd.toml");
        let other_way = error.help.take().filter(|_| env == TargetEnv::OpenGl);
        error.help = Some(other_way.map_or(cure.clone(), |other_way| format!("{cure}; for Vulkan, {other_way}")));
    }
    errors
}
