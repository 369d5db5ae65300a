//! Turns our options into glslang's.

use crate::tools::OptimizerSettings;
use shaderd_model::{DebugInfo, GlslProfile, Options, PreambleLine, RESOURCE_LIMITS, SourceFile, Stage, Toolchain};
use shaderd_native::glslang::{Settings, Shader, Shift, messages};
use shaderd_native::spirv_tools::OptimizerOptions;
use std::collections::BTreeMap;

pub const INCLUDE_EXTENSION: &str = "#extension GL_GOOGLE_include_directive : enable\n";

pub fn preamble(options: &Options) -> String {
    let mut text: String = options.defines.iter().map(|(name, value)| format!("#define {name} {value}\n")).collect();
    // glslang starts only at `main`. The module gets the function's own name back.
    text.extend(options.entry.iter().filter(|entry| *entry != "main").map(|entry| format!("#define {entry} main\n")));
    text.extend(options.glsl.preamble.iter().map(|line| match line {
        PreambleLine::Define(definition) => format!("#define {}\n", definition.replacen('=', " ", 1)),
        PreambleLine::Undefine(name) => format!("#undef {name}\n"),
        PreambleLine::Text(text) => format!("{text}\n"),
    }));
    if options.glsl.toolchain == Toolchain::Glslc {
        text += INCLUDE_EXTENSION;
    }
    text
}

pub fn shader<'a>(main: &'a SourceFile, preamble: &'a str, stage: Stage, options: &'a Options) -> Shader<'a> {
    let is_glslc = options.glsl.toolchain == Toolchain::Glslc;
    Shader {
        source: &main.text,
        name: &main.name,
        preamble,
        entry_point: options.entry.as_deref().or(options.glsl.module_entry.as_deref()).or(is_glslc.then_some("main")),
        source_entry_point: options.entry.as_ref().map(|_| "main").or(options.glsl.source_entry.as_deref()),
        processes: options.glsl.preamble.iter().map(process).collect(),
        shifts: shifts(stage, options),
        default_set: options.glsl.default_set,
        uniform_locations: &options.glsl.uniform_locations,
        settings: settings(stage, options),
    }
}

pub fn optimizer(options: &Options) -> OptimizerSettings {
    let (glsl, common) = (&options.glsl, OptimizerSettings::of(options));
    OptimizerSettings {
        strip_debug: glsl.strip_debug || glsl.toolchain == Toolchain::Glslc && common.strip_debug,
        options: OptimizerOptions { preserve_bindings: glsl.preserve_bindings, max_id_bound: glsl.max_id_bound },
        ..common
    }
}

/// How glslang's own program records a line of the preamble in the debug information.
fn process(line: &PreambleLine) -> String {
    match line {
        PreambleLine::Define(definition) => format!("define-macro {definition}"),
        PreambleLine::Undefine(name) => format!("undef-macro {name}"),
        PreambleLine::Text(text) => format!("preamble-text{text}"),
    }
}

fn shifts(stage: Stage, options: &Options) -> Vec<Shift> {
    let applying = options.glsl.binding_bases.iter().filter(|base| base.stage.is_none_or(|only| only == stage));
    let latest: BTreeMap<_, _> = applying.map(|base| ((base.class, base.set), base.base)).collect();
    latest
        .into_iter()
        .map(|((class, set), base)| Shift {
            class: class as i32,
            base,
            set: set.unwrap_or(0),
            for_every_set: set.is_none(),
        })
        .collect()
}

/// Shares out the 1,024 locations that every OpenGL has.
fn first_uniform_location(stage: Stage) -> i32 {
    match stage {
        Stage::TessControl => 320,
        Stage::TessEvaluation => 384,
        Stage::Geometry => 448,
        Stage::Fragment => 512,
        _ => 0,
    }
}

fn settings(stage: Stage, options: &Options) -> Settings {
    let glsl = &options.glsl;
    let is_glslc = glsl.toolchain == Toolchain::Glslc;
    let base = Settings::new(stage, Some(options.target(Some(stage))));
    let when = |condition: bool, flag: i32| if condition { flag } else { 0 };
    let parse_messages = base.parse_messages
        | when(is_glslc || glsl.cascading_errors, messages::CASCADING_ERRORS)
        | when(glsl.hlsl_offsets, messages::HLSL_OFFSETS)
        | when(options.debug != DebugInfo::None, messages::DEBUG_INFO);

    Settings {
        limits: RESOURCE_LIMITS.map(|(name, for_glslc, for_glslang)| {
            glsl.limits.get(name).copied().unwrap_or(if is_glslc { for_glslc } else { for_glslang })
        }),
        default_version: glsl.forced_version.map_or(if is_glslc { 110 } else { 100 }, |version| version.number.into()),
        default_profile: match glsl.forced_version.and_then(|version| version.profile) {
            None => 1,
            Some(GlslProfile::Core) => 2,
            Some(GlslProfile::Compatibility) => 4,
            Some(GlslProfile::Es) => 8,
        },
        override_version: glsl.version_number.unwrap_or(0).into(),
        parse_messages,
        link_messages: when(!is_glslc, parse_messages),
        uniform_base: if glsl.uniforms_per_stage { first_uniform_location(stage) } else { glsl.uniform_base },
        force_version: glsl.forced_version.is_some(),
        name_input_semantics: !is_glslc,
        auto_bind: glsl.auto_bind,
        bindings_per_class: glsl.bindings_per_class,
        auto_locations: glsl.auto_locations,
        auto_combine_samplers: glsl.auto_combine_samplers,
        invert_y: glsl.invert_y,
        nan_clamp: glsl.nan_clamp,
        debug_lines: options.debug != DebugInfo::None,
        debug_non_semantic: options.debug >= DebugInfo::NonSemantic,
        debug_non_semantic_source: options.debug == DebugInfo::NonSemanticWithSource,
        ..base
    }
}
