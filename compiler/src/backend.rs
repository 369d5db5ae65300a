//! From a front end's module to every artifact: validate, optimise, translate, reflect.

use crate::flip::flip_y;
use crate::lines::{WithLines, explain};
use crate::tools::{OptimizerSettings, Reader, Toolbox};
use crate::{Artifact, Artifacts, Host};
use shaderd_cross::{Culprit, Input, Translation, Unsupported};
use shaderd_model::{Caveats, DebugInfo, Diagnostic, Emit, Optimize, Options, Refusal, TargetEnv};
use shaderd_reflect::Reflection;

/// What a front end hands over.
pub struct Module {
    pub words: Vec<u32>,
    pub env: TargetEnv,
    pub optimizer: OptimizerSettings,
}

impl Module {
    pub fn new(words: Vec<u32>, env: TargetEnv, options: &Options) -> Self {
        Self { words, env, optimizer: OptimizerSettings::of(options) }
    }

    /// For a front end that does not flip Y by itself.
    pub fn oriented(self, options: &Options) -> Result<Self, Diagnostic> {
        if options.translation.flip_y { Ok(Self { words: flip_y(&self.words)?, ..self }) } else { Ok(self) }
    }
}

pub fn finish(
    module: Module,
    with_lines: Option<WithLines>,
    options: &Options,
    host: &mut dyn Host,
) -> Result<Artifacts, Diagnostic> {
    let mut toolbox = Toolbox::new(module.env, shaderd_spirv::version(module.words[1]), host);
    let (optimized, caveats) = validate_and_optimize(&module, options, &mut toolbox)?;
    let delivered = optimized.as_deref().unwrap_or(&module.words);
    let mut reflection = shaderd_reflect::reflect(&module.words, optimized.as_deref())
        .map_err(|error| Diagnostic::error(format!("the module cannot be read: {error}")))?;

    let interface = reflection.interface_hash;
    let spirv = Artifact::new(Emit::Spirv, interface, bytemuck::cast_slice(delivered));
    let mut artifacts = Artifacts { files: vec![spirv], refusals: Vec::new(), caveats };
    if options.emit.contains(&Emit::Assembly) {
        match toolbox.disassemble(delivered) {
            Ok(text) => artifacts.files.push(Artifact::new(Emit::Assembly, interface, text)),
            Err(reason) => {
                let diagnostic = Diagnostic::error(format!("cannot be disassembled: {reason}"));
                artifacts.refusals.push(Refusal { target: Emit::Assembly, diagnostic });
            }
        }
    }

    // Translations start from the unoptimised module: it has the names, and their own compilers optimise.
    let run_passes = toolbox.bundled_passes();
    let input = Input { words: &module.words, run_passes: &run_passes };
    let mut refused = Vec::new();
    for &target in options.emit.iter().filter(|kind| kind.is_translation()) {
        let translation = match toolbox.host.may_make(target) {
            true => shaderd_cross::translate(&input, target, options),
            false => Err(Unsupported {
                target,
                reason: "the cross-compiler crashed on this shader".to_owned(),
                culprit: Culprit::WholeShader,
            }),
        };
        match translation {
            Ok(translation) => add_translation(&mut artifacts, &mut reflection, target, translation),
            Err(unsupported) => refused.push(unsupported),
        }
    }
    artifacts.refusals.extend(explain(refused, with_lines, &run_passes, options, toolbox.host));

    let json = serde_json::to_vec(&reflection).expect("reflection serialises");
    artifacts.files.push(Artifact::new(Emit::Reflection, interface, json));
    Ok(artifacts)
}

pub fn add_translation(artifacts: &mut Artifacts, reflection: &mut Reflection, target: Emit, translation: Translation) {
    let mapped = blake3::keyed_hash(&reflection.interface_hash, translation.mapping.to_string().as_bytes()).into();
    let files = translation.files.into_iter();
    artifacts
        .files
        .extend(files.map(|(entry, text)| Artifact { entry, ..Artifact::new(target, mapped, signed(text)) }));
    reflection.targets.insert(target.name().to_owned(), translation.mapping);
}

fn validate_and_optimize(
    Module { words, optimizer, .. }: &Module,
    options: &Options,
    toolbox: &mut Toolbox,
) -> Result<(Option<Vec<u32>>, Caveats), Diagnostic> {
    let validate =
        if options.debug >= DebugInfo::NonSemantic { Toolbox::validate_past_debug_info } else { Toolbox::validate };
    // glslc's words for any failure past the front end, on which builds try again without optimising.
    let in_glslc_words = |failure: Diagnostic| match optimizer.level {
        Optimize::None => failure,
        _ => Diagnostic {
            message: format!("compilation succeeded but failed to optimize: {}", failure.message),
            ..failure
        },
    };
    let reader = match options.validate {
        true => validate(toolbox, words).map_err(|reason| in_glslc_words(invalid(&reason)))?,
        false if optimizer.is_idle() => Reader::Bundled,
        false => Toolbox::reader_of(words),
    };
    let mut caveats = Caveats { unchecked: reader == Reader::Nobody, unoptimized: false };
    if optimizer.is_idle() {
        return Ok((None, caveats));
    }

    let check = |toolbox: &mut _, words: &[u32]| match options.validate {
        true => {
            validate(toolbox, words).map(drop).map_err(|reason| format!("the result is not valid SPIR-V: {reason}"))
        }
        false => Ok(()),
    };
    let optimized = toolbox.optimize(words, reader, optimizer.clone(), check).map_err(|reason| {
        in_glslc_words(Diagnostic::error(reason)).with_help("build this shader without optimising")
    })?;
    caveats.unoptimized = optimized.is_none();
    Ok((optimized, caveats))
}

/// Last, since ESSL allows nothing before `#version`.
fn signed(text: String) -> String {
    format!("{}\n\n// {}\n", text.trim_end(), Emit::SIGNATURE)
}

fn invalid(reason: &str) -> Diagnostic {
    Diagnostic::error(format!("the compiled module is not valid SPIR-V: {}", reason.trim_end()))
        .with_help("check the target with --target-env; for recent extensions, put a current spirv-val on PATH; or set SHADERD_VALIDATE=0 to have the module as it is")
}
