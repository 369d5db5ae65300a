//! The compile flags, which are the same on every verb that compiles.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use shaderd_config::Template;
use shaderd_protocol::Flags;
use shaderd_protocol::model::{
    DebugInfo, Emit, GlslVersion, Optimize, Pass, SpirvVersion, Stage, TargetEnv, Toolchain, TranslationOptions,
};
use std::path::PathBuf;

#[derive(Args, Clone)]
#[command(next_help_heading = "Compile flags")]
pub struct CompileFlags {
    /// Define a macro, or a WESL feature
    #[arg(short = 'D', value_name = "NAME[=VALUE]", value_parser = define)]
    defines: Vec<(String, String)>,
    /// Search this folder for includes
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
    /// Optimise: -O for speed, -Os for size, -O0 not at all
    #[arg(short = 'O', value_name = "LEVEL", num_args = 0..=1, require_equals = true, default_missing_value = "", value_parser = level)]
    optimize: Vec<Optimize>,
    /// Also run these passes of spirv-opt, separated by commas
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    passes: Option<Vec<Pass>>,
    /// Add debug information: -g files, lines and text; -gVS also variables, for RenderDoc and Nsight; -g0 none
    #[arg(short = 'g', value_name = "LEVEL", num_args = 0..=1, require_equals = true, default_missing_value = "", value_parser = debug_level)]
    debug: Vec<DebugInfo>,
    /// -Werror fails a shader that has warnings
    #[arg(short = 'W', value_name = "error", value_parser = ["error", "no-error"], hide_possible_values = true)]
    warnings: Vec<String>,
    /// The GLSL stage, such as vert, frag or comp, where the file does not say
    #[arg(long)]
    stage: Option<Stage>,
    /// Keep only this entry point
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Give a WGSL `override` its value
    #[arg(long = "override", value_name = "NAME=VALUE", value_parser = assignment)]
    overrides: Vec<(String, String)>,
    /// The environment to compile for [default: vulkan1.1, or what the stage needs]
    #[arg(long, value_name = "ENV", overrides_with = "target_env", value_parser = one_of(TargetEnv::ALL, TargetEnv::name))]
    target_env: Option<TargetEnv>,
    /// The version of SPIR-V, from 1.0 to 1.6 [default: the newest that the environment has]
    #[arg(long, value_name = "VERSION", overrides_with = "target_spv")]
    target_spv: Option<SpirvVersion>,
    /// The version of GLSL, such as 450 or 310es, which outranks #version
    #[arg(long, value_name = "VERSION", overrides_with = "std")]
    std: Option<GlslVersion>,
    /// A line of GLSL to read before each source
    #[arg(long, short = 'P', value_name = "TEXT")]
    preamble: Vec<String>,
    /// Give GLSL's inputs, outputs and uniforms the locations that they lack [default: for opengl]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    auto_locations: Option<bool>,
    /// Give GLSL's resources the bindings that they lack [default: for opengl]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    auto_bindings: Option<bool>,
    /// The compiler whose defaults and bytes GLSL gets [default: glslc]
    #[arg(long, value_name = "NAME", value_parser = one_of(Toolchain::ALL, Toolchain::name))]
    toolchain: Option<Toolchain>,
    /// A template for the names of a folder's outputs, such as {dir}/{stem}_{hash}
    #[arg(long, value_name = "TEMPLATE")]
    output_name: Option<String>,
    /// What to write, separated by commas [default: spirv]
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = one_of(Emit::ALL, Emit::name))]
    pub emit: Vec<Emit>,
    #[command(flatten)]
    translation: TranslationFlags,
}

impl TryFrom<CompileFlags> for Flags {
    type Error = String;

    fn try_from(flags: CompileFlags) -> Result<Self, String> {
        flags
            .output_name
            .as_deref()
            .map(str::parse::<Template>)
            .transpose()
            .map_err(|why| format!("--output-name: {why}"))?;
        let mut checked = TranslationOptions::default();
        for (name, value) in &flags.translation.0 {
            checked.set(name, value).map_err(|reason| format!("--{name}: {reason}"))?;
        }
        Ok(Self {
            defines: flags.defines.into_iter().collect(),
            include: flags.include.into_iter().map(Into::into).collect(),
            optimize: flags.optimize.last().copied(),
            passes: flags.passes,
            debug: flags.debug.last().copied(),
            stage: flags.stage,
            entry: flags.entry,
            overrides: flags.overrides.into_iter().collect(),
            target_env: flags.target_env,
            target_spv: flags.target_spv,
            std: flags.std,
            preamble: (!flags.preamble.is_empty()).then(|| flags.preamble.join("\n")),
            auto_locations: flags.auto_locations,
            auto_bindings: flags.auto_bindings,
            toolchain: flags.toolchain,
            warnings_as_errors: flags.warnings.last().map(|last| last == "error"),
            output_name: flags.output_name,
            emit: flags.emit,
            validate: None,
            translation: flags.translation.0,
        })
    }
}

/// One flag for each of [`TranslationOptions::SETTINGS`].
#[derive(Clone)]
struct TranslationFlags(Vec<(String, String)>);

impl Args for TranslationFlags {
    fn augment_args(command: Command) -> Command {
        command.args(TranslationOptions::SETTINGS.iter().map(|&(name, value, help)| {
            let flag = Arg::new(name).long(name).help(help).help_heading("Cross-compiling").action(ArgAction::Append);
            if value.is_empty() { flag.num_args(0).default_missing_value("true") } else { flag.value_name(value) }
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for TranslationFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |&(name, ..): &(&'static str, _, _)| {
            matches.get_many::<String>(name).into_iter().flatten().map(move |value| (name.to_owned(), value.clone()))
        };
        Ok(Self(TranslationOptions::SETTINGS.iter().flat_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

/// Compilers' spellings as clap needs them. It would take the word after a bare `-O` or `-g` for the level.
pub fn respelled(arguments: std::env::ArgsOs) -> impl Iterator<Item = std::ffi::OsString> {
    arguments.map(|argument| match argument.to_str().and_then(|text| text.split_at_checked(2)) {
        Some(("-O", level)) if level.len() == 1 => format!("-O={level}").into(),
        Some(("-g", level @ ("V" | "VS" | "0"))) => format!("-g={level}").into(),
        Some(("-s", rest)) if rest.starts_with("td=") => format!("--s{rest}").into(),
        _ => argument,
    })
}

pub fn one_of<T: Copy + Send + Sync + 'static>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let values = PossibleValuesParser::new(all.iter().map(|&value| name(value)));
    values.map(move |text| *all.iter().find(|&&value| name(value) == text).expect("a possible value"))
}

fn level(text: &str) -> Result<Optimize, &'static str> {
    match text {
        "" => Ok(Optimize::Performance),
        "s" => Ok(Optimize::Size),
        "0" => Ok(Optimize::None),
        _ => Err("the levels are -O, -Os and -O0"),
    }
}

fn debug_level(text: &str) -> Result<DebugInfo, &'static str> {
    match text {
        "" => Ok(DebugInfo::Lines),
        "V" => Ok(DebugInfo::NonSemantic),
        "VS" => Ok(DebugInfo::NonSemanticWithSource),
        "0" => Ok(DebugInfo::None),
        _ => Err("the levels are -g, -gV, -gVS and -g0"),
    }
}

fn define(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').unwrap_or((text, ""));
    if name.is_empty() { Err("a define needs a name") } else { Ok((name.to_owned(), value.to_owned())) }
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    if text.contains('=') { define(text) } else { Err("write it as NAME=VALUE") }
}
